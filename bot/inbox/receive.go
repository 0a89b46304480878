package inbox

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"nodbot/approvals/msg"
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
	unwelcomed := s.welcome(ctx, e)
	groups := s.Groups(ctx, e.Sender.ID)

	var answer chat.Answer
	err := s.Store.Update(ctx, func(tx *store.Tx) error {
		if answer = (chat.Answer{}); unwelcomed != nil {
			return unwelcomed
		}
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
	s.outage.note(err)
	if answer = s.tellOutage(e, err, true); redelivered(e) {
		return answer, err
	}
	// Someone who is told that a tap did not count must not have it count later.
	return answer, nil
}

// redelivered reports whether the event is left with its platform if it cannot be stored.
func redelivered(e chat.Event) bool { return e.Kind == chat.Moved || (e.Kind == chat.Said && !e.Slash) }

func (s receiver) Postpone(e chat.Event) chat.Answer {
	return s.tellOutage(e, s.outage.latest(), false)
}

// Printer speaks the config's language if the store does not answer at once.
func (s receiver) Printer(ctx context.Context, chatID string) msg.Printer {
	ctx, cancel := context.WithTimeout(ctx, 500*time.Millisecond)
	defer cancel()
	p := s.Gate.Policy().Printer(time.Now())
	_ = s.Store.View(ctx, func(tx *store.Tx) error {
		p = s.Gate.Printer(tx, chatID)
		return nil
	})
	return p
}

// tellOutage answers an event that could not be stored. The chat's own language is in the store, so it speaks the config's.
func (s receiver) tellOutage(e chat.Event, cause error, tried bool) chat.Answer {
	if e.Kind == chat.Moved || e.Aside || e.Overheard || !s.outage.tell(e.ID) {
		return chat.Answer{}
	}
	p := s.Gate.Policy()
	_, listed := p.Person(e.Sender.ID)
	stranger := !listed && !slices.Contains(p.Chats, e.Ref.Chat)
	lost, isLost := errors.AsType[*store.LostError](cause)
	said := msg.InboxStoreDown
	switch {
	case stranger && redelivered(e):
		return chat.Answer{}
	case isLost && !stranger:
		said = msg.InboxStoreLost.With(lost.Reason)
	case redelivered(e):
		said = msg.InboxStoreDownFor
	case errors.Is(cause, store.ErrUnknown) && tried:
		said = msg.InboxStoreUnsure
	}
	if e.Kind != chat.Said {
		said = msg.Text(rich.Cut(p.Printer(time.Now()).String(said), maxToast))
	}
	return chat.Answer{Problem: true, Text: p.Printer(time.Now()).Text(said)}
}

func (s receiver) RunExclusive(ctx context.Context, name string, fn func(context.Context) error) error {
	return s.Worker.RunExclusive(ctx, name, fn)
}

func (s receiver) Report(fault error) { s.OnConnection(s.platform.Name(), fault) }

// outage remembers, without the store, whose events got word that the store is down.
type outage struct {
	mu    sync.Mutex
	ids   []string
	cause error
}

const outageMemory = 1000

func (o *outage) note(cause error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.cause = cause
}

// latest is why the last event failed, for one that waits behind it.
func (o *outage) latest() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.cause
}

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
