package bot

import (
	"context"
	"errors"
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
}

const (
	// outbox is by place and time. One task for each place keeps its order.
	outbox store.Table[parcel] = "outbox/"
	// giveUpAfter is how long a message is retried.
	giveUpAfter = 24 * time.Hour
	sendTime    = 2 * time.Minute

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
	p, _ := outbox.Get(tx, id)
	outbox.Put(tx, id, parcel{to, append(p.Letters, letters...), tx.Now()})
	b.worker.Enqueue(tx, sendTask, placeKey(to))
}

func (b *Bot) announce(tx *store.Tx, s approvals.Session, text string) {
	b.enqueue(tx, placeOf(s), chat.Message{}, b.clean(chat.Sayf("%s", text)))
}

// send delivers the oldest letter for one place.
func (b *Bot) send(ctx context.Context, job *work.Job) error {
	oldest := store.Prefix(job.ID + "|")
	oldest.Limit = 1
	var rows []store.Row[parcel]
	var to chat.Place
	err := b.store.View(ctx, func(tx *store.Tx) error {
		if rows = outbox.Scan(tx, oldest); len(rows) > 0 {
			to = chat.Place{Chat: currentID(tx, rows[0].Value.To.Chat), Thread: rows[0].Value.To.Thread}
		}
		return nil
	})
	if err != nil || len(rows) == 0 {
		return err
	}
	id, p := rows[0].ID, rows[0].Value
	first := p.Letters[0]
	if to != p.To {
		first.ReplyTo = "" // the chat has numbered its messages afresh
	}

	var ref chat.Ref
	err = b.transmit(ctx, job, to.Chat, first.Prompt, func(ctx context.Context, platform chat.Platform) (err error) {
		ref, err = platform.Post(ctx, onPlatform(to), first.Message)
		return err
	})
	refused, isRefused := errors.AsType[*chat.RefusedError](err)
	if err != nil && !isRefused && b.store.Now().Sub(p.Made) < giveUpAfter {
		return err
	}
	if err != nil {
		b.log.Error("a message could not be delivered", "chat", to.Chat, "error", err)
	}

	return job.Insist(func(tx *store.Tx) error {
		if rest := (parcel{p.To, p.Letters[1:], p.Made}); len(rest.Letters) > 0 {
			outbox.Put(tx, id, rest)
		} else {
			outbox.Delete(tx, id)
		}
		if first.OnlyFor == "" {
			addToChain(tx, to.Thread, ref)
		}
		switch {
		case isRefused && first.OnlyFor != "":
			b.enqueue(tx, p.To, chat.Message{ReplyTo: first.ReplyTo}, b.clean(chat.Sayf("I could not send you that privately: %s", refused.Cause)))
		case isRefused && first.File != nil:
			b.enqueue(tx, p.To, chat.Message{}, b.clean(chat.Sayf("I could not attach %s: %s", first.File.Name, refused.Cause)))
		case err == nil && first.Question != nil:
			questions.Put(tx, refKey(ref), *first.Question)
			questionShelf.Put(tx, refKey(ref), tx.Now())
		}
		if len(outbox.Scan(tx, oldest)) > 0 {
			b.worker.Enqueue(tx, sendTask, job.ID)
		}
		return nil
	})
}

// transmit makes one request to a chat, within its rate limit. Its error is a
// *chat.RefusedError, chat.ErrGone, or one for the job to end with and try again.
func (b *Bot) transmit(ctx context.Context, job *work.Job, chatID string, urgent bool, request func(context.Context, chat.Platform) error) error {
	platform, err := b.platformOf(chatID)
	if err != nil {
		return err
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	var pace chat.Pace
	if b.settings.Load().PaceChats {
		pace = platform.Pace(chatID)
	}
	if at := b.pacer.wait(chatID, job.ID, pace, urgent, b.store.Now()); !at.IsZero() {
		return work.Later(at)
	}

	// A request that has begun outlasts a drain, or the next replica would send it again.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), sendTime)
	defer cancel()
	err = request(ctx, platform)
	if limited, is := errors.AsType[*chat.RateLimitError](err); is {
		until := b.store.Now().Add(limited.RetryAfter)
		b.pacer.close(chatID, until, b.store.Now())
		return work.Later(until)
	}
	if moved, is := errors.AsType[*chat.MovedError](err); is {
		followed := false
		err = job.Update(func(tx *store.Tx) error {
			b.follow(tx, chatID, moved.To)
			followed = currentID(tx, chatID) != chatID
			return nil
		})
		if err == nil && !followed {
			return &chat.RefusedError{Cause: moved.Error()}
		} else if err == nil {
			return work.Later(b.store.Now())
		}
	}
	return err
}
