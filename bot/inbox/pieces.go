package inbox

import (
	"context"
	"slices"
	"time"

	"nodbot/bot/chat"
	"nodbot/bot/outbox"
	"nodbot/store"
	"nodbot/store/work"
)

// An app sends a long paste, or several files, as one message after another.
// They are stored as they come, and become one request once the last is there.
const (
	// pieceGap is how long the next piece is waited for.
	pieceGap  = 1500 * time.Millisecond
	maxPieces = 50

	cutNote = "\n[This message may have been cut short here, and I got no more of it. Say so, and suggest sending long text as a file.]"
)

// unfinished is the pieces so far, as one event.
type unfinished struct {
	Event  chat.Event `json:"event"`
	Pieces int        `json:"pieces"`
	Due    time.Time  `json:"due"`
}

// unfinishedMessages is by place and sender.
const unfinishedMessages store.Table[unfinished] = "unfinished/"

// take acts on an event, or keeps it until its other pieces are there. It
// reports whether that had an effect which must not be repeated.
func (s receiver) take(tx *store.Tx, e chat.Event, groups []string) (answer chat.Answer, effect bool) {
	in := s.newIncoming(tx, e, groups)
	if e.Kind == chat.Said && !e.Edited && !e.Slash && !in.from.Unlisted {
		id := outbox.PlaceKey(e.Ref.Place) + "|" + e.Sender.ID
		held, continues := unfinishedMessages.Get(tx, id)
		if effect = continues; continues {
			e = joinPieces(held.Event, e)
			in = s.newIncoming(tx, e, groups)
		}
		if e.More && held.Pieces < maxPieces {
			due := tx.Now().Add(pieceGap)
			unfinishedMessages.Put(tx, id, unfinished{e, held.Pieces + 1, due})
			s.Worker.Schedule(tx, piecesTask, id, due)
			return chat.Answer{}, true
		}
		if continues {
			unfinishedMessages.Delete(tx, id)
		}
	}
	effect = in.routeWhole() || effect
	return in.answer, effect
}

func joinPieces(whole, next chat.Event) chat.Event {
	if whole.Text != "" && next.Text != "" && !whole.Full {
		whole.Text += "\n"
	}
	whole.Text += next.Text
	whole.Attachments = slices.Concat(whole.Attachments, next.Attachments)
	if a, b := whole.Quote, next.Quote; a == nil {
		whole.Quote = b
	} else if b != nil && (a.Text != b.Text || !slices.Equal(a.Attachments, b.Attachments)) {
		whole.Quote = &chat.Quote{Author: a.Author, Text: a.Text + "\n" + b.Author + ": " + b.Text, Attachments: slices.Concat(a.Attachments, b.Attachments)}
	}
	whole.More, whole.Full, whole.Overheard = next.More, next.Full, whole.Overheard && next.Overheard
	return whole
}

// routeWhole routes an event to which nothing more will be added.
func (in *incoming) routeWhole() bool {
	if in.event.Overheard {
		return false
	}
	if in.event.Full && !in.event.Direct {
		in.event.Text += cutNote // a group may show the bot only the piece that names it
	}
	return in.route()
}

// finishPieces acts on a message whose next piece has not come.
func (box *Inbox) finishPieces(ctx context.Context, job *work.Job) error {
	var held unfinished
	err := box.Store.View(ctx, func(tx *store.Tx) error {
		held, _ = unfinishedMessages.Get(tx, job.ID)
		return nil
	})
	if err != nil || held.Pieces == 0 {
		return err
	}
	platform, groups := box.Outbox.Platforms[chat.PlatformOf(held.Event.Ref.Chat)], box.Groups(ctx, held.Event.Sender.ID)
	return job.Finish(func(tx *store.Tx) error {
		if held, found := unfinishedMessages.Get(tx, job.ID); found && tx.Now().Before(held.Due) {
			box.Worker.Schedule(tx, piecesTask, job.ID, held.Due)
		} else if found {
			unfinishedMessages.Delete(tx, job.ID)
			receiver{box, platform}.newIncoming(tx, held.Event, groups).routeWhole()
		}
		return nil
	})
}
