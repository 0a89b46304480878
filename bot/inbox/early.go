package bot

import (
	"context"
	"slices"
	"time"

	"nodbot/approvals"
	"nodbot/bot/chat"
	"nodbot/store"
)

const (
	// recordTime is the longest that a reply waits to learn what it answers.
	recordTime  = 5 * time.Second
	recordProbe = 25 * time.Millisecond
)

// awaitAnswered holds back a reply that may answer a card or a prompt which is
// in the chat, but not yet on record. It would otherwise go to the model as chat.
func (s sink) awaitAnswered(ctx context.Context, e chat.Event) {
	if e.Kind != chat.Said || e.ReplyTo == "" {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, recordTime)
	defer cancel()
	for early := true; early; early = early && chat.Sleep(ctx, recordProbe) {
		err := s.store.View(ctx, func(tx *store.Tx) error {
			early = s.arrival(tx, e, nil).mayBeEarly()
			return nil
		})
		if err != nil {
			return // handling the event meets the same fault, and reports it
		}
	}
}

func (in *arrival) mayBeEarly() bool {
	answered := refKey(chat.Ref{Place: in.event.Ref.Place, Message: in.event.ReplyTo})
	_, isCard := cardsAt.Get(in.tx, answered)
	if _, isPrompt := questions.Get(in.tx, answered); isCard || isPrompt {
		return false
	}
	// With no thread, it may be for a chain that the message has yet to join.
	session := in.from.Session
	loose := session.Thread == "" && !session.Direct
	if here := placeKey(placeOf(session)); in.promptUnsent(here+"|") || (loose && in.promptUnsent(here+chainPrefix)) {
		return true
	}
	if _, isVerdict := verdictOf(in.event.Text); !isVerdict {
		return false
	}
	waiting := in.gate.WaitingIn(in.tx, session)
	if loose {
		waiting = in.gate.Waiting(in.tx, in.from.Caller, approvals.MaxWaiting)
	}
	return slices.ContainsFunc(waiting, func(call approvals.Call) bool {
		record, _ := cardRecords.Get(in.tx, call.ID)
		return len(record.Copies) == 0 || slices.ContainsFunc(record.Copies, func(c cardCopy) bool {
			return c.To.Chat == session.Chat && c.Ref.Message == "" && c.Refused == ""
		})
	})
}

// promptUnsent reports whether a prompt for the sender is among the next parcels under a prefix of the outbox.
func (in *arrival) promptUnsent(prefix string) bool {
	next := store.Prefix(prefix)
	next.Limit = 10
	return slices.ContainsFunc(outbox.Scan(in.tx, next), func(row store.Row[parcel]) bool {
		return slices.ContainsFunc(row.Value.Letters, func(l letter) bool { return l.Question != nil && l.Question.User == in.from.ID })
	})
}
