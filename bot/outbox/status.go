package outbox

import (
	"context"
	"errors"
	"maps"
	"sync"
	"time"

	"nodbot/approvals/rich"
	"nodbot/bot/chat"
	"nodbot/store"
	"nodbot/store/work"
)

// StatusNote is a message that is edited as work goes on. It matters less than any other: it is
// sent only while its chat has sends to spare, and had better be missing than be there twice.
type StatusNote struct {
	ReplyTo string `json:"reply_to,omitempty"`
	// Tried is stored before it is posted, and Ref after.
	Tried bool     `json:"tried,omitempty"`
	Ref   chat.Ref `json:"ref,omitzero"`
	Shown string   `json:"shown,omitempty"` // a hash
}

// statusShare is how many of a chat's sends there are for each that a status note may have.
const statusShare = 3

// ShowStatus posts or edits a job's note, and calls save in each commit that changes it. Its error is as Transmit's.
func (o *Outbox) ShowStatus(ctx context.Context, job *work.Job, to chat.Place, note StatusNote, text rich.Text, save func(*store.Tx, StatusNote)) error {
	platform, err := o.Platform(to.Chat)
	if err != nil {
		return err
	}
	_, canFind := platform.(chat.Finder)
	shown := PostKey(text.String())
	if lost := note.Tried && note.Ref.Message == "" && !canFind; lost || note.Shown == shown {
		return nil
	}
	err = o.Store.View(ctx, func(tx *store.Tx) error {
		to.Chat = CurrentID(tx, to.Chat)
		return nil
	})
	if err != nil {
		return err
	}
	if o.Paced() {
		gap, now := statusShare*platform.Pace(to.Chat).Every, o.Store.Now()
		if o.Busy(to.Chat) {
			return work.Later(now.Add(gap))
		} else if at := o.statuses.take(to.Chat, now, gap); at.After(now) {
			return work.Later(at)
		}
	}

	record := func(tx *store.Tx) error {
		if save(tx, note); note.Ref.Message != "" {
			ForgetStatus(tx, job.ID)
			AddToChain(tx, to.Thread, note.Ref)
		}
		return nil
	}
	return o.Transmit(ctx, job, to.Chat, Sender{Party: "status notes"}, func(ctx context.Context, platform chat.Platform) (err error) {
		found := false
		if note.Ref.Message != "" {
			if err = platform.Edit(ctx, note.Ref, chat.Message{Text: text}); errors.Is(err, chat.ErrGone) {
				err = nil // someone deleted it
			}
		} else {
			note.Tried = true
			if err := job.Update(record); err != nil {
				return err
			}
			note.Ref, found, err = o.PostOnce(ctx, job, platform, OnPlatform(to), chat.Message{Text: text, ReplyTo: note.ReplyTo, Key: statusKey(job.ID)})
			if _, unsent := errors.AsType[*chat.RateLimitError](err); unsent {
				note.Tried = false
				_ = job.Update(record) // if not, it is only missing
			}
		}
		if err != nil {
			return err
		}
		if note.Shown = shown; found {
			note.Shown = "" // it has an earlier attempt's text
		}
		if err := job.Update(record); err != nil || !found {
			return err
		}
		return work.Later(o.Store.Now())
	})
}

func statusKey(job string) string { return PostKey("status", job) }

// ForgetStatus goes in the commit that is done with a job's note.
func ForgetStatus(tx *store.Tx, job string) { ForgetAttempt(tx, statusKey(job)) }

// statusTurns says, by chat, when this process may next send a status note.
type statusTurns struct {
	mu   sync.Mutex
	next map[string]time.Time
}

// take returns when the chat's next turn is, and uses it up if that is now.
func (s *statusTurns) take(chatID string, now time.Time, gap time.Duration) time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	if next := s.next[chatID]; next.After(now) {
		return next
	}
	if s.next == nil {
		s.next = map[string]time.Time{}
	}
	maps.DeleteFunc(s.next, func(_ string, next time.Time) bool { return !next.After(now) })
	s.next[chatID] = now.Add(gap)
	return now
}
