package approvals

import (
	"slices"

	"nodbot/approvals/args"
	"nodbot/approvals/audit"
	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/permissions"
	"nodbot/approvals/policy"
	"nodbot/approvals/rich"
	"nodbot/store"
)

// Approve casts the caller's vote for a waiting call.
func (g *Gate) Approve(tx *store.Tx, by calls.Caller, id string) (calls.Call, error) {
	call, err := g.approvable(tx, by, id)
	if err != nil {
		return call, err
	}
	err = g.vote(tx, by, &call, policy.Vote{By: by.Actor, At: tx.Now()})
	return call, err
}

// ApproveInBatch is Approve for a tap on a card that only lists the call. It
// does not cover one whose own card has a warning that the list cannot carry.
func (g *Gate) ApproveInBatch(tx *store.Tx, by calls.Caller, id string) (calls.Call, error) {
	if call, _ := calls.Get(tx, id); call.NeedsOwnTap() && g.People.MayDecide(by, call) {
		return call, msg.NeedsOwnTap.With(id)
	}
	return g.Approve(tx, by, id)
}

// approvable returns a waiting call that may still run, and whose card the caller can have seen.
func (g *Gate) approvable(tx *store.Tx, by calls.Caller, id string) (calls.Call, error) {
	call, err := g.waiting(tx, by, id)
	switch {
	case err != nil:
		return call, err
	case call.Card.Preparing:
		return call, msg.CardNotReady.With(id)
	case permissions.LoadGlobal(tx).Paused:
		return call, g.People.Refuse(tx, by, call, msg.PausedNoApproval)
	case !g.stillWaits(tx, &call):
		return call, call.Outcome()
	}
	err = g.checkAnswer(tx, &call)
	return call, err
}

// waiting returns a pending call whose card was sent to where the caller is.
func (g *Gate) waiting(tx *store.Tx, by calls.Caller, id string) (calls.Call, error) {
	call, err := g.carded(tx, by, id)
	if err != nil {
		return call, err
	}
	if g.expireIfDue(tx, &call); call.State != calls.Pending {
		return call, call.Outcome()
	}
	if !sentTo(call, by) {
		return call, g.People.Refuse(tx, by, call, msg.CardElsewhere.With(id))
	}
	tx.Before(call.Deadline)
	return call, nil
}

// carded returns a call that has a card, if the caller is where it or its request is.
func (g *Gate) carded(tx *store.Tx, by calls.Caller, id string) (calls.Call, error) {
	call, found := calls.Get(tx, id)
	switch {
	case !found:
		return calls.Call{}, msg.NoSuchCall.With(rich.Cut(id, 20))
	case !g.People.Sees(by, call) || !sentTo(call, by) && call.Session.Chat != by.Session.Chat:
		return calls.Call{}, g.People.Refuse(tx, by, calls.Call{ID: id}, msg.CallOfAnotherChat.With(id))
	case call.Plan != "":
		return call, msg.StepOfPlan.With(id, call.Plan)
	case call.Card == nil:
		return call, call.Outcome()
	}
	return call, nil
}

// sentTo reports whether the caller is somewhere that the card was sent to be decided.
func sentTo(call calls.Call, by calls.Caller) bool {
	return call.HasOwnCard() && (by.Console || slices.ContainsFunc(call.Card.Audience, func(d calls.Destination) bool {
		return (d.Chat != "" && d.Chat == by.Session.Chat) || (d.User != "" && by.Session.Direct && d.User == by.ID)
	}))
}

func (g *Gate) mayDecide(tx *store.Tx, by calls.Caller, call calls.Call) error {
	if g.People.MayDecide(by, call) {
		return nil
	}
	names, groups := g.Policy().Voters(call.Terms.Quorum, call.Requesters())
	if len(names) == 0 {
		names, _ = g.Policy().Voters(call.Terms.Quorum, nil) // a requester can still reject, or break the glass
	}
	if len(names)+len(groups) == 0 {
		return g.People.Refuse(tx, by, call, msg.NobodyMayDecide)
	}
	return g.People.Refuse(tx, by, call, msg.MayNotDecide.With(msg.Or(append(names, groups...))))
}

func (g *Gate) mayApprove(tx *store.Tx, by calls.Caller, call calls.Call) error {
	if err := g.mayDecide(tx, by, call); err != nil || g.Policy().MayApprove(call.Terms.Quorum, by.Actor, call.Requesters()) {
		return err
	}
	return g.People.Refuse(tx, by, call, msg.MayNotApproveOwn)
}

// vote counts one approval, and allows the call if that was the last that it needed.
func (g *Gate) vote(tx *store.Tx, by calls.Caller, call *calls.Call, vote policy.Vote) error {
	if vote.BreakGlass == "" {
		if err := g.mayApprove(tx, by, *call); err != nil {
			return err
		}
	}
	votes := append(slices.DeleteFunc(slices.Clone(call.Votes), func(v policy.Vote) bool { return v.By.Name == by.Name }), vote)
	reached := g.Policy().Reached(call.Terms.Quorum, votes, call.Requesters())
	if len(votes) == len(call.Votes) && !reached {
		return msg.AlreadyCounted.With(call.ID, call.Terms.Quorum.Need)
	}
	call.Votes = votes
	entry := call.Entry(audit.Voted)
	entry.By, entry.Result, entry.Grant = by.Name, audit.ApprovedByUser, vote.Grant
	g.audit.Append(tx, entry)

	switch {
	case !reached:
		g.save(tx, *call)
	case slices.ContainsFunc(votes, func(v policy.Vote) bool { return v.Grant == "" }):
		g.allow(tx, call, audit.ApprovedByUser)
	default:
		g.allow(tx, call, audit.ByGrant)
	}
	return nil
}

// allow decides for an open call, and sends it on its way.
func (g *Gate) allow(tx *store.Tx, call *calls.Call, decision audit.Result) {
	g.markApproved(tx, call, decision)
	g.dispatch(tx, call)
}

func (g *Gate) markApproved(tx *store.Tx, call *calls.Call, decision audit.Result) {
	for _, vote := range call.Votes {
		if !slices.Contains(call.DecidedBy, vote.By.Name) {
			call.DecidedBy = append(call.DecidedBy, vote.By.Name)
		}
	}
	call.State, call.Deadline = calls.Approved, tx.Now().Add(call.Terms.Timeout)
	g.decided(tx, call, decision)
	if decision == audit.ApprovedByUser {
		changeTurn(tx, call.Turn, func(turn *turnState) { turn.Unattended = 0 })
		if call.Card.Change != "" && call.Kind == calls.ToolCall {
			g.accept(tx, *call, args.Value{}.With(call.Tool, args.Text(call.Definition)))
		}
	}
}

// dispatch stores an approved call, with the work that follows from it.
func (g *Gate) dispatch(tx *store.Tx, call *calls.Call) {
	switch {
	case call.Kind == calls.AccessCall:
		g.turnOn(tx, call)
		return
	case call.Kind == calls.QuestionCall:
		g.end(tx, call, calls.Succeeded, msg.Message{})
		return
	case call.Kind == calls.AcceptCall:
		g.acceptAll(tx, call)
		return
	case call.Runner == calls.ByWorker:
		g.startInOrder(tx, call)
	case call.Card != nil:
		g.worker.Schedule(tx, expireTask, call.ID, call.Deadline)
	}
	g.save(tx, *call)
}
