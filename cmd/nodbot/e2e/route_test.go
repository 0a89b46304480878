package e2e

import (
	"regexp"
	"slices"
	"testing"

	"nodbot/bot/chat"
	"nodbot/cmd/nodbot/internal/rig"
)

// groupSession is a group's own level, outside any thread, where routed cards arrive.
func groupSession(team *rig.Team, group string) *rig.Session { return team.At(chat.Place{Chat: group}) }

// awaitCardLink asks until /mcp pending links to the card, which it does once the bot has recorded posting it.
func awaitCardLink(t *testing.T, s *rig.Session, card rig.Card) {
	t.Helper()
	linked := regexp.MustCompile(card.ID + ".* · card")
	rig.Eventually(t, "a link to the card", func() bool { return linked.MatchString(s.Ask("dev", "/mcp pending", "Waiting for a decision").Text) })
}

func TestCardReachesTheRightPeople(t *testing.T) {
	rig.Each(t, rig.Crosswise, "", func(t *testing.T, team *rig.Team) {
		rotation := team.Slack.UserGroup("rotation", "backup")
		team.Configure(cardRules(
			`{match: fs_write, when: {path: {under: side}}, level: manual, route: ["$SIDE_GROUP"]}`,
			`{match: fs_write, when: {path: {under: direct}}, level: manual, route: [approvers], approvers: [lead, oncall]}`,
			`{match: fs_write, when: {path: {under: shift}}, level: manual, route: [approvers], approvers: ["`+rotation+`"]}`,
			`{match: fs_write, when: {path: {under: idle}}, level: manual, route: [approvers], approvers: ["`+team.Slack.UserGroup("idle", "visitor")+`"]}`,
			`{match: fs_write, when: {path: {under: loud}}, level: manual, notify: [oncall, "`+rotation+`"]}`,
			`{match: fs_write, when: {path: {under: remind}}, level: manual, route: [approvers], approvers: [oncall], notify: [backup], timeout: 10m, remind: 9m55s, escalate: [lead]}`,
			`{match: fs_write, when: {path: {under: brief}}, level: manual, timeout: 4s}`,
		))
		team.Start()
		// These two have to wait, which they do while the others play.
		reminded, expiring := team.Session(), team.Session()
		reminded.Say("dev", write("remind/a", "x"))
		expiring.Say("dev", write("brief/a", "x"))
		expectPinged := func(t *testing.T, got []string, want ...string) {
			t.Helper()
			if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
				t.Errorf("it pinged %v, want %v", got, want)
			}
		}

		playCards(t, team, []cardCase{
			{"another chat decides, and the requester follows", func(t *testing.T, s *rig.Session) {
				s.Say("dev", write("side/a", "x"))
				card, follower := groupSession(team, team.Chat.Group(1)).In(t).Card("fs_write", "side/a"), s.Card("waits for approval", team.Chat.Group(1))
				expectAbsent(t, follower.Labels(), "Approve", "Reject")
				s.Ask("lead", "/mcp approve "+card.ID, "sent elsewhere")
				awaitCardLink(t, s, card)
				card.Tap("lead", "Approve")
				card.Becomes("succeeded")
				follower.Becomes("succeeded", "Approved by lead")
				s.Expect("Done:")
			}},
			{"the approvers' direct messages, on both platforms, stay in step", func(t *testing.T, s *rig.Session) {
				s.Say("dev", write("direct/a", "x"))
				copies := []rig.Card{s.Card("the approvers' direct messages")}
				for _, place := range []chat.Place{team.Chat.DirectChat("lead"), team.Other.DirectChat("lead"), team.Chat.DirectChat("oncall"), team.Other.DirectChat("oncall")} {
					copies = append(copies, team.At(place).In(t).Card("fs_write", "direct/a"))
				}
				copies[4].Tap("oncall", "Approve")
				for _, card := range copies {
					expectAbsent(t, card.Becomes("succeeded", "Approved by oncall").Labels(), "Approve")
				}
				if got := team.At(team.Chat.DirectChat("backup")).Messages("direct/a"); len(got) > 0 {
					t.Error("backup, who cannot decide, got the card")
				}
			}},
			{"a user group's members get it, and with none it stays in its session", func(t *testing.T, s *rig.Session) {
				s.Say("dev", write("shift/a", "x"))
				team.At(team.Other.DirectChat("backup")).In(t).Card("fs_write", "shift/a", "+x")
				team.At(team.Chat.DirectChat("backup")).In(t).Card("fs_write", "shift/a").Tap("backup", "Approve")
				s.Expect("fs_write succeeded", "Approved by backup")
				if got := team.At(team.Chat.DirectChat("oncall")).Messages("shift/a"); len(got) > 0 {
					t.Error("oncall, who is not in the group, got the card")
				}
				s.Say("dev", write("idle/a", "x"))
				s.Card("fs_write", "idle/a")
			}},
			{"a yes in a routed card's own thread does not answer the card once the bot has spoken there", func(t *testing.T, s *rig.Session) {
				if team.Chat != team.Slack {
					return
				}
				// The test model would follow a script that it read on the card.
				s.Say("dev", `/mcp run fs_write {"path":"side/b","content":"x"}`)
				card := groupSession(team, team.Chat.Group(1)).In(t).Card("fs_write", "side/b")
				awaitCardLink(t, s, card)
				thread := team.At(chat.Place{Chat: card.Chat, Thread: card.Message}).In(t)
				thread.Ask("lead", "What is this for?", "You said:")
				thread.Say("lead", "yes")
				thread.Expect("nothing was decided")
				team.ExpectFile("workspace/side/b", rig.Missing)
			}},
			{"a member's direct request goes to the approval chat, and an approver's stays", func(t *testing.T, _ *rig.Session) {
				own := team.At(team.Chat.DirectChat("dev")).In(t)
				own.Say("dev", write("from-dev", "x"))
				follower := own.Card("waits for approval", team.Chat.Group(0))
				groupSession(team, team.Chat.Group(0)).In(t).Card("fs_write", "from-dev").Tap("lead", "Approve")
				follower.Becomes("succeeded")
				own.Expect("Done:")

				own = team.At(team.Chat.DirectChat("backup")).In(t)
				own.Say("backup", write("from-backup", "x"))
				own.Card("fs_write", "from-backup")
			}},
			{"notify pings people and a user group", func(t *testing.T, s *rig.Session) {
				s.Say("dev", write("loud/a", "x"))
				want := []string{team.Chat.User("oncall")}
				if team.Chat == team.Slack {
					want = append(want, rotation)
				}
				expectPinged(t, s.Card("Calling").Pinged, want...)
			}},
			{"the reminder escalates, where people outside the direct messages see it", func(t *testing.T, _ *rig.Session) {
				card := reminded.In(t).Card()
				expectPinged(t, card.Pinged, team.Chat.User("backup"))
				expectPinged(t, reminded.Expect(card.ID, "still waits").Pinged, team.Chat.User("backup"), team.Chat.User("lead"))
			}},
			{"an expired card asks again, once", func(t *testing.T, _ *rig.Session) {
				old := expiring.In(t).Card("fs_write expired")
				expiring.Expect("Done:", "expired")
				team.Configure(cardRules(`{match: fs_read, level: auto}`)) // so that the new card outlasts a slow machine
				expiring.Ask("lead", "/mcp reload", "eloaded")
				old.Tap("dev", "Ask again")
				card := expiring.Card("fs_write", "dev asks again")
				old.Tap("lead", "Ask again")
				expiring.Told("lead", "replaced by call "+card.ID)
				card.Tap("lead", "Approve")
				card.Becomes("succeeded")
				team.ExpectFile("workspace/brief/a", "x")
			}},
		})
	})
}
