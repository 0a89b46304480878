package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"nodbot/cmd/nodbot/internal/rig"
)

const effectRules = twoClients + `
mcpServers:
  fs: {builtin: files, root: ./workspace, enabled: true}
policy:
  tools:
    - {match: "*", does: [secret], level: "off"}
    - {match: "*", only: [read, edit], level: auto}
    - {match: "*", level: manual}
`

// hookCalls makes calls as a coding agent in /srv/app would.
type hookCalls struct {
	*rig.Team
	*rig.Session
}

func startHookCalls(t *testing.T, setup rig.Setup, config string) (hookCalls, *rig.Process) {
	t.Parallel()
	team := rig.New(t, setup, config)
	bot := team.Start()
	keepAddress(team, bot)
	return hookCalls{team, clientChat(team)}, bot
}

func (h hookCalls) runs(command string) {
	h.T.Helper()
	expectAnswer(h.T.(*testing.T), h.Run(bashInput(command), "hook", "--wait=30s").Stdout, hookAllows)
}

// asks taps the label on the command's card.
func (h hookCalls) asks(command, label string, want ...string) rig.Card {
	h.T.Helper()
	decided := meanwhile(func() rig.Outcome { return h.Run(bashInput(command), "hook") })
	card := h.Card(want...)
	card.Tap("lead", label)
	if got := (<-decided).Stdout; strings.Contains(got, hookAllows) == (label == "Reject") {
		h.T.Fatalf("after %s on %q: %s", label, command, got)
	}
	return card
}

func TestAlwaysCoversItsShapeUntilItIsRevoked(t *testing.T) {
	h, bot := startHookCalls(t, rig.Setup{Telegram: true}, effectRules)
	h.runs("git status && ls -la | head")
	expectAnswer(t, h.Run(bashInput("cat ~/.ssh/id_rsa"), "hook").Stdout, `"permissionDecision":"deny"`)

	h.asks("npm run build 2>&1 | tail -5", "Always", "npm run build", "/srv/app", "for 30 days", "which the agent can edit")
	id := regexp.MustCompile(`revoke (\w+)`).FindStringSubmatch(h.Expect("/mcp revoke").Text)[1]
	bot.Stop()
	h.Start()
	h.runs("cd web && npm run build | grep error")
	h.asks("npm run deploy", "Approve", "npm run deploy")
	if card := h.asks("npm run build && rm -rf dist", "Approve", "Delete dist"); strings.Contains(card.Labels(), "Always") {
		t.Errorf("a deletion offers %s", card.Labels())
	}

	h.Ask("lead", "/mcp", "Always allowed", "npm run build", id)
	h.Ask("lead", "/mcp revoke "+id, "No longer allowed", "npm run build")
	h.asks("npm run build -- # again", "Reject", "again")
}

func TestAlwaysOnAReadCoversThatReadAlone(t *testing.T) {
	h, _ := startHookCalls(t, rig.Setup{}, twoClients+`policy: {tools: [{match: "*", level: manual}]}`)
	h.asks("git status", "Always", "git status")
	h.runs("git status")
	h.asks("git status; cat notes.txt", "Reject", "cat notes.txt")
}

func TestSuggestOffersAlwaysForAHabit(t *testing.T) {
	h, _ := startHookCalls(t, rig.Setup{Telegram: true}, effectRules)
	for i := range 3 {
		h.asks(fmt.Sprint("make lint | tail -", i+1), "Approve", fmt.Sprint("tail -", i+1))
	}
	h.Say("lead", "/mcp suggest")
	offer := h.Card("Approved 3 times", "make lint", "which the agent can edit")
	offer.Tap("dev", "Always")
	h.Told("dev", "approver")
	offer.Tap("lead", "Always")
	h.Expect("lead allowed", "make lint")
	h.runs("make lint")
	offer.Tap("lead", "Always")
	h.Told("lead", "taken or out of date")
}

func TestAnEditIsJudgedWhereItsLinkLeads(t *testing.T) {
	t.Parallel()
	team := rig.New(t, rig.Setup{}, effectRules)
	team.WriteFile("workspace/.env", "KEY=1\n")
	if err := os.Symlink(".env", filepath.Join(team.Dir, "workspace/notes.txt")); err != nil {
		t.Fatal(err)
	}
	team.Start()
	s := team.Session()
	s.Ask("dev", "/mcp run fs_write path=a.txt content=hello", "a.txt")
	team.ExpectFile("workspace/a.txt", "hello")
	if reply := s.Ask("dev", "/mcp run fs_read path=notes.txt", "off"); strings.Contains(reply.Text, "KEY") {
		t.Errorf("a link gave a secret away: %s", reply.Text)
	}
	s.Say("dev", "/mcp run fs_write path=.git/hooks/pre-commit content=x")
	s.Card(".git/hooks/pre-commit")
}

func TestPolicyTryReadsRecordingsAndTranscripts(t *testing.T) {
	t.Parallel()
	team := rig.New(t, rig.Setup{}, effectRules)
	var recording, transcript string
	for _, command := range []string{"git status", "make test", "make test | tail", "cat .env"} {
		input := `{"command":` + strconv.Quote(command) + `}`
		recording += `{"tool":"Bash","cwd":"/srv/app","input":` + input + "}\n"
		transcript += `{"type":"user","message":{"role":"user","content":"Go on."}}` + "\n" +
			`{"type":"assistant","cwd":"/srv/app","message":{"content":[{"type":"text","text":"Next."},{"type":"tool_use","name":"Bash","input":` + input + "}]}}\n"
	}
	decisions := func(file string, flags ...string) string {
		team.WriteFile("calls.jsonl", file)
		got := team.Run("", append([]string{"policy", "try", "calls.jsonl", "--client", "ci", "--json"}, flags...)...)
		var words []string
		for _, found := range regexp.MustCompile(`"decision":"(\w+)"`).FindAllStringSubmatch(got.Stdout, -1) {
			words = append(words, found[1])
		}
		return strings.Join(words, " ") + got.Stderr
	}
	for name, file := range map[string]string{
		"recording": recording, "transcript": transcript, "saved on Windows": "\ufeff" + strings.ReplaceAll(recording, "\n", "\r\n\r\n"),
	} {
		if got := decisions(file); got != "run card card refuse" {
			t.Errorf("%s: %s", name, got)
		}
	}
	if got := decisions(recording, "--learn"); got != "run card run refuse" {
		t.Errorf("with --learn: %s", got)
	}
	if got := decisions(recording + "{oops\n"); !strings.Contains(got, "line 5") {
		t.Errorf("a broken line gave: %s", got)
	}
}
