// Package child runs commands so that nothing of them is left behind.
//
// Invariants:
//   - A command gets the basic environment and its own, never the rest of ours.
//   - Stop ends its process group, and those of its descendants that left the group.
//   - If this process is killed, the group ends too, wherever there is a /bin/sh.
//   - On Linux, all that a command with a Sandbox started ends with it, whatever group it is in.
package child

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"nodbot/mcp/internal/sandbox"
)

const (
	exitGrace = time.Second     // from the end of its input to TERM
	termGrace = 2 * time.Second // from TERM to KILL
)

// Command says what to run.
type Command struct {
	Name   string
	Args   []string
	Env    map[string]string
	Dir    string
	Stderr io.Writer
	// Batch gives it no input, and sends all of its output to Stderr, in order.
	Batch   bool
	Sandbox *sandbox.Rules
}

// Process is a started command. It must be stopped, even after it has exited.
type Process struct {
	Stdin, Stdout *os.File

	batch   bool
	cmd     *exec.Cmd
	stderr  *os.File
	unguard func()
	exited  chan struct{}
	quiet   chan struct{} // it has exited, and whoever shared its stderr has too
	stop    sync.Once
}

// Start runs the command in a process group of its own.
func Start(c Command) (*Process, error) {
	if c.Dir != "" {
		if info, err := os.Stat(c.Dir); err != nil || !info.IsDir() {
			return nil, fmt.Errorf("there is no folder %s; create it or correct cwd", c.Dir)
		}
	}
	cmd := exec.Command(locate(c), c.Args...)
	cmd.Dir, cmd.Env = c.Dir, environment(c.Env)

	// The pipes are ours, not exec's, which would close them at exit with output still unread.
	var ours, theirs [3]*os.File
	defer closeAll(&theirs)
	for i := range ours {
		r, w, err := os.Pipe()
		if err != nil {
			closeAll(&ours)
			return nil, err
		}
		if ours[i], theirs[i] = r, w; i == 0 {
			ours[i], theirs[i] = w, r
		}
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = theirs[0], theirs[1], theirs[2]
	if c.Batch {
		cmd.Stdin, cmd.Stdout = nil, cmd.Stderr
	}
	start := startGuarded
	if c.Sandbox != nil {
		start = func(cmd *exec.Cmd) (func(), error) { return confine(cmd, *c.Sandbox) }
	}
	unguard, err := start(cmd)
	if err != nil {
		closeAll(&ours)
		return nil, explainStart(c.Name, err)
	}

	p := &Process{
		Stdin: ours[0], Stdout: ours[1], stderr: ours[2], cmd: cmd, batch: c.Batch,
		unguard: unguard, exited: make(chan struct{}), quiet: make(chan struct{}),
	}
	go func() {
		_ = cmd.Wait() // Exit reports it
		close(p.exited)
	}()
	go func() {
		_, _ = io.Copy(c.Stderr, p.stderr)
		<-p.exited
		close(p.quiet)
	}()
	return p, nil
}

func closeAll(files *[3]*os.File) {
	for _, f := range files {
		f.Close()
	}
}

func explainStart(name string, err error) error {
	switch {
	case errors.Is(err, exec.ErrNotFound), errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("command %q was not found; install it or give its full path, with its arguments listed apart", name)
	case errors.Is(err, fs.ErrPermission):
		return fmt.Errorf("command %q is not executable; chmod +x it, or run it through its interpreter", name)
	}
	return fmt.Errorf("command %q did not start: %w", name, err)
}

func startGuarded(cmd *exec.Cmd) (release func(), err error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return guard(cmd.Process.Pid), nil
}

// guard puts a shell into the group, which ends the group when our end of its
// input closes, as it does however this process dies. While it lives, the
// group's id cannot pass to a stranger either.
func guard(group int) (release func()) {
	cmd := exec.Command("/bin/sh", "-c", "trap '' TERM HUP; read _; kill -TERM 0; sleep 2; kill -KILL 0")
	cmd.Env = []string{"PATH=/usr/bin:/bin"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: group}
	if _, err := cmd.StdinPipe(); err != nil || cmd.Start() != nil {
		return func() {}
	}
	return func() { _ = cmd.Wait() }
}

// Exited is closed when the command itself has ended.
func (p *Process) Exited() <-chan struct{} { return p.exited }

// Exit waits briefly for the command to end and for the rest of its stderr.
// It returns nil if the command is still running.
func (p *Process) Exit() *os.ProcessState {
	await(p.quiet, exitGrace)
	select {
	case <-p.exited:
		return p.cmd.ProcessState
	default:
		return nil
	}
}

// Stop closes the command's input, then sends TERM, then KILL, and returns when it is gone.
func (p *Process) Stop() {
	p.stop.Do(func() {
		group := p.cmd.Process.Pid
		strays := straysOf(group) // now, while their parents still link them to the group
		signal := func(s syscall.Signal) {
			_ = syscall.Kill(-group, s)
			for _, stray := range strays {
				_ = stray.Signal(s)
			}
		}
		if p.Stdin.Close(); !p.batch {
			await(p.exited, exitGrace)
		}
		signal(syscall.SIGTERM)
		await(p.quiet, termGrace)
		signal(syscall.SIGKILL)
		await(p.exited, termGrace)
		p.unguard()
		p.Stdout.Close()
		p.stderr.Close()
		for _, stray := range strays {
			_ = stray.Release()
		}
	})
}

func await(done <-chan struct{}, limit time.Duration) {
	select {
	case <-done:
	case <-time.After(limit):
	}
}

type processInfo struct{ pid, parent, group int }

// straysOf finds the descendants of a group that are in another, as a browser often is.
func straysOf(group int) []*os.Process {
	var family []int
	outsiders := map[int][]int{} // by parent
	for _, p := range processes() {
		if p.group == group {
			family = append(family, p.pid)
		} else {
			outsiders[p.parent] = append(outsiders[p.parent], p.pid)
		}
	}
	var strays []*os.Process
	for i := 0; i < len(family); i++ {
		for _, pid := range outsiders[family[i]] {
			family = append(family, pid)
			if stray, err := os.FindProcess(pid); err == nil {
				strays = append(strays, stray)
			}
		}
	}
	return strays
}
