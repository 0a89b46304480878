package bot

import (
	"cmp"
	"slices"

	"nodbot/approvals"
	"nodbot/bot/chat"
	"nodbot/store"
)

// cardRecord says where a card has been posted, and as what.
type cardRecord struct {
	Copies []cardCopy `json:"copies,omitempty"`
	// Batch is the id of the card that decides this call together with others.
	Batch string `json:"batch,omitempty"`
	// Calls are set on that card: the calls that it stands for.
	Calls []string `json:"calls,omitempty"`
	// Overwritten counts the deliveries that went on past their lease, and so may have undone a later one.
	Overwritten int `json:"overwritten,omitempty"`
}

type cardCopy struct {
	To approvals.Destination `json:"to"`
	// Onlooker marks the requester's copy of a card that is decided elsewhere.
	Onlooker bool     `json:"onlooker,omitempty"`
	Ref      chat.Ref `json:"ref,omitzero"`
	Link     string   `json:"link,omitempty"`
	// Shown is the hash of what the message shows.
	Shown string `json:"shown,omitempty"`
	// Refused is why it cannot be posted.
	Refused string `json:"refused,omitempty"`
}

func (c cardCopy) platform() string { return chat.PlatformOf(cmp.Or(c.To.Chat, c.To.User)) }

func (c cardCopy) key(card string) string { return postKey(card, c.To.Chat, c.To.Thread, c.To.User) }

// posted reports whether the card has reached someone who can decide it.
func (r cardRecord) posted() bool {
	return slices.ContainsFunc(r.Copies, func(c cardCopy) bool { return !c.Onlooker && c.Ref.Message != "" })
}

// Unposted implements approvals.Poster.
func (observer) Unposted(tx *store.Tx, id string) bool {
	record, _ := cardRecords.Get(tx, id)
	return !record.posted()
}

const (
	cardRecords store.Table[cardRecord] = "card/"
	// cardsAt gives the id of the card that a message is.
	cardsAt store.Table[string] = "card-at/"

	// maxStrayCopies bounds the copies that are known only from taps on them.
	maxStrayCopies = 5
)

// plannedCopies is one for each destination, and one for the requester if none is theirs.
func plannedCopies(call approvals.Call) []cardCopy {
	own := approvals.Destination{Chat: call.Session.Chat, Thread: call.Session.Thread}
	var copies []cardCopy
	covered := false
	for _, to := range call.Card.Audience {
		if call.Session.Direct && to.User != "" && to.User == call.Requester.ID {
			to = own
		}
		copies, covered = append(copies, cardCopy{To: to}), covered || to == own
	}
	if !covered {
		copies = append(copies, cardCopy{To: own, Onlooker: true})
	}
	return copies
}

// saveCopies records a delivery, and ends a call whose card reached nobody who can decide it.
func (b *Bot) saveCopies(tx *store.Tx, id string, loaded cardRecord, copies []cardCopy) {
	record, _ := cardRecords.Get(tx, id)
	if len(record.Copies) == 0 {
		record.Copies = slices.Clone(loaded.Copies)
	}
	for i, c := range copies {
		before, stored := loaded.Copies[i], record.Copies[i]
		if c == before {
			continue // it may be another platform's, and have changed meanwhile
		}
		if record.Overwritten != loaded.Overwritten {
			c.Shown = ""
		}
		// A tap may have shown another copy meanwhile, which has to be kept up to date too.
		tapped := stored.Ref != before.Ref && stored.Ref.Message != "" && refKey(stored.Ref) != refKey(c.Ref)
		if tapped && c.Ref.Message == "" {
			continue
		} else if tapped {
			record.Copies = append(record.Copies, stored)
		}
		if record.Copies[i] = c; c.Ref != before.Ref && c.Ref.Message != "" {
			attempts.Delete(tx, c.key(id))
		}
	}
	cardRecords.Put(tx, id, record)
	cause, reachable := "", false
	for _, c := range record.Copies {
		if c.Ref.Message != "" {
			cardsAt.Put(tx, refKey(c.Ref), id)
			addToChain(tx, c.To.Thread, c.Ref)
		}
		if !c.Onlooker {
			cause, reachable = cmp.Or(cause, c.Refused), reachable || c.Refused == ""
		}
	}
	if !reachable {
		b.gate.Abandon(tx, id, cause)
	}
	b.refreshBatch(tx, id)
}

// refreshTapped brings a stale card up to date, and adopts a copy that a crash left unrecorded.
func (in *arrival) refreshTapped(id string, known bool) {
	s, ready := in.loadCard(in.tx, id)
	if !ready {
		return
	}
	copies, ref := s.record.Copies, in.event.Ref
	i := slices.IndexFunc(copies, func(c cardCopy) bool { return refKey(c.Ref) == refKey(ref) })
	if known {
		if i >= 0 && in.answer.Problem && !s.open {
			copies[i].Shown = ""
			cardRecords.Put(in.tx, id, s.record)
			in.refreshCard(in.tx, id)
		}
		return
	}
	i = slices.IndexFunc(copies, func(c cardCopy) bool {
		return c.To.Chat == in.from.Session.Chat || (in.event.Direct && c.To.User == in.from.ID)
	})
	if i < 0 || len(copies) >= len(plannedCopies(s.call))+maxStrayCopies || ref.Chat != cmp.Or(s.current[copies[i].To.Chat], ref.Chat) {
		return
	}
	if copies[i].Ref.Message == "" {
		copies[i].Ref = ref
	} else {
		s.record.Copies = append(s.record.Copies, cardCopy{To: copies[i].To, Onlooker: copies[i].Onlooker, Ref: ref})
	}
	cardRecords.Put(in.tx, id, s.record)
	cardsAt.Put(in.tx, refKey(ref), id)
	in.refreshCard(in.tx, id)
}

// admitCopies follows a delivery that could not be recorded under its lease. What it sent may
// have come after a later holder's, so the card is delivered again, to the copies that it posted too.
func (b *Bot) admitCopies(tx *store.Tx, id string, before, copies []cardCopy) {
	s, ready := b.loadCard(tx, id)
	if !ready {
		return
	}
	record := s.record
	for i, c := range copies {
		if c == before[i] || c.Ref.Message == "" {
			continue
		}
		c.Shown = ""
		if known := slices.IndexFunc(record.Copies, func(k cardCopy) bool { return refKey(k.Ref) == refKey(c.Ref) }); known >= 0 {
			record.Copies[known].Shown = ""
		} else if i < len(record.Copies) && record.Copies[i].To == c.To && record.Copies[i].Ref.Message == "" {
			record.Copies[i] = c
		} else {
			record.Copies = append(record.Copies, c)
		}
		cardsAt.Put(tx, refKey(c.Ref), id)
	}
	b.deliverAgain(tx, id, record)
}

// deliverAgain also voids what a delivery that is under way will record as shown.
func (b *Bot) deliverAgain(tx *store.Tx, id string, record cardRecord) {
	record.Overwritten++
	cardRecords.Put(tx, id, record)
	b.refreshCard(tx, id)
}

// cardLink prefers the copy in the chat that asks, and gives none in someone's direct messages.
func cardLink(tx *store.Tx, id, chatID string) (link string) {
	record, _ := cardRecords.Get(tx, id)
	for _, c := range record.Copies {
		if c.Link != "" && c.To.User == "" && (link == "" || c.To.Chat == chatID) {
			link = c.Link
		}
	}
	return link
}

// forgetCard goes with the removal of its call.
func forgetCard(tx *store.Tx, id string) {
	record, found := cardRecords.Get(tx, id)
	if !found {
		return
	}
	cardRecords.Delete(tx, id)
	for _, c := range record.Copies {
		cardsAt.Delete(tx, refKey(c.Ref))
		attempts.Delete(tx, c.key(id))
	}
	if record.Batch != "" {
		forgetCard(tx, record.Batch)
	}
}
