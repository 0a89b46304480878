package approvals

import (
	"slices"

	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/plan"
	"nodbot/approvals/policy"
	"nodbot/approvals/rich"
	"nodbot/approvals/tools"
	"nodbot/approvals/undo"
	"nodbot/store"
)

// Undo asks for the call that reverses another, and casts the caller's vote for it. It is decided
// where the other was, and by the same quorum. A plan's undo is a plan, with the steps in reverse.
func (g *Gate) Undo(tx *store.Tx, by calls.Caller, id string) (calls.Call, error) {
	done, found := calls.Get(tx, id)
	earlier, _ := calls.Get(tx, done.Undo.By)
	switch {
	case !found:
		return calls.Call{}, msg.NoSuchCall.With(rich.Cut(id, 20))
	case !g.People.Sees(by, done):
		return calls.Call{}, g.People.Refuse(tx, by, calls.Call{ID: id}, msg.CallOfAnotherChat.With(id))
	case done.Plan != "":
		return done, msg.StepOfPlan.With(id, done.Plan)
	case earlier.State == calls.Pending:
		return g.Approve(tx, by, earlier.ID)
	case done.Undo.By != "":
		return done, msg.UndoneAlready.With(id, done.Undo.By)
	case done.IsUndo():
		return done, msg.CannotUndo.With(id, msg.IsAnUndo)
	case !done.OffersUndo():
		return done, msg.CannotUndo.With(id, g.whyNoUndo(done))
	}
	if err := g.mayApprove(tx, by, done); err != nil {
		return done, err
	}

	p := g.Policy()
	reverse, rule, obstacle := g.reversalOf(tx, p, done)
	if obstacle = obstacle.Or(sessionFull(tx, done.Session)); !obstacle.IsZero() {
		return done, g.People.Refuse(tx, by, done, msg.CannotUndo.With(id, obstacle))
	}
	reverse.Card = &calls.Card{Audience: audience(p, reverse, rule.Route)}
	if done.Card != nil {
		reverse.Card.Audience = done.Card.Audience
	}
	if !sentTo(reverse, by) {
		return done, g.People.Refuse(tx, by, done, msg.CardElsewhere.With(id))
	}
	if err := g.mayApprove(tx, by, reverse); err != nil {
		return done, err
	}

	for _, undoing := range append(slices.Clone(reverse.Steps), reverse) {
		g.changeUndo(tx, undoing.Undoes.ID, func(u *calls.Undo) { u.By = undoing.ID })
	}
	g.holdSteps(tx, p, &reverse)
	reverse.Card.Label = plan.Label(reverse)
	g.ask(tx, p, &reverse, &rule, tools.Tool{})
	err := g.vote(tx, by, &reverse, policy.Vote{By: by.Actor, At: tx.Now()})
	return reverse, err
}

func (g *Gate) whyNoUndo(done calls.Call) msg.Message {
	for _, call := range append(done.Steps, done) {
		if call.State == calls.Succeeded && call.Kind == calls.ToolCall && call.Changes() && !done.State.Open() {
			return call.Undo.Obstacle.Or(msg.NoInverse)
		}
	}
	return msg.DidNotSucceed
}

// barsInverse tries the inverse that the config names, so that a card promises no undo that would be refused.
func (g *Gate) barsInverse(tx *store.Tx, p *policy.Policy, call calls.Call) (obstacle msg.Message) {
	if !undo.HasInverse(p, call) || p.Servers[call.Server].Builtin {
		return obstacle
	}
	call.Undo = calls.Undo{Until: tx.Now().Add(undo.KeepFor)}
	if _, _, obstacle = g.reversalOf(tx, p, call); obstacle.Is(msg.UndoToolChanged) {
		return msg.NoInverse
	}
	return g.brief(obstacle)
}

// reversalOf builds the undo of a call or a plan, and says what stands in its way.
func (g *Gate) reversalOf(tx *store.Tx, p *policy.Policy, done calls.Call) (reverse calls.Call, rule policy.Rule, obstacle msg.Message) {
	r, named := undo.Request(p, done)
	reverse = g.newCall(tx, r)
	reverse.Kind, reverse.Editors = calls.UndoCall, done.Editors
	reverse.Undoes = calls.Original{ID: done.ID, Tool: done.Tool, Saved: done.Undo.Saved, Left: done.Undo.Left}
	if done.Kind == calls.PlanCall {
		rule, obstacle = g.reverseSteps(tx, p, done, &reverse)
		return reverse, rule, obstacle
	}

	original, _ := g.tools.Known().Find(done.Tool)
	tool, found := g.tools.Known().Find(r.Tool)
	switch {
	case !tx.Now().Before(done.Undo.Until) || done.Undo.Saved && !undo.Saved.Has(tx, done.ID):
		return reverse, rule, msg.UndoExpired
	case !named || !found || calls.DefinitionOf(p, original) != done.Definition || g.hasChanged(tx, p, tool):
		return reverse, rule, msg.UndoToolChanged
	}
	reverse.Bind(p, tool)
	reverse.Judge(p)
	subject := reverse.Subject(p)
	subject.Schema = tool.InputSchema
	d := p.Recheck(subject, stateOf(tx, p, reverse), reverse.Basis(p, tx.Now()), tx.Now())
	if d.Outcome == policy.Refuse {
		return reverse, rule, d.Reason
	}
	reverse.Terms = calls.TermsOf(d)
	reverse.Terms.Quorum, reverse.Terms.Fuse, reverse.Terms.Shapes = policy.Strictest(d.Quorum, done.Terms.Quorum), "", nil
	return reverse, *d.Rule, obstacle
}

func (g *Gate) reverseSteps(tx *store.Tx, p *policy.Policy, done calls.Call, reverse *calls.Call) (policy.Rule, msg.Message) {
	reverse.Kind = calls.PlanCall
	var rules []policy.Decision
	for _, step := range slices.Backward(done.Steps) {
		if !step.OffersUndo() {
			continue
		}
		step.Terms.Quorum = done.Terms.Quorum
		back, rule, obstacle := g.reversalOf(tx, p, step)
		if !obstacle.IsZero() {
			return rule, obstacle
		}
		back.Plan = reverse.ID
		reverse.Steps, rules = append(reverse.Steps, back), append(rules, policy.Decision{Rule: &rule})
	}
	plan.Sum(reverse)
	return plan.Rule(rules)
}

// undoEnded notes on a call what became of its undo. One that was never sent may be asked for again.
func (g *Gate) undoEnded(tx *store.Tx, reverse calls.Call) {
	succeeded := reverse.State == calls.Succeeded
	if succeeded {
		undo.Saved.Delete(tx, reverse.Undoes.ID)
	}
	g.changeUndo(tx, reverse.Undoes.ID, func(u *calls.Undo) {
		// A plan's steps keep their own account.
		if u.Done = succeeded; reverse.Started.IsZero() || reverse.Kind == calls.PlanCall && !succeeded {
			u.By = ""
		}
	})
}

func (g *Gate) changeUndo(tx *store.Tx, id string, change func(*calls.Undo)) {
	if done, found := calls.Get(tx, id); found {
		change(&done.Undo)
		calls.Records.Put(tx, id, done)
	}
}
