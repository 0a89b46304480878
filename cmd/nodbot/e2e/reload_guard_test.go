package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"syscall"
	"testing"

	"nodbot/approvals/audit"
	"nodbot/cmd/nodbot/internal/rig"
)

func TestAnEmptiedConfigCancelsNothing(t *testing.T) {
	t.Parallel()
	team := rig.New(t, rig.Setup{}, manualFiles)
	bot, s := team.Start(), team.Session()
	s.Say("lead", write("notes.txt", "hello"))
	card := s.Card("fs_write")

	team.WriteFile("nodbot.yaml", "")
	bot.Signal(syscall.SIGHUP)
	bot.AwaitLog("old one stays.*has no settings")
	team.WriteFile("nodbot.yaml", "# soon\n")
	team.Session().Ask("lead", "/mcp reload", "has no settings")

	card.Tap("lead", "Approve")
	s.Expect("Done:")
	team.ExpectFile("workspace/notes.txt", "hello")
}

func TestATokenIsRotatedWithAnOverlap(t *testing.T) {
	t.Parallel()
	const old, next, ping = "the-old-token-0123", "the-next-token-0123", `{"jsonrpc":"2.0","id":1,"method":"ping"}`
	with := func(tokens string) string {
		return fmt.Sprintf("%s\nclients: {ci: {token: [%s]}}\n", manualFiles, tokens)
	}
	team := rig.New(t, rig.Setup{}, with(old))
	bot := team.Start()
	for _, step := range []struct{ tokens, old string }{{old + ", " + next, "200"}, {next, "401"}} {
		team.Configure(with(step.tokens))
		team.Session().Ask("lead", "/mcp reload", "Reloaded")
		expectAnswer(t, asClient(t, old, http.MethodPost, bot.URL+"/mcp", ping), step.old)
		expectAnswer(t, asClient(t, next, http.MethodPost, bot.URL+"/mcp", ping), "200")
	}
	var logged []string
	for _, entry := range team.Audit("--event", string(audit.Reloaded)) {
		logged = append(logged, entry.Detail)
	}
	if !slices.Equal(logged, []string{"clients.ci.token changed", "clients.ci.token changed"}) {
		t.Errorf("the log says %q", logged)
	}
}
