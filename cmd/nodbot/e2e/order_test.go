package e2e

import (
	"slices"
	"strings"
	"testing"

	"nodbot/cmd/nodbot/internal/rig"
	"nodbot/cmd/nodbot/testkit/mcptest"
)

func TestChangesRunInTheOrderOfTheReply(t *testing.T) {
	rig.Each(t, rig.Crosswise, "", func(t *testing.T, team *rig.Team) {
		failing := func(*mcptest.Call) mcptest.Reply { return mcptest.Failure("no room") }
		server := mcptest.New(t, mcptest.Tool{Name: "backup"}, mcptest.Tool{Name: "purge"}, mcptest.Tool{Name: "note"},
			mcptest.Tool{Name: "broken", Handle: failing}, mcptest.Tool{Name: "get", ReadOnly: true})
		team.Configure(`
mcpServers: {db: {url: "` + server.URL + `", enabled: true, mode: trusted, concurrent_calls: 4}}
policy: {tools: [{match: [db_get, db_note], level: auto, risk: low}, {match: "db_*", level: manual}]}`)
		bot := team.Start()
		seen := 0
		expectSent := func(t *testing.T, want ...string) {
			t.Helper()
			var got []string
			for _, call := range server.Calls()[seen:] {
				got = append(got, call.Tool)
			}
			if seen += len(got); !slices.Equal(got, want) {
				t.Errorf("the server got %v, want %v", got, want)
			}
		}
		reply := func(tools ...string) string { return "call db_" + strings.Join(tools, " {} && call db_") + " {}" }

		playCards(t, team, []cardCase{
			{"Approve all starts each when the one before has ended", func(t *testing.T, s *rig.Session) {
				release := server.Block("backup")
				s.Say("dev", reply("backup", "purge", "note"))
				backup, purge := s.Card("db_backup"), s.Card("db_purge", "waits for db_backup")
				s.Card("Decide the 2 calls").Tap("lead", "Approve all")
				if cards := s.Messages("Call "); cards[0].Ref != backup.Ref {
					t.Errorf("the first card is %s", cards[0].Text)
				}
				purge.Becomes("is approved", "waits for db_backup", backup.ID)
				server.AwaitCalls(1)
				expectSent(t, "backup")
				release()
				s.Expect("Done:")
				expectSent(t, "purge", "note")
			}},
			{"a later yes waits for the earlier decision, through a crash", func(t *testing.T, s *rig.Session) {
				s.Say("dev", reply("backup", "purge"))
				backup, purge := s.Card("db_backup"), s.Card("db_purge")
				purge.Tap("lead", "Approve")
				purge.Becomes("is approved", "waits for db_backup")
				bot.Kill()
				bot = team.Start()
				expectSent(t)
				backup.Tap("lead", "Approve")
				s.Expect("Done:")
				expectSent(t, "backup", "purge")
			}},
			{"a rejection lets the later one go", func(t *testing.T, s *rig.Session) {
				s.Say("dev", reply("backup", "purge"))
				backup := s.Card("db_backup")
				s.Card("db_purge").Tap("lead", "Approve")
				backup.Tap("lead", "Reject")
				s.Expect("Done:")
				expectSent(t, "purge")
			}},
			{"a failure stops what was approved with it", func(t *testing.T, s *rig.Session) {
				s.Say("dev", reply("broken", "purge", "backup"))
				s.Card("Decide the 3 calls").Tap("lead", "Approve all")
				s.Expect("Done:", "no room", "db_broken", "did not succeed")
				expectSent(t, "broken")
			}},
			{"reads overlap, and pass a change that waits for people", func(t *testing.T, s *rig.Session) {
				release := server.Block("get")
				s.Say("dev", reply("purge", "get")+` && call db_get {"n":2}`)
				server.AwaitCalls(seen + 2)
				release()
				expectSent(t, "get", "get")
			}},
		})
	})
}
