package approvals

import (
	"context"
	"slices"

	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/permissions"
	"nodbot/approvals/policy"
	"nodbot/approvals/policy/match"
	"nodbot/store"
	"nodbot/store/work"
)

// Granted is what came of a GrantRequest.
type Granted struct {
	permissions.PlacedGrant
	// Covered are the waiting calls that it covers. If that is just one, a use was spent on it.
	Covered []calls.Call
	// Caveat says why calls may need a card all the same.
	Caveat msg.Message
}

// Grant makes a grant, and spends it on a waiting call if it can only mean that one.
func (g *Gate) Grant(tx *store.Tx, by calls.Caller, r permissions.GrantRequest) (made Granted, err error) {
	if made.PlacedGrant, made.Caveat, err = g.Permissions.Grant(tx, by, r); err != nil {
		return made, err
	}
	p, waiting := g.Policy(), WaitingIn(tx, by.Session)
	if by.ChatWide {
		waiting = calls.Waiting(tx, by, MaxWaiting)
	}
	for _, call := range waiting {
		if call.Kind != calls.ToolCall || call.Terms.Alarm || call.Restored || !sentTo(call, by) ||
			call.Session.Chat != by.Session.Chat || !tx.Now().Before(call.Deadline) {
			continue
		}
		// An alarm may have gone off since the card was posted, and then only a tap will do.
		d := recheck(tx, p, new(call))
		voted := slices.ContainsFunc(call.Votes, func(v policy.Vote) bool { return v.By.Name == by.Name })
		if d.Outcome != policy.Refuse && !d.Alarm && !voted && p.Covers(made.Grant, call.Subject(p), d) {
			call.Terms.Quorum = d.Quorum
			made.Covered = append(made.Covered, call)
		}
	}
	if len(made.Covered) != 1 {
		return made, nil
	}
	call := &made.Covered[0]
	call.Card.Preparing = call.Card.Preparing && call.Terms.Quorum.Need > len(call.Votes)+1
	spendGrant(tx, call, made.Grant)
	return made, g.vote(tx, by, call, policy.Vote{By: by.Actor, At: tx.Now(), Grant: call.Grant})
}

// ApproveWith approves a call and gives what its card offered, in its session, or does neither.
func (g *Gate) ApproveWith(tx *store.Tx, by calls.Caller, id string, offer calls.GrantOffer) (calls.Call, error) {
	call, err := g.approvable(tx, by, id)
	if err != nil {
		return call, err
	}
	if !slices.Contains(call.GrantOffers(), offer) {
		return call, msg.OnlyByItself
	}
	if err := g.mayApprove(tx, by, call); err != nil {
		return call, err
	}
	news, err := g.give(tx, calls.Caller{Actor: by.Actor, Session: call.Session}, call, offer)
	if err != nil {
		return call, err
	}
	g.observer.Announce(tx, call.Session, news)
	err = g.vote(tx, by, &call, policy.Vote{By: by.Actor, At: tx.Now()})
	return call, err
}

func (g *Gate) give(tx *store.Tx, by calls.Caller, call calls.Call, offer calls.GrantOffer) (msg.Message, error) {
	if offer == calls.Always {
		return g.Permissions.AllowAlways(tx, by, call, call.Terms.Shapes)
	}
	if offer == calls.LowRiskAuto {
		until, err := g.Permissions.FreeLowRisk(tx, by, 0)
		return msg.LowRiskFromCard.With(by.String(), until), err
	}
	fixed := match.FixedArguments(call.Args)
	r := permissions.GrantRequest{Tool: call.Tool, To: call.Requester.Name, For: permissions.DefaultTime, Like: &fixed}
	if match.OnlyItself(call.LocalName, call.Args) {
		r.Exact, r.Like = &call.Args, nil
	}
	if offer == calls.MoreLikeThis {
		r.Uses = calls.MoreUses
	}
	made, _, err := g.Permissions.Grant(tx, by, r)
	return msg.GrantedFromCard.With(by.String(), call.Tool, made.ID, g.Permissions.DescribeGrant(made.Grant, made.Where.Where())), err
}

// Boost turns manual tools auto for ten minutes.
func (g *Gate) Boost(ctx context.Context) error {
	return g.store.Update(ctx, func(tx *store.Tx) error {
		g.worker.Schedule(tx, endBoostTask, everywhere, g.Permissions.Boost(tx))
		return nil
	})
}

func (g *Gate) endBoost(_ context.Context, job *work.Job) error {
	return job.Finish(func(tx *store.Tx) error {
		if until := permissions.LoadGlobal(tx).BoostUntil; tx.Now().Before(until) {
			g.worker.Schedule(tx, endBoostTask, everywhere, until)
		} else {
			g.Permissions.EndBoost(tx)
		}
		return nil
	})
}
