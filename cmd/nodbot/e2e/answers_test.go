package e2e

import (
	"slices"
	"strings"
	"testing"

	"nodbot/approvals/audit"
	"nodbot/cmd/nodbot/internal/rig"
)

func TestAnswersToACard(t *testing.T) {
	config := cardRules(
		`{match: "fs_*", when: {path: {under: locked}}, level: blocked}`,
		`{match: fs_write, when: {path: {under: two}}, level: manual, approvals: 2}`,
	)
	rig.Each(t, rig.Everywhere, config, func(t *testing.T, team *rig.Team) {
		team.Start()
		// refused waits for a complaint: in Slack's dialog, which stays open, or in the chat.
		refused := func(s *rig.Session, name string, want ...string) {
			if team.Chat == team.Slack {
				s.Told(name, want...)
			} else {
				s.Expect(want...)
			}
		}

		// reply answers a card. Slack does not say which message is answered, so the card must be on record there.
		reply := func(t *testing.T, s *rig.Session, name string, card rig.Card, text string) {
			if team.Chat == team.Slack {
				awaitCardLink(t, s, card)
			}
			answer(team, name, card.Seen, text)
		}

		playCards(t, team, []cardCase{
			{"a note reaches the model, which may ask again", func(t *testing.T, s *rig.Session) {
				s.Say("dev", write("note-a", "x")+"\n"+write("note-b", "x"))
				card := s.Card("note-a")
				card.Tap("dev", "Reject with note")
				s.Told("dev", "may not decide")
				card.Tap("lead", "Reject with note")
				if team.Chat == team.Telegram {
					s.Expect("Reject with a note", "Write note-a", card.ID)
				}
				team.Chat.Fill("lead", "Use note-b.")
				card.Becomes("Rejected by lead", "Note: Use note-b.")
				s.Card("path: note-b").Tap("lead", "Approve")
				expectAbsent(t, s.Expect("Done:", "with this note", "Use note-b.").Text, "Do not") // a model may pass it on
				team.ExpectFile("workspace/note-a", rig.Missing)
				team.ExpectFile("workspace/note-b", "x")
			}},
			{"a plain no turns the tool off until it may ask again", func(t *testing.T, s *rig.Session) {
				s.Say("dev", write("no", "x"))
				card := s.Card()
				reply(t, s, "oncall", card, "No")
				card = card.Becomes("Rejected by oncall", "now off")
				s.Expect("Done:")
				card.Tap("lead", "Let it ask again")
				s.Expect("manual in this session")
				s.Say("dev", write("no", "y"))
				s.Card("+y")
			}},
			{"only an approver's exact yes approves", func(t *testing.T, s *rig.Session) {
				s.Say("dev", write("yes", "x"))
				card := s.Card()
				reply(t, s, "dev", card, "yes")
				s.Expect("may not decide")
				reply(t, s, "lead", card, "同意")
				card.Becomes("succeeded", "Approved by lead")
				s.Expect("Done:")

				s.Say("dev", write("maybe", "x"))
				card = s.Card("maybe")
				reply(t, s, "lead", card, "yes, but why?")
				s.Expect("You said:")
				awaitCardLink(t, s, card)
			}},
			{"a yes to a colleague decides nothing", func(t *testing.T, s *rig.Session) {
				s.Say("dev", write("lunch", "x"))
				card := s.Card()
				awaitCardLink(t, s, card)
				team.Chat.Reply("lead", team.Chat.Reply("dev", card.Ref, "coming to lunch?"), "yes")
				if team.Chat == team.Slack {
					s.Told("lead", "nothing was decided")
				}
				card.Tap("oncall", "Reject")
				card.Becomes("Rejected by oncall")
				team.ExpectFile("workspace/lunch", rig.Missing)
			}},
			{"a note is kept whole, or refused", func(t *testing.T, s *rig.Session) {
				s.Say("dev", write("long-note", "x"))
				card := s.Card()
				s.Ask("lead", "/mcp reject "+card.ID+" "+strings.Repeat("x", 3000), "3000 characters", "nothing was done")
				note := strings.Repeat("长", 999) + "!"
				s.Say("lead", "/mcp reject "+card.ID+" "+note)
				s.Expect("Done:", note)
				if entries := team.Audit("--call", card.ID, "--event", "decided"); entries[0].Detail != note {
					t.Errorf("the log has the note %q", entries[0].Detail)
				}
			}},
			{"a yes that was typed for a card does not approve what took its place", func(t *testing.T, s *rig.Session) {
				s.Say("dev", write("read", "x"))
				old := s.Card()
				s.Say("dev", "/mcp edit "+old.ID+" path=unread")
				awaitCardLink(t, s, s.Card("path: unread"))
				answer(team, "lead", old.Seen, "yes")
				s.Expect(map[bool]string{true: "nothing was decided", false: "use the newer card"}[team.Chat == team.Slack])
				team.ExpectFile("workspace/unread", rig.Missing)
			}},
			{"an invalid edit leaves the card as it was", func(_ *testing.T, s *rig.Session) {
				s.Say("dev", write("invalid", "x"))
				card := s.Card()
				for _, edit := range [][2]string{
					{`{"path": "a",`, "JSON"}, {`{"path": "a"}`, "content"}, {`{"path": "a", "content": 1}`, "string"},
					{"path=locked/a", "blocked"}, {"path=../outside", "outside"},
				} {
					card.Tap("backup", "Edit")
					team.Chat.Fill("backup", edit[0])
					refused(s, "backup", edit[1])
				}
				card.Tap("lead", "Approve")
				card.Becomes("succeeded")
				team.ExpectFile("workspace/invalid", "x")
			}},
			{"an edit is a new call with no votes, keeps its secrets, and is told and logged", func(t *testing.T, s *rig.Session) {
				const token = "ghp_0123456789abcdefABCDEF0123"
				s.Say("dev", write("two/env", `TOKEN=`+token+`\nPORT=1\n`))
				old := s.Card("+TOKEN=***", "1 secret masked")
				old.Tap("oncall", "Approve")
				old.Becomes("1 of 2").Tap("lead", "Edit")
				expectAbsent(t, team.Chat.Fill("lead", `{"path": "two/env", "content": "TOKEN=***\nPORT=2\n"}`), token)
				card := s.Card("+PORT=2", "lead edited content of call "+old.ID, "Needs 2 approvals")
				old.Becomes("was replaced", card.ID)

				old.Tap("backup", "Approve")
				s.Told("backup", "replaced by call "+card.ID)
				card.Tap("oncall", "Approve")
				card.Becomes("1 of 2 approvals, from oncall").Tap("backup", "Approve")
				s.Expect("Done:", "lead edited the arguments", "PORT=2")
				team.ExpectFile("workspace/two/env", "TOKEN="+token+"\nPORT=2\n")
				if !slices.ContainsFunc(team.Audit("--call", old.ID), func(e audit.Entry) bool {
					return e.Event == audit.Edited && e.By == "lead" && e.Successor == card.ID && strings.Contains(e.Args.JSON(), `TOKEN=***\nPORT=2`)
				}) {
					t.Error("the log does not have the edit")
				}
			}},
			{"more like this covers the same path only", func(_ *testing.T, s *rig.Session) {
				s.Say("dev", write("like", "1")+"\n"+write("like", "2")+"\n"+write("unlike", "3"))
				s.Card("with the same path").Tap("lead", "Allow 5 more")
				s.Card("path: unlike")
				team.ExpectFile("workspace/like", "2")
			}},
			{"only the requester withdraws", func(_ *testing.T, s *rig.Session) {
				s.Say("dev", write("withdrawn", "x"))
				card := s.Card()
				card.Tap("oncall", "Withdraw")
				s.Told("oncall", "Only dev")
				card.Tap("dev", "Withdraw")
				card.Becomes("was cancelled", "dev withdrew it")
				s.Expect("Done:", "dev withdrew it")
				card.Tap("lead", "Approve")
				s.Told("lead", card.ID+" will not run")
				team.ExpectFile("workspace/withdrawn", rig.Missing)
			}},
			{"one tap covers exactly the calls shown", func(_ *testing.T, s *rig.Session) {
				s.Say("dev", strings.Join([]string{write("all-a", "x"), write("all-b", "x"), write("all-c", "x"), write("all-d", "x")}, " && "))
				alone, edited := s.Card("path: all-a"), s.Card("path: all-b")
				batch := s.Card("Decide the 4 calls", "all-a", "all-d")
				s.Say("lead", "/mcp reject "+alone.ID+" not this one")
				s.Say("lead", "/mcp edit "+edited.ID+" path=all-e")
				successor := s.Card("path: all-e")
				batch.Becomes("Decide the 2 calls")
				batch.Tap("lead", "Approve all 4") // as a phone that has not caught up shows it
				batch.Becomes("all-c · fs_write is approved", "all-d · fs_write is approved", "all-a · fs_write was rejected", "all-b · fs_write was replaced")
				successor.Tap("lead", "Reject")
				batch.Becomes("all-c · fs_write succeeded", "all-d · fs_write succeeded")
				s.Expect("Done:")
				for name, want := range map[string]string{"a": rig.Missing, "b": rig.Missing, "c": "x", "d": "x", "e": rig.Missing} {
					team.ExpectFile("workspace/all-"+name, want)
				}
			}},
			{"a yes to several cards decides only what it plainly answers", func(_ *testing.T, s *rig.Session) {
				s.Say("dev", write("both-a", "x")+" && "+write("both-b", "x"))
				batch := s.Card("Decide the 2 calls")
				batch.Tap("dev", "Approve all")
				s.Told("dev", "may not decide")
				answer(team, "lead", batch.Seen, "yes")
				if team.Chat == team.Telegram {
					batch.Becomes("both-a · fs_write succeeded", "both-b · fs_write succeeded")
				} else {
					s.Expect("nothing was decided")
					team.ExpectFile("workspace/both-a", rig.Missing)
				}
			}},
			{"one tap rejects them all", func(_ *testing.T, s *rig.Session) {
				s.Say("dev", write("none-a", "x")+" && "+write("none-b", "x"))
				batch := s.Card("Decide the 2 calls")
				batch.Tap("lead", "Reject all")
				batch.Becomes("none-a · fs_write was rejected", "none-b · fs_write was rejected")
			}},
		})
	})
}
