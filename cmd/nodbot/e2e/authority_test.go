package e2e

import (
	"fmt"
	"strings"
	"testing"

	"nodbot/cmd/nodbot/internal/rig"
	"nodbot/cmd/nodbot/testkit/mcptest"
)

func TestAuthorityEndsWhenItShould(t *testing.T) {
	rig.Each(t, rig.Crosswise, "", func(t *testing.T, team *rig.Team) {
		server := mcptest.New(t, mcptest.Tool{Name: "note"}, mcptest.Tool{Name: "ship"}, mcptest.Tool{Name: "tag"}, mcptest.Tool{Name: "mark"}, mcptest.Tool{Name: "lapse"})
		configure := func(people ...string) {
			config := `
mcpServers: {ops: {url: "` + server.URL + `", enabled: true, mode: trusted, must_confirm: [lapse]}}
policy: {tools: [{match: ops_ship, level: manual, approvals: 2}, {match: ops_mark, level: "off"}, {match: "ops_*", level: manual}]}
people:`
			for _, person := range people {
				name, role, _ := strings.Cut(person, ":")
				config += fmt.Sprintf("\n  %s: {role: %s, ids: [%q]}", name, role, team.Chat.User(name))
			}
			team.Configure(config)
		}
		configure("lead:owner", "oncall:approver", "backup:approver", "dev:member")
		team.Start()

		s := team.Session()
		s.Ask("oncall", "/mcp auto ops_note --chat --for 7d", "auto")
		s.Ask("oncall", "/mcp manual ops_mark", "manual")
		s.Ask("oncall", "/mcp allow ops_tag --times 3", "3 calls")
		s.Say("dev", "/mcp run ops_ship")
		ship := s.Card("ops_ship")
		ship.Tap("oncall", "Approve")
		ship.Becomes("1 of 2")

		configure("lead:owner", "backup:approver", "dev:member")
		s.Ask("lead", "/mcp reload", "Reloaded")
		expectAbsent(t, s.Ask("lead", "/mcp", "Tools").Text, "oncall")
		s.Ask("dev", "/mcp why ops_note {}", "would need a card")
		s.Ask("dev", "/mcp why ops_tag {}", "would need a card")
		s.Ask("dev", "/mcp why ops_mark {}", "would be refused")
		s.Ask("lead", "/mcp approve "+ship.ID, "1 of the 2")

		// Nor does it come back with them.
		configure("lead:owner", "oncall:approver", "backup:approver", "dev:member")
		s.Ask("lead", "/mcp reload", "Reloaded")
		s.Ask("dev", "/mcp why ops_note {}", "would need a card")
		s.Ask("dev", "/mcp why ops_tag {}", "would need a card")

		s = team.At(team.Chat.DirectChat("lead"))
		s.Ask("lead", "/mcp off ops_tag --global", "off")
		s.Ask("lead", "/mcp auto ops_tag --global --for 5s", "auto")
		s.Say("lead", `call ops_lapse {} && call ops_tag {}`)
		first := s.Card("ops_lapse")
		rig.Eventually(t, "the auto ends", func() bool {
			return strings.Contains(team.Run("", "policy", "explain", "ops_tag").Stdout, "turned it off everywhere")
		})
		first.Tap("lead", "Approve")
		s.Expect("Done:", "turned it off everywhere")
		if calls := server.Calls(); len(calls) != 1 || calls[0].Tool != "lapse" {
			t.Errorf("the server got %v, want only lapse", calls)
		}
	})
}

func TestPeopleSeeOnlyWhatTheyCouldHaveRead(t *testing.T) {
	rig.Each(t, rig.Crosswise, "", func(t *testing.T, team *rig.Team) {
		payroll := func(*mcptest.Call) mcptest.Reply { return mcptest.Text("the payroll figure") }
		server := mcptest.New(t, mcptest.Tool{Name: "payroll", Handle: payroll}, mcptest.Tool{Name: "note"})
		config := `
mcpServers: {ops: {url: "` + server.URL + `", enabled: true, mode: trusted}}
policy: {tools: [{match: ops_note, level: manual}]}
people:`
		for name, role := range map[string]string{"lead": "owner", "oncall": "approver", "dev": "member", "intern": "member"} {
			config += fmt.Sprintf("\n  %s: {role: %s, ids: [%q]}", name, role, team.Chat.User(name))
		}
		team.Configure(config)
		team.Start()

		s := team.Session()
		s.Ask("lead", "/mcp allow ops_payroll --to dev", "1 call")
		s.Ask("dev", "call ops_payroll {}\nsay Noted.", "Noted.")
		for name, want := range map[string]bool{"intern": false, "oncall": true, "dev": true} {
			s.Ask(name, "say Hello "+name, "Hello "+name)
			if got := strings.Contains(fmt.Sprint(lastRequest(team).Messages), "the payroll figure"); got != want {
				t.Errorf("the result is in %s's turn: %t, want %t", name, got, want)
			}
		}

		direct, side := team.At(team.Chat.DirectChat("lead")), team.At(team.Chat.NewSession(team.Chat.Group(1)))
		for _, elsewhere := range []*rig.Session{direct, side} {
			elsewhere.Say("lead", "/mcp run ops_note")
			id := elsewhere.Card("ops_note").ID
			s.Ask("oncall", "/mcp show "+id, "belongs to another chat")
			s.Say("lead", "/mcp show "+id)
			s.Told("lead", "Call "+id+": ops_note")
		}

		s.Ask("oncall", "/mcp pause", "paused")
		s.Ask("dev", "call ops_note {}", "Done:", "paused", "/mcp resume")
	})
}
