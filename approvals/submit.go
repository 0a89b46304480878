package approvals

import (
	"fmt"

	"nodbot/approvals/audit"
	"nodbot/approvals/policy"
	"nodbot/store"
)

// How many cards may wait in one session.
const (
	MaxWaiting       = 200
	MaxClientWaiting = 20
)

// Submit decides a request against the known catalog. The call comes back
// Blocked, Pending, or Approved and on its way to being run.
func (g *Gate) Submit(tx *store.Tx, r Request) Call {
	tool, found := g.tools.Known().Find(r.Tool)
	if !found {
		return g.noSuchTool(tx, r)
	}
	return g.submit(tx, r, tool)
}

func (g *Gate) noSuchTool(tx *store.Tx, r Request) Call {
	r.Tool = g.brief(r.Tool, 128)
	call := g.newCall(tx, r)
	g.block(tx, &call, "there is no such tool")
	return call
}

func (g *Gate) submit(tx *store.Tx, r Request, tool Tool) Call {
	p := g.Policy()
	call := g.newCall(tx, r)
	call.bind(p, tool)
	var err error
	if call.Args, err = g.unmask(tx, p, call, r.Words); err != nil {
		g.block(tx, &call, err.Error())
		return call
	}
	d := g.decide(tx, p, call, tool)
	call.Terms = termsOf(d)
	touchSession(tx, call.Session)

	switch d.Outcome {
	case policy.Refuse:
		g.block(tx, &call, d.Reason)
	case policy.Ask:
		if full := sessionFull(tx, call.Session); full != "" {
			g.block(tx, &call, full)
			break
		}
		g.spendGrants(tx, &call, d)
		g.ask(tx, p, &call, d.Rule, tool)
	case policy.Run:
		decision := audit.ByGrant
		if len(d.Grants) == 0 {
			decision = audit.Auto
			spendAuto(tx, p, call, d)
		}
		g.spendGrants(tx, &call, d)
		g.open(tx, &call)
		g.allow(tx, &call, decision)
	}
	return call
}

func sessionFull(tx *store.Tx, s Session) string {
	limit := MaxWaiting
	if s.Client != "" {
		limit = MaxClientWaiting
	}
	if loadSession(tx, s).Waiting < limit {
		return ""
	}
	return fmt.Sprintf("%d calls already wait for a decision here, which is the limit; ask again once some are decided", limit)
}

func (g *Gate) spendGrants(tx *store.Tx, call *Call, d policy.Decision) {
	for _, grant := range d.Grants {
		useGrant(tx, call.Session, grant.ID)
		call.Grant, call.GrantTerms = grant.ID, GrantTerms{grant.By, grant.To, grant.Until}
		if !d.Alarm {
			call.Votes = append(call.Votes, policy.Vote{By: grant.By, At: tx.Now(), Grant: grant.ID})
		}
	}
}

// spendAuto counts an auto call against each limit that it falls under.
func spendAuto(tx *store.Tx, p *policy.Policy, call Call, d policy.Decision) {
	if d.Limit.Count > 0 {
		key := call.Session.key() + call.Tool
		times, _ := autoRuns.Get(tx, key)
		span := p.LimitSpan(call.Tool)
		autoRuns.Put(tx, key, remember(within(times, span.Per, tx.Now()), tx.Now(), span.Count))
	}
	if d.From == policy.FromSession || d.From == policy.FromChat || d.From == policy.FromGlobal {
		changeScope(tx, call.Session, d.From, func(scope *policy.Scope) {
			if setting := scope.Levels[call.Tool]; setting.Counted {
				setting.Uses--
				scope.Levels[call.Tool] = setting
			}
		})
	}
	if d.From != policy.FromTriage {
		changeTurn(tx, call.Turn, func(turn *turnState) { turn.Unattended++ })
	}
}
