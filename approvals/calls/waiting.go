package calls

import (
	"cmp"
	"slices"
	"time"

	"nodbot/store"
)

// waiting lists the pending calls by place, time and id. A place is a chat, a user, or everywhere.
const waiting store.Table[string] = "waiting/"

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

// List puts a pending call among those that wait.
func List(tx *store.Tx, c Call) {
	for _, key := range c.waitingKeys() {
		waiting.Put(tx, key, c.ID)
	}
}

// Unlist undoes List.
func Unlist(tx *store.Tx, c Call) {
	for _, key := range c.waitingKeys() {
		waiting.Delete(tx, key)
	}
}

// Waiting returns the oldest calls that were asked for in the caller's chat or sent there to be decided.
func Waiting(tx *store.Tx, by Caller, limit int) []Call {
	if by.Session.Direct {
		return waitingAt(tx, limit, by.Session.Chat, by.ID)
	}
	return waitingAt(tx, limit, by.Session.Chat)
}

// WaitingAnywhere returns the oldest waiting calls of all chats.
func WaitingAnywhere(tx *store.Tx, limit int) []Call { return waitingAt(tx, limit, everywhere) }

func waitingAt(tx *store.Tx, limit int, places ...string) (found []Call) {
	for _, place := range places {
		r := store.Prefix(place + "|")
		r.Limit = limit
		for _, row := range waiting.Scan(tx, r) {
			if call, _ := Get(tx, row.Value); call.State == Pending {
				found = append(found, call)
			}
		}
	}
	return Oldest(found, limit)
}

// Oldest sorts calls by age, drops those that are there twice, and keeps up to limit.
func Oldest(all []Call, limit int) []Call {
	slices.SortFunc(all, func(a, b Call) int { return cmp.Or(a.Created.Compare(b.Created), cmp.Compare(a.ID, b.ID)) })
	all = slices.CompactFunc(all, func(a, b Call) bool { return a.ID == b.ID })
	return all[:min(limit, len(all))]
}

// Backlog counts the calls that wait for a decision, in every chat, and says how long the oldest has waited.
func Backlog(tx *store.Tx) (count int, longest time.Duration) {
	if oldest := WaitingAnywhere(tx, 1); len(oldest) > 0 {
		longest = max(0, tx.Now().Sub(oldest[0].Created))
	}
	return len(waiting.Scan(tx, store.Prefix(everywhere+"|"))), longest
}
