package approvals

import (
	"slices"

	"nodbot/approvals/args"
	"nodbot/approvals/audit"
	"nodbot/approvals/budget"
	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/permissions"
	"nodbot/approvals/plan"
	"nodbot/approvals/policy"
	"nodbot/store"
)

// A plan is a call whose steps are ordinary calls. They wait, with no cards of their own, until the
// plan is allowed and its turn comes. Then they are allowed with its votes, in a queue of their own.

// SubmitPlan decides every step before anyone is asked. One that is refused blocks the plan,
// and one that needs a card gives the plan its card. If none does, the plan just runs.
func (g *Gate) SubmitPlan(tx *store.Tx, r calls.Request, title string, steps []calls.Request) calls.Call {
	r.Tool, r.Args = calls.PlanTool, args.Value{}.With("title", args.Text(g.redactor.Brief(title, 200)))
	p, whole := g.Policy(), g.newCall(tx, r)
	whole.Kind = calls.PlanCall
	permissions.Touch(tx, r.Session)

	decisions, refusal := g.addSteps(tx, p, &whole, steps)
	asks := slices.ContainsFunc(decisions, func(d policy.Decision) bool { return d.Outcome == policy.Ask })
	if refusal = refusal.Or(overBudget(tx, p, whole, decisions)); refusal.IsZero() {
		asks, refusal = g.spendOnSteps(tx, p, &whole, asks)
	}
	var rule policy.Rule
	if refusal.IsZero() && asks {
		rule, refusal = plan.Rule(decisions)
		if why := p.Unreachable(whole.Terms.Quorum, whole.Requesters()); !why.IsZero() {
			refusal = msg.NoCommonQuorum.With(why)
		}
		refusal = refusal.Or(sessionFull(tx, r.Session)).Or(sameFixWaits(tx, whole))
	}
	switch {
	case !refusal.IsZero():
		whole.Steps, whole.StepIDs = nil, nil
		g.block(tx, &whole, refusal)
	case asks:
		whole.Card = &calls.Card{Preparing: true}
		g.holdSteps(tx, p, &whole)
		g.askPlan(tx, p, &whole, &rule)
	default:
		g.holdSteps(tx, p, &whole)
		changeTurn(tx, whole.Turn, func(turn *turnState) { turn.enqueue(&whole) })
		g.open(tx, &whole)
		g.allow(tx, &whole, audit.Auto)
	}
	return whole
}

// addSteps decides each step as if it stood alone, and spends nothing.
func (g *Gate) addSteps(tx *store.Tx, p *policy.Policy, whole *calls.Call, requests []calls.Request) (decisions []policy.Decision, refusal msg.Message) {
	for i, r := range requests {
		step := g.newCall(tx, r)
		step.Plan = whole.ID
		tool, found := g.tools.Known().Find(r.Tool)
		if !found {
			step.Tool = g.redactor.Brief(r.Tool, 128)
			return nil, g.refuseStep(tx, i, step, msg.NoSuchTool)
		}
		step.Bind(p, tool)
		var err error
		if step.Args, err = g.unmask(tx, p, &step, r.Words); err != nil {
			return nil, g.refuseStep(tx, i, step, msg.MaskNotFilled.With(err.Error()))
		}
		d := g.decide(tx, p, &step, tool)
		if step.Terms = calls.TermsOf(d); d.Outcome == policy.Refuse {
			return nil, g.refuseStep(tx, i, step, d.Reason)
		} else if d.Fuse == policy.Changed {
			return nil, g.refuseStep(tx, i, step, msg.StepToolChanged)
		}
		whole.Steps, decisions = append(whole.Steps, step), append(decisions, d)
	}
	return decisions, refusal
}

// overBudget keeps a plan from starting that its budget would stop halfway.
func overBudget(tx *store.Tx, p *policy.Policy, whole calls.Call, steps []policy.Decision) (why msg.Message) {
	var cost policy.Cost
	for _, d := range steps {
		cost += d.Cost
	}
	if cost == 0 {
		return why
	}
	return p.OverBudget(budget.Stored(tx).Ledger(p, whole.Caller(), tx.Now()), cost)
}

// spendOnSteps decides each step again, after what the earlier ones have used of limits and grants.
// Under a card, only a grant that lets a tool ask at all is spent.
func (g *Gate) spendOnSteps(tx *store.Tx, p *policy.Policy, whole *calls.Call, asks bool) (_ bool, refusal msg.Message) {
	for i := range whole.Steps {
		step := &whole.Steps[i]
		tool, _ := g.tools.Known().Find(step.Tool)
		d := g.decide(tx, p, step, tool)
		step.Terms, asks = calls.TermsOf(d), asks || d.Outcome == policy.Ask
		switch {
		case d.Outcome == policy.Refuse:
			return asks, g.refuseStep(tx, i, *step, d.Reason)
		case !asks && len(d.Grants) == 0:
			spendAuto(tx, p, *step, d)
		case !asks || d.Level == policy.Off:
			spendGrants(tx, step, d)
		}
	}
	plan.Sum(whole)
	return asks, refusal
}

func (g *Gate) refuseStep(tx *store.Tx, i int, step calls.Call, why msg.Message) msg.Message {
	g.block(tx, &step, why)
	return msg.StepRefused.With(i+1, step.Tool, why)
}

// holdSteps stores the steps as waiting for their plan.
func (g *Gate) holdSteps(tx *store.Tx, p *policy.Policy, whole *calls.Call) {
	for i := range whole.Steps {
		step := &whole.Steps[i]
		step.State, step.Terms.Reason, step.Terms.Shapes = calls.Pending, g.brief(step.Terms.Reason), nil
		if whole.Card != nil {
			step.Card = &calls.Card{Label: p.Servers[step.Server].Label}
			if step.Kind == calls.ToolCall {
				step.Card.Warnings, step.Card.NoUndo = warnings(tx, *step), g.barsInverse(tx, p, *step)
			}
			for j, warning := range step.Card.Warnings {
				step.Card.Warnings[j] = g.brief(warning)
			}
			g.audit.Append(tx, step.FullEntry(audit.Requested))
		}
		calls.Open.Put(tx, step.Session.Key()+step.ID, step.ID)
		g.save(tx, *step)
	}
}
