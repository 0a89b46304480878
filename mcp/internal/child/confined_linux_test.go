package child

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"nodbot/mcp/internal/sandbox"
)

var everything = []string{sandbox.Everything}

// onEachKernel runs a test as on this machine, and as on those that offer less.
func onEachKernel(t *testing.T, test func(*testing.T, home)) {
	here := Kernel()
	if here.Landlock == 0 {
		t.Fatal("these tests need Landlock")
	}
	for _, k := range []sandbox.Kernel{here, {Landlock: here.Landlock}, {Landlock: 1}, {Landlock: min(here.Landlock, 4), Namespace: here.Namespace}, {Namespace: here.Namespace}} {
		if k.Hides() {
			t.Run(fmt.Sprintf("Landlock %d, namespace %d", k.Landlock, k.Namespace), func(t *testing.T) { test(t, newHome(t, k)) })
		}
	}
}

// home is a folder as nodbot has it, with a .env that is a link.
type home struct {
	t     *testing.T
	dir   string
	rules sandbox.Rules
}

func newHome(t *testing.T, k sandbox.Kernel) home {
	h := home{t: t, dir: filepath.Join(t.TempDir(), "bot")}
	h.outside(`mkdir -p "$0" && cd "$0" && mkdir data work docs vault && echo note >docs/a && cp /bin/true nodbot &&
		echo hush | tee nodbot.yaml vault/env data/db && ln -s vault/env .env`)
	h.rules = sandbox.Rules{
		Kernel: k, Read: everything, Write: everything, Network: true, Sockets: true,
		Hidden: []string{h.dir + "/nodbot.yaml", h.dir + "/.env", h.dir + "/data"}, Fixed: []string{h.dir + "/nodbot"},
	}
	return h
}

func (h home) outside(script string) string {
	h.t.Helper()
	out, err := exec.Command("sh", "-c", `cd "$0" 2>/dev/null;`+script, h.dir).CombinedOutput()
	if err != nil {
		h.t.Fatalf("%s: %v: %s", script, err, out)
	}
	return string(out)
}

// expect runs each script confined.
func (h home) expect(succeeds bool, scripts ...string) {
	h.t.Helper()
	for _, script := range scripts {
		var out bytes.Buffer
		p, err := Start(Command{Name: "bash", Args: []string{"--norc", "-c", script}, Dir: h.dir, Batch: true, Stderr: &out, Sandbox: &h.rules})
		if err != nil {
			h.t.Fatal(err)
		}
		<-p.Exited()
		p.Stop()
		if state := p.Exit(); state.Success() != succeeds || strings.Contains(out.String(), "hush") {
			h.t.Errorf("%s: %v: %s", script, state, &out)
		}
	}
}

func TestOwnFilesAreOutOfReachAndWorkGoesOn(t *testing.T) {
	onEachKernel(t, func(t *testing.T, h home) {
		parent := fmt.Sprint("/proc/", os.Getpid())
		h.expect(false, "cat .env", "cat vault/env", "cat nodbot.yaml", "cat data/db", "echo x >>nodbot.yaml", "echo x >data/new", "echo x >>nodbot",
			"rm .env", "rm nodbot", "rm nodbot.yaml", "mv data d", "mv vault v", "mv ../bot ../old", "ln nodbot.yaml work/l", "umount data",
			`unshare -Urm sh -c 'umount -l nodbot.yaml data; mount --bind . work; cat nodbot.yaml || cat work/nodbot.yaml || cat data/$PWD/.env'`,
			`perl -e 'truncate "nodbot.yaml", 0 or die'`, "head -c1 "+parent+"/environ", "cat "+parent+"/root$PWD/.env", "exec <"+parent+"/mem", "exec </proc/$PPID/mem")
		h.expect(true, "ls . && cat docs/a && ./nodbot && mktemp | xargs rm", "mkdir work/x && echo a >work/x/a && mv work/x/a docs/b && cat docs/b")
		h.expect(h.rules.Mounts(), `echo a >new && cat new && perl -e 'rename "new", "../new" or die'`)
		h.expect(h.rules.Kernel.Landlock < 6, fmt.Sprint("kill -0 ", os.Getpid()))
		if got := h.outside("cat .env nodbot.yaml data/*; cmp nodbot /bin/true"); got != "hush\nhush\nhush\n" {
			t.Errorf("the files now hold %q", got)
		}
	})
}

func TestAFileThatIsSavedAnewIsHiddenAgain(t *testing.T) {
	onEachKernel(t, func(t *testing.T, h home) {
		p, err := Start(Command{Name: "sh", Dir: h.dir, Stderr: io.Discard, Sandbox: &h.rules, Args: []string{"-c",
			`read _; for i in $(seq 3000); do cat nodbot.yaml >/dev/null || cat .env >/dev/null || { echo hidden; exit; }; sleep 0.01; done`}})
		if err != nil {
			t.Fatal(err)
		}
		defer p.Stop()
		h.outside("sed -i s/h/H/ nodbot.yaml .env")
		p.Stdin.Close()
		if out, _ := io.ReadAll(p.Stdout); string(out) != "hidden\n" {
			t.Errorf("it could still read them: %q", out)
		}
	})
}

func TestNarrowedAndReadOnly(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	connect := "exec 3<>/dev/tcp/" + strings.Replace(listener.Addr().String(), ":", "/", 1)
	onEachKernel(t, func(_ *testing.T, h home) {
		if h.expect(true, connect); !h.rules.Kernel.Narrows() {
			return
		}
		h.outside("echo hush >private")
		h.rules.Read, h.rules.Write, h.rules.Network, h.rules.Sockets = []string{h.dir + "/docs"}, []string{h.dir + "/work"}, false, false
		h.expect(true, "cat docs/a >work/a && mktemp >/dev/null")
		h.expect(false, "cat private", "echo x >>docs/a", "touch docs/new", connect)

		h.rules.Read, h.rules.Write, h.rules.Unreadable, h.rules.ReadOnly = everything, nil, []string{h.dir + "/private"}, true
		h.expect(true, "du -s . && cat docs/a && test -s private")
		h.expect(false, "cat private", "cat .env", "rm work/a", "touch work/a", "chmod 0 work/a", ": >work/a", "mkdir work/d",
			`perl -MFcntl -e 'sysopen F, "work/a", O_RDONLY|O_TRUNC or die'`)
	})
}

func TestWhatLeftItsGroupEndsToo(t *testing.T) {
	h := newHome(t, Kernel())
	h.expect(true, `(trap '' TERM; setsid sleep 120 & echo $! >work/pid)`)
	h.outside(`! kill -0 $(cat work/pid)`)
}

// Root needs no user namespace, so it would leave the usual case untested.
func TestAsAnOrdinaryUser(t *testing.T) {
	if os.Geteuid() != 0 {
		TestWhatLeftItsGroupEndsToo(t)
		return
	}
	cmd := exec.CommandContext(t.Context(), "/proc/self/exe", "-test.run=OutOfReach|SavedAnew|Narrowed")
	cmd.Dir, cmd.Env = "/", []string{"PATH=/usr/bin:/bin", "GORACE=atexit_sleep_ms=0"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}
