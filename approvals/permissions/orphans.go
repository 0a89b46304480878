package permissions

import (
	"context"
	"errors"
	"slices"
	"time"

	"nodbot/approvals/policy"
	"nodbot/store"
)

// EndOrphans ends for good what people gave and no longer could. Decisions already pass
// over all that; this keeps it from coming back with its author.
func (m *Manager) EndOrphans(ctx context.Context, s *store.Store) error {
	return errors.Join(
		rewriteAll(ctx, s, sessions, func(session *Session) bool { return m.endOrphansIn(&session.Scope, policy.FromSession) }),
		rewriteAll(ctx, s, chats, func(scope *policy.Scope) bool { return m.endOrphansIn(scope, policy.FromChat) }),
		rewriteAll(ctx, s, always, func(all *[]policy.Always) bool {
			return removed(all, func(a policy.Always) bool { return !m.People.Policy().HasRank(a.By.Name, policy.Approver) })
		}),
		s.Update(ctx, func(tx *store.Tx) error {
			if state := LoadGlobal(tx); m.endOrphansIn(&state.Scope, policy.FromGlobal) {
				global.Put(tx, "", state)
			}
			return nil
		}),
	)
}

func (m *Manager) endOrphansIn(scope *policy.Scope, where policy.Origin) (changed bool) {
	p := m.People.Policy()
	changed = removed(&scope.Grants, func(g policy.Grant) bool { return !p.HasRank(g.By.Name, policy.Approver) })
	if !p.LowRiskUntil(*scope).Equal(scope.LowRiskUntil) {
		scope.LowRiskUntil, changed = time.Time{}, true
	}
	for tool, latest := range scope.Levels {
		for setting := &latest; setting != nil; setting = setting.Before {
			if setting.Level == policy.Auto && p.Orphaned(*setting, where, policy.Auto) && (!setting.Counted || setting.Uses > 0) {
				setting.Counted, setting.Uses, changed = true, 0, true
			}
		}
		scope.Levels[tool] = latest
	}
	return changed
}

func removed[T any](list *[]T, unwanted func(T) bool) bool {
	before := len(*list)
	*list = slices.DeleteFunc(*list, unwanted)
	return len(*list) < before
}

// rewriteAll stores each of a table's values that change reports to have changed.
func rewriteAll[T any](ctx context.Context, s *store.Store, table store.Table[T], change func(*T) bool) error {
	page := store.Prefix("")
	page.Limit = 100
	for {
		var rows []store.Row[T]
		err := s.Update(ctx, func(tx *store.Tx) error {
			rows = table.Scan(tx, page)
			for _, row := range rows {
				if !change(&row.Value) {
					continue
				}
				// A scan is not checked by the commit, and this read is.
				if value, found := table.Get(tx, row.ID); found && change(&value) {
					table.Put(tx, row.ID, value)
				}
			}
			return nil
		})
		if err != nil || len(rows) < page.Limit {
			return err
		}
		page.From = rows[len(rows)-1].ID + "\x00"
	}
}
