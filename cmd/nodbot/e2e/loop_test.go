package e2e

import (
	"testing"

	"nodbot/cmd/nodbot/internal/rig"
)

func TestApprovedCallRunsOnceAndIsAnswered(t *testing.T) {
	rig.Each(t, rig.Everywhere, manualFiles, func(t *testing.T, team *rig.Team) {
		bot := team.Start()
		s := team.Session()
		s.Say("dev", write("notes.txt", "hello"))
		card := s.Card("Approve fs_write?", "high risk", "notes.txt", "+hello", "dev asked", "It was asked for.")
		team.ExpectFile("workspace/notes.txt", rig.Missing)

		card.Tap("lead", "Approve")
		receipt := card.Becomes("succeeded", "Approved by lead")
		if len(receipt.Buttons) > 0 {
			t.Errorf("the receipt still has the buttons %s", receipt.Labels())
		}
		s.Expect("Done:")
		team.ExpectFile("workspace/notes.txt", "hello")

		team.WriteFile("workspace/notes.txt", "changed since")
		card.Tap("oncall", "Approve")
		s.Told("oncall", "already approved by lead")
		s.Ask("dev", "/mcp audit", "1 call", "approved by lead")
		bot.Stop()
		team.ExpectFile("workspace/notes.txt", "changed since")
		expectStory(t, team, card.ID, "requested previewed voted:approved_by_user decided:approved_by_user previewed started finished:succeeded")
	})
}
