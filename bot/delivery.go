package bot

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"slices"

	"nodbot/approvals"
	"nodbot/bot/chat"
	"nodbot/store"
	"nodbot/store/work"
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

// cardState is what a card should show now.
type cardState struct {
	record cardRecord
	// call is the card's call or, for a batch, its first.
	call   approvals.Call
	render func(onlooker bool) chat.Card
	// open means that it still asks for a decision.
	open bool
	// current gives the present id of each chat that it goes to.
	current map[string]string
}

// loadCard returns false while there is nothing to show.
func (b *Bot) loadCard(tx *store.Tx, id string) (s cardState, ready bool) {
	s.record, _ = cardRecords.Get(tx, id)
	if len(s.record.Calls) > 0 {
		ready = b.loadBatch(tx, id, &s)
	} else if s.call, ready = b.gate.Call(tx, id); ready {
		s.open = s.call.State == approvals.Pending
		s.render = func(onlooker bool) chat.Card { return b.card(s.call, onlooker) }
		ready = s.call.Card != nil && (!s.open || !s.call.Card.Preparing)
	}
	if !ready {
		return s, false
	}
	if len(s.record.Copies) == 0 {
		s.record.Copies = plannedCopies(s.call)
	}
	s.current = map[string]string{}
	for _, c := range s.record.Copies {
		if c.To.Chat != "" {
			s.current[c.To.Chat] = currentID(tx, c.To.Chat)
		}
	}
	return s, true
}

// deliverCard makes every copy of a card match its call. A change meanwhile runs it again.
func (b *Bot) deliverCard(ctx context.Context, job *work.Job) error {
	var s cardState
	ready := false
	err := b.store.View(ctx, func(tx *store.Tx) error {
		s, ready = b.loadCard(tx, job.ID)
		return nil
	})
	if err != nil || !ready {
		return err
	}

	// One platform's trouble must not keep the card from the other.
	var retry error
	copies := slices.Clone(s.record.Copies)
	for i := range copies {
		retry = cmp.Or(retry, b.deliverCopy(ctx, job, s, &copies[i]))
	}
	if slices.Equal(copies, s.record.Copies) {
		return retry
	}
	save := func(tx *store.Tx) error {
		b.saveCopies(tx, job.ID, s.record, copies)
		return nil
	}
	if retry != nil {
		err = job.Update(save)
	} else {
		err = job.Insist(save)
	}
	if err != nil {
		admit := func(tx *store.Tx) error {
			b.admitCopies(tx, job.ID, s.record.Copies, copies)
			return nil
		}
		if err := job.Admit(admit); err != nil {
			b.log.Warn("a card may be out of date until it is tapped", "call", job.ID, "error", err)
		}
	}
	return cmp.Or(err, retry)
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
	record.Overwritten++
	cardRecords.Put(tx, id, record)
	b.worker.Enqueue(tx, cardTask, id)
}

func (b *Bot) deliverCopy(ctx context.Context, job *work.Job, s cardState, c *cardCopy) error {
	card := s.render(c.Onlooker)
	shown := hashOf(card)
	place := chat.Place{Chat: s.current[c.To.Chat], Thread: c.To.Thread}
	if c.Ref.Message != "" && c.To.Chat != "" && c.Ref.Chat != place.Chat {
		if !s.open {
			return nil
		}
		c.Ref, c.Shown = chat.Ref{}, "" // it stayed behind when the chat moved
	}
	if c.Shown == shown || c.Refused != "" {
		return nil
	}

	var err error
	if c.Ref.Message != "" {
		err = b.transmit(ctx, job, c.Ref.Chat, s.call.Progress == "", func(ctx context.Context, platform chat.Platform) error {
			c.Shown = "" // an edit that fails may have been made all the same
			return platform.Edit(ctx, c.Ref, chat.Message{Card: &card})
		})
		if errors.Is(err, chat.ErrGone) && s.open {
			c.Ref, err = chat.Ref{}, nil
		}
	}
	if c.Ref.Message == "" && (s.open || (s.call.Successor == "" && len(s.record.Calls) == 0)) {
		err = b.postCopy(ctx, job, s.call, card, place, c)
	}

	if refused, is := errors.AsType[*chat.RefusedError](err); is {
		b.log.Error("a card could not be delivered", "call", job.ID, "to", c.To.Chat+c.To.User, "error", err)
		if c.Ref.Message == "" || s.open {
			c.Refused = refused.Cause
		}
	} else if err != nil && !errors.Is(err, chat.ErrGone) {
		return err
	}
	c.Shown = shown
	return nil
}

func (b *Bot) postCopy(ctx context.Context, job *work.Job, call approvals.Call, card chat.Card, place chat.Place, c *cardCopy) error {
	message := chat.Message{Card: &card}
	if place == placeOf(call.Session) {
		message.ReplyTo = call.Message
	}
	return b.transmit(ctx, job, cmp.Or(place.Chat, c.To.User), true, func(ctx context.Context, platform chat.Platform) (err error) {
		if c.To.User != "" {
			if place, err = platform.DirectChat(ctx, c.To.User); err != nil {
				return err
			}
		}
		ref, err := platform.Post(ctx, place, message)
		if err == nil {
			c.Ref, c.Link = ref, platform.Link(ctx, ref)
		}
		return err
	})
}

// saveCopies records a delivery, and ends a call whose card reached nobody who can decide it.
func (b *Bot) saveCopies(tx *store.Tx, id string, loaded cardRecord, copies []cardCopy) {
	record, _ := cardRecords.Get(tx, id)
	before := loaded.Copies
	// A tap may have shown another copy meanwhile, which has to be kept up to date too.
	merged := slices.Clone(copies)
	for i, c := range record.Copies {
		tapped := c.Ref.Message != "" && (i >= len(before) || c.Ref != before[i].Ref)
		if tapped && !slices.ContainsFunc(merged, func(own cardCopy) bool { return refKey(own.Ref) == refKey(c.Ref) }) {
			merged = append(merged, c)
		}
	}
	if record.Overwritten != loaded.Overwritten {
		for i := range merged {
			merged[i].Shown = ""
		}
	}
	record.Copies = merged
	cardRecords.Put(tx, id, record)
	cause, reachable := "", false
	for _, c := range record.Copies {
		if c.Ref.Message != "" {
			cardsAt.Put(tx, refKey(c.Ref), id)
		}
		if !c.Onlooker {
			cause, reachable = cmp.Or(cause, c.Refused), reachable || c.Refused == ""
		}
	}
	if !reachable {
		b.gate.Abandon(tx, id, cause)
	}
	if record.Batch != "" {
		b.worker.Enqueue(tx, cardTask, record.Batch)
	}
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
			in.worker.Enqueue(in.tx, cardTask, id)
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
		s.record.Copies = append(copies, cardCopy{To: copies[i].To, Onlooker: copies[i].Onlooker, Ref: ref})
	}
	cardRecords.Put(in.tx, id, s.record)
	cardsAt.Put(in.tx, refKey(ref), id)
	in.worker.Enqueue(in.tx, cardTask, id)
}

func hashOf(card chat.Card) string {
	data, _ := json.Marshal(card) // it holds only strings
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:8])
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
	}
	if record.Batch != "" {
		forgetCard(tx, record.Batch)
	}
}
