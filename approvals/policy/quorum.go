package policy

import (
	"slices"
	"time"

	"nodbot/approvals/msg"
)

// Quorum says whose approvals a call needs, and how many.
type Quorum struct {
	Need   int  `json:"need"`
	NoSelf bool `json:"no_self,omitempty"`
	// Lists must each take in a voter. With none, every approver and owner may vote.
	Lists      [][]string `json:"lists,omitempty"`
	BreakGlass bool       `json:"break_glass,omitempty"`
}

// Vote is one person's approval.
type Vote struct {
	By Actor     `json:"by"`
	At time.Time `json:"at"`
	// Grant is set if the vote was cast in advance.
	Grant string `json:"grant,omitempty"`
	// BreakGlass is the reason of an owner who passes the quorum alone.
	BreakGlass string `json:"break_glass,omitempty"`
}

// Restricted reports whether the quorum asks for more than any one approver.
func (q Quorum) Restricted() bool { return q.Need > 1 || q.NoSelf || q.Lists != nil }

// MayDecide reports whether the voter has a say in calls under this quorum.
func (p *Policy) MayDecide(q Quorum, voter Actor) bool {
	if q.Lists == nil {
		return p.Rank(voter) >= Approver
	}
	excluded := func(list []string) bool { return !p.lists(list, voter) }
	return p.Rank(voter) > Guest && !slices.ContainsFunc(q.Lists, excluded)
}

// MayApprove is MayDecide, less the call's requesters where they are barred.
func (p *Policy) MayApprove(q Quorum, voter Actor, requesters []string) bool {
	// A guest is known by their id, and may have been listed since they asked.
	isVoter := func(requester string) bool {
		return requester == voter.Name || p.Identify(requester, "").Name == voter.Name
	}
	return p.MayDecide(q, voter) && (!q.NoSelf || !slices.ContainsFunc(requesters, isVoter))
}

// Voters names the people who may approve, and the groups whose members may.
func (p *Policy) Voters(q Quorum, requesters []string) (people, groups []string) {
	for _, person := range p.People {
		if p.MayApprove(q, person.actor(), requesters) {
			people = append(people, person.Name)
		}
	}
	_, groups = p.Named(slices.Concat(q.Lists...))
	return people, groups
}

// Reached reports whether the votes that still count under this policy are enough.
func (p *Policy) Reached(q Quorum, votes []Vote, requesters []string) bool {
	counted := map[string]bool{}
	for _, vote := range votes {
		voter := p.Current(vote.By)
		if vote.BreakGlass != "" && q.BreakGlass && p.Rank(voter) == Owner {
			return true
		}
		if p.MayApprove(q, voter, requesters) {
			counted[voter.Name] = true
		}
	}
	return len(counted) >= max(q.Need, 1)
}

// Counting returns the votes of those who may still approve.
func (p *Policy) Counting(q Quorum, votes []Vote, requesters []string) []Vote {
	return slices.DeleteFunc(slices.Clone(votes), func(vote Vote) bool {
		return !p.MayApprove(q, p.Current(vote.By), requesters) || vote.Grant != "" && !p.HasRank(vote.By.Name, Approver)
	})
}

// unreachable says why a rule's quorum cannot be met for these requesters, if so.
func (p *Policy) unreachable(q Quorum, requesters []string) msg.Message {
	people, groups := p.Voters(q, requesters)
	if !q.Restricted() || len(groups) > 0 || len(people) >= q.Need || (q.BreakGlass && len(p.AtLeast(Owner)) > 0) {
		return none
	}
	who := msg.NobodyCanApprove
	if len(people) > 0 {
		who = msg.OnlyTheseCanApprove.With(msg.Or(people))
	}
	if q.NoSelf {
		who = msg.NotOwnCall.With(who)
	}
	return msg.QuorumUnreachable.With(msg.Approvals.With(q.Need), who)
}
