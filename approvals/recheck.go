package approvals

import (
	"context"
	"reflect"
	"slices"
	"strings"
	"time"

	"nodbot/approvals/audit"
	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/permissions"
	"nodbot/approvals/policy"
	"nodbot/store"
	"nodbot/store/work"
)

const (
	recheckBatch = 50
	// everywhere is the id of a task of which there is one.
	everywhere = "*"
)

var maskedByRestore = policy.Decision{Outcome: policy.Refuse, Hard: true, Reason: msg.RestoredMasked, Rule: &policy.Rule{}}

// recheck holds a call that has not started against the policy and the store as they are now.
func recheck(tx *store.Tx, p *policy.Policy, call *calls.Call) policy.Decision {
	if call.Masked {
		return maskedByRestore
	}
	call.Judge(p)
	state, basis := stateOf(tx, p, *call), call.Basis(p, tx.Now())
	if state.IsRevoked(call.Grant) || basis.Granted && slices.ContainsFunc(call.Votes, func(v policy.Vote) bool { return state.IsRevoked(v.Grant) }) {
		basis.GrantHolds = false
	}
	return p.Recheck(call.Subject(p), state, basis, tx.Now())
}

// stillWaits cancels a waiting call that may no longer run, and drops the votes that no longer count.
func (g *Gate) stillWaits(tx *store.Tx, call *calls.Call) bool {
	if call.Kind == calls.PlanCall {
		return g.planStillWaits(tx, call)
	} else if call.Kind != calls.ToolCall {
		return true
	}
	// The call keeps the effects that its card shows, for the claim to compare.
	p := g.Policy()
	d := recheck(tx, p, new(*call))
	if d.Outcome == policy.Refuse {
		g.end(tx, call, calls.Cancelled, d.Reason)
		return false
	}
	state := permissions.Load(tx, call.Session).State(call.Tool, tx.Now())
	votes := slices.DeleteFunc(p.Counting(d.Quorum, call.Votes, call.Requesters()), func(v policy.Vote) bool { return state.IsRevoked(v.Grant) })
	if !reflect.DeepEqual(d.Quorum, call.Terms.Quorum) || d.Risk != call.Terms.Risk || len(votes) != len(call.Votes) {
		call.Terms.Quorum, call.Terms.Risk, call.Votes = d.Quorum, d.Risk, votes
		g.save(tx, *call)
	}
	return true
}

// recheckOpenCalls keeps cards truthful. Safety does not wait for it, since taps and claims recheck their own.
func (g *Gate) recheckOpenCalls(ctx context.Context, job *work.Job) error {
	r := store.Prefix("")
	r.Limit = recheckBatch
	for ctx.Err() == nil {
		var rows []store.Row[string]
		err := job.Update(func(tx *store.Tx) error {
			paused := permissions.LoadGlobal(tx).Paused
			rows = calls.Open.Scan(tx, r)
			for _, row := range rows {
				call, _ := calls.Get(tx, row.Value)
				switch {
				case paused && (call.State == calls.Approved || call.State == calls.Running):
					g.cancel(tx, &call, "", msg.PausedMeanwhile)
				case paused || call.State != calls.Pending || g.expireIfDue(tx, &call) || !g.stillWaits(tx, &call):
				case call.Terms.Quorum.Restricted() || call.Restored:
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
		// After a restore everyone is a guest until an owner has paired, which must not cost them their calls.
		if len(calls.WaitingAnywhere(tx, 1)) > 0 && !g.People.Unpaired() {
			g.worker.Enqueue(tx, recheckTask, everywhere)
		}
		g.worker.Enqueue(tx, orphansTask, everywhere)
		return nil
	})
}

// policyChanged has what waits, and what was given, held against the rules and roles of now.
func (g *Gate) policyChanged(tx *store.Tx) {
	g.worker.Enqueue(tx, recheckTask, everywhere)
	g.worker.Enqueue(tx, orphansTask, everywhere)
}

// SetPolicy puts a new policy in force on this replica, logs its changes, and has waiting calls checked against it.
func (g *Gate) SetPolicy(ctx context.Context, p *policy.Policy, by string, changes ...string) error {
	g.policy.Store(p)
	return g.store.Update(ctx, func(tx *store.Tx) error {
		g.audit.Append(tx, audit.Entry{Event: audit.Reloaded, By: by, Detail: strings.Join(changes, "; ")})
		g.policyChanged(tx)
		return nil
	})
}

// openCalls is the gate as permissions see it.
type openCalls struct{ *Gate }

func (o openCalls) LevelsChanged(tx *store.Tx, by calls.Caller, level policy.Level, tools []string) int {
	if o.liftRejections(tx, by.Session); level != policy.Off {
		return 0
	}
	return o.cancelAll(tx, by, msg.TurnedOffBy.With(by.String()), func(call calls.Call) bool {
		return call.State != calls.Running && slices.Contains(tools, call.Tool)
	})
}

func (o openCalls) RecheckAt(tx *store.Tx, at time.Time) {
	id := everywhere
	if at.After(tx.Now()) {
		id = store.SortableTime(at) // one task would keep only the earliest time
	}
	o.worker.Schedule(tx, recheckTask, id, at)
}

func (o openCalls) Announce(tx *store.Tx, session calls.Session, news msg.Message) {
	o.observer.Announce(tx, session, news)
}
