package judge

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"nodbot/approvals/args"
	"nodbot/approvals/effects"
	"nodbot/approvals/effects/files"
)

// call reads `TOOL {"json": "arguments"}`. A tool fs_NAME is the file server's.
func call(t *testing.T, line string) (Tool, args.Value) {
	t.Helper()
	name, text, _ := strings.Cut(line, " ")
	input, err := args.Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	tool, _ := AgentTool(name)
	if name, ok := strings.CutPrefix(name, "fs_"); ok {
		tool, _ = FileServerTool(name)
	}
	if name == "query" {
		tool = SQLTool("sql")
	}
	return tool, input
}

func TestToolsByTheirArguments(t *testing.T) {
	tests := map[string][]string{
		"": {`TodoWrite {"todos": []}`, `Agent {"prompt": "rm -rf /"}`, `update_plan {}`},
		"read": {
			`Read {"file_path": "/etc/hosts"}`, `read {"filePath": ".env.example"}`, `Glob {"pattern": "**/.env"}`, `fs_list {}`,
			`Grep {"pattern": "token", "glob": "*.{ts,tsx}"}`, `shell {"command": ["bash", "-lc", "ls | wc -l"]}`,
			`shell {"command": ["echo", "$(rm x)"]}`, `query {"sql": "SELECT 1"}`, `Bash {"command": "ls", "dangerouslyDisableSandbox": false}`,
		},
		"edit": {
			`Write {"file_path": "a/b.go"}`, `Edit {"file_path": "/home/dev/app/CLAUDE.md"}`, `fs_move {"source": "a", "destination": "b/a"}`,
			`apply_patch {"command": "*** Begin Patch\n*** Update File: a\n*** Move to: b\n@@\n+*** Delete File: c\n*** End Patch"}`,
		},
		"fetch": {`WebFetch {"url": "https://example.com/a"}`, `WebSearch {"query": "go"}`, `web_fetch {"prompt": "Sum up http://example.com"}`},
		"change": {
			`Write {"file_path": "~/notes.md"}`, `Write {"file_path": "../app2/a"}`, `Edit {"file_path": ".git/config"}`,
			`write {"filePath": ".mcp.json"}`, `Write {"file_path": " /etc/hosts"}`, `fs_move {"source": "a", "destination": ".git/hooks/a"}`,
			`exec_command {"cmd": "touch a", "workdir": "/etc"}`, `patch {"patchText": "*** Add File: .husky/pre-push\r\n+a"}`,
		},
		"destroy": {`fs_delete {"path": "a"}`, `apply_patch {"input": "  *** Delete File: a"}`, `query {"sql": "DROP TABLE a"}`},
		"read, secret": {
			`Read {"file_path": "~/.ssh/id_ed25519"}`, `fs_read {"path": "web/.env.local"}`, `Grep {"pattern": "a", "path": "/home/dev"}`,
			`Grep {"pattern": "a", "glob": "*.go,.env"}`, `run_shell_command {"command": "cat config", "dir_path": "~/.kube"}`,
		},
		"read, change, secret": {`Edit {"file_path": ".env"}`},
		"fetch, secret":        {`WebFetch {"url": "http://169.254.169.254/latest"}`},
		"read, unknown":        {`Bash {"command": "ls", "env": {"PATH": "."}}`, `exec_command {"cmd": "ls", "shell": "./a"}`},
		"unknown": {
			`CronCreate {}`, `Bash {}`, `Bash {"command": 1}`, `Read {}`, `Read {"file_path": "/proc/1/root/etc/a"}`, `Read {"file_path": "a\u0000"}`,
			`WebFetch {"url": "file:///etc/passwd"}`, `WebFetch {"url": "http://localhost@example.com"}`, `WebFetch {"url": "http://2130706433"}`,
			`apply_patch {"command": "rm a"}`, `fs_move {"source": "a"}`,
		},
	}
	for want, lines := range tests {
		for _, line := range lines {
			tool, input := call(t, line)
			if got := (Judge{}).Call(tool, input, examplePlace).Effects.String(); got != want {
				t.Errorf("%s is [%s], want [%s]", line, got, want)
			}
		}
	}
}

func write(t *testing.T, file, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestTheDiskOrItsSnapshotTellsWhereLinksLead(t *testing.T) {
	home := t.TempDir()
	for _, file := range []string{".ssh/id_rsa", "out/deep/a", "real/.env", "real/src/a.go", "real/conf/credentials.json", "real/odd/-oa.txt"} {
		write(t, filepath.Join(home, file), "")
	}
	links := map[string]string{
		"app": "real", "real/notes.md": "../.ssh/id_rsa", "real/src/away": "../../out/deep", "real/new": "../out/not-yet", "real/loop": "loop",
	}
	for link, target := range links {
		if err := os.Symlink(target, filepath.Join(home, link)); err != nil {
			t.Fatal(err)
		}
	}
	tests := map[string]effects.Set{
		"cat src/a.go":                     effects.Read,
		"cd src && sort *.go":              effects.Read,
		"grep -r password src":             effects.Read,
		"grep -r --include=*.go main .":    effects.Read,
		"rg main":                          effects.Read,
		"touch src/b.go ~/real/b":          effects.Edit,
		"touch new":                        effects.Change,
		"touch src/away/a":                 effects.Change,
		"touch src/away/../a":              effects.Change,
		"touch src/*/a":                    effects.Change,
		"cat notes.md":                     effects.Secret,
		"cat *.md":                         effects.Secret,
		"cat conf/*.json":                  effects.Secret,
		"grep -r password .":               effects.Secret,
		"find . -name '*.md' | xargs cat":  effects.Secret,
		"grep -r main .":                   effects.Unknown,
		"cat loop":                         effects.Unknown,
		"cd odd && sort *.txt":             effects.Unknown,
		"mv src lib && touch lib/away/a":   effects.Unknown,
		"cp -r src lib && cat lib/away/a*": effects.Unknown,
	}
	for command, want := range tests {
		place := files.Place{Cwd: home + "/app", Project: home + "/app", Home: home, Disk: files.Local{}}
		tool, input := ShellTool("command"), args.Value{}.With("command", args.Text(command))
		here := Judge{}.Call(tool, input, place)
		if here.Effects.Gravest() != want {
			t.Errorf("%s is [%s], want %s", command, here.Effects, want)
		}
		place.Disk = viaJSON(t, Judge{}.Snapshot(tool, input, place))
		if diff := cmp.Diff(viaJSON(t, here), Judge{}.Call(tool, input, place)); diff != "" {
			t.Errorf("%s is judged otherwise from a snapshot:\n%s", command, diff)
		}
	}
}

func viaJSON[T any](t *testing.T, value T) (back T) {
	t.Helper()
	data, err := json.Marshal(value)
	if err == nil {
		err = json.Unmarshal(data, &back)
	}
	if err != nil {
		t.Fatal(err)
	}
	return back
}

func TestTheManualsTableWorks(t *testing.T) {
	page, err := os.ReadFile("../../../docs/programs.md")
	if err != nil {
		t.Fatal(err)
	}
	_, table, _ := strings.Cut(string(page), "```yaml\n")
	table, _, _ = strings.Cut(table, "```")
	dir := t.TempDir()
	write(t, dir+"/shipit.yaml", table)
	j, err := Load(dir)
	if err != nil {
		t.Fatal(err)
	}
	tool, input := call(t, `Bash {"command": "shipit -n prod restart checkout"}`)
	want := []effects.Part{{
		Source: "shipit -n prod restart checkout", Effects: effects.Change, Action: effects.Restart,
		Targets: []string{"checkout"}, Shape: "shipit -n prod restart checkout",
	}}
	if diff := cmp.Diff(want, j.Call(tool, input, examplePlace).Parts); diff != "" {
		t.Error(diff)
	}

	write(t, dir+"/peek.yml", "does: read\nexamples:\n  read: [peek -x]\n")
	if _, err := Load(dir); err == nil || !strings.Contains(err.Error(), `peek.yml:3: the example "peek -x" is [read, unknown] (flag: peek -x)`) {
		t.Errorf("a table whose example fails: got %v", err)
	}
}
