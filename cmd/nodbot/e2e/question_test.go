package e2e

import (
	"fmt"
	"strings"
	"testing"

	"nodbot/cmd/nodbot/internal/rig"
	"nodbot/cmd/nodbot/testkit/mcptest"
)

func TestAServersQuestionBecomesACard(t *testing.T) {
	asking := func(name, question, schema string) mcptest.Tool {
		return mcptest.Tool{Name: name, Handle: func(c *mcptest.Call) mcptest.Reply {
			return mcptest.Text("heard " + string(c.Elicit(question, schema)))
		}}
	}
	rig.Each(t, rig.Crosswise, "", func(t *testing.T, team *rig.Team) {
		ops := mcptest.New(t,
			asking("check", "Really rotate the logs?", `{"type":"object","properties":{"sure":{"type":"boolean"}}}`),
			asking("scale", "How many replicas?", `{"type":"object","properties":{"count":{"type":"integer","maximum":9},"note":{"type":"string"}},"required":["count"]}`),
			asking("login", "Enter the database password", `{"type":"object","properties":{"value":{"type":"string"}}}`))
		team.Configure(fmt.Sprintf(`
mcpServers:
  ops: {url: %q, mode: trusted, enabled: true}
  everything: %s
policy:
  tools:
    - {match: "*", level: manual}`, ops.URL, npmServer(t, "everything")))
		bot := team.Start()
		run := func(tool string, question ...string) (*rig.Session, rig.Card) {
			s := team.Session()
			s.Say("dev", "/mcp run "+tool)
			s.Card(tool).Tap("lead", "Approve")
			if question == nil {
				return s, rig.Card{}
			}
			return s, s.Card(question...)
		}

		s, card := run("ops_check", "ops asks", "Really rotate the logs?")
		card.Tap("dev", "Approve")
		s.Told("dev", "lead")
		card.Tap("oncall", "Approve")
		s.Expect(`heard {"action":"accept","content":{"sure":true}}`)
		card.Becomes("was answered", "oncall")
		expectStory(t, team, card.ID, "requested refused voted:approved_by_user decided:approved_by_user finished:succeeded")

		s, card = run("ops_check", "Really")
		card.Tap("lead", "Reject")
		s.Expect(`heard {"action":"decline"}`)

		s, card = run("ops_scale", "How many replicas?", "required")
		s.Ask("lead", "/mcp approve "+card.ID, "still lacks count")
		s.Ask("lead", "/mcp edit "+card.ID+" count=12", "not what the server asked for")
		s.Say("lead", "/mcp edit "+card.ID+" count=3")
		s.Card("How many replicas?", "count: 3").Tap("lead", "Approve")
		s.Expect(`heard {"action":"accept","content":{"count":3}}`)

		s, _ = run("ops_login")
		s.Expect(`heard {"action":"decline"}`)
		if shown := s.Messages("password"); len(shown) > 0 {
			t.Errorf("a secret was asked for: %v", shown)
		}

		s, card = run("ops_check", "Really")
		s.Say("lead", "/mcp stop")
		card.Becomes("cancelled")

		rig.Eventually(t, "the real server's tools", func() bool { return strings.Contains(s.Ask("dev", "/mcp", "manual").Text, "17 manual") })
		s, card = run("everything_trigger-elicitation-request", "Please provide inputs")
		s.Say("lead", "/mcp edit "+card.ID+" name=oncall")
		s.Card("Please provide inputs", "name: oncall").Tap("lead", "Approve")
		s.Expect("Name: oncall")

		// A shutdown waits for no person.
		run("ops_check", "Really")
		bot.Stop()
	})
}
