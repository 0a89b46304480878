package e2e

import (
	"os"
	"strings"
	"testing"

	"nodbot/cmd/nodbot/internal/rig"
)

func TestTheReadmeLeadsFromPairingToAShell(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../../../README.md")
	if err != nil {
		t.Fatal(err)
	}
	_, config, _ := strings.Cut(string(page), "```yaml\n")
	config, _, _ = strings.Cut(config, "```")

	team := rig.New(t, rig.Setup{}, "")
	_, code := withoutConfig(t, team)
	s := team.Session()
	s.Ask("lead", "/mcp pair "+code, "you are my owner")

	team.WriteFile("app/logs/debug.log", "noise")
	team.WriteFile("nodbot.yaml", strings.Replace(config, "/srv/app", "./app", 1))
	s.Ask("lead", "/mcp reload", "Reloaded")
	s.Ask("lead", sh("du -ah ."), "Done:", "./logs/debug.log")
	s.Say("lead", sh("rm logs/debug.log"))
	s.Card("rm logs/debug.log").Tap("lead", "Approve")
	s.Expect("Done:", "succeeded")
	team.ExpectFile("app/logs/debug.log", rig.Missing)
}
