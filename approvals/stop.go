package approvals

import (
	"cmp"
	"slices"

	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/store"
)

// Withdraw lets a requester take back a call that has not started.
func (g *Gate) Withdraw(tx *store.Tx, by calls.Caller, id string) (calls.Call, error) {
	call, err := g.carded(tx, by, id)
	switch {
	case err != nil:
		return call, err
	case call.State != calls.Pending && call.State != calls.Approved:
		return call, call.Outcome()
	case !slices.Contains(call.Requesters(), by.Name):
		return call, g.People.Refuse(tx, by, call, msg.OnlyRequesterWithdraws.With(call.Requester.String()))
	}
	g.cancel(tx, &call, by.Name, msg.Withdrawn.With(by.String()))
	return call, nil
}

// Stop cancels the session's open calls that the caller may stop, and says how many.
func (g *Gate) Stop(tx *store.Tx, by calls.Caller) int {
	return g.cancelAll(tx, by, msg.Stopped.With(by.String()), func(call calls.Call) bool { return g.People.MayStop(by, call.Requester) })
}

// Abandon ends a waiting call whose card cannot be delivered.
func (g *Gate) Abandon(tx *store.Tx, id string, cause msg.Message) {
	if call, _ := calls.Get(tx, id); call.State == calls.Pending {
		g.end(tx, &call, calls.Cancelled, msg.CardUndelivered.With(cause))
	}
}

func (g *Gate) cancelAll(tx *store.Tx, by calls.Caller, why msg.Message, wanted func(calls.Call) bool) (cancelled int) {
	open := OpenIn(tx, by.Session)
	// A plan goes before its steps, and may take them along.
	slices.SortStableFunc(open, func(a, b calls.Call) int { return cmp.Compare(a.Plan, b.Plan) })
	for _, listed := range open {
		if call, _ := calls.Get(tx, listed.ID); call.State.Open() && wanted(call) {
			g.cancel(tx, &call, by.Name, why)
			cancelled++
		}
	}
	return cancelled
}

// cancel ends a call that has not started. One that has is interrupted, and ends by itself.
func (g *Gate) cancel(tx *store.Tx, call *calls.Call, by string, why msg.Message) {
	if call.State != calls.Pending {
		g.worker.Interrupt(tx, runTask, call.ID)
	}
	if call.State == calls.Running {
		call.Detail = msg.WhileRunning.With(why)
		g.save(tx, *call)
		return
	}
	if call.State == calls.Pending && by != "" {
		call.DecidedBy = []string{by}
	}
	g.end(tx, call, calls.Cancelled, why)
}
