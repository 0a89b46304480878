package approvals

import (
	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/policy"
	"nodbot/approvals/tools"
	"nodbot/store"
)

// successorOf is a new call that asks for the same, with no votes.
func (g *Gate) successorOf(tx *store.Tx, old calls.Call, note msg.Message) calls.Call {
	next := g.newCall(tx, old.Request)
	next.Predecessor, next.Editors, next.Restored = old.ID, old.Editors, old.Restored
	next.Card = &calls.Card{Warnings: []msg.Message{note}}
	return next
}

// checkReplacement holds a successor against the policy, on the footing of the call that it replaces.
func (g *Gate) checkReplacement(tx *store.Tx, p *policy.Policy, old calls.Call, next *calls.Call, tool tools.Tool) policy.Decision {
	if next.Masked {
		return maskedByRestore
	}
	next.Bind(p, tool)
	next.Judge(p)
	subject, state := next.Subject(p), stateOf(tx, p, *next)
	subject.Schema, state.Changed = tool.InputSchema, g.hasChanged(tx, p, tool)
	basis := policy.Basis{Created: old.Created, GrantHolds: old.Basis(p, tx.Now()).GrantHolds && next.Args.Equal(old.Args)}
	d := p.Recheck(subject, state, basis, tx.Now())
	if next.Terms = calls.TermsOf(d); !d.Alarm && old.Terms.Fuse != "" {
		next.Terms.Fuse, next.Terms.Alarm, next.Terms.Reason = old.Terms.Fuse, old.Terms.Alarm, old.Terms.Reason
	}
	if basis.GrantHolds {
		next.Grant, next.GrantTerms = old.Grant, old.GrantTerms
	}
	return d
}

// replace cancels an open call and asks people about its successor.
func (g *Gate) replace(tx *store.Tx, p *policy.Policy, old, next *calls.Call, d policy.Decision, tool tools.Tool, why msg.Message) {
	// In this order, so that the turn is never without an open call.
	g.ask(tx, p, next, d.Rule, tool)
	old.Successor = next.ID
	g.end(tx, old, calls.Cancelled, why)
}

// reissue replaces a call whose approval no longer covers what would happen.
func (g *Gate) reissue(tx *store.Tx, old *calls.Call, tool tools.Tool, preview calls.Preview, why msg.Message) {
	if old.Plan != "" || old.IsUndo() {
		g.end(tx, old, calls.Cancelled, why) // neither can be asked about by itself
		return
	}
	p := g.Policy()
	next := g.successorOf(tx, *old, msg.AsksAgain.With(old.ID, why))
	next.Card.Preview = preview
	d := g.checkReplacement(tx, p, *old, &next, tool)
	if d.Outcome == policy.Refuse {
		g.end(tx, old, calls.Cancelled, msg.AndNow.With(why, d.Reason))
		return
	}
	g.replace(tx, p, old, &next, d, tool, why)
	if old.Runner != calls.ByWorker && old.Card == nil {
		joins.Put(tx, joinKey(next.Request), next.ID)
	}
}

// AskAgain makes a new card for an expired call. Its turn is over, so its result goes to the chat.
func (g *Gate) AskAgain(tx *store.Tx, by calls.Caller, id string) (calls.Call, error) {
	old, err := g.carded(tx, by, id)
	if err == nil && !old.MayAskAgain() {
		err = old.Outcome()
	} else if err == nil && old.Requester.Name != by.Name {
		err = g.mayDecide(tx, by, old)
	}
	if err != nil {
		return old, err
	}
	tool, found := g.tools.Known().Find(old.Tool)
	if !found {
		return old, msg.ToolUnavailable.With(old.Tool)
	}

	p := g.Policy()
	next := g.successorOf(tx, old, msg.AsksAgainAfterExpiry.With(old.ID, by.String()))
	next.Turn = ""
	next.Bind(p, tool)
	// A new request, unlike a successor, has to get past a rejection made since.
	d := g.decide(tx, p, &next, tool)
	if full := sessionFull(tx, next.Session).Or(sameFixWaits(tx, next)); !full.IsZero() {
		d.Outcome, d.Reason = policy.Refuse, full
	}
	if d.Outcome != policy.Refuse {
		d = g.checkReplacement(tx, p, calls.Call{Created: tx.Now(), Terms: old.Terms}, &next, tool)
	}
	if d.Outcome == policy.Refuse {
		return old, g.People.Refuse(tx, by, old, msg.CannotAskAgain.With(old.Tool, d.Reason))
	}
	g.ask(tx, p, &next, d.Rule, tool)
	old.Successor = next.ID
	g.save(tx, old)
	return next, nil
}
