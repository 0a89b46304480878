package e2e

import (
	"testing"

	"nodbot/cmd/nodbot/internal/rig"
	"nodbot/cmd/nodbot/testkit/mcptest"
)

func TestAConversationWhoseCardsAreDecidedMakesRoom(t *testing.T) {
	t.Parallel()
	team := rig.New(t, rig.Setup{}, `
mcpServers:
  web: {url: "`+mcptest.New(t, mcptest.Tool{Name: "get_page", ReadOnly: true}, mcptest.Tool{Name: "click"}).URL+`", mode: trusted, per_session: true, enabled: true}
policy:
  rate: none
  tools:
    - {match: web_get_page, level: auto}
    - {match: web_click, level: manual}`)
	team.Start()
	for range 9 { // one more than the server has connections
		s := team.Session()
		s.Say("dev", "call web_get_page {}\ncall web_click {}")
		card := s.Card("web_click")
		card.Tap("lead", "Approve")
		s.Expect("Done:")
		card.Becomes("succeeded")
	}
}
