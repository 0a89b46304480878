package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"nodbot/cmd/nodbot/internal/rig"
	"nodbot/cmd/nodbot/testkit/mcptest"
)

// plan is the script of a plan. Each step is a tool, a space and its arguments.
func plan(steps ...string) string {
	list := make([]string, len(steps))
	for i, step := range steps {
		tool, arguments, _ := strings.Cut(step, " ")
		list[i] = fmt.Sprintf(`{"tool":%q,"arguments":%s}`, tool, arguments)
	}
	return `call run_plan {"title":"Mend it","steps":[` + strings.Join(list, ",") + `]}`
}

func writeStep(path, content string) string {
	return fmt.Sprintf(`fs_write {"path":%q,"content":%q}`, path, content)
}

func TestAPlanIsOneCard(t *testing.T) {
	rig.Each(t, rig.Crosswise, "", func(t *testing.T, team *rig.Team) {
		failing := func(*mcptest.Call) mcptest.Reply { return mcptest.Failure("no room") }
		server := mcptest.New(t, mcptest.Tool{Name: "backup"}, mcptest.Tool{Name: "purge"}, mcptest.Tool{Name: "note"}, mcptest.Tool{Name: "near"},
			mcptest.Tool{Name: "far"}, mcptest.Tool{Name: "hidden"}, mcptest.Tool{Name: "broken", Handle: failing})
		team.Configure(`
mcpServers:
  db: {url: "` + server.URL + `", enabled: true, mode: trusted, concurrent_calls: 4}
  fs: {builtin: files, root: ./workspace, enabled: true}
policy:
  rate: none
  tools:
    - {match: [db_note, db_broken], level: auto, risk: low, limit: 2/1h}
    - {match: db_hidden, level: "off"}
    - {match: db_purge, level: manual, approvals: 2, approvers: [lead, oncall]}
    - {match: db_near, level: manual, route: ["$GROUP"]}
    - {match: db_far, level: manual, route: ["$SIDE_GROUP"]}
    - {match: fs_read, when: {path: {under: private}}, level: blocked}
    - {match: "*", level: manual}`)
		team.WriteFile("workspace/private/pay.txt", "lead earns 100\nend\n")
		team.Start()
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
		stepsOf := func(id string) (ids []string) {
			for _, e := range team.Audit() {
				if e.Plan == id && !slices.Contains(ids, e.Call) {
					ids = append(ids, e.Call)
				}
			}
			return ids
		}

		playCards(t, team, []cardCase{
			{"it needs the strictest quorum, shows its progress, and has no step to be decided apart", func(t *testing.T, s *rig.Session) {
				release := server.Block("purge")
				s.Say("dev", plan("db_backup {}", `db_purge {"table":"orders"}`, "db_note {}"))
				card := s.Card("plan of 3 steps", "orders", "Needs 2 approvals", "Cannot be undone")
				step := stepsOf(card.ID)[0]
				s.Say("lead", "/mcp approve "+step)
				s.Expect("is a step of plan " + card.ID)
				s.Ask("lead", "/mcp allow db_backup --once", "Granted")
				card.Tap("backup", "Approve")
				s.Told("backup", "may not decide")
				card.Tap("lead", "Approve")
				card.Becomes("1 of 2")
				expectSent(t)
				card.Tap("oncall", "Approve")
				card.Becomes("db_backup · done", "db_purge · running", "db_note · waiting")
				release()
				s.Expect("Done:", "Step 1, db_backup, succeeded", "Step 3, db_note, succeeded")
				expectSent(t, "backup", "purge", "note")
				if story := team.Story(step); story != "requested decided:approved_by_user started finished:succeeded" {
					t.Errorf("a step's story is %q", story)
				}
			}},
			{"what policy refuses is refused before anyone is asked", func(t *testing.T, s *rig.Session) {
				s.Ask("dev", plan("db_backup {}", "db_hidden {}"), "Done:", "step 2 (db_hidden) is refused")
				s.Ask("dev", plan(writeStep("../outside", "x")), "Done:", "step 1 (fs_write) is refused")
				s.Ask("dev", plan("db_near {}", "db_far {}"), "Done:", "separate plans")
				s.Ask("dev", plan(slices.Repeat([]string{"db_note {}"}, 21)...), "Done:", "may hold 20 steps")
				expectSent(t)
			}},
			{"auto steps need no card, stop at a failure, and use up their limit", func(t *testing.T, s *rig.Session) {
				s.Ask("dev", plan("db_broken {}", "db_note {}"), "Done:", "no room", "Step 2, db_note, cancelled")
				expectSent(t, "broken")
				s.Say("dev", plan("db_note {}", `db_note {"n":2}`))
				s.Card("plan of 2 steps", "Needs a card").Tap("lead", "Reject")
				s.Expect("Done:", "lead rejected it")
				expectSent(t)
			}},
			{"a no holds for its tools", func(t *testing.T, s *rig.Session) {
				s.Say("dev", plan("db_backup {}", "db_near {}"))
				card := s.Card("plan of 2 steps")
				card.Tap("lead", "Reject")
				s.Expect("Done:", "rejected")
				s.Ask("dev", "call db_backup {}", "Done:", "refused")
				card.Becomes("was rejected").Tap("lead", "Let it ask again")
				s.Expect("db_backup, db_near")
				expectSent(t)
			}},
			{"dropping a step makes a new card, with new previews and no votes", func(t *testing.T, s *rig.Session) {
				team.WriteFile("workspace/drop.txt", "zero\n")
				s.Say("dev", plan(writeStep("drop.txt", "one\n"), writeStep("drop.txt", "two\n"), "db_purge {}"))
				card := s.Card("plan of 3 steps", "-one")
				card.Tap("oncall", "Approve")
				card.Tap("lead", "Drop a step")
				team.Chat.Fill("lead", " 1. ")
				next := s.Card("plan of 2 steps", "dropped step 1", "-zero", "+two", "Needs 2 approvals")
				next.Tap("lead", "Approve")
				next.Tap("oncall", "Approve")
				s.Expect("Done:", "lead dropped it", "Step 2, fs_write, succeeded")
				team.ExpectFile("workspace/drop.txt", "two\n")
				expectSent(t, "purge")
			}},
			{"a changed target stops the rest", func(t *testing.T, s *rig.Session) {
				s.Say("dev", plan(writeStep("first.txt", "1"), writeStep("second.txt", "2"), "db_backup {}"))
				card := s.Card("plan of 3 steps", "No undo for step 3")
				team.WriteFile("workspace/second.txt", "someone's work")
				card.Tap("lead", "Approve")
				s.Expect("Done:", "Step 1, fs_write, succeeded", "Step 2, fs_write, cancelled", "Step 3, db_backup, cancelled")
				card.Becomes("stopped at step 2")
				team.ExpectFile("workspace/second.txt", "someone's work")
				expectSent(t)
			}},
			{"stop ends it", func(t *testing.T, s *rig.Session) {
				defer server.Block("backup")()
				s.Say("dev", plan("db_backup {}", "db_near {}"))
				card := s.Card("plan of 2 steps")
				card.Tap("lead", "Approve")
				server.AwaitCalls(seen + 1)
				s.Say("dev", "/mcp stop")
				card.Becomes("db_backup · outcome unknown", "db_near · not run", "stopped at step 1")
				expectSent(t, "backup")
			}},
			{"a move does not make a private file's preview public", func(t *testing.T, s *rig.Session) {
				s.Say("dev", plan(`fs_move {"source":"private","destination":"open"}`, `fs_edit {"path":"open/pay.txt","old_text":"end","new_text":"fin"}`))
				card := s.Card("plan of 2 steps", "only an approver")
				s.Say("dev", "/mcp show "+card.ID)
				expectAbsent(t, card.Text+s.Told("dev", "Step 2").Text, "earns")
				card.Tap("lead", "Show all")
				s.Told("lead", "earns")
			}},
		})
	})
}
