package inbox

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"nodbot/approvals/rich"
	"nodbot/bot/chat"
	"nodbot/store"
	"nodbot/store/work"
)

// handleTime leaves a platform room to acknowledge within its three seconds.
const handleTime = 2500 * time.Millisecond

const (
	seenEvents  store.Table[struct{}] = "seen/"
	eventExpiry work.ExpiryIndex      = "events"
)

// receiver is the inbox as one platform sees it.
type receiver struct {
	*Inbox
	platform chat.Platform
}

func (s receiver) Handle(ctx context.Context, e chat.Event) (chat.Answer, error) {
	if !redelivered(e) && s.outage.told(e.ID) {
		return chat.Answer{}, nil
	}
	s.awaitAnswered(ctx, e)
	// A stop must not cut a commit short: the event would count, and its sender be told otherwise.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), handleTime)
	defer cancel()
	groups := s.Groups(ctx, e.Sender.ID)

	var answer chat.Answer
	err := s.Store.Update(ctx, func(tx *store.Tx) error {
		answer = chat.Answer{}
		tx.ExpectNew(e.ID)
		if Handled(tx, e.ID) {
			return nil
		}
		effect := false
		if answer, effect = s.take(tx, e, groups); effect {
			seenEvents.Put(tx, e.ID, struct{}{})
			eventExpiry.Put(tx, e.ID, tx.Now())
		}
		return nil
	})
	if err == nil {
		return answer, nil
	}
	s.Log.Error("an event could not be stored", "event", e.ID, "error", err)
	if answer = s.Postpone(e); redelivered(e) {
		return answer, err
	}
	if len(answer.Text) > 0 && errors.Is(err, store.ErrUnknown) {
		answer.Text = rich.Sayf("I cannot write to my store, and that may or may not have counted. Try again in a moment, unless the card or /mcp shows that it did.")
	}
	// Someone who is told that a tap did not count must not have it count later.
	return answer, nil
}

// redelivered reports whether the event is left with its platform if it cannot be stored.
func redelivered(e chat.Event) bool { return e.Kind == chat.Moved || (e.Kind == chat.Said && !e.Slash) }

func (s receiver) Postpone(e chat.Event) chat.Answer {
	if e.Kind == chat.Moved || e.Aside || e.Overheard || !s.outage.tell(e.ID) {
		return chat.Answer{}
	}
	if !redelivered(e) {
		return chat.Answer{Problem: true, Text: rich.Sayf("I cannot write to my store, so nothing runs now. Try again in a moment.")}
	}
	p := s.Gate.Policy()
	if _, listed := p.Person(e.Sender.ID); !listed && !slices.Contains(p.Chats, e.Ref.Chat) {
		return chat.Answer{}
	}
	return chat.Answer{Problem: true, Text: rich.Sayf("I cannot write to my store, so nothing runs now. If I have not answered this a few minutes after it is back, try again.")}
}

func (s receiver) RunExclusive(ctx context.Context, name string, fn func(context.Context) error) error {
	return s.Worker.RunExclusive(ctx, name, fn)
}

func (s receiver) Report(fault error) { s.OnConnection(s.platform.Name(), fault) }

// outage remembers, without the store, whose events got word that the store is down.
type outage struct {
	mu  sync.Mutex
	ids []string
}

const outageMemory = 1000

func (o *outage) told(id string) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.Contains(o.ids, id)
}

// tell reports whether this is the first time for the event.
func (o *outage) tell(id string) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	if slices.Contains(o.ids, id) {
		return false
	}
	o.ids = append(o.ids[max(0, len(o.ids)-outageMemory):], id)
	return true
}
