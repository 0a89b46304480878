package approvals

import (
	"time"

	"nodbot/store"
)

const (
	// PostWithin is how long a card may wait for its chat before its time runs all the same.
	PostWithin = 15 * time.Minute
	// noticeableDelay spares a card that is posted at once a further commit.
	noticeableDelay = time.Second
)

// Poster is an Observer whose cards can be held up on their way to a chat.
type Poster interface {
	// Unposted reports whether a call's card has yet to reach anyone who can decide it.
	Unposted(tx *store.Tx, id string) bool
}

// CardIsLate reports whether a card that appeared now would have lost some of its time.
func (c Call) CardIsLate(now time.Time) bool {
	return c.State == Pending && c.Deadline.Sub(now) < c.Terms.Timeout-noticeableDelay
}

// PostingCard starts the time of a card that nobody has seen yet, and returns the call to show on it.
func (g *Gate) PostingCard(tx *store.Tx, id string) Call {
	call, _ := calls.Get(tx, id)
	g.restartIfUnposted(tx, &call)
	return call
}

// restartIfUnposted gives a waiting call its whole time again, if nobody could see its card so far.
func (g *Gate) restartIfUnposted(tx *store.Tx, call *Call) bool {
	poster, posts := g.observer.(Poster)
	if !posts || call.State != Pending || tx.Now().Sub(call.Created) >= PostWithin || !poster.Unposted(tx, call.ID) {
		return false
	}
	// The task that expires it follows the deadline by itself.
	call.Deadline = tx.Now().Add(call.Terms.Timeout)
	if call.Card.RemindBefore > 0 {
		g.worker.Cancel(tx, remindTask, call.ID)
		g.worker.Schedule(tx, remindTask, call.ID, call.Deadline.Add(-call.Card.RemindBefore))
	}
	server, deadline := call.Server, call.Deadline
	tx.AfterCommit(func() { g.tools.KeepAlive(server, deadline) })
	g.save(tx, *call)
	return true
}

// whyUndecided does not blame people for a card that never reached them.
func (g *Gate) whyUndecided(tx *store.Tx, call Call, within string) string {
	if poster, posts := g.observer.(Poster); posts && poster.Unposted(tx, call.ID) {
		return "its card could not be posted in time"
	}
	return "nobody decided within " + within
}
