package policy

import (
	"slices"
	"time"

	"nodbot/approvals/policy/match"
)

// LiveGrants returns the grants that hold in the situation's session, its own first.
func (s Situation) LiveGrants(now time.Time) []Grant {
	return slices.DeleteFunc(slices.Concat(s.Session.Grants, s.Chat.Grants), func(g Grant) bool {
		return !now.Before(g.Until) || !g.Created.After(s.stop(g.Tool).Grants)
	})
}

// stop is the latest of the tool's stops in any scope.
func (s Situation) stop(tool string) Stop {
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
	return p.reaches(g, c) && g.admits(c.Subject) &&
		(d.Risk != High || (g.Uses > 0 && g.Uses <= MaxHighRiskUses)) &&
		p.MayApprove(d.Quorum, p.Current(g.By), c.Requesters())
}

// reaches reports whether the grant is for this tool and requester, whatever the arguments.
func (p *Policy) reaches(g Grant, c Call) bool {
	forRequester := g.To == ToAnyone || g.To == c.Requester.Name || (g.To == ToListed && p.Rank(c.Requester) > Guest)
	return g.Tool == c.Tool && g.Definition == c.Definition && forRequester && p.HasRank(g.By.Name, Approver) &&
		(!c.Server.Debug || p.Rank(p.Current(g.By)) == Owner)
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
func (p *Policy) grantsFor(c Call, s Situation, d Decision, now time.Time) []Grant {
	var picked []Grant
	for _, g := range s.LiveGrants(now) {
		sameAuthor := func(other Grant) bool { return other.By.Name == g.By.Name }
		// On a debug server only what an owner did in this very session counts.
		inSession := slices.ContainsFunc(s.Session.Grants, func(own Grant) bool { return own.ID == g.ID })
		if len(picked) < d.Quorum.Need && !slices.ContainsFunc(picked, sameAuthor) &&
			(inSession || !c.Server.Debug) && p.Covers(g, c, d) {
			picked = append(picked, g)
		}
	}
	return picked
}
