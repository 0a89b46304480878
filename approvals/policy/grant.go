package policy

import (
	"slices"
	"time"

	"nodbot/approvals/policy/match"
)

// LiveGrants returns the grants that hold in the state's session, its own first.
func (p *Policy) LiveGrants(s State, now time.Time) []Grant {
	return slices.DeleteFunc(slices.Concat(s.Session.Grants, s.Chat.Grants), func(g Grant) bool {
		return !now.Before(g.Until) || !g.Created.After(s.stop(g.Tool).Grants) || !p.KeptRank(g.By.Name, Approver, g.Created)
	})
}

// ScopeOf says where one of the state's grants was made.
func (s State) ScopeOf(g Grant) Origin {
	if slices.ContainsFunc(s.Session.Grants, func(own Grant) bool { return own.ID == g.ID }) {
		return FromSession
	}
	return FromChat
}

// Bounded reports whether a grant of so many uses is narrow enough for a tool of that risk.
func Bounded(risk Risk, uses int) bool { return risk != High || uses > 0 && uses <= MaxHighRiskUses }

// stop is the latest of the tool's stops in any scope.
func (s State) stop(tool string) Stop {
	var latest Stop
	for _, scope := range []Scope{s.Session, s.Chat, s.Global} {
		stop := scope.Stops[tool]
		if stop.Grants.After(latest.Grants) {
			latest.Grants = stop.Grants
		}
		if stop.Calls.After(latest.Calls) {
			latest.Calls = stop.Calls
		}
	}
	return latest
}

// Covers reports whether the grant counts as a vote for the call, which was assessed as d.
func (p *Policy) Covers(g Grant, c Call, d Decision) bool {
	return p.reaches(g, c) && g.admits(c.Subject) && Bounded(d.Risk, g.Uses) && p.MayLift(d, g.By) &&
		p.MayApprove(d.Quorum, p.Current(g.By), c.Requesters())
}

// reaches reports whether the grant is for this tool and requester, whatever the arguments.
func (p *Policy) reaches(g Grant, c Call) bool {
	forRequester := g.To == ToAnyone || g.To == c.Requester.Name || (g.To == ToListed && p.Rank(c.Requester) > Guest)
	return g.Tool == c.Tool && g.Definition == c.Definition && forRequester
}

func (g Grant) admits(s Subject) bool {
	if g.Exact != nil && !g.Exact.Equal(s.Args) {
		return false
	}
	if g.Like != nil && !g.Like.Equal(match.FixedArguments(s.Args)) {
		return false
	}
	conditions := match.Conditions{}
	for name, pattern := range g.Globs {
		matcher, err := match.Glob(pattern)
		if err != nil {
			return false
		}
		conditions[name] = matcher
	}
	return conditions.Hold(s.call()) == match.Yes
}

// grantsFor picks as many covering grants as the quorum can use, one from each author.
func (p *Policy) grantsFor(c Call, s State, d Decision, now time.Time) []Grant {
	var picked []Grant
	for _, g := range p.LiveGrants(s, now) {
		sameAuthor := func(other Grant) bool { return other.By.Name == g.By.Name }
		if len(picked) < d.Quorum.Need && !slices.ContainsFunc(picked, sameAuthor) &&
			p.MayTurnOn(c.Server, g.By.Name, s.ScopeOf(g)) && p.Covers(g, c, d) {
			picked = append(picked, g)
		}
	}
	return picked
}
