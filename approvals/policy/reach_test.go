package policy

import (
	"testing"

	"nodbot/approvals/effects/judge"
	"nodbot/approvals/policy/match"
)

var runsCommands = map[string]judge.Tool{"run": judge.ShellTool("command")}

func TestAFolderThatCannotBeSeenIntoAsks(t *testing.T) {
	secrets := built(match.Glob("**/secrets"))
	open := Rule{Match: built(match.ParsePattern("fs_*")), Level: Auto, Risk: Low, Approvals: 1, When: match.Conditions{"path": built(match.Under("docs"))}}
	rest := blocking(secrets).All()
	for _, tt := range []struct {
		rules           *Rules
		exclude         []string
		tool, arguments string
		want            Outcome
	}{
		{blocking(secrets), nil, "search_files", `{"path":"app"}`, Ask},
		{blocking(secrets), nil, "archive", `{"source":"app"}`, Ask},
		{blocking(built(match.Regex(`.*\.pem`))), nil, "grep", `{"path":"app"}`, Ask},
		{blocking(), []string{"secrets"}, "grep", `{"path":"app"}`, Ask},
		{blocking(secrets), nil, "run", `{"command":"grep -r name app"}`, Ask},
		{blocking(secrets), nil, "run", `{"command":"cat app/*/key"}`, Ask},
		{blocking(), []string{"secrets"}, "run", `{"command":"grep -r name app"}`, Ask},
		{blocking(secrets), nil, "run", `{"command":"cd app && cat secrets/key"}`, Refuse},
		{blocking(secrets), nil, "run", `{"command":"cat app/main.go; ls"}`, Run},
		{blocking(secrets), nil, "read_file", `{"path":"app/main.go"}`, Run},
		{blocking(secrets), nil, "search", `{"query":"name"}`, Run},
		{blocking(), nil, "grep", `{"path":"app"}`, Run},
		{blocking(built(match.Under("vault"))), nil, "run", `{"command":"grep -r name app logs/*.log"}`, Run},
		{blocking(built(match.Glob("vault/*.pem"))), nil, "grep", `{"path":"app"}`, Run},
		{NewRules([]Rule{open, *rest[0], *rest[1]}), nil, "grep", `{"path":"docs"}`, Run},
	} {
		s := subjectIn(Server{Enabled: true, Remote: true, Base: "/etc/nodbot", Exclude: tt.exclude, Inspect: runsCommands}, tt.arguments)
		s.Tool, s.LocalName, s.Resolve = "fs_"+tt.tool, tt.tool, nil
		p, call := Policy{Rules: tt.rules}, Call{Subject: s, Requester: Actor{Name: "dev", Role: "member"}}
		if got := p.Decide(call, State{}, noon); got.Outcome != tt.want {
			t.Errorf("%s %s: got %s (%s), want %s", tt.tool, tt.arguments, got.Outcome, got.Reason, tt.want)
		}
		p.People = []Person{{Name: "lead", Role: "owner"}}
		auto := State{Session: Scope{Levels: map[string]Setting{s.Tool: {Level: Auto, By: "lead", Until: noon.Add(DefaultTimeout)}}}}
		if got := p.Decide(call, auto, noon); tt.want == Ask && (got.Outcome != Ask || !got.Alarm) {
			t.Errorf("%s %s, set to auto: got %s (%s)", tt.tool, tt.arguments, got.Outcome, got.Reason)
		}
	}
}

func TestALimitHoldsForThePathsInACommand(t *testing.T) {
	base := treeOf(t, "app/secrets/key", "app/src/main.go", "README.md")
	for want, commands := range map[Outcome][]string{
		Refuse: {
			"cat app/secrets/key", "cd app; cat s*s/key", "grep -r name .", "grep -r name a*", "rg name", "mv app old", "cp -r app old", "echo > app/secrets/key",
			"cd app/secrets && ls", "git -C app/secrets diff", "git grep name", "git grep name HEAD -- '*.go'", "git grep name app",
			"git mv app/secrets/key key", "git mv app old", "git mv README.md app/secrets", "git rm -r app", "git clean -fdx app", "git restore app/secrets/key",
			"git checkout -- app/secrets/key",
		},
		Run: {
			"ls . app", "cat *.md app/*/main.go", "grep -r name app/src", "echo app/secrets", "ssh web cat app/secrets/key", "cd app && git grep name src",
			"git mv README.md app", "git rm -r app/src", "git restore --staged .", "git clean -nd .", "git checkout fix/secrets",
		},
	} {
		for _, command := range commands {
			for _, pattern := range []string{"**/secrets", "app/secrets/**"} {
				call, server := `run {"command":"`+command+`"}`, Server{Base: base, Project: base, Inspect: runsCommands}
				ruled := outcomeUnder(blocking(built(match.Glob(pattern))), server, call, noon)
				server.Exclude = []string{pattern}
				if excluded := outcomeUnder(blocking(), server, call, noon); ruled != want || excluded != want {
					t.Errorf("%s under %s: got %s by a rule and %s by exclude, want %s", command, pattern, ruled, excluded, want)
				}
			}
		}
	}
}
