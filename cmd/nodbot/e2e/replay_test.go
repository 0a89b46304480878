package e2e

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"nodbot/cmd/nodbot/internal/rig"
	"nodbot/cmd/nodbot/testkit/mcptest"
)

func expectNothingCreated(t *testing.T, team *rig.Team) {
	t.Helper()
	if files, err := os.ReadDir(team.Dir); err != nil || len(files) != 1 {
		t.Errorf("beside the config there are now %v (%v)", files, err)
	}
}

func TestExplainNamesTheRuleAndWritesNothing(t *testing.T) {
	t.Parallel()
	server := mcptest.New(t, mcptest.Tool{Name: "get_page", ReadOnly: true})
	team := rig.New(t, rig.Setup{}, `policy:
  tools:
    - {match: "fs_*", when: {path: {under: secrets}}, level: blocked}
    - {match: fs_read, level: auto, args: {path: {under: docs}}}
    - {match: "*", level: manual}
  roles: {intern: {forever_blocked: ["wiki:*"]}}
mcpServers:
  fs: {builtin: files, root: ./workspace, enabled: true}
  wiki: {url: "`+server.URL+`", enabled: true, mode: trusted}
  gone: {command: no-such-program, enabled: true}
clients: {ci: {token: a-token-for-the-client}}`)
	for call, want := range map[string][]string{
		`fs_read {"path":"docs/a"}`:            {"would run with no card", "nodbot.yaml:4"},
		`fs:read {"path":"docs/../secrets/a"}`: {"would be refused", "nodbot.yaml:3", "hard limit"},
		`FS_READ {"path":"other"}`:             {"would need a card", "only for other arguments"},
		`fs_write`:                             {"would need a card", "nodbot.yaml:5", "Risk: high", "lead, oncall or backup"},
		`fs_write --role guest`:                {"for the role guest", "hard limit"},
		`wiki_get_page`:                        {"Risk: low"},
		`wiki_get_page --role Intern`:          {"forever_blocked (nodbot.yaml:6)"},
		`gone_delete`:                          {"would need a card", "by the tool's name alone"},
		`ci_Bash {"command":"ls"}`:             {"would need a card"},
	} {
		expectExit(team, 0, words("policy explain "+call), want...)
	}
	for call, want := range map[string]string{"fs_wrte": "did you mean fs_write?", "write": "did you mean fs_write?", "fs_read {path:a}": "single quotes", "fs_read --role boss": "intern"} {
		expectExit(team, 2, words("policy explain "+call), want)
	}
	expectNothingCreated(t, team)
	if len(server.Calls()) > 0 {
		t.Error("a tool ran")
	}
}

func TestASuggestionLoadsAndReplaysAsItClaims(t *testing.T) {
	const config = `
mcpServers: {fs: {builtin: files, root: ./workspace, enabled: true}}
policy:
  tools:
    %s
    - {match: "fs_*", level: manual}`
	rig.Each(t, rig.Crosswise, fmt.Sprintf(config, ""), func(t *testing.T, team *rig.Team) {
		bot := team.Start()
		s := team.Session()
		for i := range 10 {
			path := fmt.Sprintf("docs/page %d: a.txt", i)
			team.WriteFile("workspace/"+path, "text")
			s.Say("dev", `call fs_read {"path":"`+path+`"}`)
			s.Card(path).Tap("lead", "Approve")
			s.Expect("Done:")
		}
		s.Ask("lead", "/mcp allow fs_write --once", "1 call")
		s.Ask("dev", write("granted.txt", "a"), "Done:")
		s.Say("dev", `call fs_list {"path":"private"}`)
		rejected := s.Card("fs_list")
		rejected.Tap("oncall", "Reject")
		s.Expect("Done:")
		s.Ask("dev", `/mcp run fs_list path=private`, "turned it off")
		expectExit(team, 0, words("policy replay nodbot.yaml"), "No change in 13 calls.")

		suggestions := s.Ask("lead", "/mcp suggest", "from the log since", "saved 10 cards").Text
		rules := regexp.MustCompile(`(?m)- \{match.*$`).FindAllString(suggestions, -1)
		present := contentOf(team, "nodbot.yaml")
		propose := func(rules ...string) {
			team.WriteFile("proposals/new.yaml", strings.Replace(present, `- {match: "fs_*"`, strings.Join(rules, "\n    ")+"\n    "+`- {match: "fs_*"`, 1))
		}
		propose(rules...)
		expectExit(team, 0, words("policy replay proposals/new.yaml"), "Would now run with no card: 10 calls", "and 5 more", "Of 13 calls, 10 would change; cannot tell for 0.")
		bot.Stop()

		propose(`- {match: fs_write, level: blocked}`, `- {match: "fs_*", level: auto, limit: 3/1h}`)
		report := expectExit(team, 0, words("policy replay proposals/new.yaml --since 1d"), "Would now run with no card: 3 calls", "Would now be refused: 1 call", "the rule at new.yaml:6 makes it blocked")
		if first, _, _ := strings.Cut(report, "\n\n"); !strings.Contains(first, "REJECTED") || !strings.Contains(first, rejected.ID) {
			t.Errorf("the rejected call does not come first:\n%s", report)
		}
		lines := strings.Split(strings.TrimSpace(team.Run("", words("policy replay proposals/new.yaml --json")...).Stdout), "\n")
		if len(lines) != 5 || !strings.Contains(lines[0], `"rejected_would_run":true`) {
			t.Errorf("--json gives %q", lines)
		}
		propose(`- {match: fs_read, level: automatic}`)
		expectExit(team, 2, words("policy replay proposals/new.yaml"), "new.yaml:6: level")
	})
}
