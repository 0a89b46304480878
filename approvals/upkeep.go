package approvals

import (
	"context"
	"errors"
	"iter"
	"time"

	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/people"
	"nodbot/approvals/permissions"
	"nodbot/approvals/undo"
	"nodbot/store"
	"nodbot/store/work"
)

const callExpiry work.ExpiryIndex = "calls"

// Forget removes calls that ended, and sessions that were last active, longer ago than that.
// forgotten is called with each call's id, in the commit that removes it.
func (g *Gate) Forget(ctx context.Context, callAge, sessionAge time.Duration, forgotten func(*store.Tx, string)) error {
	return errors.Join(
		callExpiry.Sweep(ctx, g.store, callAge, func(tx *store.Tx, id string) {
			call, _ := calls.Get(tx, id)
			if _, needed := turns.Get(tx, call.Turn); needed {
				callExpiry.Put(tx, id, tx.Now())
				return
			}
			calls.Records.Delete(tx, id)
			calls.Results.Delete(tx, id)
			lateResults.Delete(tx, id)
			undo.Saved.Delete(tx, id)
			forgetJoin(tx, call)
			forgotten(tx, id)
		}),
		undo.Saved.Sweep(ctx, g.store), people.Forget(ctx, g.store), g.Permissions.Forget(ctx, g.store, sessionAge), g.Budget.Forget(ctx, g.store),
	)
}

// SanitizeBackup adapts a backup for import. It may be older than what has happened since,
// so grants, autos, votes, the team's roles and the console's sign-ins are dropped. A call that
// waited is marked as restored, and one that was allowed as claimed: it then ends as
// unknown, and is never sent.
func SanitizeBackup(items iter.Seq2[store.Item, error]) iter.Seq2[store.Item, error] {
	return func(yield func(store.Item, error) bool) {
		for item, err := range items {
			if err == nil && item.Record != nil {
				record := *item.Record
				if people.IsSignIn(record.Key) {
					continue
				}
				record.Value, err = sanitize(record)
				item.Record = &record
			}
			if !yield(item, err) {
				return
			}
		}
	}
}

func sanitize(r store.Record) ([]byte, error) {
	if people.IsTeam(r.Key) {
		return people.SanitizeBackup(r)
	}
	if !calls.Records.Holds(r.Key) {
		return permissions.SanitizeBackup(r)
	}
	return calls.Records.Rewrite(r, func(call *calls.Call) {
		if !call.Undo.Until.IsZero() { // even if an undo waits, whose end would renew the offer
			call.Undo.Until, call.Undo.Obstacle = time.Time{}, msg.UndoRestored
		}
		if call.State == calls.Pending {
			call.Restored, call.Votes = true, nil
		} else if call.State.Open() {
			call.State, call.Detail = calls.Running, msg.RestoredBeforeEnd
		}
	})
}
