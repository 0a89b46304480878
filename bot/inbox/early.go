package inbox

import (
	"context"
	"slices"
	"time"

	"nodbot/approvals"
	"nodbot/approvals/calls"
	"nodbot/bot/cards"
	"nodbot/bot/chat"
	"nodbot/bot/outbox"
	"nodbot/store"
	"nodbot/store/waits"
)

const (
	// recordTime is the longest that a reply waits to learn what it answers.
	recordTime  = 5 * time.Second
	recordProbe = 25 * time.Millisecond
)

// awaitAnswered holds back a reply that may answer a card, a prompt or a run's message which is
// in the chat, but not yet on record. It would otherwise go to the model as chat.
func (s receiver) awaitAnswered(ctx context.Context, e chat.Event) {
	if e.Kind != chat.Said || e.ReplyTo == "" {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, recordTime)
	defer cancel()
	for early := true; early; early = early && waits.Sleep(ctx, recordProbe) {
		err := s.Store.View(ctx, func(tx *store.Tx) error {
			early = s.newIncoming(tx, e, nil).mayBeEarly()
			return nil
		})
		if err != nil {
			return // handling the event meets the same fault, and reports it
		}
	}
}

func (in *incoming) mayBeEarly() bool {
	answered := chat.Ref{Place: in.event.Ref.Place, Message: in.event.ReplyTo}
	_, isCard := cards.At(in.tx, answered)
	if _, isPrompt := outbox.PromptAt(in.tx, answered); isCard || isPrompt {
		return false
	}
	// With no thread, it may be for a chain that the message has yet to join.
	session := in.from.Session
	loose := session.Thread == "" && !session.Direct
	if outbox.PromptUnsent(in.tx, outbox.PlaceOf(session), in.from.ID, loose) {
		return true
	}
	toBot := loose && in.event.Quote != nil && in.event.Quote.FromBot
	if toBot && outbox.ChainUnsent(in.tx, session.Chat) {
		return true
	}
	_, isYesNo := parseYesNo(in.event.Text)
	if !isYesNo && !toBot {
		return false
	}
	waiting := approvals.WaitingIn(in.tx, session)
	if loose {
		waiting = calls.Waiting(in.tx, in.from.Caller, approvals.MaxWaiting)
	}
	return slices.ContainsFunc(waiting, func(call calls.Call) bool {
		return (isYesNo || outbox.IsChain(call.Session.Thread)) && cards.OnItsWay(in.tx, call.ID, session.Chat)
	})
}
