package cards

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/rich"
	"nodbot/bot/chat"
	"nodbot/bot/outbox"
	"nodbot/store"
	"nodbot/store/work"
)

// postCopy gives the copy a message: the one of an earlier attempt, or else a new one.
func (cs *Cards) postCopy(ctx context.Context, job *work.Job, s cardState, c *cardCopy, card drawnCard) error {
	place := chat.Place{Chat: s.current[c.To.Chat], Thread: c.To.Thread}
	chatID := cmp.Or(place.Chat, c.To.User)
	message := chat.Message{Key: c.key(s.id)}
	if place == outbox.PlaceOf(s.call.Session) {
		message.ReplyTo = s.call.Message
	}
	return cs.Outbox.Transmit(ctx, job, chatID, outbox.Sender{Party: s.party(), Urgent: true}, func(ctx context.Context, platform chat.Platform) (err error) {
		if c.To.User != "" {
			if place, err = platform.DirectChat(ctx, c.To.User); err != nil {
				return err
			}
		}
		placed := *c
		placed.Ref.Place = place
		if err := cs.redrawToPost(ctx, job, s, placed, &card); err != nil {
			return err
		}
		shown := hashOf(card.Card)
		// A post that a crash leaves unrecorded would keep its buttons there, so they follow
		// in an edit. A chat that is short of sends is better served by having its cards sooner.
		if _, lossy := platform.(chat.Historyless); lossy && s.open && !cs.Outbox.Busy(chatID) {
			card.Card, shown = card.withoutButtons(), ""
		}
		message.Card = &card.Card

		var ref chat.Ref
		found := false
		if s.worthPosting() {
			ref, found, err = cs.Outbox.PostOnce(ctx, job, platform, outbox.OnPlatform(place), message)
		} else if finder, can := platform.(chat.Finder); can {
			ref, found, err = cs.Outbox.FindPosted(ctx, job, finder, outbox.OnPlatform(place), message.Key, s.tried[message.Key])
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

// editCopy moves on to the message that was kept, if the copy's own was deleted as a repeat of it.
func (cs *Cards) editCopy(ctx context.Context, job *work.Job, platform chat.Platform, s cardState, c *cardCopy, m chat.Message) error {
	err := platform.Edit(ctx, c.Ref, m)
	finder, can := platform.(chat.Finder)
	if !can || !errors.Is(err, chat.ErrGone) {
		return err
	}
	in := outbox.OnPlatform(chat.Place{Chat: c.Ref.Chat, Thread: c.To.Thread})
	kept, found, failure := cs.Outbox.FindPosted(ctx, job, finder, in, c.key(s.id), s.call.Created)
	if !found {
		return cmp.Or(failure, err)
	}
	c.Ref, c.Link = kept, platform.Link(ctx, kept)
	return platform.Edit(ctx, kept, m)
}

// redrawToPost draws what could not be known before: the expiry of a card that was held up,
// whose time starts only now, and the language of a direct chat.
func (cs *Cards) redrawToPost(ctx context.Context, job *work.Job, s cardState, c cardCopy, card *drawnCard) error {
	late := !c.Onlooker && len(s.members) == 0 && !s.record.posted() && s.call.CardIsLate(cs.Store.Now())
	redraw := func(tx *store.Tx) error {
		if late {
			if now := cs.Gate.PostingCard(tx, s.id); now.State == calls.Pending {
				s.call = now
			}
		}
		*card = cs.draw(tx, s, c)
		return nil
	}
	if late {
		return job.Update(redraw)
	} else if c.To.User != "" {
		return cs.Store.View(ctx, redraw)
	}
	return nil
}

func (d drawnCard) withoutButtons() chat.Card {
	card := d.Card
	card.Buttons = nil
	noted := card
	noted.Footer = append(slices.Clip(card.Footer), rich.Line(rich.Italic(d.printer.String(msg.CardVoid))))
	if noted.Text().Fits() {
		return noted
	}
	return card
}
