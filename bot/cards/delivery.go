package bot

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"nodbot/approvals"
	"nodbot/bot/chat"
	"nodbot/store"
	"nodbot/store/work"
)

// redrawAfter is how long after taking a card over it is drawn once more.
const redrawAfter = time.Minute

// cardState is what a card should show now.
type cardState struct {
	id     string
	record cardRecord
	// call is the card's call or, for a batch, its first.
	call   approvals.Call
	render func(onlooker bool) chat.Card
	// open means that it still asks for a decision.
	open bool
	// current gives the present id of each chat that it goes to.
	current map[string]string
	// tried says, by key, since when a copy that is not on record may be in its chat.
	tried map[string]time.Time
}

// loadCard returns false while there is nothing to show.
func (b *Bot) loadCard(tx *store.Tx, id string) (s cardState, ready bool) {
	s.id = id
	s.record, _ = cardRecords.Get(tx, id)
	if len(s.record.Calls) > 0 {
		ready = b.loadBatch(tx, id, &s)
	} else if s.call, ready = b.gate.Call(tx, id); ready {
		s.open = s.call.State == approvals.Pending
		s.render = func(onlooker bool) chat.Card { return b.card(s.call, onlooker) }
		ready = s.call.Card != nil && (!s.open || !s.call.Card.Preparing)
		if s.open && s.record.Batch != "" && !s.record.posted() {
			ready = ready && b.nextToPost(tx, s.record.Batch) == id
		}
	}
	if !ready {
		return s, false
	}
	if len(s.record.Copies) == 0 {
		s.record.Copies = plannedCopies(s.call)
	}
	s.current, s.tried = map[string]string{}, map[string]time.Time{}
	for _, c := range s.record.Copies {
		if c.To.Chat != "" {
			s.current[c.To.Chat] = currentID(tx, c.To.Chat)
		}
		if c.Ref.Message == "" && !s.open {
			s.tried[c.key(id)], _ = attempts.Get(tx, c.key(id))
		}
	}
	return s, true
}

// refreshCard has a card delivered, by one task for each platform, so that one that hangs holds up no other.
func (b *Bot) refreshCard(tx *store.Tx, id string) {
	s, _ := b.loadCard(tx, id)
	var platforms []string
	for _, c := range s.record.Copies {
		if !slices.Contains(platforms, c.platform()) {
			platforms = append(platforms, c.platform())
			b.worker.Enqueue(tx, cardTask, id+"@"+c.platform())
		}
	}
}

// deliverCard makes a card's copies on one platform match its call. A change meanwhile runs it again.
func (b *Bot) deliverCard(ctx context.Context, job *work.Job) error {
	id, platform, named := strings.Cut(job.ID, "@")
	if !named {
		return job.Finish(func(tx *store.Tx) error {
			b.refreshCard(tx, id)
			return nil
		})
	}
	if job.TakenOver {
		err := job.Update(func(tx *store.Tx) error {
			b.worker.Schedule(tx, redrawTask, id, tx.Now().Add(redrawAfter))
			return nil
		})
		if err != nil {
			return err
		}
	}
	var s cardState
	ready := false
	err := b.store.View(ctx, func(tx *store.Tx) error {
		s, ready = b.loadCard(tx, id)
		return nil
	})
	if err != nil || !ready {
		return err
	}

	// One chat's trouble must not keep the card from another.
	var retry error
	copies := slices.Clone(s.record.Copies)
	for i, c := range copies {
		if c.platform() == platform {
			retry = cmp.Or(retry, b.deliverCopy(ctx, job, s, &copies[i]))
		}
	}
	if slices.Equal(copies, s.record.Copies) {
		return retry
	}
	save := func(tx *store.Tx) error {
		b.saveCopies(tx, id, s.record, copies)
		for i, c := range copies {
			if c.Shown == "" && c.Ref != s.record.Copies[i].Ref && c.Ref.Message != "" {
				b.worker.Enqueue(tx, cardTask, job.ID)
			}
		}
		return nil
	}
	if retry != nil {
		err = job.Update(save)
	} else {
		err = job.Insist(save)
	}
	if err != nil {
		admit := func(tx *store.Tx) error {
			b.admitCopies(tx, id, s.record.Copies, copies)
			return nil
		}
		if err := job.Admit(admit); err != nil {
			b.log.Warn("a card may be out of date until it is tapped", "call", id, "error", err)
		}
	}
	return cmp.Or(err, retry)
}

// redraw has a card delivered again whatever it is thought to show. A paused
// holder's edit can land after its successor's, and the holder die before it says so.
func (b *Bot) redraw(_ context.Context, job *work.Job) error {
	return job.Finish(func(tx *store.Tx) error {
		if record, found := cardRecords.Get(tx, job.ID); found {
			for i := range record.Copies {
				record.Copies[i].Shown = ""
			}
			b.deliverAgain(tx, job.ID, record)
		}
		return nil
	})
}

// deliverCopy leaves Shown empty on a message that still needs an edit.
func (b *Bot) deliverCopy(ctx context.Context, job *work.Job, s cardState, c *cardCopy) error {
	card := s.render(c.Onlooker)
	shown := hashOf(card)
	if c.Ref.Message != "" && c.To.Chat != "" && c.Ref.Chat != s.current[c.To.Chat] {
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
		editor := sender{party: "edits for " + s.party(), urgent: s.call.Progress == ""}
		err = b.transmit(ctx, job, c.Ref.Chat, editor, func(ctx context.Context, platform chat.Platform) error {
			c.Shown = "" // an edit that fails may have been made all the same
			return platform.Edit(ctx, c.Ref, chat.Message{Card: &card})
		})
		if errors.Is(err, chat.ErrGone) && s.open {
			c.Ref, err = chat.Ref{}, nil
		}
	}
	if c.Ref.Message == "" && (s.worthPosting() || !s.tried[c.key(s.id)].IsZero()) {
		if err = b.postCopy(ctx, job, s, c); c.Ref.Message != "" {
			return nil
		}
	}

	if refused, is := errors.AsType[*chat.RefusedError](err); is {
		b.log.Error("a card could not be delivered", "call", s.id, "to", c.To.Chat+c.To.User, "error", err)
		if c.Ref.Message == "" || s.open {
			c.Refused = refused.Cause
		}
	} else if err != nil && !errors.Is(err, chat.ErrGone) {
		return err
	}
	c.Shown = shown
	return nil
}

// party is whose share of a chat's rate the card uses.
func (s cardState) party() string { return s.call.Requester.Name + " in " + s.call.Session.ID() }

// worthPosting holds for a card that asks, or that is a final receipt. Anything
// in between would stay so for ever, should a crash leave it unrecorded.
func (s cardState) worthPosting() bool {
	return s.open || (!s.call.State.Open() && s.call.Successor == "" && len(s.record.Calls) == 0)
}

// postCopy gives the copy a message: the one of an earlier attempt, or else a new one.
func (b *Bot) postCopy(ctx context.Context, job *work.Job, s cardState, c *cardCopy) error {
	place := chat.Place{Chat: s.current[c.To.Chat], Thread: c.To.Thread}
	chatID := cmp.Or(place.Chat, c.To.User)
	message := chat.Message{Key: c.key(s.id)}
	if place == placeOf(s.call.Session) {
		message.ReplyTo = s.call.Message
	}
	return b.transmit(ctx, job, chatID, sender{party: s.party(), urgent: true}, func(ctx context.Context, platform chat.Platform) (err error) {
		if c.To.User != "" {
			if place, err = platform.DirectChat(ctx, c.To.User); err != nil {
				return err
			}
		}
		card, err := b.cardToPost(job, s, c.Onlooker)
		if err != nil {
			return err
		}
		shown := hashOf(card)
		// A post that a crash leaves unrecorded would keep its buttons there, so they follow
		// in an edit. A chat that is short of sends is better served by having its cards sooner.
		if _, lossy := platform.(chat.Historyless); lossy && s.open && !b.pacer.busy(chatID, b.store.Now()) {
			card, shown = withoutButtons(card), ""
		}
		message.Card = &card

		var ref chat.Ref
		found := false
		if s.worthPosting() {
			ref, found, err = b.postOnce(ctx, job, platform, onPlatform(place), message)
		} else if finder, can := platform.(chat.Finder); can {
			ref, found, err = b.findPosted(ctx, job, finder, onPlatform(place), message.Key, s.tried[message.Key])
		}
		if found {
			shown = ""
		}
		if err == nil && ref.Message != "" {
			c.Ref, c.Shown, c.Link = ref, shown, platform.Link(ctx, ref)
		}
		return err
	})
}

// cardToPost starts the time of a card that was held up, so that it shows its true expiry.
func (b *Bot) cardToPost(job *work.Job, s cardState, onlooker bool) (chat.Card, error) {
	if onlooker || len(s.record.Calls) > 0 || s.record.posted() || !s.call.CardIsLate(b.store.Now()) {
		return s.render(onlooker), nil
	}
	call := s.call
	err := job.Update(func(tx *store.Tx) error {
		if now := b.gate.PostingCard(tx, s.id); now.State == approvals.Pending {
			call = now
		}
		return nil
	})
	return b.card(call, false), err
}

func withoutButtons(card chat.Card) chat.Card {
	card.Buttons = nil
	noted := card
	noted.Footer = append(slices.Clip(card.Footer), chat.Line(chat.Italic("A copy that gets no buttons is void.")))
	if noted.Text().Fits() {
		return noted
	}
	return card
}

func hashOf(card chat.Card) string {
	data, _ := json.Marshal(card) // it holds only strings
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:8])
}
