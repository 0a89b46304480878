package approvals

import (
	"context"
	"slices"
	"strings"

	"nodbot/store"
)

// granting lists the sessions that have had a grant lately, by chat and session.
const granting store.Table[Session] = "granting/"

func (s Session) grantingKey() string { return s.Chat + "|" + s.ID() }

// noteGrant makes a session's grants findable from outside it, and drops the chat's stale notes.
func noteGrant(tx *store.Tx, s Session) {
	oldest := store.Prefix(s.Chat + "|")
	oldest.Limit = 4
	for _, row := range granting.Scan(tx, oldest) {
		dropStaleNote(tx, row)
	}
	granting.Put(tx, s.grantingKey(), s)
}

func dropStaleNote(tx *store.Tx, note store.Row[Session]) {
	if len(loadSession(tx, note.Value).Grants)+len(loadChat(tx, note.Value.Chat).Grants) == 0 {
		granting.Delete(tx, note.ID)
	}
}

// LiveGrants returns up to limit grants that hold in a chat or its sessions, or for "" in any chat.
func (g *Gate) LiveGrants(tx *store.Tx, chat string, limit int) []PlacedGrant {
	return g.liveGrants(tx, chat, limit, func(PlacedGrant) bool { return true })
}

func (g *Gate) liveGrants(tx *store.Tx, chat string, limit int, wanted func(PlacedGrant) bool) []PlacedGrant {
	r := store.Prefix("")
	if chat != "" {
		r = store.Prefix(chat + "|")
	}
	var grants []PlacedGrant
	for _, row := range granting.Scan(tx, r) {
		for _, grant := range g.Status(tx, row.Value).Grants {
			if wanted(grant) && !slices.ContainsFunc(grants, func(other PlacedGrant) bool { return other.ID == grant.ID }) {
				grants = append(grants, grant)
			}
		}
		if len(grants) >= limit {
			grants = grants[:limit]
			break
		}
	}
	slices.SortFunc(grants, func(a, b PlacedGrant) int { return strings.Compare(a.Tool+a.ID, b.Tool+b.ID) })
	return grants
}

// forgetGranting drops the notes of sessions that have no grant any more.
func (g *Gate) forgetGranting(ctx context.Context) error {
	page := store.Prefix("")
	page.Limit = 100
	for {
		var rows []store.Row[Session]
		err := g.store.Update(ctx, func(tx *store.Tx) error {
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
