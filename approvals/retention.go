package approvals

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"nodbot/store"
	"nodbot/store/work"
)

const (
	callShelf    work.Shelf = "calls"
	sessionShelf work.Shelf = "sessions"
	windowShelf  work.Shelf = "rates"
	accountShelf work.Shelf = "accounts"

	accountTime = 32 * 24 * time.Hour
)

// Forget removes calls that ended, and sessions that were last active, longer ago than that.
// forgotten is called with each call's id, in the commit that removes it.
func (g *Gate) Forget(ctx context.Context, callAge, sessionAge time.Duration, forgotten func(*store.Tx, string)) error {
	return errors.Join(
		g.forgetPasses(ctx),
		callShelf.Sweep(ctx, g.store, callAge, func(tx *store.Tx, id string) {
			call, _ := calls.Get(tx, id)
			if _, needed := turns.Get(tx, call.Turn); needed {
				callShelf.Put(tx, id, tx.Now())
				return
			}
			calls.Delete(tx, id)
			results.Delete(tx, id)
			lateResults.Delete(tx, id)
			forgetJoin(tx, call)
			forgotten(tx, id)
		}),
		sessionShelf.Sweep(ctx, g.store, sessionAge, func(tx *store.Tx, id string) {
			state, _ := sessions.Get(tx, id)
			idle := tx.Now().Sub(state.Active)
			runs := autoRuns.Scan(tx, store.Prefix(id+"|"))
			counting := slices.ContainsFunc(runs, func(row store.Row[[]time.Time]) bool {
				span := g.Policy().LimitSpan(strings.TrimPrefix(row.ID, id+"|"))
				return len(within(row.Value, span.Per, tx.Now())) > 0
			})
			switch {
			case idle < sessionAge:
				sessionShelf.Put(tx, id, state.Active)
			case idle < idleTime || counting || state.Waiting > 0 || len(liveGrants(state.Grants, tx.Now())) > 0:
				sessionShelf.Put(tx, id, tx.Now())
			default:
				sessions.Delete(tx, id)
				for _, row := range runs {
					autoRuns.Delete(tx, row.ID)
				}
			}
		}),
		g.forgetGranting(ctx),
		windowShelf.Sweep(ctx, g.store, 0, func(tx *store.Tx, name string) {
			if w, _ := windows.Get(tx, name); tx.Now().Before(w.Until) {
				windowShelf.Put(tx, name, w.Until)
			} else {
				windows.Delete(tx, name)
			}
		}),
		accountShelf.Sweep(ctx, g.store, accountTime, func(tx *store.Tx, key string) {
			if a := loadAccount(tx, g.Policy(), key); a.Monthly.Tokens > 0 || a.Monthly.Cost > 0 {
				accountShelf.Put(tx, key, tx.Now())
			} else {
				accounts.Delete(tx, key)
			}
		}),
	)
}
