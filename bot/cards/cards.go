// Package cards makes a call into a card, and keeps every copy of it matched to the call.
// Start at delivery.go. Package card, beneath this one, does the drawing.
//
// Invariants:
//   - A card is drawn from the stored call at each delivery, so a late or repeated delivery does no harm.
//   - A call whose card can reach nobody who may decide it is ended.
//   - A batch's list of calls never changes, and its card stands below theirs.
package cards

import (
	"log/slog"
	"slices"
	"strings"

	"nodbot/approvals"
	"nodbot/approvals/msg"
	"nodbot/approvals/redact"
	"nodbot/bot/chat"
	"nodbot/bot/outbox"
	"nodbot/store"
	"nodbot/store/work"
)

// Cards posts and edits cards, and tells the chat what an edit cannot.
type Cards struct {
	Store    *store.Store
	Worker   *work.Worker
	Gate     *approvals.Gate
	Redactor *redact.Redactor
	Log      *slog.Logger
	Outbox   *outbox.Outbox
}

const (
	cardTask   work.Kind = "card"
	redrawTask work.Kind = "redraw"
)

// Register gives the worker the cards' tasks.
func (cs *Cards) Register() {
	cs.Worker.Handle(cardTask, 3*outbox.MaxUnderWay, cs.deliverCard)
	cs.Worker.Handle(redrawTask, 16, cs.redraw)
	cs.Worker.OnGiveUp(cardTask, func(tx *store.Tx, id string) error {
		id, _, _ = strings.Cut(id, "@")
		cs.Gate.Abandon(tx, id, msg.DrawingKeptCrashing)
		return nil
	})
}

// At returns the id of the card that a message is.
func At(tx *store.Tx, ref chat.Ref) (id string, isCard bool) {
	return cardsAt.Get(tx, outbox.RefKey(ref))
}

// ShownIn reports whether a card has a copy in the place.
func ShownIn(tx *store.Tx, id string, place chat.Place) bool {
	record, _ := cardRecords.Get(tx, id)
	return slices.ContainsFunc(record.Copies, func(c cardCopy) bool { return c.Ref.Place == place })
}

// OnItsWay reports whether a card may be in the chat without being on record yet.
func OnItsWay(tx *store.Tx, id, chatID string) bool {
	record, _ := cardRecords.Get(tx, id)
	return len(record.Copies) == 0 || slices.ContainsFunc(record.Copies, func(c cardCopy) bool {
		return c.To.Chat == chatID && c.Ref.Message == "" && c.Refused == nil
	})
}

// Unposted reports whether a card has yet to reach anyone who can decide it.
func Unposted(tx *store.Tx, id string) bool {
	record, _ := cardRecords.Get(tx, id)
	return !record.posted()
}

// Link prefers the copy in the chat that asks, and gives none in someone's direct messages.
func Link(tx *store.Tx, id, chatID string) (link string) {
	record, _ := cardRecords.Get(tx, id)
	for _, c := range record.Copies {
		if c.Link != "" && c.To.User == "" && (link == "" || c.To.Chat == chatID) {
			link = c.Link
		}
	}
	return link
}
