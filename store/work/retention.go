package work

import (
	"context"
	"strings"
	"time"

	"nodbot/store"
)

// ExpiryIndex lists ids by age, so that what is old can be found without reading the rest.
// Its name must not contain a slash.
type ExpiryIndex string

const aged store.Table[struct{}] = Keys + "aged/" // by index, time and id

const sweepBatch = 100

// Put files an id under a time.
func (s ExpiryIndex) Put(tx *store.Tx, id string, at time.Time) {
	aged.Put(tx, string(s)+"/"+store.SortableTime(at)+"/"+id, struct{}{})
}

// Sweep takes out of the index whatever was filed more than age ago, and calls
// remove for each in the same commit. remove may Put an id back, under a time
// less than age ago.
func (s ExpiryIndex) Sweep(ctx context.Context, st *store.Store, age time.Duration, remove func(tx *store.Tx, id string)) error {
	prefix := string(s) + "/"
	old := store.Range{From: prefix, To: prefix + store.SortableTime(st.Now().Add(-age)), Limit: sweepBatch}
	for more := true; more; {
		err := st.Update(ctx, func(tx *store.Tx) error {
			rows := aged.Scan(tx, old)
			more = len(rows) == sweepBatch
			for _, row := range rows {
				aged.Delete(tx, row.ID)
				_, id, _ := strings.Cut(strings.TrimPrefix(row.ID, prefix), "/")
				remove(tx, id)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
