package audit

import (
	"context"
	"iter"
	"slices"
	"testing"
	"time"

	"nodbot/approvals/args"
	"nodbot/approvals/redact"
	"nodbot/store"
	"nodbot/store/storetest"
)

const testKey = "a key for tests"

var monday = time.Date(2024, 3, 4, 0, 0, 0, 0, time.UTC)

type opener func(testing.TB) store.Backend

func onBothStores(t *testing.T, test func(*testing.T, opener)) {
	t.Run("bolt", func(t *testing.T) { test(t, storetest.Bolt) })
	t.Run("redis", func(t *testing.T) { test(t, storetest.Redis) })
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func collect[T any](all iter.Seq2[T, error]) []T {
	var list []T
	for v, err := range all {
		list = append(list, must(v, err))
	}
	return list
}

func arguments(text string) *args.Value { return new(must(args.Parse([]byte(text)))) }

func logOn(b store.Backend, key string) *Log {
	return NewLog(store.New(b), []byte(key), redact.New("configured-secret"))
}

func write(t testing.TB, l *Log, entries ...Entry) {
	check(l.store.Update(t.Context(), func(tx *store.Tx) error {
		for _, e := range entries {
			l.Append(tx, e)
		}
		return nil
	}))
}

func sealAll(t testing.TB, l *Log) {
	for more := true; more; {
		more = must(l.Seal(t.Context()))
	}
}

func trimAll(t testing.TB, l *Log, before time.Time) {
	for more := true; more; {
		more = must(l.Trim(t.Context(), before))
	}
}

// past imports entries as if each had been appended at its own Time.
func past(t testing.TB, b store.Backend, key string, entries iter.Seq[Entry]) *Log {
	l := logOn(b, key)
	check(b.Restore(t.Context(), func(yield func(store.Item, error) bool) {
		var seq uint64
		for e := range entries {
			seq++
			data := must(l.encode(e))
			if !yield(store.Item{Entry: &store.LogEntry{Seq: seq, Time: e.Time, Value: data}}, nil) {
				return
			}
		}
		yield(store.Item{LastSeq: &seq}, nil)
	}))
	return l
}

// hourly is n entries, the first an hour after monday began.
func hourly(n int) iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		for i := 1; i <= n && yield(Entry{Time: hour(i), Event: Paused, By: "lead"}); i++ {
			continue
		}
	}
}

func hour(n int) time.Time { return monday.Add(time.Duration(n) * time.Hour) }

// dump is an export, which a test may edit.
type dump struct {
	records []store.Record
	entries []store.LogEntry
}

func export(t testing.TB, l *Log) *dump {
	var d dump
	for _, item := range collect(l.store.Snapshot(t.Context())) {
		if item.Record != nil {
			d.records = append(d.records, *item.Record)
		} else if item.Entry != nil {
			d.entries = append(d.entries, *item.Entry)
		}
	}
	return &d
}

func (d *dump) clone() *dump { return &dump{slices.Clone(d.records), slices.Clone(d.entries)} }

func (d *dump) into(t testing.TB, b store.Backend, key string) *Log {
	var items []store.Item
	for _, record := range d.records {
		items = append(items, store.Item{Record: &record})
	}
	for _, e := range d.entries {
		items = append(items, store.Item{Entry: &e})
	}
	items = append(items, store.Item{LastSeq: &d.entries[len(d.entries)-1].Seq})
	check(b.Restore(t.Context(), func(yield func(store.Item, error) bool) {
		for _, item := range items {
			if !yield(item, nil) {
				return
			}
		}
	}))
	return logOn(b, key)
}

// readOnly panics on all but Get, Scan and ReadLog.
type readOnly struct {
	store.Backend
	b store.Backend
}

func (r readOnly) Get(ctx context.Context, key string) (store.Record, error) {
	return r.b.Get(ctx, key)
}

func (r readOnly) Scan(ctx context.Context, in store.Range) ([]store.Record, error) {
	return r.b.Scan(ctx, in)
}

func (r readOnly) ReadLog(ctx context.Context, in store.LogRange) ([]store.LogEntry, error) {
	return r.b.ReadLog(ctx, in)
}
