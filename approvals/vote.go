package approvals

import (
	"fmt"
	"slices"
	"strings"

	"nodbot/approvals/audit"
	"nodbot/approvals/policy"
	"nodbot/store"
)

// Approve casts the caller's vote for a waiting call.
func (g *Gate) Approve(tx *store.Tx, by Caller, id string) (Call, error) {
	call, err := g.approvable(tx, by, id)
	if err != nil {
		return call, err
	}
	return call, g.vote(tx, by, &call, policy.Vote{By: by.Actor, At: tx.Now()})
}

// ApproveInBatch is Approve for a tap on a card that only lists the call. It
// does not cover one whose own card has a warning that the list cannot carry.
func (g *Gate) ApproveInBatch(tx *store.Tx, by Caller, id string) (Call, error) {
	if call, _ := calls.Get(tx, id); call.NeedsOwnTap() && g.MayDecide(by, call) {
		return call, refusal("Call %s has to be approved on its own card, which says why.", id)
	}
	return g.Approve(tx, by, id)
}

// NeedsOwnTap reports whether a waiting call's card says something that whoever approves has to see.
func (c Call) NeedsOwnTap() bool {
	return c.State == Pending && (c.Card.Preview.Problem != "" || c.Card.Change != "" || c.Restored)
}

// approvable returns a waiting call that may still run, and whose card the caller can have seen.
func (g *Gate) approvable(tx *store.Tx, by Caller, id string) (Call, error) {
	call, err := g.waiting(tx, by, id)
	if err != nil {
		return call, err
	}
	if call.Card.Preparing {
		return call, refusal("The card of call %s is still being prepared. Wait for it.", id)
	}
	if state, _ := global.Get(tx, ""); state.Paused {
		return call, g.Refuse(tx, by, call, "The bot is paused, so nothing can be approved. The card stays; an owner can type /mcp resume.")
	}
	if !g.recheck(tx, &call) {
		return call, refusal("%s", call.standing())
	}
	return call, nil
}

// waiting returns a pending call whose card was sent to where the caller is.
func (g *Gate) waiting(tx *store.Tx, by Caller, id string) (Call, error) {
	call, err := g.carded(tx, by, id)
	if err != nil {
		return call, err
	}
	if g.expireIfDue(tx, &call); call.State != Pending {
		return call, refusal("%s", call.standing())
	}
	if !call.shownTo(by) {
		return call, g.Refuse(tx, by, call, "The card of call %s was sent elsewhere, and can be decided only there.", id)
	}
	tx.Before(call.Deadline)
	return call, nil
}

// carded returns a call that has a card, if the caller is where it or its request is.
func (g *Gate) carded(tx *store.Tx, by Caller, id string) (Call, error) {
	call, found := calls.Get(tx, id)
	switch {
	case !found:
		return Call{}, refusal("I have no call %s: it is too old, or another bot's. /mcp pending lists what waits.", clip(id, 20))
	case !call.shownTo(by) && call.Session.Chat != by.Session.Chat:
		return Call{}, g.Refuse(tx, by, call, "Call %s belongs to another chat, and can be decided only where its card is.", id)
	case call.Card == nil:
		return call, refusal("%s", call.standing())
	}
	return call, nil
}

// standing tells someone who came too late what became of a call.
func (c Call) standing() string {
	by := strings.Join(c.DecidedBy, " and ")
	switch {
	case c.Successor != "":
		return fmt.Sprintf("Call %s was replaced by call %s. Nothing was changed: use the newer card.", c.ID, c.Successor)
	case c.State == Rejected:
		return fmt.Sprintf("Call %s was already rejected by %s.", c.ID, by)
	case c.State == Expired:
		return fmt.Sprintf("Call %s has expired, and did not run.", c.ID)
	case c.State == Cancelled || c.State == Blocked:
		return fmt.Sprintf("Call %s will not run: %s.", c.ID, clip(c.Detail, 150))
	case c.State == Pending:
		return fmt.Sprintf("Call %s still waits for a decision.", c.ID)
	case by == "":
		return fmt.Sprintf("Call %s needed no approval.", c.ID)
	}
	return fmt.Sprintf("Call %s was already approved by %s. It runs only once.", c.ID, by)
}

func (g *Gate) mayDecide(tx *store.Tx, by Caller, call Call) error {
	p := g.Policy()
	if p.MayDecide(call.Terms.Quorum, by.Actor) {
		return nil
	}
	people, groups := p.Voters(call.Terms.Quorum, call.Requesters())
	if len(people)+len(groups) == 0 {
		return g.Refuse(tx, by, call, "You may not decide this call, and nobody can yet: the config needs an approver or an owner under people.")
	}
	return g.Refuse(tx, by, call, "You may not decide this call. Ask %s.", policy.Either(append(people, groups...)))
}

func (g *Gate) vote(tx *store.Tx, by Caller, call *Call, vote policy.Vote) error {
	p, quorum := g.Policy(), call.Terms.Quorum
	if vote.BreakGlass == "" {
		if err := g.mayDecide(tx, by, *call); err != nil {
			return err
		}
		if !p.MayApprove(quorum, by.Actor, call.Requesters()) {
			return g.Refuse(tx, by, *call, "You asked for this call or edited it, so someone else has to approve it.")
		}
	}
	votes := slices.DeleteFunc(slices.Clone(call.Votes), func(v policy.Vote) bool { return v.By.Name == by.Name })
	votes = append(votes, vote)
	reached := p.Reached(quorum, votes, call.Requesters())
	if len(votes) == len(call.Votes) && !reached {
		return refusal("Your approval is already counted. Call %s needs %d different people.", call.ID, quorum.Need)
	}

	call.Votes = votes
	entry := call.entry(audit.Voted)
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

// MayBreakGlass refuses unless the caller can pass the call's quorum alone.
func (g *Gate) MayBreakGlass(tx *store.Tx, by Caller, id string) (Call, error) {
	call, err := g.approvable(tx, by, id)
	if err != nil {
		return call, err
	}
	if !call.Terms.Quorum.BreakGlass {
		return call, g.Refuse(tx, by, call, "The rule for this call does not allow break_glass.")
	}
	return call, g.permit(tx, by, policy.Owner, "break the glass")
}

// BreakGlass lets an owner pass a quorum alone, for a reason that everyone is told.
func (g *Gate) BreakGlass(tx *store.Tx, by Caller, id, reason string) (Call, error) {
	call, err := g.MayBreakGlass(tx, by, id)
	if err != nil {
		return call, err
	}
	if err := checkNote(reason); err != nil {
		return call, err
	}
	if reason = g.redactor.Text(strings.TrimSpace(reason)); reason == "" {
		return call, refusal("Breaking the glass needs a reason. Say why it cannot wait.")
	}
	entry := call.entry(audit.BreakGlass)
	entry.By, entry.Detail = by.Name, reason
	g.audit.Append(tx, entry)

	places := []Session{call.Session}
	for _, d := range append(slices.Clone(call.Card.Audience), Destination{Chat: g.Policy().ApprovalChat}) {
		if d.Chat != "" && !slices.ContainsFunc(places, func(s Session) bool { return s.Chat == d.Chat }) {
			places = append(places, Session{Chat: d.Chat})
		}
	}
	for _, place := range places {
		g.observer.Announce(tx, place, fmt.Sprintf("🚨 %s broke the glass and approved %s (call %s) alone: %s", by.Actor, call.Tool, id, reason))
	}
	return call, g.vote(tx, by, &call, policy.Vote{By: by.Actor, At: tx.Now(), BreakGlass: reason})
}
