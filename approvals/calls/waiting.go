package calls

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"nodbot/store"
)

// waiting lists the pending calls by place, time and id. A place is a chat or a user.
const waiting store.Table[string] = "waiting/"

func (c Call) waitingKey(place string) string {
	return place + "|" + store.SortableTime(c.Created) + "|" + c.ID
}

// places are a call's own chat, and wherever its card went.
func (c Call) places() []string {
	places := []string{c.Session.Chat}
	for _, d := range c.Card.Audience {
		places = append(places, d.Chat+d.User)
	}
	return places
}

// List puts a pending call among those that wait.
func List(tx *store.Tx, c Call) {
	for _, place := range c.places() {
		waiting.Put(tx, c.waitingKey(place), c.ID)
	}
}

// Unlist undoes List. Format 1 also filed each call under "*".
func Unlist(tx *store.Tx, c Call) {
	for _, place := range append(c.places(), "*") {
		waiting.Delete(tx, c.waitingKey(place))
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
func WaitingAnywhere(tx *store.Tx, limit int) []Call {
	var places []string
	for rest := (store.Range{To: "\xff", Limit: 1}); ; {
		first := waiting.Scan(tx, rest)
		if len(first) == 0 {
			return waitingAt(tx, limit, places...)
		}
		place, _, _ := strings.Cut(first[0].ID, "|")
		places, rest.From = append(places, place), store.Prefix(place+"|").To
	}
}

func waitingAt(tx *store.Tx, limit int, places ...string) (found []Call) {
	var rows []store.Row[string]
	for _, place := range places {
		r := store.Prefix(place + "|")
		r.Limit = limit
		rows = append(rows, waiting.Scan(tx, r)...)
	}
	rows = byAge(rows)
	for _, row := range rows[:min(limit, len(rows))] {
		if call, _ := Get(tx, row.Value); call.State == Pending {
			found = append(found, call)
		}
	}
	return found
}

// byAge leaves one row for each call, the oldest first.
func byAge(rows []store.Row[string]) []store.Row[string] {
	for i, row := range rows {
		_, rows[i].ID, _ = strings.Cut(row.ID, "|")
	}
	slices.SortFunc(rows, func(a, b store.Row[string]) int { return cmp.Compare(a.ID, b.ID) })
	return slices.Compact(rows)
}

// Oldest sorts calls by age, drops those that are there twice, and keeps up to limit.
func Oldest(all []Call, limit int) []Call {
	slices.SortFunc(all, func(a, b Call) int { return cmp.Or(a.Created.Compare(b.Created), cmp.Compare(a.ID, b.ID)) })
	all = slices.CompactFunc(all, func(a, b Call) bool { return a.ID == b.ID })
	return all[:min(limit, len(all))]
}

// Backlog counts the calls that wait for a decision, in every chat, and says how long the oldest has waited.
func Backlog(tx *store.Tx) (count int, longest time.Duration) {
	rows := byAge(waiting.Scan(tx, store.Prefix("")))
	if len(rows) > 0 {
		if oldest, found := Get(tx, rows[0].Value); found {
			longest = max(0, tx.Now().Sub(oldest.Created))
		}
	}
	return len(rows), longest
}
