package bot

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"nodbot/approvals"
	"nodbot/bot/chat"
	"nodbot/store"
	"nodbot/store/work"
)

// letter is a message that has yet to be sent.
type letter struct {
	chat.Message
	// Question is set if replies to the message fill in a form.
	Question *question `json:"question,omitempty"`
}

// parcel holds the letters of one commit for one place.
type parcel struct {
	To      chat.Place `json:"to"`
	Letters []letter   `json:"letters"`
	Made    time.Time  `json:"made"`
	// Answers is the message that the first letter answered, if any.
	Answers string `json:"answers,omitempty"`
}

const (
	// outbox is by place and time. One task for each place keeps its order.
	outbox store.Table[parcel] = "outbox/"
	// giveUpAfter is how long a message is retried.
	giveUpAfter = 24 * time.Hour
	// lookAhead is how many of a busy place's parcels compete to go next.
	lookAhead = 64

	questionShelf work.Shelf = "questions"
)

func placeKey(p chat.Place) string { return p.Chat + "/" + p.Thread }

// refKey leaves out the thread, which a platform does not always report.
func refKey(r chat.Ref) string { return r.Chat + "|" + r.Message }

// enqueue sends a text in as many messages as it needs, each made like the one given.
func (b *Bot) enqueue(tx *store.Tx, to chat.Place, like chat.Message, text chat.Text) {
	if len(text) == 0 {
		return
	}
	var letters []letter
	for _, part := range text.Split() {
		like.Text = part
		letters = append(letters, letter{Message: like})
		like.ReplyTo = ""
	}
	b.enqueueMessages(tx, to, letters...)
}

func (b *Bot) enqueueMessages(tx *store.Tx, to chat.Place, letters ...letter) {
	if len(letters) == 0 {
		return
	}
	id := placeKey(to) + "|" + store.SortableTime(tx.Now())
	p, begun := outbox.Get(tx, id)
	if !begun {
		p = parcel{To: to, Made: tx.Now(), Answers: letters[0].ReplyTo}
	}
	p.Letters = append(p.Letters, letters...)
	outbox.Put(tx, id, p)
	b.worker.Enqueue(tx, sendTask, placeKey(to))
}

func (b *Bot) announce(tx *store.Tx, s approvals.Session, text string) {
	b.enqueue(tx, placeOf(s), chat.Message{}, b.clean(chat.Sayf("%s", text)))
}

// nextParcel is a place's oldest. While its chat is busy, it is the oldest for whichever message has
// the fewest letters due, so that a long reply to one person does not hold up a short one to another.
func (b *Bot) nextParcel(tx *store.Tx, place string) (next store.Row[parcel], found bool) {
	r := store.Prefix(place + "|")
	r.Limit = 1 // a parcel can hold files
	rows := outbox.Scan(tx, r)
	if len(rows) == 0 {
		return next, false
	}
	if next = rows[0]; !b.pacer.busy(currentID(tx, next.Value.To.Chat), tx.Now()) {
		return next, true
	}
	var answered []string
	oldest, due := map[string]string{}, map[string]int{}
	for seen := 0; len(rows) > 0 && seen < lookAhead; seen++ {
		id, p := rows[0].ID, rows[0].Value
		if due[p.Answers] == 0 {
			answered, oldest[p.Answers] = append(answered, p.Answers), id
		}
		due[p.Answers] += len(p.Letters)
		r.From = id + "\x00"
		rows = outbox.Scan(tx, r)
	}
	next.ID = oldest[slices.MinFunc(answered, func(a, b string) int { return due[a] - due[b] })]
	next.Value, found = outbox.Get(tx, next.ID)
	return next, found
}

// send delivers the next letter for one place.
func (b *Bot) send(ctx context.Context, job *work.Job) error {
	var next store.Row[parcel]
	var to chat.Place
	found := false
	err := b.store.View(ctx, func(tx *store.Tx) error {
		if next, found = b.nextParcel(tx, job.ID); found {
			to = chat.Place{Chat: currentID(tx, next.Value.To.Chat), Thread: next.Value.To.Thread}
		}
		return nil
	})
	if err != nil || !found {
		return err
	}
	p := next.Value
	first := p.Letters[0]
	first.Key = postKey(next.ID, strconv.Itoa(len(p.Letters)))
	if to != p.To {
		first.ReplyTo = "" // the chat has numbered its messages afresh
	}

	var ref chat.Ref
	failure := b.transmit(ctx, job, to.Chat, sender{party: job.ID, urgent: first.Prompt}, func(ctx context.Context, platform chat.Platform) (err error) {
		ref, _, err = b.postOnce(ctx, job, platform, onPlatform(to), first.Message)
		return err
	})
	refused, isRefused := errors.AsType[*chat.RefusedError](failure)
	if failure != nil && !isRefused && b.store.Now().Sub(p.Made) < giveUpAfter {
		return failure
	}
	if failure != nil {
		b.log.Error("a message could not be delivered", "chat", to.Chat, "error", failure)
	}

	record := func(tx *store.Tx) error {
		attempts.Delete(tx, first.Key)
		removed := removeLetter(tx, next.ID, len(p.Letters))
		if first.OnlyFor == "" {
			addToChain(tx, to.Thread, ref)
		}
		switch {
		case !removed:
		case isRefused && first.OnlyFor != "":
			b.enqueue(tx, p.To, chat.Message{ReplyTo: first.ReplyTo}, b.clean(chat.Sayf("I could not send you that privately: %s", refused.Cause)))
		case isRefused && first.File != nil:
			b.enqueue(tx, p.To, chat.Message{}, b.clean(chat.Sayf("I could not attach %s: %s", first.File.Name, refused.Cause)))
		case failure == nil && first.Question != nil:
			questions.Put(tx, refKey(ref), *first.Question)
			questionShelf.Put(tx, refKey(ref), tx.Now())
		}
		rest := store.Prefix(job.ID + "|")
		if rest.Limit = 1; len(outbox.Scan(tx, rest)) > 0 {
			b.worker.Enqueue(tx, sendTask, job.ID)
		}
		return nil
	}
	if err = job.Insist(record); err != nil && job.Admit(record) != nil {
		b.log.Warn("a message was sent but not recorded, and may be sent again", "chat", to.Chat, "error", err)
	}
	return err
}

// removeLetter takes the first letter off a parcel that had so many, and reports false if it is gone already.
func removeLetter(tx *store.Tx, id string, had int) bool {
	p, _ := outbox.Get(tx, id)
	if len(p.Letters) != had {
		return false
	}
	if p.Letters = p.Letters[1:]; len(p.Letters) > 0 {
		outbox.Put(tx, id, p)
	} else {
		outbox.Delete(tx, id)
	}
	return true
}
