package card

import (
	"fmt"
	"strings"

	"nodbot/approvals/calls"
	"nodbot/approvals/policy"
	"nodbot/approvals/rich"
	"nodbot/bot/chat"
)

// MaxBatch is the most calls that one card can list, and so decide.
const MaxBatch = 20

// DrawBatch returns the card that decides up to MaxBatch calls together. It stands below their own cards.
func (s Setting) DrawBatch(id string, members []calls.Call) chat.Card {
	waiting, apart := 0, 0
	var list rich.Text
	for _, call := range members {
		state := lookOf(call).words
		if call.State == calls.Pending {
			waiting++
			state = string(call.Terms.Risk) + " risk"
		}
		if call.NeedsOwnTap() {
			apart++
			state = "⚠️ " + ownTapCause(call) + ": approve it on its own card"
		}
		d := s.begin(call)
		name := []string{d.line(call.Tool, 60)}
		for i, a := range d.arguments[:min(len(d.arguments), 2)] {
			if i == 0 || a.deciding {
				name = append(name, d.glimpse(a.Value))
			}
		}
		list = append(list, rich.Bullet(rich.Code(rich.Cut(strings.Join(name, " "), 110)), rich.Plainf(" %s (%s)", state, call.ID)))
	}
	card := chat.Card{ID: id, Tone: chat.Muted, Title: fmt.Sprintf("%d calls, asked for together", len(members)), Sections: []chat.Section{{Body: list}}}
	if waiting > 0 {
		card.Tone, card.Title = chat.Waiting, fmt.Sprintf("Decide the %s above together?", policy.Count(waiting, "call"))
		card.Footer = rich.Sayf("These buttons cover exactly the calls listed here that still wait. Changes run in this order, and stop at the first that fails.")
		card.Buttons = [][]chat.Button{verdicts(fmt.Sprintf("Approve all %d", waiting-apart), fmt.Sprintf("Reject all %d", waiting), ApproveAll, RejectAll, id)}
		if apart == waiting {
			card.Buttons[0] = card.Buttons[0][1:]
		}
	}
	return card
}

func ownTapCause(call calls.Call) string {
	switch {
	case call.Restored:
		return restoredNote
	case call.Card.Change != "":
		return "its definition has changed"
	}
	return "its preview failed"
}
