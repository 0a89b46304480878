package storetest

import (
	"errors"
	"fmt"
	"iter"
	"strings"
	"testing"
	"time"

	"nodbot/store"
)

func yielding(items []store.Item, last error) iter.Seq2[store.Item, error] {
	return func(yield func(store.Item, error) bool) {
		for _, item := range items {
			if !yield(item, nil) {
				return
			}
		}
		if last != nil {
			yield(store.Item{}, last)
		}
	}
}

// contents reads a snapshot, and calls during with the number of each item.
func contents(t *testing.T, b store.Backend, during func(n int)) map[string]string {
	t.Helper()
	found := map[string]string{}
	for item, err := range b.Snapshot(t.Context()) {
		must(t, err)
		var name, value string
		switch {
		case item.Record != nil:
			name, value = item.Record.Key, string(item.Record.Value)
		case item.Entry != nil:
			name, value = fmt.Sprint("entry ", item.Entry.Seq), string(item.Entry.Value)
		default:
			name, value = "last", fmt.Sprint(*item.LastSeq)
		}
		if _, twice := found[name]; twice {
			t.Fatalf("%s came twice", name)
		}
		if found[name] = value; during != nil {
			during(len(found))
		}
	}
	return found
}

func TestASnapshotIsOneInstantWhileCommitsGoOn(t *testing.T) {
	Each(t, func(t *testing.T, b store.Backend) {
		const size = 2200
		round := 0
		// Each round deletes, rewrites, adds and spares keys all over the range.
		churn := func() {
			c := store.Commit{TrimLog: uint64(round * 1100)}
			for i := range size {
				switch key := fmt.Sprintf("k/%04d", i); {
				case round > 0 && i%7 == 0:
				case (i+round)%5 == 0 || round == 1 && i > 2000:
					c.Writes = append(c.Writes, store.Write{Key: key})
				case round == 0 || (i+round)%3 == 0:
					c.Writes = append(c.Writes, put(key, fmt.Sprint(round)))
				}
				if i < 1200 {
					c.Log = append(c.Log, fmt.Append(nil, round))
				}
			}
			must(t, b.Commit(t.Context(), c))
			round++
		}
		churn()
		want := contents(t, b, nil)
		same(t, "items", len(want), size*4/5+1200+1)
		same(t, "snapshot", contents(t, b, func(n int) {
			if n%900 == 1 {
				churn()
			}
			if n == 1000 {
				quiet := contents(t, b, nil)
				same(t, "overlapping snapshot", contents(t, b, func(n int) {
					if n == 1 {
						churn()
					}
				}), quiet)
				same(t, "first live entry", readLog(t, b, store.LogRange{Limit: 1})[0].Seq, uint64((round-1)*1100+1))
			}
		}), want)
		for _, err := range b.Snapshot(t.Context()) {
			must(t, err)
			break
		}
		churn()
	})
}

func TestRestoreIsAllOrNothing(t *testing.T) {
	Each(t, func(t *testing.T, b store.Backend) {
		future := b.Now().Add(time.Hour)
		entry := func(seq uint64, at time.Time) store.Item {
			return store.Item{Entry: &store.LogEntry{Seq: seq, Time: at, Value: []byte("e")}}
		}
		var many []store.Item
		for i := range 1100 {
			many = append(many, store.Item{Record: &store.Record{Key: fmt.Sprint("old/", i), Value: []byte("v")}})
		}
		empty := map[string]string{"last": "0"}
		for want, items := range map[string]iter.Seq2[store.Item, error]{
			"cut off":             yielding(many, errors.New("cut off")),
			"positions must rise": yielding(append(many[:1100:1100], entry(2, future), entry(2, future)), nil),
			"must not go back":    yielding([]store.Item{entry(1, future), entry(2, b.Now())}, nil),
			"neither":             yielding([]store.Item{{}}, nil),
			"too high":            yielding([]store.Item{{LastSeq: new(uint64(1 << 60))}}, nil),
		} {
			if err := b.Restore(t.Context(), items); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("error = %v, want %q", err, want)
			}
			same(t, "after "+want, contents(t, b, nil), empty)
		}

		is(t, b.Restore(t.Context(), func(yield func(store.Item, error) bool) {
			yielding(many, nil)(yield)
			same(t, "half way", contents(t, b, nil), empty)
			write(t, b, put("intruder", "v"))
		}), store.ErrNotEmpty)
		used := get(t, b, "intruder").Revision
		write(t, b, store.Write{Key: "intruder"})

		items := []store.Item{{Record: &store.Record{Key: "k", Value: []byte("v"), Revision: used}}, entry(7, future), {LastSeq: new(uint64(9))}}
		must(t, b.Restore(t.Context(), yielding(items, nil)))
		same(t, "restored", contents(t, b, nil), map[string]string{"k": "v", "entry 7": "e", "last": "9"})
		if got := get(t, b, "k").Revision; got <= used {
			t.Errorf("revision %d does not follow %d", got, used)
		}
		must(t, b.Commit(t.Context(), store.Commit{Log: [][]byte{[]byte("next")}}))
		same(t, "next entry", readLog(t, b, store.LogRange{After: 7}), []store.LogEntry{{Seq: 10, Time: future, Value: []byte("next")}})

		must(t, b.Commit(t.Context(), store.Commit{Writes: []store.Write{{Key: "k"}}, TrimLog: 10}))
		is(t, b.Restore(t.Context(), yielding(items, nil)), store.ErrNotEmpty) // it would use positions again
	})
}
