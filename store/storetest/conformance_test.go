package storetest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"nodbot/store"
)

func put(key, value string) store.Write { return store.Write{Key: key, Value: []byte(value)} }

func write(t *testing.T, b store.Backend, writes ...store.Write) {
	t.Helper()
	must(t, b.Commit(t.Context(), store.Commit{Writes: writes}))
}

func get(t *testing.T, b store.Backend, key string) store.Record {
	t.Helper()
	record, err := b.Get(t.Context(), key)
	must(t, err)
	return record
}

func readLog(t *testing.T, b store.Backend, r store.LogRange) []store.LogEntry {
	t.Helper()
	entries, err := b.ReadLog(t.Context(), r)
	must(t, err)
	return entries
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("%s (-want +got):\n%.2000s", what, diff)
	}
}

func is(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("error = %v, want %v", err, want)
	}
}

func TestValuesComeBackByteForByte(t *testing.T) {
	Each(t, func(t *testing.T, b store.Backend) {
		for key, value := range map[string]string{
			"empty": "", "binary": "\x00\xff\r\n", "查询/{a} (b": "同意", "large": strings.Repeat("x", 3<<20), strings.Repeat("k", 32<<10): "long key",
		} {
			same(t, "absent", get(t, b, key), store.Record{Key: key})
			write(t, b, put(key, value))
			if got := get(t, b, key); string(got.Value) != value || got.Value == nil || got.Revision == 0 {
				t.Errorf("%.20q came back as %.20q at revision %d", key, got.Value, got.Revision)
			}
			write(t, b, store.Write{Key: key})
			if got := get(t, b, key); got.Value != nil || got.Revision != 0 {
				t.Errorf("%.20q is still there", key)
			}
		}
		must(t, b.Check(t.Context()))
	})
}

func TestARefusedCommitLeavesNoTrace(t *testing.T) {
	Each(t, func(t *testing.T, b store.Backend) {
		write(t, b, put("again", "1"), put("changed", "1"), put("gone", "1"), put("kept", "1"))
		old := get(t, b, "kept").Revision
		write(t, b, store.Write{Key: "again"}, store.Write{Key: "gone"}, put("changed", "1"))
		write(t, b, put("again", "1"))
		checking := func(key string, revision store.Revision) store.Commit {
			return store.Commit{Checks: []store.Check{{Key: "kept", Revision: old}, {Key: key, Revision: revision}}}
		}
		tests := []struct {
			name   string
			commit store.Commit
			want   string
		}{
			{"rewritten with the same value", checking("changed", old), `key "changed" has changed`},
			{"deleted", checking("gone", old), `key "gone" has changed`},
			{"deleted and made again", checking("again", old), `key "again" has changed`},
			{"present", checking("changed", 0), `key "changed" has changed`},
			{"past its time", store.Commit{Before: b.Now().Add(-time.Second)}, "too late"},
			{"due before 1970", store.Commit{Before: time.Unix(-5, 0)}, "too late"},
			{"empty key", store.Commit{Writes: []store.Write{put("", "v")}}, "a key has 0 bytes"},
			{"long key", store.Commit{Writes: []store.Write{put(strings.Repeat("k", 32<<10+1), "v")}}, "1 to 32768"},
			{"key that scans would miss", store.Commit{Writes: []store.Write{put("\xff", "v")}}, "not UTF-8"},
			{"huge entry", store.Commit{Log: [][]byte{make([]byte, 64<<20+1)}}, "up to 64 MiB"},
		}
		for _, tt := range tests {
			t.Run(tt.name, func(t *testing.T) {
				full := tt.commit
				full.Writes, full.Log = append(full.Writes, put("trace", "1")), append(full.Log, []byte("trace"))
				for _, c := range []store.Commit{tt.commit, full} {
					if err := b.Commit(t.Context(), c); err == nil || !strings.Contains(err.Error(), tt.want) || errors.Is(err, store.ErrUnknown) {
						t.Errorf("error = %v, want %q", err, tt.want)
					}
				}
				same(t, "record", get(t, b, "trace").Revision, 0)
				same(t, "log", readLog(t, b, store.LogRange{}), nil)
			})
		}
		c := checking("gone", 0)
		c.Before, c.Replicated, c.Writes = time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC), true, []store.Write{put("trace", "1")}
		must(t, b.Commit(t.Context(), c))
	})
}

func TestAnEndedContextOrAClosedStoreAppliesNothing(t *testing.T) {
	Each(t, func(t *testing.T, b store.Backend) {
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		c := store.Commit{Writes: []store.Write{put("k", "v")}}
		is(t, b.Commit(ctx, c), context.Canceled)
		same(t, "revision", get(t, b, "k").Revision, 0)
		must(t, b.Close())
		if err := b.Commit(t.Context(), c); err == nil || errors.Is(err, store.ErrUnknown) || b.Check(t.Context()) == nil {
			t.Errorf("after Close, Commit = %v", err)
		}
	})
}

// window is what a limited read of all should return.
func window[T any](all []T, keep func(T) bool, limit int, reverse bool) []T {
	want := slices.DeleteFunc(slices.Clone(all), func(v T) bool { return !keep(v) })
	if reverse {
		slices.Reverse(want)
	}
	if limit > 0 {
		want = want[:min(limit, len(want))]
	}
	return want
}

func sameSlice[T any](t *testing.T, what any, got, want []T, equal func(a, b T) bool) {
	t.Helper()
	if !slices.EqualFunc(got, want, equal) {
		same(t, fmt.Sprintf("%+v", what), got, want)
	}
}

func equalRecords(a, b store.Record) bool {
	return a.Key == b.Key && a.Revision == b.Revision && bytes.Equal(a.Value, b.Value)
}

func equalEntries(a, b store.LogEntry) bool {
	return a.Seq == b.Seq && a.Time.Equal(b.Time) && bytes.Equal(a.Value, b.Value)
}

func TestScanAgreesWithASortedList(t *testing.T) {
	Each(t, func(t *testing.T, b store.Backend) {
		random := rand.New(rand.NewPCG(1, 1))
		keys := []string{"-", "+", "(", "[", "A", "a", "a\x00", "é", "查"}
		for i := range 1500 {
			keys = append(keys, fmt.Sprint("k/", i))
		}
		slices.Sort(keys)
		var writes []store.Write
		for _, key := range keys {
			writes = append(writes, put(key, key))
		}
		writes[7].Value = make([]byte, 1<<20) // ends a page early
		write(t, b, writes...)
		var all []store.Record
		revision := get(t, b, "a").Revision
		for _, w := range writes {
			all = append(all, store.Record{Key: w.Key, Value: w.Value, Revision: revision})
		}
		bounds := append([]string{"", "\xff", "k/", "k/5", "k/50x", "z"}, keys[:8]...)
		ranges := []store.Range{store.Prefix(""), {To: "\xff", Reverse: true}, {}}
		for range 60 {
			ranges = append(ranges, store.Range{
				From: bounds[random.IntN(len(bounds))], To: bounds[random.IntN(len(bounds))],
				Limit: []int{0, 1, 5, 1001}[random.IntN(4)], Reverse: random.IntN(2) == 0,
			})
		}
		for _, r := range ranges {
			got, err := b.Scan(t.Context(), r)
			must(t, err)
			sameSlice(t, r, got, window(all, func(v store.Record) bool { return v.Key >= r.From && v.Key < r.To }, r.Limit, r.Reverse), equalRecords)
		}
	})
}

func TestReadLogAgreesWithAList(t *testing.T) {
	Each(t, func(t *testing.T, b store.Backend) {
		random := rand.New(rand.NewPCG(2, 2))
		var all []store.LogEntry
		var items []store.Item
		for seq, at := uint64(50), time.Unix(1700000000, 0).UTC(); len(all) < 1500; {
			seq, at = seq+1+uint64(random.IntN(10)/9), at.Add(time.Duration(random.IntN(3))) // with gaps and ties
			all = append(all, store.LogEntry{Seq: seq, Time: at, Value: fmt.Append(nil, seq)})
			items = append(items, store.Item{Entry: new(all[len(all)-1])})
		}
		must(t, b.Restore(t.Context(), yielding(items, nil)))
		must(t, b.Commit(t.Context(), store.Commit{TrimLog: all[299].Seq}))
		seq := func() uint64 { return []uint64{0, 0, 1, random.Uint64N(1800), random.Uint64N(1800)}[random.IntN(5)] }
		at := func() time.Time { return []time.Time{{}, all[random.IntN(len(all))].Time}[random.IntN(2)] }
		ranges := []store.LogRange{{}, {Reverse: true}, {After: math.MaxUint64}, {Before: math.MaxUint64}, {Since: time.Unix(-1, 0), Until: time.Unix(1<<40, 0)}, {Since: b.Now()}}
		for range 150 {
			ranges = append(ranges, store.LogRange{After: seq(), Before: seq(), Since: at(), Until: at(), Limit: []int{0, 1, 32, 1001}[random.IntN(4)], Reverse: random.IntN(2) == 0})
		}
		for _, r := range ranges {
			sameSlice(t, r, readLog(t, b, r), window(all[300:], func(e store.LogEntry) bool {
				return e.Seq > r.After && (r.Before == 0 || e.Seq < r.Before) && !e.Time.Before(r.Since) && (r.Until.IsZero() || e.Time.Before(r.Until))
			}, r.Limit, r.Reverse), equalEntries)
		}
	})
}

func TestLogPositionsOutliveATrim(t *testing.T) {
	Each(t, func(t *testing.T, b store.Backend) {
		same(t, "empty log", readLog(t, b, store.LogRange{Reverse: true, Since: b.Now()}), nil)
		must(t, b.Commit(t.Context(), store.Commit{Log: make([][]byte, 2000)}))
		must(t, b.Commit(t.Context(), store.Commit{TrimLog: math.MaxUint64}))
		same(t, "trimmed log", readLog(t, b, store.LogRange{Reverse: true}), nil)
		start := b.Now().Add(-time.Minute)
		must(t, b.Commit(t.Context(), store.Commit{Log: [][]byte{[]byte("a"), []byte("b")}, TrimLog: 1}))
		entries := readLog(t, b, store.LogRange{Since: start, Until: b.Now().Add(time.Minute)})
		if len(entries) != 2 || entries[0].Seq != 2001 || entries[1].Seq != 2002 || string(entries[1].Value) != "b" {
			t.Errorf("log = %v", entries)
		}
	})
}

func TestWatchersHearOnlyOfAppliedCommits(t *testing.T) {
	Each(t, func(t *testing.T, b store.Backend) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		watchers := []chan string{make(chan string, 10), make(chan string, 10)}
		for _, topics := range watchers {
			go func() {
				b.Watch(ctx, func(topic string) { topics <- topic })
				topics <- "returned"
			}()
			same(t, "first call", <-topics, "")
		}
		if b.Commit(ctx, store.Commit{Checks: []store.Check{{Key: "k", Revision: 1}}, Notify: []string{"refused"}}) == nil {
			t.Fatal("no conflict")
		}
		must(t, b.Commit(ctx, store.Commit{Writes: []store.Write{put("k", "v")}, Notify: []string{"a", "b"}}))
		must(t, b.Commit(ctx, store.Commit{Notify: []string{"c"}}))
		for _, topics := range watchers {
			same(t, "topics", <-topics+<-topics+<-topics, "abc")
		}
		cancel()
		same(t, "ends", <-watchers[0]+<-watchers[1], "returnedreturned")
	})
}
