package bot

import (
	"context"
	"slices"
	"time"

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
	for early := true; early; early = early && pause(ctx, recordProbe) {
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
	const nearest = 10
	unsent := store.Prefix(placeKey(placeOf(in.from.Session)) + "|")
	unsent.Limit = nearest
	for _, row := range outbox.Scan(in.tx, unsent) {
		if slices.ContainsFunc(row.Value.Letters, func(l letter) bool { return l.Question != nil && l.Question.User == in.from.ID }) {
			return true
		}
	}
	if _, isVerdict := verdictOf(in.event.Text); !isVerdict {
		return false
	}
	for _, call := range in.gate.WaitingIn(in.tx, in.from.Session) {
		if record, _ := cardRecords.Get(in.tx, call.ID); len(record.Copies) == 0 {
			return true
		}
	}
	return false
}
