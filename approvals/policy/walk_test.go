package policy

import (
	"os"
	"path/filepath"
	"testing"

	"nodbot/approvals/args"
	"nodbot/approvals/policy/match"
)

func TestWhatAWalkMayReach(t *testing.T) {
	base := built(filepath.EvalSymlinks(t.TempDir()))
	if err := os.Symlink("vault", filepath.Join(base, "alias")); err != nil {
		t.Fatal(err)
	}
	when := func(level Level, m match.Matcher) Rule {
		return Rule{Match: built(match.ParsePattern("fs_*")), Level: level, Approvals: 1, When: match.Conditions{"path": m}}
	}
	secrets, pem := built(match.Under("secrets")), built(match.Glob("**/*.pem"))
	two := when(Auto, pem)
	two.Approvals = 2
	const search, move = `{"query":"x"}`, `{"source":"a","destination":"b"}`

	for _, tt := range []struct {
		name, tool, arguments string
		server                Server
		rules                 []Rule
		reached, barred       []string
	}{
		{name: "no limits", tool: "search", arguments: search, reached: []string{"a", "secrets/key"}},
		{name: "exclude", tool: "search", arguments: search, server: Server{Exclude: []string{".env", "a/b"}},
			reached: []string{"a", "a/bc", "env"}, barred: []string{".env", "x/y/.ENV", "a/b", "a/b/c"}},
		{name: "an exclude that is a link", tool: "list", arguments: `{}`, server: Server{Exclude: []string{"./alias"}}, barred: []string{"alias", "vault", "vault/key"}},
		{name: "a root deep in the folder", tool: "list", arguments: `{}`, server: Server{Roots: []string{base + "/a/pub"}},
			reached: []string{"a", "a/pub", "a/pub/x"}, barred: []string{"b", "a/other"}},
		{name: "a blocking rule", tool: "search", arguments: search, rules: []Rule{when(Blocked, secrets)},
			reached: []string{"secretsx"}, barred: []string{"secrets", "Secrets/key"}},
		{name: "a rule that asks", tool: "search", arguments: search, rules: []Rule{when(Manual, secrets)}, barred: []string{"secrets/key"}},
		{name: "the call's own rule", tool: "search", arguments: `{"path":"secrets"}`, rules: []Rule{when(Manual, secrets)}, reached: []string{"secrets/key"}},
		{name: "an earlier rule's exception", tool: "search", arguments: search, rules: []Rule{when(Auto, built(match.Under("open"))), when(Blocked, pem)},
			reached: []string{"open/a.pem"}, barred: []string{"a.pem"}},
		{name: "a quorum", tool: "delete", arguments: `{"path":"a"}`, rules: []Rule{two}, reached: []string{"a/b"}, barred: []string{"a/b/c.pem"}},
		{name: "a move", tool: "move", arguments: move, rules: []Rule{when(Blocked, pem)}, reached: []string{"a/b"}, barred: []string{"a/c.pem"}},
	} {
		t.Run(tt.name, func(t *testing.T) {
			p := Policy{Rules: NewRules(append(tt.rules, Rule{Match: built(match.ParsePattern("*")), Level: Auto, Approvals: 1}))}
			if tt.server.Builtin, tt.server.Base = true, base; tt.server.Roots == nil {
				tt.server.Roots = []string{base}
			}
			reaches := p.MayTouch(Subject{Tool: "fs_" + tt.tool, LocalName: tt.tool, Server: tt.server, Args: built(args.Parse([]byte(tt.arguments))), Resolve: match.OnDisk}, noon)
			argument := map[bool]string{false: "path", true: "source"}[tt.tool == "move"]
			for want, names := range map[bool][]string{true: tt.reached, false: tt.barred} {
				for _, name := range names {
					if reaches(argument, base+"/"+name) != want {
						t.Errorf("reaching %s is %v", name, !want)
					}
				}
			}
		})
	}
}
