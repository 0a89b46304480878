package approvals

import (
	"slices"

	"nodbot/approvals/policy"
	"nodbot/store"
)

// Withdraw lets a requester take back a call that has not started.
func (g *Gate) Withdraw(tx *store.Tx, by Caller, id string) (Call, error) {
	call, err := g.carded(tx, by, id)
	switch {
	case err != nil:
		return call, err
	case call.State != Pending && call.State != Approved:
		return call, refusal("%s", call.standing())
	case !slices.Contains(call.Requesters(), by.Name):
		return call, g.Refuse(tx, by, call, "Only %s, who asked for this call, can withdraw it.", call.Requester)
	}
	g.cancel(tx, &call, by.Name, by.String()+" withdrew it")
	return call, nil
}

// MayStop reports whether the caller may end what the requester began.
func (g *Gate) MayStop(by Caller, requester policy.Actor) bool {
	return by.Name == requester.Name || g.Policy().Rank(by.Actor) >= policy.Approver
}

// Stop cancels the session's open calls that the caller may stop, and says how many.
func (g *Gate) Stop(tx *store.Tx, by Caller) int {
	stopped := 0
	for _, call := range openIn(tx, by.Session) {
		if g.MayStop(by, call.Requester) {
			g.cancel(tx, &call, by.Name, by.String()+" stopped it")
			stopped++
		}
	}
	return stopped
}

// cancel ends a call that has not started. One that has is interrupted, and ends by itself.
func (g *Gate) cancel(tx *store.Tx, call *Call, by, why string) {
	if call.State != Pending {
		g.worker.Interrupt(tx, runTask, call.ID)
	}
	if call.State == Running {
		call.Detail = why + " while it ran"
		g.save(tx, *call)
		return
	}
	if call.State == Pending && by != "" {
		call.DecidedBy = []string{by}
	}
	g.end(tx, call, Cancelled, why)
}

// openIn returns the session's open calls. No call can start to wait before the commit.
func openIn(tx *store.Tx, s Session) []Call {
	loadSession(tx, s)
	var open []Call
	for _, row := range openCalls.Scan(tx, store.Prefix(s.key())) {
		if call, _ := calls.Get(tx, row.Value); call.State.Open() {
			open = append(open, call)
		}
	}
	return open
}
