package approvals

import (
	"context"
	"slices"
	"time"

	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/store"
	"nodbot/store/work"
)

// absenceTask is due when a call's caller should have been back.
const absenceTask work.Kind = "absence"

// comeBackWithin is how long a model may take to repeat a call that it was told still waits.
const comeBackWithin = time.Minute

// UnnamedSession stands for the session of a caller that names none, and stays for as long as it wants its call.
// Nothing tells it from the next one, so its call ends when it goes.
const UnnamedSession = "unnamed"

// awaitsCaller reports whether a call has a card, and comes to nothing without its caller.
func awaitsCaller(call calls.Call) bool {
	return call.Card != nil && (call.State == calls.Pending || call.State == calls.Approved)
}

func callerHasGone(call calls.Call) bool { return slices.ContainsFunc(call.Card.Warnings, saysGone) }

func saysGone(warning msg.Message) bool { return warning.Is(msg.CallerHasGone) }

// expectCaller notes that a caller waits. Should it, or this replica, be lost without a word, the card says so in time.
func (g *Gate) expectCaller(tx *store.Tx, call *calls.Call, wait time.Duration) {
	if !awaitsCaller(*call) {
		return
	}
	g.worker.Cancel(tx, absenceTask, call.ID)
	g.worker.Schedule(tx, absenceTask, call.ID, tx.Now().Add(wait+comeBackWithin))
	if callerHasGone(*call) {
		call.Card.Warnings = slices.DeleteFunc(call.Card.Warnings, saysGone)
		g.save(tx, *call)
	}
}

func (g *Gate) markCallerGone(tx *store.Tx, id string) {
	switch call, _ := calls.Latest(tx, id); {
	case !awaitsCaller(call):
	case call.AgentSession == UnnamedSession:
		forgetJoin(tx, call)
		g.end(tx, &call, calls.Cancelled, msg.CallerGone)
	case !callerHasGone(call):
		call.Card.Warnings = slices.Insert(call.Card.Warnings, 0, msg.CallerHasGone)
		g.save(tx, call)
	}
}

func (g *Gate) noteAbsence(_ context.Context, job *work.Job) error {
	return job.Finish(func(tx *store.Tx) error {
		g.markCallerGone(tx, job.ID)
		return nil
	})
}

// callerHungUp marks the card at once. Another caller that waits for it takes the mark off again.
func (g *Gate) callerHungUp(ctx context.Context, id string) {
	if err := g.updateFor(context.WithoutCancel(ctx), func(tx *store.Tx) { g.markCallerGone(tx, id) }); err != nil {
		g.log.Debug("a card will say only later that its caller has gone", "call", id, "error", err)
	}
}
