package bot

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"nodbot/approvals"
	"nodbot/bot/chat"
	"nodbot/bot/internal/card"
	"nodbot/commands"
)

// clockSlack allows for a platform's clock, which counts in seconds, against the store's.
const clockSlack = 2 * time.Second

// verdictOf reads a reply that is exactly a yes or a no.
func verdictOf(text string) (a card.Action, is bool) {
	// A phone adds the capital, and a double space adds the stop.
	switch strings.ToLower(strings.TrimFunc(text, func(r rune) bool { return unicode.IsSpace(r) || r == '.' || r == '。' })) {
	case "y", "yes", "同意":
		return card.Approve, true
	case "n", "no", "拒绝":
		return card.Reject, true
	}
	return "", false
}

// answersCard acts on a yes or a no that is a reply to a card.
func (in *arrival) answersCard() bool {
	verdict, isVerdict := verdictOf(in.event.Text)
	if !isVerdict {
		return false
	}
	switch ids := in.cardsRepliedTo(); {
	case len(ids) == 0:
		return false
	case in.isBatch(ids[0]):
		in.reply(in.decideBatch(verdict == card.Approve, ids[0]))
	case len(ids) > 1 || !in.unmistakable(ids[0]):
		which := ids[0]
		if len(ids) > 1 {
			which = "ID"
		}
		in.reply(commands.Refusal(fmt.Errorf("I cannot be sure what that answers, so nothing was decided. Use the card's buttons, or type: /mcp %s %s", verdict, which))) //nolint:staticcheck // a sentence for the chat
	default:
		if reply := in.act(verdict, ids[0], "", false); reply.Problem {
			in.reply(reply)
		}
	}
	return true
}

// cardsRepliedTo returns the card that the event replies to or, where the
// platform does not say, the cards that wait in its thread.
func (in *arrival) cardsRepliedTo() []string {
	e := in.event
	if id, isCard := in.namedCard(); isCard {
		return []string{id}
	}
	if e.ReplyTo != "" {
		return nil
	}
	var ids []string
	for _, call := range in.gate.WaitingIn(in.tx, in.from.Session) {
		record, _ := cardRecords.Get(in.tx, call.ID)
		if slices.ContainsFunc(record.Copies, func(c cardCopy) bool { return c.Ref.Place == e.Ref.Place }) {
			ids = append(ids, call.ID)
		}
	}
	return ids
}

// namedCard is the card that the event replies to, or whose own thread it is in.
func (in *arrival) namedCard() (string, bool) {
	e := in.event
	return cardsAt.Get(in.tx, refKey(chat.Ref{Place: e.Ref.Place, Message: cmp.Or(e.ReplyTo, e.Ref.Thread)}))
}

// unmistakable reports whether a bare yes can only mean this call: it names the
// card, or the card was there when it was typed and the bot has asked nothing since.
func (in *arrival) unmistakable(id string) bool {
	call, isCall := in.gate.Call(in.tx, id)
	if _, named := in.namedCard(); named || call.State != approvals.Pending {
		return isCall
	}
	conv, _ := conversations.Get(in.tx, in.from.Session.ID())
	return conv.Answered.Before(call.Created) && (in.event.Time.IsZero() || call.Created.Before(in.event.Time.Add(clockSlack)))
}
