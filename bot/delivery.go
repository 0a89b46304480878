package bot

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"slices"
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
	if job.TakenOver {
		err := job.Update(func(tx *store.Tx) error {
			b.worker.Schedule(tx, redrawTask, job.ID, tx.Now().Add(redrawAfter))
			return nil
		})
		if err != nil {
			return err
		}
	}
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
	// A post that a crash leaves unrecorded is never edited, so it must have buttons or be final.
	receipt := !s.call.State.Open() && s.call.Successor == "" && len(s.record.Calls) == 0
	if c.Ref.Message == "" && (s.open || receipt) {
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
		ref, err := platform.Post(ctx, onPlatform(place), message)
		if err == nil {
			c.Ref, c.Link = ref, platform.Link(ctx, ref)
		}
		return err
	})
}

func hashOf(card chat.Card) string {
	data, _ := json.Marshal(card) // it holds only strings
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:8])
}
