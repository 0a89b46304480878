package approvals

import (
	"maps"
	"slices"
	"time"

	"nodbot/approvals/policy"
	"nodbot/store"
)

// Status is what people have set, as it holds in one session.
type Status struct {
	Paused                  bool
	BoostUntil, TriageUntil time.Time
	Incidents               map[string]time.Time
	Grants                  []PlacedGrant
	Levels                  []PlacedSetting
}

// PlacedGrant is a grant with its scope.
type PlacedGrant struct {
	policy.Grant
	Where policy.Origin
	// Session is one in which it holds.
	Session Session
}

// PlacedSetting is a setting with its tool and scope.
type PlacedSetting struct {
	policy.Setting
	Tool  string
	Where policy.Origin
}

// Status says what holds in the session now.
func (g *Gate) Status(tx *store.Tx, session Session) Status {
	p, around, now := g.Policy(), loadSurroundings(tx, session, ""), tx.Now()
	status := Status{Paused: around.global.Paused, Incidents: maps.Clone(around.global.Incidents)}
	maps.DeleteFunc(status.Incidents, func(_ string, until time.Time) bool { return !now.Before(until) })
	if now.Before(around.global.BoostUntil) {
		status.BoostUntil = around.global.BoostUntil
	}
	situation := around.situation(tx, "")
	for _, grant := range situation.LiveGrants(now) {
		if !p.HasRank(grant.By.Name, policy.Approver) {
			continue
		}
		where := policy.FromChat
		if slices.ContainsFunc(around.session.Grants, func(own policy.Grant) bool { return own.ID == grant.ID }) {
			where = policy.FromSession
		}
		status.Grants = append(status.Grants, PlacedGrant{grant, where, session})
	}
	scopes := []policy.Scope{around.session.Scope, around.chat, around.global.Scope}
	for i, where := range []policy.Origin{policy.FromSession, policy.FromChat, policy.FromGlobal} {
		if until := p.TriageUntil(scopes[i]); until.After(now) && until.After(status.TriageUntil) {
			status.TriageUntil = until
		}
		for _, tool := range slices.Sorted(maps.Keys(scopes[i].Levels)) {
			if setting, found := situation.InForce(where, tool, func(s policy.Setting) bool { return s.Ended(now) || p.Orphaned(s, where, policy.Off) }); found {
				status.Levels = append(status.Levels, PlacedSetting{setting, tool, where})
			}
		}
	}
	return status
}
