package approvals

import (
	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/store"
)

// WithdrawAll ends what a requester asked for in a session and has not started, and says how many.
func (g *Gate) WithdrawAll(tx *store.Tx, of calls.Caller, why msg.Message) (withdrawn int) {
	for _, listed := range OpenIn(tx, of.Session) {
		// Read again, since the end of one call can end those behind it.
		if call, _ := calls.Get(tx, listed.ID); listed.Requester.Name == of.Name && listed.State != calls.Running {
			if withdrawn++; call.State.Open() {
				g.cancel(tx, &call, "", why)
			}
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
