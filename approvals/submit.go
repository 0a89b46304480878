package approvals

import (
	"cmp"
	"slices"

	"nodbot/approvals/audit"
	"nodbot/approvals/budget"
	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/permissions"
	"nodbot/approvals/policy"
	"nodbot/approvals/rich"
	"nodbot/approvals/tools"
	"nodbot/store"
)

// Submit decides a request against the known catalog. The call comes back
// Blocked, Pending, or Approved and on its way to being run.
func (g *Gate) Submit(tx *store.Tx, r calls.Request) calls.Call {
	tool, _ := g.tools.Known().Find(r.Tool)
	call := g.submit(tx, r, tool)
	if call.State == calls.Approved {
		g.dispatch(tx, &call)
	}
	return call
}

// submit takes the zero Tool for one that does not exist. A call that comes back Approved
// is not stored yet, so that a caller who claims it at once writes it only once.
func (g *Gate) submit(tx *store.Tx, r calls.Request, tool tools.Tool) calls.Call {
	p, call := g.Policy(), g.newCall(tx, r)
	if tool.Name == "" {
		call.Tool = g.redactor.Brief(r.Tool, 128)
		g.block(tx, &call, msg.NoSuchTool)
		return call
	}
	call.Bind(p, tool)
	var err error
	if call.Args, err = g.unmask(tx, p, &call, r.Words); err != nil {
		g.block(tx, &call, msg.MaskNotFilled.With(err.Error()))
		return call
	}
	d := g.decide(tx, p, &call, tool)
	call.Terms = calls.TermsOf(d)
	permissions.Touch(tx, call.Session)

	switch d.Outcome {
	case policy.Refuse:
		g.block(tx, &call, d.Reason)
	case policy.Ask:
		if full := sessionFull(tx, call.Session).Or(sameFixWaits(tx, call)); !full.IsZero() {
			g.block(tx, &call, full)
			break
		}
		spendGrants(tx, &call, d)
		g.ask(tx, p, &call, d.Rule, tool)
	case policy.Run:
		decision := audit.ByGrant
		if len(d.Grants) == 0 {
			decision = audit.Auto
			spendAuto(tx, p, call, d)
		}
		spendGrants(tx, &call, d)
		g.open(tx, &call)
		g.markApproved(tx, &call, decision)
	}
	return call
}

func (g *Gate) newCall(tx *store.Tx, r calls.Request) calls.Call {
	r.Words, r.Reason = g.redactor.Brief(r.Words, calls.MaxWords), g.redactor.Brief(r.Reason, calls.MaxWords)
	for {
		id := calls.NextID(tx.Now())
		tx.ExpectNew(id)
		if _, taken := calls.Get(tx, id); !taken {
			return calls.Call{ID: id, Request: r, Created: tx.Now()}
		}
	}
}

// decide judges a new call of the tool that it is bound to, and asks the policy about it.
func (g *Gate) decide(tx *store.Tx, p *policy.Policy, call *calls.Call, tool tools.Tool) policy.Decision {
	call.Judge(p)
	subject, state := call.Subject(p), stateOf(tx, p, *call)
	subject.Schema, state.Changed = tool.InputSchema, g.hasChanged(tx, p, tool)
	state.AutoRuns, _ = permissions.AutoRuns.Get(tx, call.Session.Key()+call.Tool)
	return p.Decide(subject, state, tx.Now())
}

// stateOf gathers what the store knows that bears on a call.
func stateOf(tx *store.Tx, p *policy.Policy, call calls.Call) policy.State {
	scopes, turn := permissions.Load(tx, call.Session), loadTurn(tx, call.Turn)
	state := scopes.State(call.Tool, tx.Now())
	state.Unattended, state.Rejected, state.Untrusted = turn.Unattended, turn.Rejected, cmp.Or(state.Untrusted, turn.Untrusted)
	if barred := scopes.Session.Barred; len(barred) > 0 && slices.Contains(barred, call.Fingerprint()) {
		state.Barred = msg.RejectedCall
	} else if slices.Contains(turn.Barred, call.Tool) {
		state.Barred = msg.RejectedForTurn
	}
	if call.Effects.HasShape() {
		state.Always = permissions.LoadAlways(tx, call.Session)
	}
	if slices.ContainsFunc(p.Rules.For(call.Tool), func(r *policy.Rule) bool { return r.Cost > 0 }) {
		state.Spent = budget.Stored(tx).Ledger(p, call.Caller(), tx.Now())
	}
	return state
}

// A grant or a limit is spent with the decision, so that two calls cannot both count on its last use.
func spendGrants(tx *store.Tx, call *calls.Call, d policy.Decision) {
	for _, grant := range d.Grants {
		spendGrant(tx, call, grant)
		if !d.Alarm {
			call.Votes = append(call.Votes, policy.Vote{By: grant.By, At: tx.Now(), Grant: grant.ID})
		}
	}
}

func spendGrant(tx *store.Tx, call *calls.Call, grant policy.Grant) {
	permissions.SpendGrant(tx, call.Session, grant)
	call.Grant, call.GrantTerms = grant.ID, calls.GrantTerms{By: grant.By, To: grant.To, Until: grant.Until}
}

func spendAuto(tx *store.Tx, p *policy.Policy, call calls.Call, d policy.Decision) {
	if key := call.Session.Key() + call.Tool; d.CountsTowardLimit() {
		times, _ := permissions.AutoRuns.Get(tx, key)
		permissions.AutoRuns.Put(tx, key, p.StillCounting(call.Tool, append(times, tx.Now()), tx.Now()))
	}
	if d.CountsAsUnattended() {
		changeTurn(tx, call.Turn, func(turn *turnState) { turn.Unattended++ })
	}
	permissions.SpendAuto(tx, call.Session, call.Tool, d.From)
}

// open counts a new call as one that its session and turn wait for.
func (g *Gate) open(tx *store.Tx, call *calls.Call) {
	calls.Open.Put(tx, call.Session.Key()+call.ID, call.ID)
	changeTurn(tx, call.Turn, func(turn *turnState) {
		if turn.Open++; call.Kind != calls.ToolCall {
			return
		}
		if turn.enqueue(call); call.Predecessor == "" {
			turn.Trail = remember(turn.Trail, calls.Step{Tool: call.Tool, Target: call.Target(g.redactor)}, trailLength)
		}
	})
}

// block ends a call that was never open.
func (g *Gate) block(tx *store.Tx, call *calls.Call, reason msg.Message) {
	call.State, call.Detail, call.Ended = calls.Blocked, g.brief(reason), tx.Now()
	call.Terms.Reason = call.Detail
	g.decided(tx, call, audit.Blocked)
	callExpiry.Put(tx, call.ID, tx.Now())
	g.save(tx, *call)
}

// brief masks and cuts the outside text in a message that is to be stored.
func (g *Gate) brief(m msg.Message) msg.Message {
	return m.Map(func(s string) string { return g.redactor.Brief(rich.Cut(s, 16*calls.MaxWords), calls.MaxWords) })
}
