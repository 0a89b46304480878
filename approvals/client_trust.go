package approvals

import (
	"time"

	"nodbot/approvals/calls"
	"nodbot/approvals/permissions"
	"nodbot/store"
)

// untrustedTime is how long untrusted output marks a client's session, whose conversation nodbot cannot see.
const untrustedTime = 30 * time.Minute

func markUntrusted(tx *store.Tx, client calls.Session, source string) {
	permissions.ChangeSession(tx, client, func(s *permissions.Session) { s.Untrusted, s.UntrustedUntil = source, tx.Now().Add(untrustedTime) })
}

// UntrustedIn names the tool whose untrusted output a client is taken to hold now, or "".
func UntrustedIn(tx *store.Tx, client calls.Session) string {
	return permissions.Load(tx, client).State("", tx.Now()).Untrusted
}

// Delivered notes that a client has had the outcome of a call's Run, so that the same
// request is a new call. untrusted names the source of any untrusted text that the run read.
func Delivered(tx *store.Tx, call calls.Call, untrusted string) {
	forgetJoin(tx, call)
	// What the run only inherited from the client must not keep the mark alive for ever.
	if untrusted != "" && untrusted != UntrustedIn(tx, call.Session) {
		markUntrusted(tx, call.Session, untrusted)
	}
}
