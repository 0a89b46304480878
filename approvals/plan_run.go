package approvals

import (
	"context"
	"slices"

	"nodbot/approvals/audit"
	"nodbot/approvals/calls"
	"nodbot/approvals/plan"
	"nodbot/store"
	"nodbot/store/work"
)

// startPlan allows the steps of a plan whose turn has come. From there each goes the way of any call.
func (g *Gate) startPlan(ctx context.Context, job *work.Job, whole calls.Call) error {
	obstacle, err := g.rehearseUndo(ctx, job, whole)
	if err != nil {
		return err
	} else if !obstacle.IsZero() {
		return job.Finish(g.endIf(whole.ID, calls.Approved, calls.Cancelled, obstacle))
	}
	return job.Finish(whileIn(whole.ID, calls.Approved, func(tx *store.Tx, whole *calls.Call) {
		if g.expireIfDue(tx, whole) {
			return
		}
		whole.State, whole.Started = calls.Running, tx.Now()
		g.save(tx, *whole)

		var queue turnState
		steps := whole.Kept()
		for i := range steps {
			queue.enqueue(&steps[i])
		}
		turns.Put(tx, whole.ID, queue)
		for _, step := range steps {
			decision := whole.Decision
			if whole.Card != nil {
				step.Votes = whole.Votes
			} else if step.Grant != "" {
				decision = audit.ByGrant
			}
			g.allow(tx, &step, decision)
		}
	}))
}

// stepEnded ends a plan with its last step, or with any step that is lost before the plan has started.
func (g *Gate) stepEnded(tx *store.Tx, step calls.Call) {
	whole, _ := calls.Get(tx, step.Plan)
	goesOn := whole.State == calls.Running && slices.ContainsFunc(whole.Steps, func(s calls.Call) bool { return s.State.Open() })
	if whole.State.Open() && !goesOn && !step.Dropped() {
		state, why := plan.Ending(whole)
		g.end(tx, &whole, state, why)
	}
}

// planEnded ends the steps of a plan that never started.
func (g *Gate) planEnded(tx *store.Tx, whole calls.Call) {
	turns.Delete(tx, whole.ID)
	state := whole.State
	if state != calls.Rejected && state != calls.Expired {
		state = calls.Cancelled
	}
	for _, id := range whole.StepIDs {
		if step, _ := calls.Get(tx, id); step.State == calls.Pending {
			step.DecidedBy = whole.DecidedBy
			g.end(tx, &step, state, whole.Detail)
		}
	}
}
