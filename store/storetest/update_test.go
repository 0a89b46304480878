package storetest

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"nodbot/store"
)

const numbers = store.Table[int]("n/")

func together(t *testing.T, n int, fn func(i int) error) {
	t.Helper()
	var group sync.WaitGroup
	errs := make([]error, n)
	for i := range n {
		group.Go(func() { errs[i] = fn(i) })
	}
	group.Wait()
	must(t, errors.Join(errs...))
}

func TestOneOfManyClaimsWinsAndLosersHarmNobody(t *testing.T) {
	Each(t, func(t *testing.T, b store.Backend) {
		var wins atomic.Int64
		together(t, 64, func(i int) error {
			key := fmt.Sprint("claim/", i%8)
			err := b.Commit(t.Context(), store.Commit{Checks: []store.Check{{Key: key}}, Writes: []store.Write{put(key, "mine")}, Log: [][]byte{{byte(i)}, {byte(i)}}})
			if conflict, lost := errors.AsType[*store.ConflictError](err); lost && conflict.Key == key {
				return nil
			}
			wins.Add(1)
			return err
		})
		entries := readLog(t, b, store.LogRange{})
		same(t, "wins and entries", []int{int(wins.Load()), len(entries)}, []int{8, 16})
		for i, entry := range entries {
			if entry.Seq != uint64(i+1) || entry.Value[0] != entries[i^1].Value[0] || entry.Time.Before(entries[max(i-1, 0)].Time) {
				t.Fatalf("entries are out of order: %v", entries)
			}
		}
	})
}

func TestContendedUpdatesLoseNothingAndSeeNoHalfState(t *testing.T) {
	Each(t, func(t *testing.T, b store.Backend) {
		replicas := []*store.Store{store.New(b), store.New(b)}
		var committed atomic.Int64
		together(t, 24, func(i int) error {
			for range 5 {
				err := replicas[i%2].Update(t.Context(), func(tx *store.Tx) error {
					up, _ := numbers.Get(tx, "up")
					down, _ := numbers.Get(tx, "down")
					if up+down != 0 {
						return fmt.Errorf("a refusal rested on %d and %d", up, down)
					}
					if i < 20 {
						numbers.Put(tx, "up", up+1)
						numbers.Put(tx, "down", down-1)
						tx.Append(fmt.Append(nil, up+1))
						tx.AfterCommit(func() { committed.Add(1) })
					}
					return nil
				})
				if err != nil {
					return err
				}
			}
			return nil
		})
		same(t, "counter", string(get(t, b, "n/up").Value), "100")
		same(t, "AfterCommit calls", committed.Load(), 100)
		for _, entry := range readLog(t, b, store.LogRange{}) {
			same(t, "entry", string(entry.Value), fmt.Sprint(entry.Seq))
		}
	})
}

func TestAGuardMakesAScanSafe(t *testing.T) {
	Each(t, func(t *testing.T, b store.Backend) {
		s := store.New(b)
		together(t, 16, func(i int) error {
			return s.Update(t.Context(), func(tx *store.Tx) error {
				guard, _ := numbers.Get(tx, "guard")
				if len(numbers.Scan(tx, store.Prefix("seat/"))) < 5 {
					numbers.Put(tx, fmt.Sprint("seat/", i), i)
					numbers.Put(tx, "guard", guard+1)
				}
				return nil
			})
		})
		same(t, "seats", string(get(t, b, "n/guard").Value), "5")
	})
}

func TestHowAnUpdateEnds(t *testing.T) {
	refusal := errors.New("refused")
	Each(t, func(t *testing.T, b store.Backend) {
		s := store.New(b)
		write(t, b, put("n/damaged", "{"))
		tests := []struct {
			name     string
			fn       func(tx *store.Tx, first bool) error
			attempts int
			want     string
		}{
			{"a refusal writes nothing", func(tx *store.Tx, _ bool) error {
				numbers.Put(tx, "trace", 1)
				tx.AfterCommit(func() { t.Error("AfterCommit ran") })
				return refusal
			}, 1, "refused"},
			{"a damaged value sticks", func(tx *store.Tx, _ bool) error {
				numbers.Get(tx, "damaged")
				numbers.Put(tx, "trace", 1)
				return nil
			}, 1, "n/damaged is damaged"},
			{"the function's own conflict is not retried", func(*store.Tx, bool) error { return &store.ConflictError{Key: "k"} }, 1, "has changed"},
			{"a deadline already past does not spin", func(tx *store.Tx, _ bool) error {
				tx.Before(tx.Now().Add(-time.Minute))
				numbers.Put(tx, "trace", 1)
				return nil
			}, 1, "too late"},
			{"a deadline missed on the way runs it again, even to read", func(tx *store.Tx, first bool) error {
				if !first {
					return refusal
				}
				deadline := tx.Now().Add(time.Microsecond)
				tx.Before(deadline)
				for b.Now().Before(deadline.Add(time.Millisecond)) {
					readLog(t, b, store.LogRange{})
				}
				return nil
			}, 2, "refused"},
			{"a refusal on a guarded scan is checked", func(tx *store.Tx, first bool) error {
				if numbers.Get(tx, "guard"); first {
					write(t, b, put("n/guard", "1"))
				}
				numbers.Scan(tx, store.Prefix("seat/"))
				return refusal
			}, 2, "refused"},
		}
		for _, tt := range tests {
			t.Run(tt.name, func(t *testing.T) {
				attempts := 0
				err := s.Update(t.Context(), func(tx *store.Tx) error { attempts++; return tt.fn(tx, attempts == 1) })
				if err == nil || !strings.Contains(err.Error(), tt.want) || attempts != tt.attempts {
					t.Errorf("%v after %d attempts, want %q after %d", err, attempts, tt.want, tt.attempts)
				}
				same(t, "trace", get(t, b, "n/trace").Revision, 0)
			})
		}
	})
}

func TestAScanShowsTheAttemptsOwnWrites(t *testing.T) {
	Each(t, func(t *testing.T, b store.Backend) {
		write(t, b, put("n/a", "1"), put("n/b", "2"), put("n/d", "4"), put("n/e", "5"), put("other", "0"))
		must(t, store.New(b).Update(t.Context(), func(tx *store.Tx) error {
			numbers.Delete(tx, "a")
			numbers.Put(tx, "c", 3)
			numbers.Put(tx, "e", 6)
			same(t, "forward", numbers.Scan(tx, store.Range{To: "z", Limit: 3}), []store.Row[int]{{ID: "b", Value: 2}, {ID: "c", Value: 3}, {ID: "d", Value: 4}})
			same(t, "reverse", numbers.Scan(tx, store.Range{To: "z", Limit: 1, Reverse: true}), []store.Row[int]{{ID: "e", Value: 6}})
			return nil
		}))
	})
}

func TestSortableTimeKeepsOrderAtTheExtremes(t *testing.T) {
	times := []time.Time{{}, time.Unix(0, 1), time.Unix(1700000000, 0), time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)}
	for i, later := range times[1:] {
		if a, b := store.SortableTime(times[i]), store.SortableTime(later); a >= b || len(a) != len(b) {
			t.Errorf("%s does not sort before %s", a, b)
		}
	}
}
