package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"nodbot/approvals/args"
	"nodbot/approvals/calls"
	"nodbot/approvals/policy"
)

func TestARelativePathMayStartFromAFolderInTheArguments(t *testing.T) {
	dir := t.TempDir()
	if err := os.MkdirAll(filepath.Join(dir, "data/public"), 0o700); err != nil {
		t.Fatal(err)
	}
	for _, tt := range []struct {
		server, file string
		want         policy.Outcome
	}{
		{"args: [data]", "private/a", policy.Refuse},
		{"args: [--root=DIR/data]", "private/a", policy.Refuse},
		{"args: [data]", "public/a", policy.Run},
		{"args: [stdio]", "private/a", policy.Run},
		{"args: [data], roots: [data/public]", "notes", policy.Refuse},
		{"args: [data], roots: [data/public]", "public/a", policy.Run},
		{"args: [data], roots: [data/public]", "DIR/data/public/a", policy.Run},
		{"args: [data], roots: [data]", "notes", policy.Run},
	} {
		text := `
mcpServers: {fs: {command: files-mcp, enabled: true, ` + tt.server + `}}
policy:
  tools:
    - {match: "*", when: {path: {under: DIR/data/private}}, level: blocked}
    - {match: "*", level: auto}`
		cfg, err := Parse("nodbot.yaml", []byte(strings.ReplaceAll(text, "DIR", dir)), dir, func(string) (string, bool) { return "", false })
		if err != nil {
			t.Fatal(err)
		}
		input, _ := args.Parse([]byte(`{"path":"` + strings.ReplaceAll(tt.file, "DIR", dir) + `"}`))
		subject := calls.Call{Request: calls.Request{Tool: "fs_read", Args: input}, Server: "fs", LocalName: "read"}.Subject(cfg.Policy)
		subject.Requester.Role = "member"
		if got := cfg.Policy.Decide(subject, policy.State{}, time.Now()); got.Outcome != tt.want {
			t.Errorf("%s, %s: got %s (%s), want %s", tt.server, tt.file, got.Outcome, got.Reason, tt.want)
		}
	}
}
