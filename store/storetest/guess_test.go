package storetest

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"nodbot/store"
)

type readCounter struct {
	store.Backend
	reads int
}

func (c *readCounter) Get(ctx context.Context, key string) (store.Record, error) {
	c.reads++
	return c.Backend.Get(ctx, key)
}

func TestAnUpdateDoesNotReadWhatItsProcessKnows(t *testing.T) {
	Each(t, func(t *testing.T, b store.Backend) {
		counted, attempts := &readCounter{Backend: b}, 0
		s := store.New(counted)
		write(t, b, put("n/step", "2"))
		for i := range 10 {
			must(t, s.Update(t.Context(), func(tx *store.Tx) error {
				attempts++
				id := fmt.Sprint("id-", i)
				tx.ExpectNew(id)
				numbers.Get(tx, id)
				step, _ := numbers.Get(tx, "step")
				sum, _ := numbers.Get(tx, "sum")
				numbers.Put(tx, "sum", sum+step)
				return nil
			}))
		}
		same(t, "sum", string(get(t, b, "n/sum").Value), "20")
		same(t, "reads and attempts", []int{counted.reads, attempts}, []int{2, 10})
	})
}

// Another replica changes a key after this one has seen it. Whatever an update then does, it must not rest on the old value.
func TestAWrongGuessHasNoEffect(t *testing.T) {
	stale := errors.New("it rested on the old value")
	for name, onOldValue := range map[string]func(*store.Tx) error{
		"a read alone":    func(*store.Tx) error { return nil },
		"a write":         func(tx *store.Tx) error { numbers.Put(tx, "trace", 1); return nil },
		"a refusal":       func(*store.Tx) error { return stale },
		"a failure":       func(tx *store.Tx) error { tx.Fail(stale); return nil },
		"a past deadline": func(tx *store.Tx) error { tx.Before(tx.Now().AddDate(0, 0, -1)); return nil },
	} {
		t.Run(name, func(t *testing.T) {
			Each(t, func(t *testing.T, b store.Backend) {
				s := store.New(b)
				must(t, s.Update(t.Context(), func(tx *store.Tx) error { numbers.Put(tx, "known", 1); return nil }))
				write(t, b, put("n/known", "2"), put("n/expected-new", "2"))
				for _, id := range []string{"known", "expected-new"} {
					var seen int
					must(t, s.Update(t.Context(), func(tx *store.Tx) error {
						tx.ExpectNew("expected-new")
						if seen, _ = numbers.Get(tx, id); seen != 2 {
							return onOldValue(tx)
						}
						return nil
					}))
					same(t, id, seen, 2)
				}
				same(t, "trace", get(t, b, "n/trace").Revision, 0)
			})
		})
	}
}
