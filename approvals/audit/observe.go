package audit

import "nodbot/store"

// Observe has fn called with each entry that this process is known to have committed.
// The entry is not masked, and fn must not block. Call it before the log is used.
func (l *Log) Observe(fn func(Entry)) { l.observer = fn }

func (l *Log) observe(tx *store.Tx, e Entry) {
	if l.observer != nil {
		tx.AfterCommit(func() { l.observer(e) })
	}
}
