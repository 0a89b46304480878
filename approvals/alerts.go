package approvals

import (
	"slices"

	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/store"
)

// WithdrawAll ends what a requester asked for in a session and has not started, and says how many.
// A plan counts as one. Once a change runs, what was approved with it stays: its first step
// often ends the alert, and a service that was stopped has to be started again.
func (g *Gate) WithdrawAll(tx *store.Tx, of calls.Caller, why msg.Message) (withdrawn int) {
	open := slices.DeleteFunc(OpenIn(tx, of.Session), func(c calls.Call) bool { return c.Requester.Name != of.Name || c.Plan != "" })
	begun := slices.ContainsFunc(open, func(c calls.Call) bool { return c.State == calls.Running && c.Changes() })
	for _, listed := range open {
		if listed.State == calls.Running || begun && listed.State == calls.Approved {
			continue
		}
		withdrawn++
		// Read again, since the end of one call can end those behind it.
		if call, _ := calls.Get(tx, listed.ID); call.State.Open() {
			g.cancel(tx, &call, "", why)
		}
	}
	return withdrawn
}

// sameFixWaits says, in an alert's thread, that the very same call is already before people, if it is.
func sameFixWaits(tx *store.Tx, call calls.Call) (why msg.Message) {
	if _, isAlert := calls.Alerts.Get(tx, call.Session.ID()); !isAlert {
		return why
	}
	for _, other := range WaitingIn(tx, call.Session) {
		if other.Fingerprint() == call.Fingerprint() {
			return msg.SameFixWaits.With(other.ID)
		}
	}
	return why
}
