package child

import (
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"nodbot/mcp/internal/sandbox"
)

// keeperName is what this program is called when it runs as a keeper: the parent of one
// confined command, which adopts the command's orphans and ends them all.
const keeperName = "nodbot-sandbox"

// order is what a keeper is to run. With no Path it only tries the sandbox.
type order struct {
	Path, Dir string
	Args, Env []string
	Rules     sandbox.Rules
	Temp      string // removed at the end
}

// report says why the command did not start, if it did not.
type report struct {
	Errno syscall.Errno
	Fault string
}

// A keeper begins here, so that any program that can start one, a test too, can be one.
func init() {
	if len(os.Args) == 1 && os.Args[0] == keeperName {
		syscall.Exit(keep(os.NewFile(3, "parent")))
	}
}

func keep(parent *os.File) (exitCode int) {
	syscall.CloseOnExec(int(parent.Fd()))
	var o order
	if gob.NewDecoder(parent).Decode(&o) != nil {
		return 1
	}
	defer removeTemp(o.Temp)
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGINT)
	command, r := o.start()
	if gob.NewEncoder(parent).Encode(r) != nil || command == 0 {
		endDescendants()
		return 1
	}
	// The command's end of a pipe must be the only one.
	os.Stdin.Close()
	os.Stdout.Close()

	go func() {
		_, _ = io.Copy(io.Discard, parent) // it ends however the parent does
		_ = syscall.Kill(0, syscall.SIGTERM)
	}()
	go func() {
		<-stop
		time.Sleep(termGrace / 2)
		signalDescendants(syscall.SIGKILL)
	}()
	var status syscall.WaitStatus
	for {
		if pid, err := syscall.Wait4(-1, &status, 0, nil); pid == command || errors.Is(err, syscall.ECHILD) {
			break
		}
	}
	endDescendants()
	if status.Signaled() {
		return 128 + int(status.Signal()) // as a shell reports it
	}
	return status.ExitStatus()
}

func (o order) start() (pid int, r report) {
	var refused error
	err := errors.Join(unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0), o.Rules.Confine(func() error {
		if o.Path != "" {
			pid, refused = syscall.ForkExec(o.Path, o.Args, &syscall.ProcAttr{Dir: o.Dir, Env: o.Env, Files: []uintptr{0, 1, 2}})
		}
		return refused
	}, func(err error) {
		fmt.Fprintln(os.Stderr, "nodbot ended it, since its own files can no longer be hidden:", err)
		signalDescendants(syscall.SIGKILL)
	}))
	if err != nil {
		r.Fault = err.Error()
		errors.As(refused, &r.Errno)
	}
	return pid, r
}

// endDescendants gives them a moment to clean up, and returns when none is left.
func endDescendants() {
	began := time.Now()
	for asked := false; time.Since(began) < termGrace; {
		switch pid, err := syscall.Wait4(-1, nil, syscall.WNOHANG, nil); {
		case errors.Is(err, syscall.ECHILD):
			return
		case pid > 0:
			continue
		case !asked:
			asked = true
			signalDescendants(syscall.SIGTERM)
		case time.Since(began) > termGrace/4:
			signalDescendants(syscall.SIGKILL)
		}
		time.Sleep(10 * time.Millisecond)
	}
}

func signalDescendants(s syscall.Signal) {
	children := map[int][]int{}
	for _, p := range processes() {
		children[p.parent] = append(children[p.parent], p.pid)
	}
	for family := children[os.Getpid()]; len(family) > 0; family = family[1:] {
		_ = syscall.Kill(family[0], s)
		family = append(family, children[family[0]]...)
		delete(children, family[0])
	}
}
