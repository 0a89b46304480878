package cards

import (
	"cmp"
	"slices"

	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/bot/chat"
	"nodbot/bot/outbox"
	"nodbot/store"
)

// cardRecord says where a card has been posted, and as what.
type cardRecord struct {
	Copies []cardCopy `json:"copies,omitempty"`
	// Batch is the id of the card that decides this call together with others.
	Batch string `json:"batch,omitempty"`
	// Calls are set on that card: the calls that it stands for.
	Calls []string `json:"calls,omitempty"`
	// Opened lists the messages, and the people in the console, for which More was tapped.
	Opened []string `json:"opened,omitempty"`
	// Overwritten counts the deliveries that went on past their lease, and so may have undone a later one.
	Overwritten int `json:"overwritten,omitempty"`
}

type cardCopy struct {
	To calls.Destination `json:"to"`
	// Onlooker marks the requester's copy of a card that is decided elsewhere.
	Onlooker bool     `json:"onlooker,omitempty"`
	Ref      chat.Ref `json:"ref,omitzero"`
	Link     string   `json:"link,omitempty"`
	// Shown is the hash of what the message shows.
	Shown string `json:"shown,omitempty"`
	// Refused is why it cannot be posted.
	Refused *msg.Message `json:"refused,omitempty"`
}

func (c cardCopy) platform() string { return chat.PlatformOf(cmp.Or(c.To.Chat, c.To.User)) }

func (c cardCopy) key(card string) string {
	return outbox.PostKey(card, c.To.Chat, c.To.Thread, c.To.User)
}

// posted reports whether the card has reached someone who can decide it.
func (r cardRecord) posted() bool {
	return slices.ContainsFunc(r.Copies, func(c cardCopy) bool { return !c.Onlooker && c.Ref.Message != "" })
}

const (
	cardRecords store.Table[cardRecord] = "card/"
	// cardsAt gives the id of the card that a message is.
	cardsAt store.Table[string] = "card-at/"

	// maxStrayCopies bounds the copies that are known only from taps on them.
	maxStrayCopies = 5
)

// plannedCopies is one for each destination, and one for the requester if none is theirs.
func plannedCopies(call calls.Call) []cardCopy {
	own := calls.Destination{Chat: call.Session.Chat, Thread: call.Session.Thread}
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
func (cs *Cards) saveCopies(tx *store.Tx, id string, loaded cardRecord, copies []cardCopy) {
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
		tapped := stored.Ref != before.Ref && stored.Ref.Message != "" && outbox.RefKey(stored.Ref) != outbox.RefKey(c.Ref)
		if tapped && c.Ref.Message == "" {
			continue
		} else if tapped {
			record.Copies = append(record.Copies, stored)
		}
		if record.Copies[i] = c; c.Ref != before.Ref && c.Ref.Message != "" {
			outbox.ForgetAttempt(tx, c.key(id))
		}
	}
	cardRecords.Put(tx, id, record)
	cause, reachable := msg.Message{}, false
	for _, c := range record.Copies {
		if c.Ref.Message != "" {
			cardsAt.Put(tx, outbox.RefKey(c.Ref), id)
			outbox.AddToChain(tx, c.To.Thread, c.Ref)
		}
		if !c.Onlooker && c.Refused == nil {
			reachable = true
		} else if !c.Onlooker {
			cause = cause.Or(*c.Refused)
		}
	}
	if !reachable {
		cs.Gate.Abandon(tx, id, cause)
	}
	cs.refreshBatch(tx, id)
}

// admitCopies follows a delivery that could not be recorded under its lease. What it sent may
// have come after a later holder's, so the card is delivered again, to the copies that it posted too.
func (cs *Cards) admitCopies(tx *store.Tx, id string, before, copies []cardCopy) {
	s, ready := cs.loadCard(tx, id)
	if !ready {
		return
	}
	record := s.record
	for i, c := range copies {
		if c == before[i] || c.Ref.Message == "" {
			continue
		}
		c.Shown = ""
		if known := slices.IndexFunc(record.Copies, func(k cardCopy) bool { return outbox.RefKey(k.Ref) == outbox.RefKey(c.Ref) }); known >= 0 {
			record.Copies[known].Shown = ""
		} else if i < len(record.Copies) && record.Copies[i].To == c.To && record.Copies[i].Ref.Message == "" {
			record.Copies[i] = c
		} else {
			record.Copies = append(record.Copies, c)
		}
		cardsAt.Put(tx, outbox.RefKey(c.Ref), id)
	}
	cs.deliverAgain(tx, id, record)
}

// deliverAgain also voids what a delivery that is under way will record as shown.
func (cs *Cards) deliverAgain(tx *store.Tx, id string, record cardRecord) {
	record.Overwritten++
	cardRecords.Put(tx, id, record)
	cs.refreshCard(tx, id)
}

// Forget goes with the removal of its call.
func Forget(tx *store.Tx, id string) {
	record, found := cardRecords.Get(tx, id)
	if !found {
		return
	}
	cardRecords.Delete(tx, id)
	for _, c := range record.Copies {
		cardsAt.Delete(tx, outbox.RefKey(c.Ref))
		outbox.ForgetAttempt(tx, c.key(id))
	}
	if record.Batch != "" {
		Forget(tx, record.Batch)
	}
}

// Tap is a press on one of a card's buttons.
type Tap struct {
	Ref chat.Ref
	By  calls.Caller
	// Known means that the message is on record as the card, and Refused that the tap did not count.
	Known, Refused bool
}

// Tapped brings a stale card up to date, and adopts a copy that a crash left unrecorded.
func (cs *Cards) Tapped(tx *store.Tx, id string, tap Tap) {
	s, ready := cs.loadCard(tx, id)
	if !ready {
		return
	}
	copies, ref := s.record.Copies, tap.Ref
	i := slices.IndexFunc(copies, func(c cardCopy) bool { return outbox.RefKey(c.Ref) == outbox.RefKey(ref) })
	if tap.Known {
		if i >= 0 && tap.Refused && !s.open {
			copies[i].Shown = ""
			cardRecords.Put(tx, id, s.record)
			cs.refreshCard(tx, id)
		}
		return
	}
	i = slices.IndexFunc(copies, func(c cardCopy) bool {
		return c.To.Chat == tap.By.Session.Chat || (tap.By.Session.Direct && c.To.User == tap.By.ID)
	})
	if i < 0 || len(copies) >= len(plannedCopies(s.call))+maxStrayCopies || ref.Chat != cmp.Or(s.current[copies[i].To.Chat], ref.Chat) {
		return
	}
	if copies[i].Ref.Message == "" {
		copies[i].Ref = ref
	} else {
		s.record.Copies = append(s.record.Copies, cardCopy{To: copies[i].To, Onlooker: copies[i].Onlooker, Ref: ref})
	}
	cardRecords.Put(tx, id, s.record)
	cardsAt.Put(tx, outbox.RefKey(ref), id)
	cs.refreshCard(tx, id)
}
