package card

import (
	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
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
		name := msg.BatchCall.With(s.Brief(call))
		var line msg.Message
		switch {
		case call.NeedsOwnTap():
			waiting, apart, line = waiting+1, apart+1, msg.Join(name, msg.BatchOwnTap.With(ownTapCause(call)))
		case call.State == calls.Pending:
			waiting, line = waiting+1, msg.Join(name, risks[call.Terms.Risk])
		default:
			line = lookOf(call).words.With(name)
		}
		list = append(list, rich.Bullet(append(s.Printer.Spans(line), rich.Plainf(" (%s)", call.ID))...))
	}
	card := chat.Card{ID: id, Tone: chat.Muted, Title: s.Printer.String(msg.BatchDone.With(len(members))), Sections: []chat.Section{{Body: list}}}
	if waiting > 0 {
		card.Tone, card.Title = chat.Waiting, s.Printer.String(msg.BatchAsks.With(waiting))
		card.Footer = s.Printer.Text(msg.BatchCovers)
		card.Buttons = [][]chat.Button{s.verdicts(msg.ButtonApproveAll.With(waiting-apart), msg.ButtonRejectAll.With(waiting), ApproveAll, RejectAll, id)}
		if apart == waiting {
			card.Buttons[0] = card.Buttons[0][1:]
		}
	}
	if len(members) > 0 && members[0].Card != nil && members[0].Card.Alert.Name != "" {
		d := drawing{Setting: s, call: members[0], squeeze: 1}
		card.Title += " · " + d.alertInTitle()
	}
	return card
}

func ownTapCause(call calls.Call) msg.Message {
	switch {
	case call.Restored:
		return msg.CardRestored
	case call.Card.Change != "":
		return msg.BatchToolChanged
	}
	return msg.BatchPreviewFailed
}
