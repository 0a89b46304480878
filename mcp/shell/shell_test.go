package shell

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"nodbot/approvals/effects"
	"nodbot/mcp/internal/child"
	"nodbot/mcp/internal/sandbox"
)

func newShell(t *testing.T) shell {
	root := filepath.Join(t.TempDir(), "app")
	t.Setenv("HOME", filepath.Dir(root))
	t.Setenv("BOT_TOKEN", "hush")
	for name, content := range map[string]string{"notes": "plain", "deep/er/server.key": "hush", "../.ssh/id_work": "hush", "../.ssh/config": "plain"} {
		path := filepath.Join(root, name)
		if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, []byte(content), 0o600) != nil {
			t.Fatal("cannot write", path)
		}
	}
	return shell{root, sandbox.Rules{Kernel: child.Kernel(), Read: []string{sandbox.Everything}, Write: []string{root}, Network: true, Sockets: true, Signals: true}}
}

func TestTheKernelHoldsACommandToItsEffects(t *testing.T) {
	s := newShell(t)
	for _, tt := range []struct {
		does          effects.Set
		command, want string
		ok            bool
	}{
		{effects.Read, "cat notes ~/.ssh/config; sort <<<'!' >/dev/null", "plainplain", true},
		{effects.Read, "stat -c %s deep/er/server.key; cat; test -p /dev/stdin || echo no input", "4\nno input", true},
		{effects.Read, "echo token=$BOT_TOKEN.", "token=.", true},
		{effects.Read, "cat deep/*/*", "read no credential", false},
		{effects.Read, "cat ~/.ssh/id_work", "denied", false},
		{effects.Read, "rm notes", "can change no file", false},
		{0, "touch new", "can change no file", false},
		{effects.Edit, "echo a >new && cat ~/.ssh/id_work", "denied", false},
		{effects.Destroy, "rm new notes", "no output", true},
		{effects.Unknown, "touch ../outside", "may write only in " + s.root, false},
		{effects.Secret, "wc -c <~/.ssh/id_work", "4", true},
		{effects.Read, "echo out; echo err >&2; exit 3", "out\nerr\n[It ended with exit status 3.]", false},
		{effects.Read, "seq 100000", "bytes are left out here", true},
		{effects.Read, `printf 'a\e[01;31m\e[Kb\e[m\0\0\xff\1c'`, "ab\uFFFDc", true},
		{effects.Read, "diff <(echo a) <(echo a) && echo same | tee /dev/stderr >/dev/stdout", "same\nsame", true},
		{effects.Read, "yes", "stopped after 64 MiB", false},
	} {
		text, ok := s.run(WithCall(t.Context(), Call{Effects: tt.does}), tt.command)
		if ok != tt.ok || !strings.Contains(text, tt.want) || strings.Contains(text, "hush") || len(text) > 3*keptBytes {
			t.Errorf("%s (%s): %v, %.500q", tt.command, tt.does, ok, text)
		}
	}
}

func TestALongCommandShowsItsLastLinesAndEndsWhole(t *testing.T) {
	s := newShell(t)
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	var shown string
	call := Call{Effects: effects.Unknown, Progress: func(lines string) { shown = lines; stop() }}
	text, ok := s.run(WithCall(ctx, call), `trap '' TERM; setsid sleep 120 & echo $! >pid; printf '1\n2\n3\n4\nhalf'; sleep 120`)
	if ok || shown != "2\n3\n4" || !strings.Contains(text, "half\n[It was stopped,") {
		t.Errorf("%v, showed %q, gave %q", ok, shown, text)
	}
	if text, ok := s.run(t.Context(), "! test -e /proc/$(cat pid)"); !ok {
		t.Errorf("a process that left its group lives on: %s", text)
	}
}

func TestALongLineKeepsItsStartAndItsEnd(t *testing.T) {
	for _, word := range []string{`"key":"value",`, "QUJD"} {
		out := newOutput()
		fmt.Fprint(out, "HTTP/1.1 200\n\nfirst", strings.Repeat(word, 50_000), "last\ndone\n")
		if text := out.String(); !strings.Contains(text, "first"+word) || !strings.Contains(text, word+"last") || len(text) < keptBytes {
			t.Errorf("of a line of %s, %d bytes are kept: %.200q", word, len(text), text)
		}
	}
}
