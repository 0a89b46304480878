package outbox

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/rich"
	"nodbot/bot/chat"
	"nodbot/store"
	"nodbot/store/work"
)

// outgoing is a message that has yet to be sent.
type outgoing struct {
	chat.Message
	// Form is set if replies to the message fill in a form.
	Form *Prompt `json:"question,omitempty"`
}

// outboxEntry holds the messages of one commit for one place.
type outboxEntry struct {
	To       chat.Place `json:"to"`
	Messages []outgoing `json:"letters"`
	Made     time.Time  `json:"made"`
	// Answers is the message that the first message answered, if any.
	Answers string `json:"answers,omitempty"`
}

const (
	// entries is by place and time. One task for each place keeps its order.
	entries store.Table[outboxEntry] = "outbox/"
	// giveUpAfter is how long a message is retried.
	giveUpAfter = 24 * time.Hour
	// lookAhead is how many of a busy place's entries compete to go next.
	lookAhead = 64
)

// Enqueue sends a text in as many messages as it needs, each made like the one given.
func (o *Outbox) Enqueue(tx *store.Tx, to chat.Place, like chat.Message, text rich.Text) {
	if len(text) == 0 {
		return
	}
	var messages []outgoing
	for _, part := range text.Split() {
		like.Text = part
		messages = append(messages, outgoing{Message: like})
		like.ReplyTo = ""
	}
	o.add(tx, to, messages...)
}

// EnqueueMessage sends one message as it is.
func (o *Outbox) EnqueueMessage(tx *store.Tx, to chat.Place, m chat.Message) {
	o.add(tx, to, outgoing{Message: m})
}

func (o *Outbox) add(tx *store.Tx, to chat.Place, messages ...outgoing) {
	if len(messages) == 0 {
		return
	}
	id := PlaceKey(to) + "|" + store.SortableTime(tx.Now())
	p, begun := entries.Get(tx, id)
	if !begun {
		p = outboxEntry{To: to, Made: tx.Now(), Answers: messages[0].ReplyTo}
	}
	p.Messages = append(p.Messages, messages...)
	entries.Put(tx, id, p)
	o.Worker.Enqueue(tx, sendTask, PlaceKey(to))
}

// Announce tells everyone in a session.
func (o *Outbox) Announce(tx *store.Tx, s calls.Session, news msg.Message) {
	o.Say(tx, PlaceOf(s), chat.Message{}, news)
}

// Say is Enqueue for a message of the catalogue, which it words for that chat and masks.
func (o *Outbox) Say(tx *store.Tx, to chat.Place, like chat.Message, m msg.Message) {
	o.Enqueue(tx, to, like, o.Clean(o.Printer(tx, to.Chat).Text(m)))
}

// nextEntry is a place's oldest. While its chat is busy, it is the oldest for whichever message has
// the fewest messages due, so that a long reply to one person does not hold up a short one to another.
func (o *Outbox) nextEntry(tx *store.Tx, place string) (next store.Row[outboxEntry], found bool) {
	r := store.Prefix(place + "|")
	r.Limit = 1 // an entry can hold files
	rows := entries.Scan(tx, r)
	if len(rows) == 0 {
		return next, false
	}
	if next = rows[0]; !o.pacer.busy(CurrentID(tx, next.Value.To.Chat), tx.Now()) {
		return next, true
	}
	var answered []string
	oldest, due := map[string]string{}, map[string]int{}
	for seen := 0; len(rows) > 0 && seen < lookAhead; seen++ {
		id, p := rows[0].ID, rows[0].Value
		if due[p.Answers] == 0 {
			answered, oldest[p.Answers] = append(answered, p.Answers), id
		}
		due[p.Answers] += len(p.Messages)
		r.From = id + "\x00"
		rows = entries.Scan(tx, r)
	}
	next.ID = oldest[slices.MinFunc(answered, func(a, b string) int { return due[a] - due[b] })]
	next.Value, found = entries.Get(tx, next.ID)
	return next, found
}

// send delivers the next message for one place.
func (o *Outbox) send(ctx context.Context, job *work.Job) error {
	var next store.Row[outboxEntry]
	var to chat.Place
	found := false
	err := o.Store.View(ctx, func(tx *store.Tx) error {
		if next, found = o.nextEntry(tx, job.ID); found {
			to = chat.Place{Chat: CurrentID(tx, next.Value.To.Chat), Thread: next.Value.To.Thread}
		}
		return nil
	})
	if err != nil || !found {
		return err
	}
	p := next.Value
	first := p.Messages[0]
	first.Key = PostKey(next.ID, strconv.Itoa(len(p.Messages)))
	if to != p.To {
		first.ReplyTo = "" // the chat has numbered its messages afresh
	}

	var ref chat.Ref
	failure := o.Transmit(ctx, job, to.Chat, Sender{Party: job.ID, Urgent: first.Prompt}, func(ctx context.Context, platform chat.Platform) (err error) {
		ref, _, err = o.PostOnce(ctx, job, platform, OnPlatform(to), first.Message)
		return err
	})
	refused, isRefused := errors.AsType[*chat.RefusedError](failure)
	if failure != nil && !isRefused && o.Store.Now().Sub(p.Made) < giveUpAfter {
		return failure
	}
	if failure != nil {
		o.Log.Error("a message could not be delivered", "chat", to.Chat, "error", failure)
	}

	record := func(tx *store.Tx) error {
		attempts.Delete(tx, first.Key)
		removed := removeFirst(tx, next.ID, len(p.Messages))
		if first.OnlyFor == "" {
			AddToChain(tx, to.Thread, ref)
		}
		switch {
		case !removed:
		case isRefused && first.OnlyFor != "":
			o.Say(tx, p.To, chat.Message{ReplyTo: first.ReplyTo}, msg.OutboxNotPrivate.With(refused.Cause))
		case isRefused && first.File != nil:
			o.Say(tx, p.To, chat.Message{}, msg.OutboxNotAttached.With(first.File.Name, refused.Cause))
		case failure == nil && first.Form != nil:
			prompts.Put(tx, RefKey(ref), *first.Form)
			promptExpiry.Put(tx, RefKey(ref), tx.Now())
		}
		rest := store.Prefix(job.ID + "|")
		if rest.Limit = 1; len(entries.Scan(tx, rest)) > 0 {
			o.Worker.Enqueue(tx, sendTask, job.ID)
		}
		return nil
	}
	if err = job.FinishWithRetry(record); err != nil && job.UpdateWithoutLease(record) != nil {
		o.Log.Warn("a message was sent but not recorded, and may be sent again", "chat", to.Chat, "error", err)
	}
	return err
}

// removeFirst takes the first message off an entry that had so many, and reports false if it is gone already.
func removeFirst(tx *store.Tx, id string, had int) bool {
	p, _ := entries.Get(tx, id)
	if len(p.Messages) != had {
		return false
	}
	if p.Messages = p.Messages[1:]; len(p.Messages) > 0 {
		entries.Put(tx, id, p)
	} else {
		entries.Delete(tx, id)
	}
	return true
}
