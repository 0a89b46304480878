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

// Reread returns a result to a later step of the agent: in its own session, to someone who may read it.
func (g *Gate) Reread(tx *store.Tx, session Session, requester policy.Actor, turn, id string) (Result, bool) {
	call, _ := calls.Get(tx, id)
	if call.Session.ID() != session.ID() || !g.MayRead(requester, call.Source()) {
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
	decider := g.MayDecide(by, call) || g.Has(by.Actor, SeeOtherChats)
	switch {
	case !found:
		return Call{}, refusal("I have no call %s: it is mistyped, or too old. /mcp audit lists recent calls.", clip(id, 20))
	case !g.Sees(by, call):
		return Call{}, g.Refuse(tx, by, Call{ID: id}, "Call %s belongs to another chat, and can be seen only where it was asked for or its card is.", id)
	case !decider && (call.Requester.Name != by.Name || !g.Has(by.Actor, UseCommands)):
		return Call{}, g.Refuse(tx, by, call, "Only an approver of this call may see someone else's call, and your role is %s.", by.Role)
	case !decider && call.Card != nil && call.Card.Preview.Private:
		call.Card.Preview = Preview{}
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
