package bot

import (
	"slices"
	"time"

	"nodbot/approvals"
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
	Line []place `json:"line,omitempty"`
	// Past lists the turns in the history, oldest first.
	Past []pastIndex `json:"past,omitempty"`
	// Ended counts the turns that have ended, and so numbers the next.
	Ended int `json:"ended,omitempty"`
	// Heard is the latest event before which the thread has been shown to the model.
	Heard    string    `json:"heard,omitempty"`
	Active   time.Time `json:"active"`
	Answered time.Time `json:"answered,omitzero"`
}

// place is a turn's place in the line.
type place struct {
	Turn  string    `json:"turn"`
	State turnState `json:"state"`
}

const (
	conversations     store.Table[conversation] = "conversation/"
	conversationShelf work.Shelf                = "conversations"
)

// next is the turn that may go on now, if any.
func (c conversation) next() string {
	if slices.ContainsFunc(c.Line, func(p place) bool { return p.State == calling }) {
		return ""
	}
	if i := slices.IndexFunc(c.Line, func(p place) bool { return p.State == ready }); i >= 0 {
		return c.Line[i].Turn
	}
	return ""
}

// changeConversation also wakes the session if that leaves it with a turn to go on with.
func (b *Bot) changeConversation(tx *store.Tx, session approvals.Session, change func(*conversation)) {
	conv, found := conversations.Get(tx, session.ID())
	if !found {
		conversationShelf.Put(tx, session.ID(), tx.Now())
	}
	change(&conv)
	conv.Active = tx.Now()
	conversations.Put(tx, session.ID(), conv)
	if conv.next() != "" {
		b.worker.Enqueue(tx, converseTask, session.ID())
	}
}

func (b *Bot) setTurnState(tx *store.Tx, session approvals.Session, id string, state turnState) {
	conv, _ := conversations.Get(tx, session.ID())
	i := slices.IndexFunc(conv.Line, func(p place) bool { return p.Turn == id })
	if i < 0 || (conv.Line[i].State == state && state != ready) {
		return
	}
	b.changeConversation(tx, session, func(conv *conversation) { conv.Line[i].State = state })
	if state == parked {
		tx.AfterCommit(func() { b.working.stop(id) })
	}
}
