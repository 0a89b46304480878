package approvals

import (
	"context"
	"reflect"
	"slices"

	"nodbot/approvals/audit"
	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/plan"
	"nodbot/approvals/policy"
	"nodbot/approvals/preview"
	"nodbot/approvals/tools"
	"nodbot/store"
	"nodbot/store/work"
)

// askPlan puts a plan before people, in its place among the calls of its reply.
func (g *Gate) askPlan(tx *store.Tx, p *policy.Policy, whole *calls.Call, rule *policy.Rule) {
	changeTurn(tx, whole.Turn, func(turn *turnState) { turn.enqueue(whole) })
	whole.Card.Label = plan.Label(*whole)
	g.ask(tx, p, whole, rule, tools.Tool{})
}

// previewSteps previews each step on the state that the earlier ones leave, and returns how to store that.
func (g *Gate) previewSteps(ctx context.Context, job *work.Job, whole calls.Call) (keep func(*store.Tx), err error) {
	p, shown := g.Policy(), map[string]calls.Preview{}
	var earlier []calls.Call
	for _, step := range whole.Kept() {
		if step.Kind == calls.ToolCall && preview.Configured(g.serverOf(step), step) {
			if shown[step.ID], err = g.previewStep(ctx, job, p, whole, step, earlier); err != nil {
				return nil, err
			}
		}
		if step.Changes() {
			earlier = append(earlier, step)
		}
	}
	return func(tx *store.Tx) {
		for id, seen := range shown {
			step, _ := calls.Get(tx, id)
			step.Card.Preview = seen
			calls.Records.Put(tx, id, step)
		}
	}, nil
}

func (g *Gate) previewStep(ctx context.Context, job *work.Job, p *policy.Policy, whole, step calls.Call, earlier []calls.Call) (calls.Preview, error) {
	foreseen := func(other calls.Call) bool { return other.Server == step.Server && p.Servers[step.Server].Builtin }
	for _, other := range slices.Backward(earlier) {
		if foreseen(other) || !shareTarget(other, step) {
			continue
		}
		if shown, known := preview.Overwritten(g.serverOf(step).Previews, g.redactor, step, other); known {
			return shown, nil
		}
		return calls.NoPreview(msg.DependsOnStep.With(slices.Index(whole.StepIDs, other.ID) + 1)), nil
	}
	shown, err := g.firstPreview(ctx, job, step, earlier...)
	if !shown.Problem.IsZero() && slices.ContainsFunc(earlier, func(other calls.Call) bool { return !foreseen(other) }) {
		shown = calls.NoPreview(shown.Problem) // an earlier step may be what mends it
	}
	return shown, err
}

// planStillWaits is stillWaits for each step, and keeps the plan's terms the strictest of theirs.
func (g *Gate) planStillWaits(tx *store.Tx, whole *calls.Call) bool {
	for i := range whole.Steps {
		if step := &whole.Steps[i]; step.State == calls.Pending && !g.stillWaits(tx, step) {
			*whole, _ = calls.Get(tx, whole.ID)
			return false
		}
	}
	before := whole.Terms.Quorum
	plan.Sum(whole)
	votes := g.Policy().Counting(whole.Terms.Quorum, whole.Votes, whole.Requesters())
	if !reflect.DeepEqual(before, whole.Terms.Quorum) || len(votes) != len(whole.Votes) {
		whole.Votes = votes
		g.save(tx, *whole)
	}
	return true
}

// MayDropStep refuses unless the caller can take a step out of the plan.
func (g *Gate) MayDropStep(tx *store.Tx, by calls.Caller, id string) (calls.Call, error) {
	whole, err := g.MayReject(tx, by, id)
	switch {
	case err != nil:
		return whole, err
	case !whole.MayDropStep():
		return whole, msg.NoStepToDrop
	case whole.Card.Preparing:
		return whole, msg.CardNotReady.With(id)
	}
	return whole, nil
}

// DropStep replaces a waiting plan by one without the step of that number, and returns the new plan.
// Its previews are made anew and it has no votes, since a yes may have counted on that step.
func (g *Gate) DropStep(tx *store.Tx, by calls.Caller, id string, number int) (calls.Call, error) {
	old, err := g.MayDropStep(tx, by, id)
	if err != nil {
		return old, err
	}
	if number < 1 || number > len(old.Steps) || old.Steps[number-1].Dropped() {
		return old, msg.NoSuchStep.With(len(old.Steps))
	}
	dropped := &old.Steps[number-1]
	entry := dropped.Entry(audit.Voted)
	entry.By, entry.Result, dropped.DecidedBy = by.Name, audit.RejectedByUser, []string{by.Name}
	g.audit.Append(tx, entry)
	changeTurn(tx, old.Turn, func(turn *turnState) { turn.Rejected = dropped.Tool })
	g.end(tx, dropped, calls.Rejected, msg.StepDropped.With(by.String()))

	next := g.successorOf(tx, old, msg.PlanWithoutStep.With(by.String(), number, old.ID))
	next.Kind, next.Steps = calls.PlanCall, slices.Clone(old.Steps)
	for i := range next.Steps {
		next.Steps[i].Plan = next.ID
		calls.Records.Put(tx, next.Steps[i].ID, next.Steps[i])
	}
	plan.Sum(&next)
	next.Card.Audience, next.Card.Preparing = old.Card.Audience, true
	g.askPlan(tx, g.Policy(), &next, &policy.Rule{Notify: old.Card.Notify, Escalate: old.Card.Escalate, RemindBefore: old.Card.RemindBefore})

	old.Steps, old.StepIDs, old.Successor, old.DecidedBy = nil, nil, next.ID, []string{by.Name}
	g.end(tx, &old, calls.Cancelled, msg.PlanLostStep.With(by.String(), number))
	return next, nil
}
