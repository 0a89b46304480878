package approvals

import (
	"context"
	"reflect"
	"strings"
	"time"

	"nodbot/approvals/audit"
	"nodbot/approvals/policy"
	"nodbot/store"
	"nodbot/store/work"
)

const recheckBatch = 50

// review holds a call that has not started against the policy and the store as they are now.
func (g *Gate) review(tx *store.Tx, p *policy.Policy, call Call) policy.Decision {
	basis := policy.Basis{
		Created: call.Created, Opened: call.grantHolds(p, tx.Now()),
		Auto: call.Decision == audit.Auto, Granted: call.Decision == audit.ByGrant && call.Card == nil,
	}
	return p.Recheck(call.subject(p), g.situationOf(tx, p, call), basis, tx.Now())
}

// grantHolds reports whether a grant was spent on the call, and has neither lapsed nor lost its author since.
func (c Call) grantHolds(p *policy.Policy, now time.Time) bool {
	terms := c.GrantTerms
	return c.Grant != "" && (terms.Until.IsZero() || now.Before(terms.Until) && p.HasRank(terms.By.Name, policy.Approver))
}

// recheck cancels a waiting call that may no longer run, and reports whether it still waits.
func (g *Gate) recheck(tx *store.Tx, call *Call) bool {
	if call.Kind != ToolCall {
		return true
	}
	d := g.review(tx, g.Policy(), *call)
	if d.Outcome == policy.Refuse {
		g.end(tx, call, Cancelled, d.Reason)
		return false
	}
	votes := g.Policy().Counting(d.Quorum, call.Votes, call.Requesters())
	if !reflect.DeepEqual(d.Quorum, call.Terms.Quorum) || d.Risk != call.Terms.Risk || len(votes) != len(call.Votes) {
		call.Terms.Quorum, call.Terms.Risk, call.Votes = d.Quorum, d.Risk, votes
		g.save(tx, *call)
	}
	return true
}

// recheckEverywhere has every open call reviewed. Safety does not wait for
// that, since taps and claims review their own; it keeps cards truthful.
func (g *Gate) recheckEverywhere(tx *store.Tx) { g.worker.Enqueue(tx, recheckTask, everywhere) }

// recheckAt is recheckEverywhere for when a permission lapses.
func (g *Gate) recheckAt(tx *store.Tx, at time.Time) {
	g.worker.Schedule(tx, recheckTask, store.SortableTime(at), at)
}

func (g *Gate) recheckOpenCalls(ctx context.Context, job *work.Job) error {
	r := store.Prefix("")
	r.Limit = recheckBatch
	for ctx.Err() == nil {
		var rows []store.Row[string]
		err := job.Update(func(tx *store.Tx) error {
			state, _ := global.Get(tx, "")
			rows = openCalls.Scan(tx, r)
			for _, row := range rows {
				call, _ := calls.Get(tx, row.Value)
				switch {
				case state.Paused && (call.State == Approved || call.State == Running):
					g.cancel(tx, &call, "", "the bot was paused")
				case !state.Paused && call.State == Pending && !g.expireIfDue(tx, &call) && g.recheck(tx, &call) && (call.Terms.Quorum.Restricted() || call.Restored):
					g.observer.CallChanged(tx, call) // who can approve may have changed, or the store
				}
			}
			return nil
		})
		if err != nil || len(rows) < recheckBatch {
			return err
		}
		r.From = rows[len(rows)-1].ID + "\x00"
	}
	return context.Cause(ctx)
}

// RecheckWaiting has waiting calls checked against the policy, which may not be the one that they were asked under.
func (g *Gate) RecheckWaiting(ctx context.Context) error {
	return g.store.Update(ctx, func(tx *store.Tx) error {
		first := store.Prefix(everywhere + "|")
		if first.Limit = 1; len(waitingCalls.Scan(tx, first)) > 0 {
			g.recheckEverywhere(tx)
		}
		return nil
	})
}

// Adopt puts a new policy in force on this replica, and has waiting calls checked against it.
func (g *Gate) Adopt(ctx context.Context, p *policy.Policy, by string, changes ...string) error {
	g.policy.Store(p)
	return g.store.Update(ctx, func(tx *store.Tx) error {
		g.audit.Append(tx, audit.Entry{Event: audit.Reloaded, By: by, Detail: strings.Join(changes, "; ")})
		g.recheckEverywhere(tx)
		return nil
	})
}
