package e2e

import (
	"testing"

	"nodbot/cmd/nodbot/internal/rig"
)

func TestAPreviewShowsNoFileToSomeoneWhoCouldNotHaveReadIt(t *testing.T) {
	t.Parallel()
	const config = `
mcpServers:
  fs: {builtin: files, root: ./workspace, enabled: true}
policy:
  tools: [{match: "fs_*", level: manual, risk: medium}]`
	team := rig.New(t, rig.Setup{Telegram: true}, config+`
  roles:
    guest: {require_approval: [fs_read, fs_write]}`)
	team.WriteFile("workspace/salaries.txt", "lead 100\n")
	team.Start()
	overwrite := scripted("fs_write", "path", "salaries.txt", "content", "dev 200\n")

	s := team.Session()
	s.Say("dev", overwrite)
	s.Card("-lead 100\n+dev 200")

	s = team.Session()
	s.Say("visitor", overwrite)
	card := s.Card("dev 200", "only an approver")
	card.Tap("oncall", "Show all")
	s.Told("oncall", "-lead 100")
	expectAbsent(t, card.Text, "lead 100")

	// dev may not read at all, and is where the card goes.
	team.Configure(config + `
  roles:
    member: {forever_blocked: [fs_read]}`)
	s = team.Session()
	s.Ask("lead", "/mcp reload", "")
	s.Say("oncall", overwrite)
	expectAbsent(t, s.Card("dev 200", "only an approver").Text, "lead 100")
	s = team.Session()
	s.Say("oncall", plan(writeStep("salaries.txt", "dev 200\n"), writeStep("new.txt", "x")))
	expectAbsent(t, s.Card("Mend it").Text, "lead 100")
}
