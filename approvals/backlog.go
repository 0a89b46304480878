package approvals

import (
	"time"

	"nodbot/store"
)

// Backlog counts the calls that wait for a decision, in every chat, and says how long the oldest has waited.
func (g *Gate) Backlog(tx *store.Tx) (count int, longest time.Duration) {
	rows := waitingCalls.Scan(tx, store.Prefix(everywhere+"|"))
	if len(rows) > 0 {
		if oldest, found := calls.Get(tx, rows[0].Value); found {
			longest = max(0, tx.Now().Sub(oldest.Created))
		}
	}
	return len(rows), longest
}
