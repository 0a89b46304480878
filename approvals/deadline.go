package approvals

import (
	"context"
	"time"

	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/store"
	"nodbot/store/work"
)

// PostWithin is how long a card may wait for its chat before its time runs all the same.
const PostWithin = 15 * time.Minute

// startClock gives a waiting call its whole time.
func (g *Gate) startClock(tx *store.Tx, call *calls.Call) {
	call.Deadline = tx.Now().Add(call.Terms.Timeout)
	// A task that is due earlier already follows the deadline by itself.
	g.worker.Schedule(tx, expireTask, call.ID, call.Deadline)
	if call.Card.RemindBefore > 0 {
		g.worker.Cancel(tx, remindTask, call.ID)
		g.worker.Schedule(tx, remindTask, call.ID, call.Deadline.Add(-call.Card.RemindBefore))
	}
	g.keepServers(tx, *call, call.Deadline)
}

// keepServers keeps the state that a card was made for, such as a browser's page. The zero time lets it go.
func (g *Gate) keepServers(tx *store.Tx, call calls.Call, until time.Time) {
	for _, part := range append([]calls.Call{call}, call.Steps...) {
		server, session, id := part.Server, call.Session.ID(), call.ID
		tx.AfterCommit(func() { g.tools.KeepAlive(server, session, id, until) })
	}
}

// PostingCard starts the time of a card that nobody has seen yet, and returns the call to show on it.
func (g *Gate) PostingCard(tx *store.Tx, id string) calls.Call {
	call, _ := calls.Get(tx, id)
	g.restartIfUnposted(tx, &call)
	return call
}

func (g *Gate) restartIfUnposted(tx *store.Tx, call *calls.Call) bool {
	if call.State != calls.Pending || tx.Now().Sub(call.Created) >= PostWithin || !g.observer.Unposted(tx, call.ID) {
		return false
	}
	g.startClock(tx, call)
	g.save(tx, *call)
	return true
}

// expireIfDue ends a call that was not decided, or not started, in time.
func (g *Gate) expireIfDue(tx *store.Tx, call *calls.Call) bool {
	switch waits := call.State == calls.Pending; {
	case waits && call.Plan != "": // its plan has the deadline
		return false
	case tx.Now().Before(call.Deadline) || g.restartIfUnposted(tx, call):
		return false
	case waits && g.observer.Unposted(tx, call.ID):
		g.end(tx, call, calls.Expired, msg.NotPostedInTime)
	case waits:
		g.end(tx, call, calls.Expired, msg.NobodyDecided.With(call.Terms.Timeout))
	case call.State == calls.Approved && call.Order.WaitsFor.ID == "": // else its turn has yet to come
		g.end(tx, call, calls.Expired, msg.NotStartedInTime.With(call.Terms.Timeout))
	default:
		return false
	}
	return true
}

func (g *Gate) expire(_ context.Context, job *work.Job) error {
	return job.Finish(func(tx *store.Tx) error {
		switch call, _ := calls.Get(tx, job.ID); {
		case call.State == calls.Running:
			// An import leaves a client's approved call so, with no task of its own to end it.
			g.worker.Enqueue(tx, runTask, call.ID)
		case !g.expireIfDue(tx, &call) && call.State.Open():
			g.worker.Schedule(tx, expireTask, call.ID, call.Deadline)
		}
		return nil
	})
}

func (g *Gate) remind(_ context.Context, job *work.Job) error {
	return job.Finish(whileIn(job.ID, calls.Pending, func(tx *store.Tx, call *calls.Call) {
		if !g.restartIfUnposted(tx, call) && tx.Now().Before(call.Deadline) {
			g.observer.Remind(tx, *call)
		}
	}))
}
