package turn

import (
	"context"
	"errors"
	"slices"
	"time"

	"nodbot/approvals/calls"
	"nodbot/store"
	"nodbot/store/work"
)

// turnState is where a turn stands in its session's line. Values are stored: never change one.
type turnState string

const (
	ready   turnState = "ready"   // for the model
	calling turnState = "calling" // its calls run, and those behind it wait
	parked  turnState = "parked"  // it needs a person, and blocks nobody
)

// conversation is a session's line of turns, and the index of its history.
type conversation struct {
	Line []queuedTurn `json:"line,omitempty"`
	// Past lists the turns in the history, oldest first.
	Past []pastIndex `json:"past,omitempty"`
	// Ended counts the turns that have ended, and so numbers the next.
	Ended int `json:"ended,omitempty"`
	// Heard is the latest event before which the thread has been shown to the model.
	Heard    string    `json:"heard,omitempty"`
	Active   time.Time `json:"active"`
	Answered time.Time `json:"answered,omitzero"`
}

// queuedTurn is a turn's place in the line.
type queuedTurn struct {
	Turn  string    `json:"turn"`
	State turnState `json:"state"`
}

const (
	conversations      store.Table[conversation] = "conversation/"
	conversationExpiry work.ExpiryIndex          = "conversations"
)

// next is the turn that may go on now, if any.
func (c conversation) next() string {
	if slices.ContainsFunc(c.Line, func(p queuedTurn) bool { return p.State == calling }) {
		return ""
	}
	if i := slices.IndexFunc(c.Line, func(p queuedTurn) bool { return p.State == ready }); i >= 0 {
		return c.Line[i].Turn
	}
	return ""
}

// stateOf is empty for a turn that is not in the line.
func (c conversation) stateOf(turn string) turnState {
	if i := slices.IndexFunc(c.Line, func(p queuedTurn) bool { return p.Turn == turn }); i >= 0 {
		return c.Line[i].State
	}
	return ""
}

// changeConversation also wakes the session if that leaves it with a turn to go on with.
func (r *Runner) changeConversation(tx *store.Tx, session calls.Session, change func(*conversation)) {
	conv, found := conversations.Get(tx, session.ID())
	if !found {
		conversationExpiry.Put(tx, session.ID(), tx.Now())
	}
	change(&conv)
	conv.Active = tx.Now()
	conversations.Put(tx, session.ID(), conv)
	if conv.next() != "" {
		r.Worker.Enqueue(tx, stepTask, session.ID())
	}
}

func (r *Runner) setTurnState(tx *store.Tx, session calls.Session, id string, state turnState) {
	conv, _ := conversations.Get(tx, session.ID())
	i := slices.IndexFunc(conv.Line, func(p queuedTurn) bool { return p.Turn == id })
	if i < 0 || (conv.Line[i].State == state && state != ready) {
		return
	}
	r.changeConversation(tx, session, func(conv *conversation) { conv.Line[i].State = state })
	if state == parked {
		r.unwatch(tx, id)
		tx.AfterCommit(func() { r.working.stop(id) })
	} else if conv.Line[i].State == parked {
		r.watch(tx, id)
	}
}

// Park lets others pass a turn that needs a person.
func (r *Runner) Park(tx *store.Tx, session calls.Session, id string) {
	r.setTurnState(tx, session, id, parked)
}

// Wake lets a turn go on, once its calls have ended.
func (r *Runner) Wake(tx *store.Tx, session calls.Session, id string) {
	r.setTurnState(tx, session, id, ready)
}

// Asked reports whether the bot has been asked something in the session.
func Asked(tx *store.Tx, session calls.Session) bool {
	conv, _ := conversations.Get(tx, session.ID())
	return !conv.Active.IsZero()
}

// LastAnswered is when the session's latest turn ended.
func LastAnswered(tx *store.Tx, session calls.Session) time.Time {
	conv, _ := conversations.Get(tx, session.ID())
	return conv.Answered
}

// RunIsParked reports whether a run's turn waits for a person.
func RunIsParked(tx *store.Tx, session calls.Session, run string) bool {
	conv, _ := conversations.Get(tx, session.ID())
	return slices.ContainsFunc(conv.Line, func(p queuedTurn) bool {
		t, _ := turns.Get(tx, p.Turn)
		return p.State == parked && t.Run == run
	})
}

// Sweep forgets the conversations that have been idle for so long, and the images that people sent so long ago.
func (r *Runner) Sweep(ctx context.Context, age, imageAge time.Duration) error {
	return errors.Join(
		conversationExpiry.Sweep(ctx, r.Store, age, func(tx *store.Tx, id string) { forgetConversation(tx, id, age) }),
		imageExpiry.Sweep(ctx, r.Store, min(age, imageAge), sentImages.Delete),
	)
}

func forgetConversation(tx *store.Tx, id string, age time.Duration) {
	conv, _ := conversations.Get(tx, id)
	switch {
	case len(conv.Line) > 0:
		conversationExpiry.Put(tx, id, tx.Now())
	case tx.Now().Sub(conv.Active) < age:
		conversationExpiry.Put(tx, id, conv.Active)
	default:
		conversations.Delete(tx, id)
		for _, past := range conv.Past {
			history.Delete(tx, historyKey(id, past.Number))
		}
	}
}
