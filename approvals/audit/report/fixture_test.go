package report

import (
	"encoding/json"
	"iter"
	"testing"
	"time"

	"nodbot/approvals/args"
	"nodbot/approvals/audit"
	"nodbot/store"
	"nodbot/store/storetest"
)

var monday = time.Date(2024, 3, 4, 0, 0, 0, 0, time.UTC)

func hour(n int) time.Time { return monday.Add(time.Duration(n) * time.Hour) }

type opener func(testing.TB) store.Backend

func onBothStores(t *testing.T, test func(*testing.T, opener)) {
	t.Run("bolt", func(t *testing.T) { test(t, storetest.Bolt) })
	t.Run("redis", func(t *testing.T) { test(t, storetest.Redis) })
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func arguments(text string) *args.Value { return new(must(args.Parse([]byte(text)))) }

// past is a log of entries, each at its own Time. A report checks no signature, so they have none.
func past(t testing.TB, b store.Backend, entries iter.Seq[audit.Entry]) *audit.Log {
	err := b.Restore(t.Context(), func(yield func(store.Item, error) bool) {
		var seq uint64
		for e := range entries {
			seq++
			if !yield(store.Item{Entry: &store.LogEntry{Seq: seq, Time: e.Time, Value: must(json.Marshal(e))}}, nil) {
				return
			}
		}
		yield(store.Item{LastSeq: &seq}, nil)
	})
	if err != nil {
		t.Fatal(err)
	}
	return audit.NewLog(store.New(b), nil, nil)
}

func count(t *testing.T, l *audit.Log, f audit.Filter) (n int) {
	for e, err := range l.Read(t.Context(), f) {
		must(e, err)
		n++
	}
	return n
}
