package e2e

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"nodbot/approvals/audit"
	"nodbot/cmd/nodbot/internal/rig"
)

func TestQuorum(t *testing.T) {
	rig.Each(t, rig.Everywhere, "", func(t *testing.T, team *rig.Team) {
		rotation := team.Slack.UserGroup("rotation", "backup")
		team.Configure(cardRules(
			`{match: fs_write, when: {path: {under: two}}, level: manual, approvals: 2, route: ["$GROUP", "$OTHER_GROUP"]}`,
			`{match: fs_write, when: {path: {under: others}}, level: manual, self_approval: false}`,
			`{match: fs_write, when: {path: {under: three}}, level: manual, approvals: 3, self_approval: false}`,
			`{match: fs_write, when: {path: {under: glass}}, level: manual, approvals: 3, break_glass: true}`,
			`{match: fs_write, when: {path: {under: named}}, level: manual, approvers: [dev]}`,
			`{match: fs_write, when: {path: {under: shift}}, level: manual, approvers: ["`+rotation+`"]}`,
		))
		team.Start()
		elsewhere := groupSession(team, team.Other.Group(0))

		playCards(t, team, []cardCase{
			{"one person counts once across platforms, and both copies follow", func(t *testing.T, s *rig.Session) {
				s.Say("dev", write("two/a", "x"))
				here, there := s.Card("Needs 2 approvals", "Can still approve: lead, oncall or backup"), elsewhere.In(t).Card("two/a", "Needs 2 approvals")
				here.Tap("oncall", "Approve")
				there.Becomes("1 of 2 approvals, from oncall", "Can still approve: lead or backup").Tap("oncall", "Approve")
				elsewhere.Told("oncall", "already counted")
				here.Tap("dev", "Approve")
				s.Told("dev", "may not decide")
				team.ExpectFile("workspace/two/a", rig.Missing)
				there.Tap("backup", "Approve")
				here.Becomes("succeeded", "Approved by oncall and backup")
				there.Becomes("succeeded", "Approved by oncall and backup")
				team.ExpectFile("workspace/two/a", "x")
			}},
			{"one Reject ends it", func(t *testing.T, s *rig.Session) {
				s.Say("dev", write("two/b", "x"))
				here, there := s.Card(), elsewhere.In(t).Card("two/b")
				here.Tap("lead", "Approve")
				there.Tap("backup", "Reject")
				here.Becomes("Rejected by backup")
				there.Becomes("Rejected by backup")
				team.ExpectFile("workspace/two/b", rig.Missing)
			}},
			{"auto does not pass it, and a grant is one vote", func(_ *testing.T, s *rig.Session) {
				s.Ask("lead", "/mcp allow fs_write --once --to dev", "fs_write")
				s.Say("dev", write("two/c", "x"))
				s.Card("1 of 2 approvals, from lead").Tap("lead", "Approve")
				s.Told("lead", "already counted")
				s.Say("lead", "/mcp auto fs_write")
				s.Expect("fs_write", "auto")
				s.Say("lead", write("two/d", "x"))
				s.Card("two/d", "Needs 2 approvals")
				team.ExpectFile("workspace/two/c", rig.Missing)
			}},
			{"neither the requester nor an editor may approve", func(_ *testing.T, s *rig.Session) {
				s.Say("lead", write("others/a", "x"))
				card := s.Card("Can still approve: oncall or backup")
				card.Tap("lead", "Approve")
				s.Told("lead", "someone else has to approve")
				s.Say("oncall", "/mcp edit "+card.ID+" content=y")
				card = s.Card("+y", "Can still approve: backup.")
				card.Tap("oncall", "Approve")
				s.Told("oncall", "someone else has to approve")
				card.Tap("backup", "Approve")
				card.Becomes("succeeded")
			}},
			{"a quorum that this requester cannot reach is refused at once", func(_ *testing.T, s *rig.Session) {
				s.Ask("lead", write("three/a", "x"), "Done:", "needs 3 approvals", "only oncall or backup")
			}},
			{"approvers names who decides, and binds an owner", func(_ *testing.T, s *rig.Session) {
				s.Say("oncall", write("named/a", "x"))
				card := s.Card("Can still approve: dev.")
				card.Tap("lead", "Approve")
				s.Told("lead", "Ask dev")
				card.Tap("dev", "Approve")
				card.Becomes("succeeded", "Approved by dev")
			}},
			{"a Slack user group decides, on either platform", func(_ *testing.T, s *rig.Session) {
				s.Say("dev", write("shift/a", "x"))
				card := s.Card("a member of " + rotation)
				card.Tap("oncall", "Approve")
				s.Told("oncall", "may not decide", rotation)
				card.Tap("backup", "Approve")
				card.Becomes("succeeded", "Approved by backup")
			}},
			{"an owner breaks the glass, with a reason that is announced and logged", func(t *testing.T, s *rig.Session) {
				s.Say("dev", write("glass/a", "x"))
				card := s.Card("Needs 3 approvals")
				card.Tap("oncall", "Break glass")
				s.Told("oncall", "break the glass")
				card.Tap("lead", "Break glass")
				team.Chat.Fill("lead", "The site is down.")
				card.Becomes("succeeded", "lead broke the glass: The site is down.")
				s.Expect("broke the glass and approved fs_write", "The site is down.")
				if !slices.ContainsFunc(team.Audit("--call", card.ID), func(e audit.Entry) bool {
					return e.Event == audit.BreakGlass && e.By == "lead" && e.Detail == "The site is down."
				}) {
					t.Error("the log does not have it")
				}
			}},
		})
	})
}

func TestQuorumThatNobodyCanReachIsAConfigError(t *testing.T) {
	t.Parallel()
	team := rig.New(t, rig.Setup{}, cardRules(`{match: fs_write, level: manual, approvals: 4}`))
	if got := team.Run("", "serve"); got.Code != 2 || !strings.Contains(got.Stderr, "needs 4 approvals") {
		t.Errorf("serve ended with %d: %s", got.Code, got.Stderr)
	}
}

func TestVotesRaceOnTwoReplicas(t *testing.T) {
	config := cardRules(`{match: fs_write, level: manual, approvals: 2, route: ["$GROUP", "$OTHER_GROUP"]}`)
	rig.Each(t, []rig.Setup{{Redis: true}, {Redis: true, Telegram: true}}, config, func(t *testing.T, team *rig.Team) {
		team.Start()
		team.Start()
		team.Slack.AwaitSockets(2)
		elsewhere := groupSession(team, team.Other.Group(0))
		ran := map[string]int{}
		for round := range 6 {
			s, path := team.Session(), fmt.Sprint("file", round)
			s.Say("dev", write(path, "x"))
			copies := []rig.Card{s.Card(), elsewhere.Card(path)}
			var taps sync.WaitGroup
			for _, card := range copies {
				taps.Go(func() { card.Tap("lead", "Approve") })
				taps.Go(func() { card.Tap("oncall", "Approve") })
				taps.Go(func() { card.Tap("backup", []string{"Approve", "Reject"}[round%2]) })
			}
			taps.Wait()

			outcome, content := "succeeded", "x"
			ran[copies[0].ID] = 1
			if strings.Contains(s.Expect("Done:").Text, "backup rejected") {
				outcome, content, ran[copies[0].ID] = "Rejected by backup", rig.Missing, 0
			}
			if here, there := copies[0].Becomes(outcome), copies[1].Becomes(outcome); strings.TrimSpace(here.Text) != strings.TrimSpace(there.Text) {
				t.Errorf("the copies differ:\n%s\n\n%s", here.Text, there.Text)
			}
			team.ExpectFile("workspace/"+path, content)
		}
		decided, started := map[string]int{}, map[string]int{}
		for _, e := range team.Audit() {
			if e.Event == audit.Started {
				started[e.Call]++
			}
			if e.Event == audit.Decided {
				decided[e.Call]++
				if e.Result == audit.ApprovedByUser && len(slices.Compact(strings.Split(e.DecidedBy, ", "))) != 2 {
					t.Errorf("call %s was approved by %q", e.Call, e.DecidedBy)
				}
			}
		}
		for id, want := range ran {
			if decided[id] != 1 || started[id] != want {
				t.Errorf("call %s was decided %d times and started %d times, want 1 and %d", id, decided[id], started[id], want)
			}
		}
	})
}
