package approvals

import (
	"slices"

	"nodbot/approvals/policy"
	"nodbot/approvals/policy/match"
	"nodbot/store"
)

// Extra is a permission that a card offers along with its approval.
type Extra string

// The extras.
const (
	MoreLikeThis   Extra = "more"   // MoreUses further calls like this one
	AWhileLikeThis Extra = "while"  // any number like it, for DefaultPermissionTime
	LowRiskAuto    Extra = "triage" // low-risk tools run freely for DefaultPermissionTime
)

// MoreUses is how many calls MoreLikeThis adds.
const MoreUses = 5

// Extras lists what the call's card may offer. None is offered where it would not spare a card.
func (c Call) Extras() []Extra {
	if c.State != Pending || c.Kind != ToolCall || c.Terms.Alarm || c.Terms.Quorum.Need > 1 {
		return nil
	}
	extras := []Extra{MoreLikeThis}
	if c.Terms.Risk != policy.High {
		extras = append(extras, AWhileLikeThis)
	}
	if c.Terms.Risk == policy.Low && (c.Terms.Fuse == policy.LimitUsed || c.Terms.Fuse == policy.LongChain) {
		extras = append(extras, LowRiskAuto)
	}
	return extras
}

// ApproveWith approves a call and gives the extra in its session, or does neither.
func (g *Gate) ApproveWith(tx *store.Tx, by Caller, id string, extra Extra) (Call, error) {
	call, err := g.approvable(tx, by, id)
	if err != nil {
		return call, err
	}
	if !slices.Contains(call.Extras(), extra) {
		return call, refusal("This call can only be approved or rejected by itself.")
	}
	vote := policy.Vote{By: by.Actor, At: tx.Now()}
	if !g.Policy().MayApprove(call.Terms.Quorum, by.Actor, call.Requesters()) {
		return call, g.vote(tx, by, &call, vote) // which words the refusal
	}

	there := Caller{Actor: by.Actor, Session: call.Session}
	var news string
	if extra == LowRiskAuto {
		until, err := g.Triage(tx, there, 0)
		if err != nil {
			return call, err
		}
		news = by.String() + " let low-risk tools that are not off run freely in this session until " + g.Clock(until, tx.Now()) + "."
	} else {
		like := match.FixedArguments(call.Args)
		a := Allowance{Tool: call.Tool, To: call.Requester.Name, For: DefaultPermissionTime, like: &like}
		if match.OnlyItself(call.Args) {
			a.Exact, a.like = &like, nil
		}
		if extra == MoreLikeThis {
			a.Uses = MoreUses
		}
		allowed, err := g.makeGrant(tx, there, a)
		if err != nil {
			return call, err
		}
		news = by.String() + " allowed " + call.Tool + " without a card (grant " + allowed.Grant.ID + "): " + g.DescribeGrant(allowed.Grant, allowed.Where, tx.Now()) + "."
	}
	g.observer.Announce(tx, call.Session, news)
	return call, g.vote(tx, by, &call, vote)
}
