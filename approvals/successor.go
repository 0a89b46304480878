package approvals

import (
	"fmt"

	"nodbot/approvals/policy"
	"nodbot/store"
)

// successorOf is a new call that asks for the same, with no votes.
func (g *Gate) successorOf(tx *store.Tx, old Call, note string) Call {
	next := g.newCall(tx, old.Request)
	next.Predecessor, next.Editors, next.Restored = old.ID, old.Editors, old.Restored
	next.Card = &Card{Warnings: []string{note}}
	return next
}

// vet holds a successor against the policy, on the footing of the call that it replaces.
func (g *Gate) vet(tx *store.Tx, p *policy.Policy, old Call, next *Call, tool Tool) policy.Decision {
	next.bind(p, tool)
	subject := next.subject(p)
	subject.Schema = tool.InputSchema
	basis := policy.Basis{Created: old.Created, Opened: old.grantHolds(p, tx.Now()) && next.Args.Equal(old.Args)}
	d := p.Recheck(subject, g.situationOf(tx, p, *next), basis, tx.Now())
	next.Terms = termsOf(d)
	if g.hasChanged(tx, p, tool) {
		next.Terms.Fuse, next.Terms.Alarm, next.Terms.Reason = policy.Changed, true, policy.ChangedReason
	} else if !d.Alarm && old.Terms.Fuse != "" {
		next.Terms.Fuse, next.Terms.Alarm, next.Terms.Reason = old.Terms.Fuse, old.Terms.Alarm, old.Terms.Reason
	}
	if basis.Opened {
		next.Grant, next.GrantTerms = old.Grant, old.GrantTerms
	}
	return d
}

// replace cancels an open call and asks people about its successor.
func (g *Gate) replace(tx *store.Tx, p *policy.Policy, old, next *Call, d policy.Decision, tool Tool, why string) {
	// In this order, so that the turn is never without an open call.
	g.ask(tx, p, next, d.Rule, tool)
	old.Successor = next.ID
	g.end(tx, old, Cancelled, why)
}

// askAfresh replaces a call whose approval no longer covers what would happen.
func (g *Gate) askAfresh(tx *store.Tx, old *Call, tool Tool, preview Preview, why string) {
	p := g.Policy()
	next := g.successorOf(tx, *old, fmt.Sprintf("Call %s did not run: %s. So this asks again.", old.ID, why))
	next.Card.Preview = preview
	if d := g.vet(tx, p, *old, &next, tool); d.Outcome == policy.Refuse {
		g.end(tx, old, Cancelled, why+", and now "+d.Reason)
	} else {
		g.replace(tx, p, old, &next, d, tool, why)
		if old.Runner != ByWorker && old.Card == nil {
			joins.Put(tx, next.joinKey(), next.ID)
		}
	}
}

// MayAskAgain reports whether the call expired unanswered, and can be put to people once more.
func (c Call) MayAskAgain() bool {
	return c.State == Expired && c.Kind == ToolCall && c.Runner == ByWorker && c.Card != nil && c.Successor == ""
}

// AskAgain makes a new card for an expired call. Its turn is over, so its result goes to the chat.
func (g *Gate) AskAgain(tx *store.Tx, by Caller, id string) (Call, error) {
	old, err := g.carded(tx, by, id)
	if err != nil {
		return old, err
	}
	if !old.MayAskAgain() {
		return old, refusal("%s", old.standing())
	}
	if old.Requester.Name != by.Name {
		if err := g.mayDecide(tx, by, old); err != nil {
			return old, err
		}
	}
	tool, found := g.tools.Known().Find(old.Tool)
	if !found {
		return old, refusal("%s is not available now. /mcp servers says why.", old.Tool)
	}
	p := g.Policy()
	next := g.successorOf(tx, old, fmt.Sprintf("Call %s expired, and %s asks again.", old.ID, by.Actor))
	next.Turn = ""
	next.bind(p, tool)
	// A new request, unlike a successor, has to get past a rejection made since.
	d := g.decide(tx, p, next, tool)
	if full := sessionFull(tx, next.Session); full != "" {
		d.Outcome, d.Reason = policy.Refuse, full
	}
	if d.Outcome != policy.Refuse {
		d = g.vet(tx, p, Call{Created: tx.Now(), Terms: old.Terms}, &next, tool)
	}
	if d.Outcome == policy.Refuse {
		return old, g.Refuse(tx, by, old, "%s cannot ask again: %s.", old.Tool, d.Reason)
	}
	g.ask(tx, p, &next, d.Rule, tool)
	old.Successor = next.ID
	g.save(tx, old)
	return next, nil
}
