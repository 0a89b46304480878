package permissions

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"nodbot/approvals/calls"
	"nodbot/approvals/policy"
	"nodbot/store"
	"nodbot/store/work"
)

const sessionExpiry work.ExpiryIndex = "sessions"

// Forget removes the sessions that were last active longer ago than that, and in which nothing is live.
func (m *Manager) Forget(ctx context.Context, s *store.Store, age time.Duration) error {
	return errors.Join(forgetGranting(ctx, s), sessionExpiry.Sweep(ctx, s, age, func(tx *store.Tx, id string) {
		state, _ := sessions.Get(tx, id)
		idle := tx.Now().Sub(state.Active)
		runs := AutoRuns.Scan(tx, store.Prefix(id+"|"))
		counting := slices.ContainsFunc(runs, func(row store.Row[[]time.Time]) bool {
			return len(m.People.Policy().StillCounting(strings.TrimPrefix(row.ID, id+"|"), row.Value, tx.Now())) > 0
		})
		switch {
		case idle < age:
			sessionExpiry.Put(tx, id, state.Active)
		case idle < idleTime || counting || state.Waiting > 0 || len(liveGrants(state.Grants, tx.Now())) > 0:
			sessionExpiry.Put(tx, id, tx.Now())
		default:
			sessions.Delete(tx, id)
			for _, row := range runs {
				AutoRuns.Delete(tx, row.ID)
			}
		}
	}))
}

// forgetGranting drops the notes of sessions that have no grant any more.
func forgetGranting(ctx context.Context, s *store.Store) error {
	page := store.Prefix("")
	page.Limit = 100
	for {
		var rows []store.Row[calls.Session]
		err := s.Update(ctx, func(tx *store.Tx) error {
			rows = granting.Scan(tx, page)
			for _, row := range rows {
				dropStaleNote(tx, row)
			}
			return nil
		})
		if err != nil || len(rows) < page.Limit {
			return err
		}
		page.From = rows[len(rows)-1].ID + "\x00"
	}
}

// SanitizeBackup ends the grants, autos and Always in a backup's record, since they may have been spent or revoked since.
func SanitizeBackup(r store.Record) ([]byte, error) {
	drop := func(scope *policy.Scope) {
		scope.Grants, scope.LowRiskUntil = nil, time.Time{}
		for tool, setting := range scope.Levels {
			setting.Counted, setting.Uses = setting.Level == policy.Auto, 0
			scope.Levels[tool] = setting
		}
	}
	switch {
	case sessions.Holds(r.Key):
		return sessions.Rewrite(r, func(s *Session) { drop(&s.Scope) })
	case always.Holds(r.Key):
		return always.Rewrite(r, func(all *[]policy.Always) { *all = nil })
	case chats.Holds(r.Key):
		return chats.Rewrite(r, drop)
	case r.Key == string(global):
		return global.Rewrite(r, func(g *Global) { drop(&g.Scope); g.BoostUntil = time.Time{} })
	}
	return r.Value, nil
}
