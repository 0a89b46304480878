package policy

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"nodbot/approvals/args"
	"nodbot/approvals/policy/match"
)

func built[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func subjectIn(server Server, arguments string) Subject {
	arguments = strings.ReplaceAll(arguments, "BASE", server.Base)
	return Subject{Server: server, Args: built(args.Parse([]byte(arguments))), Resolve: match.OnDisk}
}

func treeOf(t *testing.T, files ...string) string {
	t.Helper()
	base := built(filepath.EvalSymlinks(t.TempDir()))
	for _, file := range files {
		file = filepath.Join(base, file)
		if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(file, nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return base
}

// outcomeUnder decides a call that is written "tool {arguments}".
func outcomeUnder(rules *Rules, server Server, call string, now time.Time) Outcome {
	tool, arguments, _ := strings.Cut(call, " ")
	server.Enabled = true
	s := subjectIn(server, arguments)
	s.Tool, s.LocalName, s.List = "fs_"+tool, tool, match.ListOnDisk
	p := Policy{Rules: rules}
	return p.Decide(Call{Subject: s, Requester: Actor{Name: "dev", Role: "member"}}, State{}, now).Outcome
}

// blocking blocks the paths that match, and lets all else run.
func blocking(matchers ...match.Matcher) *Rules {
	var rules []Rule
	all := built(match.ParsePattern("fs_*"))
	for _, m := range matchers {
		rules = append(rules, Rule{Match: all, Level: Blocked, When: match.Conditions{"path": m}})
	}
	return NewRules(append(rules, Rule{Match: all, Level: Auto, Risk: Low, Approvals: 1}))
}

func TestALimitHoldsForEveryWayToAPath(t *testing.T) {
	base := treeOf(t, "app/secrets/key", "app/src/main.go", "app/src/.env", "docs/a")
	expect := func(t *testing.T, rules *Rules, exclude []string, calls map[Outcome][]string) {
		t.Helper()
		for want, calls := range calls {
			for _, call := range calls {
				if got := outcomeUnder(rules, Server{Base: base, Exclude: exclude}, call, noon); got != want {
					t.Errorf("%s: got %s, want %s", call, got, want)
				}
			}
		}
	}
	folder := map[Outcome][]string{
		Refuse: {
			`read_multiple_files {"paths":["docs/a","app/secrets/key"]}`, `search_files {"path":"app","pattern":"*"}`, `directory_tree {"path":"BASE"}`,
			`move_file {"source":"app","destination":"b"}`, `move_file {"source":"docs/a","destination":"app/secrets/a"}`,
			`copy {"from":"app","to":"b"}`, `list {"path":"app","recursive":true}`, `convert {"path":"docs/a","output_file":"app/secrets/a"}`,
		},
		Run: {
			`list_directory {"path":"app"}`, `list {"path":"app","recursive":false}`, `create_directory {"path":"app"}`, `directory_tree {"path":"app/src"}`,
			`read_multiple_files {"paths":["docs/a","app/src/main.go"]}`, `move_file {"source":"docs","destination":"app/docs"}`,
		},
	}
	for _, pattern := range []string{"app/secrets/**", "app/secrets", "**/secrets/**", "*/secrets"} {
		t.Run("rule "+pattern, func(t *testing.T) { expect(t, blocking(built(match.Glob(pattern))), nil, folder) })
		t.Run("exclude "+pattern, func(t *testing.T) { expect(t, blocking(), []string{pattern}, folder) })
	}
	expect(t, blocking(built(match.Under("app/secrets"))), nil, folder)
	expect(t, blocking(built(match.Regex("app/secrets(/.*)?"))), nil, folder)

	name := map[Outcome][]string{
		Refuse: {`read_multiple_files {"paths":["app/src/.env"]}`, `grep {"path":"app"}`, `delete {"path":"app"}`},
		Run:    {`search_files {"path":".","pattern":"*"}`, `directory_tree {"path":"."}`, `move_file {"source":"app","destination":"b"}`, `grep {"path":"docs"}`},
	}
	expect(t, blocking(), []string{".env"}, name)
	expect(t, blocking(built(match.Glob("**/.env"))), nil, name)
}

func TestALinkDoesNotGetAroundOneOfManyRules(t *testing.T) {
	base := treeOf(t, "vault/key", "data/key")
	matchers := []match.Matcher{built(match.Under("vault")), built(match.Under("later")), built(match.Under("deep/er/still"))}
	for i := range manyRules {
		matchers = append(matchers, built(match.Under("team"+strings.Repeat("x", i))))
	}
	rules := blocking(matchers...)
	expect := func(file string, now time.Time, want Outcome) {
		t.Helper()
		if got := outcomeUnder(rules, Server{Base: base}, `read {"path":"`+file+`"}`, now); got != want {
			t.Errorf("%s: got %s, want %s", file, got, want)
		}
	}
	expect("data/key", noon, Run)
	for link, target := range map[string]string{"alias": "vault", "later": "data"} {
		if err := os.Symlink(target, filepath.Join(base, link)); err != nil {
			t.Fatal(err)
		}
	}
	expect("alias/key", noon, Refuse)
	expect("later/key", noon, Refuse)
	expect("data/key", noon, Refuse)

	at := func(name string) string { return filepath.Join(base, name) }
	for i, step := range []struct {
		change func() error
		want   Outcome
	}{
		{func() error { return os.Remove(at("later")) }, Run},
		{func() error { return os.MkdirAll(at("deep/er"), 0o700) }, Run},
		{func() error { return os.Symlink(at("hop"), at("deep/er/still")) }, Run},
		{func() error { return os.Symlink("data", at("hop")) }, Refuse},
		{func() error { return os.Rename(at("deep"), at("away")) }, Run},
		{func() error { return os.Rename(at("away"), at("deep")) }, Refuse},
	} {
		if err := step.change(); err != nil {
			t.Fatal(i, err)
		}
		expect("data/key", noon, step.want)
	}
}

func TestLikeThisLeavesOnlyTextFree(t *testing.T) {
	for _, tt := range []struct {
		first, next string
		alike       bool
	}{
		{`{"command":"git","args":["status"]}`, `{"command":"git","args":["push","--force"]}`, false},
		{`{"command":"git"}`, `{"command":"git","env":{"GIT_SSH":"x"}}`, false},
		{`{"command":"sh","cwd":".","text":"ls"}`, `{"command":"sh","cwd":".","text":"reboot"}`, false},
		{`{"url":"https://a.example","body":"a"}`, `{"url":"https://a.example","body":"b"}`, false},
		{`{"namespace":"a","replicas":1}`, `{"namespace":"a","replicas":0}`, false},
		{`{"path":"a","content":"x"}`, `{"path":"a","content":"x","mode":"0777"}`, false},
		{`{"path":"a","content":"x"}`, `{"content":"y","path":"a"}`, true},
		{`{"path":"a"}`, `{"path":"a","offset":50}`, true},
		{`{"to":"a@b.example","body":"x"}`, `{"to":"a@b.example","body":"y"}`, true},
	} {
		grant := Grant{Like: new(match.FixedArguments(built(args.Parse([]byte(tt.first)))))}
		if got := grant.admits(subjectIn(Server{}, tt.next)); got != tt.alike {
			t.Errorf("a grant from %s covers %s: %v", tt.first, tt.next, got)
		}
	}
}

func TestTextIsFreeOnlyForAToolThatDoesNotRunIt(t *testing.T) {
	arguments := built(args.Parse([]byte(`{"filename":"a.py","content":"print(1)"}`)))
	for tool, want := range map[string]bool{"write_file": false, "MultiEdit": false, "run_python": true, "create_and_run": true, "kubectl_apply": true, "frobnicate": true} {
		if got := match.OnlyItself(tool, arguments); got != want {
			t.Errorf("a grant from %s is for that call alone: %v", tool, got)
		}
	}
}
