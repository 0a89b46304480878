package e2e

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"nodbot/cmd/nodbot/internal/rig"
	"nodbot/cmd/nodbot/testkit/mcptest"
)

func TestAPlanPromisesOnlyWhatWillHappen(t *testing.T) {
	t.Parallel()
	chart := []byte("\x89PNG\r\n\x1a\n a chart")
	server := mcptest.New(t, mcptest.Tool{Name: "paid"}, mcptest.Tool{Name: "create"}, mcptest.Tool{Name: "remove"}, mcptest.Tool{Name: "open"},
		mcptest.Tool{Name: "chart", Handle: func(*mcptest.Call) mcptest.Reply { return mcptest.Image("A chart", "image/png", chart) }})
	team := rig.New(t, rig.Setup{}, `
mcpServers:
  db: {url: "`+server.URL+`", enabled: true, mode: trusted, label: PROD, undo: {create: {tool: remove}, open: {tool: misspelt}}}
  fs: {builtin: files, root: ./workspace, enabled: true, label: STAGING}
policy:
  rate: none
  budgets: {person: {daily: {cost: 2}}}
  tools:
    - {match: db_paid, level: manual, cost: 1}
    - {match: db_remove, level: blocked}
    - {match: "*", level: manual}`)
	team.WriteFile("workspace/a.txt", "a")
	team.Start()

	playCards(t, team, []cardCase{
		{"a budget holds for the steps together", func(_ *testing.T, s *rig.Session) {
			s.Ask("dev", plan(slices.Repeat([]string{"db_paid {}"}, 3)...), "Done:", "it costs 3.00")
		}},
		{"its title has every label, its steps are counted, and their images reach the model", func(t *testing.T, s *rig.Session) {
			s.Say("dev", plan(writeStep("a.txt", "b"), "db_chart {}"))
			s.Card("STAGING + PROD").Tap("lead", "Approve")
			s.Expect("Done:", "2 approved")
			requests := team.Model.Requests()
			messages := requests[len(requests)-1].Messages
			if images := messages[len(messages)-1].Images; len(images) != 1 || !bytes.Equal(images[0].Data, chart) {
				t.Errorf("the model saw %v", images)
			}
		}},
		{"an inverse that is blocked or missing is no undo", func(t *testing.T, s *rig.Session) {
			s.Say("dev", plan("db_create {}", "db_open {}"))
			s.Card("No undo for step 1", "blocked", "No undo for step 2: no inverse")
			team.Session().In(t).Ask("dev", "call db_create {}", "Cannot be undone", "blocked")
		}},
		{"a card with no room for the steps says so, and offers them at once", func(t *testing.T, s *rig.Session) {
			steps := make([]string, 20)
			for i := range steps {
				steps[i] = fmt.Sprintf(`db_chart {"a":%[1]q,"b":%[1]q,"c":%[1]q,"d":%[1]q}`, strings.Repeat("word ", 30))
			}
			s.Say("dev", plan(steps...))
			if labels := s.Card("has no room for the steps").Labels(); !strings.Contains(labels, "Show all") {
				t.Errorf("the card offers %s", labels)
			}
		}},
	})
}
