package inbox

import (
	"cmp"
	"slices"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/width"

	"nodbot/approvals"
	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/bot/cards"
	"nodbot/bot/cards/card"
	"nodbot/bot/chat"
	"nodbot/bot/turn"
	"nodbot/commands"
)

const (
	// clockSlack allows for a platform's clock, which counts in seconds, against the store's.
	clockSlack = 2 * time.Second
	// typingTime is how long after a card was decided a bare yes may still have been meant for it.
	typingTime = 15 * time.Second
)

// parseYesNo reads a reply that is exactly a yes or a no.
func parseYesNo(text string) (a card.Action, is bool) {
	// A phone adds the capital, and a double space adds the stop.
	switch strings.ToLower(strings.TrimFunc(width.Fold.String(text), func(r rune) bool { return unicode.IsSpace(r) || r == '.' || r == '。' })) {
	case "y", "yes", "同意", "批准":
		return card.Approve, true
	case "n", "no", "拒绝":
		return card.Reject, true
	}
	return "", false
}

// answersCard acts on a yes or a no that is addressed to the bot and can mean one card.
func (in *incoming) answersCard() bool {
	vote, isYesNo := parseYesNo(in.event.Text)
	if !isYesNo {
		return false
	}
	switch ids := in.cardsRepliedTo(); {
	case len(ids) == 0:
		return false
	case in.event.Aside:
		// It may answer a colleague, whose message the bot never saw.
		if call, _ := calls.Get(in.tx, ids[0]); call.State == calls.Pending && in.Gate.People.MayDecide(in.from.Caller, call) {
			in.reply(commands.Reply{Secret: true, Message: msg.InboxAsideYes})
		}
	case len(ids) > 1 || !in.unmistakable(ids[0]) || (vote == card.Approve && in.overtaken(ids[0])):
		which := ids[0]
		if len(ids) > 1 || in.isBatch(which) {
			which = "ID"
		}
		in.reply(commands.Refusal(msg.InboxUnclearYes.With("/mcp " + string(vote) + " " + which)))
	case in.isBatch(ids[0]):
		in.reply(in.decideBatch(vote == card.Approve, ids[0]))
	default:
		if reply := in.act(vote, ids[0], "", false); reply.Problem {
			in.reply(reply)
		}
	}
	return true
}

// pointsAtOne reports whether the event says which message it answers. One in a thread names only the thread's first.
func pointsAtOne(e chat.Event) bool { return e.ReplyTo != "" && e.ReplyTo != e.Ref.Thread }

// cardsRepliedTo returns the card that the event replies to or, where the platform
// does not say, the card that its thread hangs on and those that wait in it.
func (in *incoming) cardsRepliedTo() (ids []string) {
	e := in.event
	if id, isCard := cards.At(in.tx, chat.Ref{Place: e.Ref.Place, Message: cmp.Or(e.ReplyTo, e.Ref.Thread)}); isCard {
		ids = append(ids, id)
	}
	if pointsAtOne(e) {
		return ids
	}
	for _, call := range approvals.WaitingIn(in.tx, in.from.Session) {
		if !slices.Contains(ids, call.ID) && cards.ShownIn(in.tx, call.ID, e.Ref.Place) {
			ids = append(ids, call.ID)
		}
	}
	return ids
}

// unmistakable reports whether a bare yes can only mean this card: it names the
// card, or the card was there when it was typed and the bot has answered nothing since.
func (in *incoming) unmistakable(id string) bool {
	if calls := cards.BatchCalls(in.tx, id); len(calls) > 0 {
		id = calls[0]
	}
	call, found := calls.Get(in.tx, id)
	if !found || pointsAtOne(in.event) {
		return found
	}
	return turn.LastAnswered(in.tx, in.from.Session).Before(call.Created) && call.Created.Before(in.from.Typed.Add(clockSlack))
}

// overtaken reports whether a reply that names no card may have been typed for another that
// has just gone: it expired, or someone else decided, edited or withdrew it.
func (in *incoming) overtaken(id string) bool {
	byAnother := func(gone calls.Call) bool { return gone.ID != id && !slices.Contains(gone.DecidedBy, in.from.Name) }
	return !pointsAtOne(in.event) && slices.ContainsFunc(approvals.LatelyDecided(in.tx, in.from.Session, in.from.Typed.Add(-typingTime)), byAnother)
}
