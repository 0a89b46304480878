package child

import (
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"nodbot/mcp/internal/sandbox"
)

const keeperTimeout = 30 * time.Second

// Kernel finds out what this machine enforces. A namespace is tried in earnest,
// since some systems hand one out and then refuse its mounts.
var Kernel = sync.OnceValue(func() sandbox.Kernel {
	k := sandbox.Kernel{Landlock: sandbox.LandlockVersion()}
	for _, k.Namespace = range []sandbox.Namespace{sandbox.MountNamespace, sandbox.UserNamespace} {
		all, trial := []string{sandbox.Everything}, &exec.Cmd{}
		rules := sandbox.Rules{Kernel: k, Write: all, Network: true, Hidden: []string{"/dev/zero", "/sys"}}
		if release, err := startConfined(trial, rules, ""); err == nil {
			_ = trial.Wait() // it ran nothing
			release()
			return k
		}
	}
	if k.Namespace = sandbox.NoNamespace; !k.Hides() {
		_ = unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0) // this alone still guards our memory
	}
	return k
})

// Narrows is Kernel().Narrows(), found without starting a process.
func Narrows() bool { return sandbox.LandlockVersion() > 0 }

// startConfined starts a keeper in the command's place, and in a session of its own,
// so that the command cannot type into our terminal.
func startConfined(cmd *exec.Cmd, rules sandbox.Rules, temp string) (release func(), err error) {
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	_ = syscall.SetNonblock(pair[0], true) // for its deadline
	ours, theirs := os.NewFile(uintptr(pair[0]), "keeper"), os.NewFile(uintptr(pair[1]), "parent")

	o := order{Path: cmd.Path, Dir: cmd.Dir, Args: cmd.Args, Env: cmd.Environ(), Rules: rules, Temp: temp}
	cmd.Path, cmd.Args, cmd.Dir, cmd.Env = "/proc/self/exe", []string{keeperName}, "", []string{"GOMAXPROCS=2"}
	cmd.ExtraFiles, cmd.SysProcAttr = []*os.File{theirs}, &syscall.SysProcAttr{Setsid: true}
	if rules.Mounts() {
		rules.Kernel.Namespace.Apply(cmd.SysProcAttr)
	}
	err = cmd.Start()
	theirs.Close()
	if err != nil {
		ours.Close()
		return nil, errors.New("its sandbox did not start: " + err.Error()) // no fault of the command's
	}

	var r report
	_ = ours.SetDeadline(time.Now().Add(keeperTimeout))
	switch err = errors.Join(gob.NewEncoder(ours).Encode(o), gob.NewDecoder(ours).Decode(&r)); {
	case err != nil:
		err = fmt.Errorf("its sandbox did not answer: %w", err)
	case r.Errno != 0:
		err = r.Errno
	case r.Fault != "":
		err = errors.New(r.Fault)
	default:
		return func() { ours.Close() }, nil
	}
	ours.Close()
	_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
	_ = cmd.Wait()
	return nil, err
}
