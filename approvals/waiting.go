package approvals

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"nodbot/store"
)

// everywhere files every pending call, for the console.
const everywhere = "*"

// waitingKeys files a pending call under its own chat and wherever its card went.
func (c Call) waitingKeys() []string {
	suffix := "|" + store.SortableTime(c.Created) + "|" + c.ID
	keys := []string{c.Session.Chat + suffix, everywhere + suffix}
	for _, d := range c.Card.Audience {
		keys = append(keys, d.Chat+d.User+suffix)
	}
	return keys
}

func (c Call) fileAsWaiting(tx *store.Tx) {
	for _, key := range c.waitingKeys() {
		waitingCalls.Put(tx, key, c.ID)
	}
}

// Waiting returns the oldest calls that were asked for in the caller's chat or sent there to be decided.
func (g *Gate) Waiting(tx *store.Tx, by Caller, limit int) []Call {
	places := []string{by.Session.Chat}
	if by.Console {
		places = []string{everywhere}
	} else if by.Session.Direct {
		places = append(places, by.ID)
	}
	found := map[string]Call{}
	for _, place := range places {
		r := store.Prefix(place + "|")
		r.Limit = limit
		for _, row := range waitingCalls.Scan(tx, r) {
			if call, _ := calls.Get(tx, row.Value); call.State == Pending {
				found[call.ID] = call
			}
		}
	}
	waiting := slices.SortedFunc(maps.Values(found), oldestFirst)
	return waiting[:min(limit, len(waiting))]
}

// WaitingIn returns the calls of one session that wait for a decision, oldest first.
func (g *Gate) WaitingIn(tx *store.Tx, session Session) []Call {
	waiting := slices.DeleteFunc(openIn(tx, session), func(c Call) bool { return c.State != Pending })
	slices.SortFunc(waiting, oldestFirst)
	return waiting
}

func oldestFirst(a, b Call) int { return cmp.Or(a.Created.Compare(b.Created), cmp.Compare(a.ID, b.ID)) }

// LatelyDecided returns those of the session's latest carded calls that stopped waiting after a time.
func (g *Gate) LatelyDecided(tx *store.Tx, session Session, after time.Time) (decided []Call) {
	for _, id := range loadSession(tx, session).Carded {
		if call, _ := calls.Get(tx, id); call.Decided.After(after) {
			decided = append(decided, call)
		}
	}
	return decided
}

// Backlog counts the calls that wait for a decision, in every chat, and says how long the oldest has waited.
func (g *Gate) Backlog(tx *store.Tx) (count int, longest time.Duration) {
	rows := waitingCalls.Scan(tx, store.Prefix(everywhere+"|"))
	if len(rows) > 0 {
		if oldest, found := calls.Get(tx, rows[0].Value); found {
			longest = max(0, tx.Now().Sub(oldest.Created))
		}
	}
	return len(rows), longest
}
