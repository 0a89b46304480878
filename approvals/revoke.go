package approvals

import (
	"slices"
	"time"

	"nodbot/approvals/audit"
	"nodbot/approvals/policy"
	"nodbot/store"
)

// stopGrants ends a tool's grants in the scope, and voids there those of other scopes.
func stopGrants(scope *policy.Scope, tool string, now time.Time) {
	scope.Grants = slices.DeleteFunc(scope.Grants, func(g policy.Grant) bool { return g.Tool == tool })
	scope.Stops[tool] = policy.Stop{Grants: now, Calls: scope.Stops[tool].Calls}
}

// Revoke ends the grants that hold where the caller is and have that id or tool, or all for "".
func (g *Gate) Revoke(tx *store.Tx, by Caller, idOrTool string) ([]policy.Grant, error) {
	if err := g.May(tx, by, RevokeGrants); err != nil {
		return nil, err
	}
	matches := func(g policy.Grant) bool { return idOrTool == "" || g.ID == idOrTool || g.Tool == idOrTool }
	return slices.Concat(g.endGrants(tx, by, policy.FromSession, matches), g.endGrants(tx, by, policy.FromChat, matches)), nil
}

// Renew ends the session's grants, for a fresh start. Rejections and used-up limits stay.
func (g *Gate) Renew(tx *store.Tx, by Caller) ([]policy.Grant, error) {
	if err := g.permit(tx, by, policy.Member, "start afresh"); err != nil {
		return nil, err
	}
	return g.endGrants(tx, by, policy.FromSession, func(policy.Grant) bool { return true }), nil
}

func (g *Gate) endGrants(tx *store.Tx, by Caller, where policy.Origin, matches func(policy.Grant) bool) (ended []policy.Grant) {
	changeScope(tx, by.Session, where, func(scope *policy.Scope) {
		for _, grant := range scope.Grants {
			if matches(grant) {
				entry := by.entry(audit.Revoked)
				entry.Tool, entry.Grant = grant.Tool, grant.ID
				g.audit.Append(tx, entry)
				ended = append(ended, grant)
			}
		}
		scope.Grants = slices.DeleteFunc(scope.Grants, matches)
	})
	return ended
}
