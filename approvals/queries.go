package approvals

import (
	"strings"

	"nodbot/approvals/audit"
	"nodbot/approvals/policy"
	"nodbot/store"
)

// Call returns a call, with no check of who asks.
func (g *Gate) Call(tx *store.Tx, id string) (Call, bool) { return calls.Get(tx, id) }

// Result returns a call's whole result, with no check of who asks.
func (g *Gate) Result(tx *store.Tx, id string) (Result, bool) { return results.Get(tx, id) }

// Latest follows a call to the successor that took its place in its turn.
func (g *Gate) Latest(tx *store.Tx, id string) (Call, bool) {
	call, found := calls.Get(tx, id)
	for found && call.Successor != "" && call.State == Cancelled {
		call, found = calls.Get(tx, call.Successor)
	}
	return call, found
}

// Reread returns a result to a later step of the agent: in its own session, to the same role.
func (g *Gate) Reread(tx *store.Tx, session Session, requester policy.Actor, turn, id string) (Result, bool) {
	call, _ := calls.Get(tx, id)
	if call.Session.ID() != session.ID() || call.Requester.Role != requester.Role {
		return Result{}, false
	}
	if call.Terms.UntrustedOutput {
		changeTurn(tx, turn, func(t *turnState) { t.Untrusted = call.Tool })
	}
	return results.Get(tx, id)
}

// Show returns a call with its secrets, to someone who may see them, and logs that.
func (g *Gate) Show(tx *store.Tx, by Caller, id string) (Call, error) {
	call, found := calls.Get(tx, id)
	if !found {
		return Call{}, refusal("I have no call %s: it is mistyped, or too old. /mcp audit lists recent calls.", clip(id, 20))
	}
	p := g.Policy()
	own := call.Requester.Name == by.Name && p.Rank(by.Actor) > policy.Guest
	if !own && (call.Card == nil || !p.MayDecide(call.Terms.Quorum, by.Actor)) {
		if err := g.permit(tx, by, policy.Approver, "see someone else's call"); err != nil {
			return Call{}, err
		}
	}
	entry := call.entry(audit.Shown)
	entry.By = by.Name
	g.audit.Append(tx, entry)
	return call, nil
}

// Find returns a known tool or, in a client's session, one of the client's own.
func (g *Gate) Find(session Session, name string) (Tool, bool) {
	if local, own := strings.CutPrefix(name, session.Client+"_"); own && session.Client != "" && local != "" {
		return Tool{Name: name, Server: session.Client, LocalName: local}, true
	}
	tool, found := g.tools.Known().Find(name)
	if !found && name == AskAgent && session.Client != "" {
		return agentTool(session.Client), true
	}
	return tool, found
}
