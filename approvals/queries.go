package approvals

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"nodbot/approvals/args"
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
		if err := g.Permit(tx, by, policy.Approver, "see someone else's call"); err != nil {
			return Call{}, err
		}
	}
	entry := call.entry(audit.Shown)
	entry.By = by.Name
	g.audit.Append(tx, entry)
	return call, nil
}

// Waiting returns the oldest calls that were asked for in the caller's chat or sent there to be decided.
func (g *Gate) Waiting(tx *store.Tx, by Caller, limit int) []Call {
	places := []string{by.Session.Chat}
	if by.Console {
		places = []string{everywhere}
	} else if by.Session.Direct {
		places = append(places, by.ID)
	}
	found := map[string]Call{}
	for _, place := range places {
		r := store.Prefix(place + "|")
		r.Limit = limit
		for _, row := range waitingCalls.Scan(tx, r) {
			if call, _ := calls.Get(tx, row.Value); call.State == Pending {
				found[call.ID] = call
			}
		}
	}
	waiting := slices.SortedFunc(maps.Values(found), oldestFirst)
	return waiting[:min(limit, len(waiting))]
}

// WaitingIn returns the calls of one session that wait for a decision, oldest first.
func (g *Gate) WaitingIn(tx *store.Tx, session Session) []Call {
	waiting := slices.DeleteFunc(openIn(tx, session), func(c Call) bool { return c.State != Pending })
	slices.SortFunc(waiting, oldestFirst)
	return waiting
}

func oldestFirst(a, b Call) int { return cmp.Or(a.Created.Compare(b.Created), cmp.Compare(a.ID, b.ID)) }

// LatelyDecided returns those of the session's latest carded calls that stopped waiting after a time.
func (g *Gate) LatelyDecided(tx *store.Tx, session Session, after time.Time) (decided []Call) {
	for _, id := range loadSession(tx, session).Carded {
		if call, _ := calls.Get(tx, id); call.Decided.After(after) {
			decided = append(decided, call)
		}
	}
	return decided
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

// requestOf is a request for the tool by whoever asks in the caller's session.
func requestOf(by Caller, tool Tool) Request {
	r := Request{Session: by.Session, Requester: by.Actor}
	if client := by.Session.Client; client != "" {
		r.Requester = policy.Actor{Name: policy.ClientPrefix + client}
		if tool.Server == client {
			r.Runner = ByCaller
		}
	}
	return r
}

// Explain says what would happen to the caller's call of a tool. With no
// arguments, it has no Outcome and tells of the tool in general. It spends nothing.
func (g *Gate) Explain(tx *store.Tx, by Caller, tool Tool, arguments *args.Value) policy.Outlook {
	p := g.Policy()
	call := Call{Request: requestOf(by, tool)}
	call.bind(p, tool)
	if arguments == nil {
		return p.Survey(call.subject(p), loadSurroundings(tx, by.Session, "").situation(tx, tool.Name), tx.Now())
	}
	call.Args = *arguments
	return policy.Outlook{Decision: g.decide(tx, p, call, tool)}
}

func isDeciding(f args.Field) bool { return policy.Deciding(f.Name) }
