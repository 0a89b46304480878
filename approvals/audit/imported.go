package audit

import (
	"iter"
	"time"

	"nodbot/store"
)

// WithImported ends a backup's log with an Imported entry, so that the two are restored together
// or not at all. Unless anyKey, it yields ErrOtherKey rather than sign with a key that Verify would trip over.
func (l *Log) WithImported(items iter.Seq2[store.Item, error], detail string, anyKey bool) iter.Seq2[store.Item, error] {
	return func(yield func(store.Item, error) bool) {
		var last store.LogEntry
		var lastSeq uint64
		for item, err := range items {
			if item.Record != nil && item.Record.Key == keyRecord {
				continue // the Imported entry says which key goes on
			}
			if item.Entry != nil {
				last = *item.Entry
			} else if item.LastSeq != nil {
				lastSeq = *item.LastSeq
			}
			if !yield(item, err) || err != nil {
				return
			}
		}
		if !anyKey && l.signer.check(entryKind, last.Value) == foreign {
			yield(store.Item{}, ErrOtherKey)
			return
		}
		// The old store's clock may have been ahead, and the log's times never go back.
		at := l.store.Now().UTC().Round(time.Microsecond)
		if at.Before(last.Time) {
			at = last.Time
		}
		data, err := l.encode(Entry{Time: at, Event: Imported, Detail: detail})
		yield(store.Item{Entry: &store.LogEntry{Seq: max(lastSeq, last.Seq) + 1, Time: at, Value: data}}, err)
	}
}
