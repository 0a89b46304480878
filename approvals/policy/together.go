package policy

import (
	"slices"

	"nodbot/approvals/msg"
)

// Inverse says which call reverses another.
type Inverse struct {
	// Tool is one of the same server's.
	Tool string
	// Args maps each of its arguments to the reversed call's argument that gives its value.
	Args map[string]string
}

// Strictest is the quorum whose votes meet each of these.
func Strictest(all ...Quorum) Quorum {
	strictest, unbreakable := Quorum{Need: 1}, false
	for _, q := range all {
		strictest.Need, strictest.NoSelf = max(strictest.Need, q.Need), strictest.NoSelf || q.NoSelf
		for _, list := range q.Lists {
			if !slices.ContainsFunc(strictest.Lists, func(known []string) bool { return slices.Equal(known, list) }) {
				strictest.Lists = append(strictest.Lists, list)
			}
		}
		// An owner's vote meets a quorum that is not restricted, glass or no glass.
		strictest.BreakGlass, unbreakable = strictest.BreakGlass || q.BreakGlass, unbreakable || q.Restricted() && !q.BreakGlass
	}
	strictest.BreakGlass = strictest.BreakGlass && !unbreakable
	return strictest
}

// Unreachable says why a quorum cannot be met for these requesters, if so.
func (p *Policy) Unreachable(q Quorum, requesters []string) msg.Message {
	return p.unreachable(q, requesters)
}
