package outbox

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"strings"
	"time"

	"nodbot/approvals/msg"
	"nodbot/bot/chat"
	"nodbot/store"
	"nodbot/store/work"
)

const (
	sendTime = 2 * time.Minute
	// crowdedWait is how long a send waits while its platform has too many under way.
	crowdedWait = time.Second
	// searchTries is how often a message is held back because the chat cannot be searched for it.
	searchTries = 6
)

// attempts says, by key, when a message that is not yet on record was first sent. It may have arrived.
const attempts store.Table[time.Time] = work.Keys + "attempt/"

// PostKey names a message across the attempts to post it. The chat can read it, so it is a hash.
func PostKey(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:12])
}

// Transmit makes one request to a chat, within its rate limit. Its error is a
// *chat.RefusedError, chat.ErrGone, or one for the job to end with and try again.
func (o *Outbox) Transmit(ctx context.Context, job *work.Job, chatID string, from Sender, request func(context.Context, chat.Platform) error) error {
	platform, err := o.Platform(chatID)
	if err != nil {
		return err
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	done, hasRoom := o.pacer.begin(platform.Name())
	if !hasRoom {
		return work.Later(o.Store.Now().Add(crowdedWait))
	}
	defer done()
	var pace chat.Pace
	if o.Paced() {
		pace = platform.Pace(chatID)
	}
	from.id = job.ID
	if at := o.pacer.wait(chatID, from, pace, o.Store.Now()); !at.IsZero() {
		return work.Later(at)
	}

	// A request that has begun outlasts a drain, or the next replica would send it again.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), sendTime)
	defer cancel()
	err = request(ctx, platform)
	if limited, is := errors.AsType[*chat.RateLimitError](err); is {
		until := o.Store.Now().Add(limited.RetryAfter)
		o.pacer.close(chatID, until, o.Store.Now())
		return work.Later(until)
	}
	if moved, is := errors.AsType[*chat.MovedError](err); is {
		followed := false
		err = job.Update(func(tx *store.Tx) error {
			o.Follow(tx, chatID, moved.To)
			followed = CurrentID(tx, chatID) != chatID
			return nil
		})
		if err == nil && !followed {
			return &chat.RefusedError{Cause: msg.Of(moved)}
		} else if err == nil {
			return work.Later(o.Store.Now())
		}
	}
	return err
}

// PostOnce posts a message, unless the platform can tell that an earlier attempt arrived.
// The commit that records the message must call ForgetAttempt.
func (o *Outbox) PostOnce(ctx context.Context, job *work.Job, platform chat.Platform, to chat.Place, m chat.Message) (ref chat.Ref, found bool, err error) {
	finder, can := platform.(chat.Finder)
	if !can || m.OnlyFor != "" {
		ref, err = platform.Post(ctx, to, m)
		return ref, false, err
	}
	var first time.Time
	began, tried := time.Now(), false
	err = job.Update(func(tx *store.Tx) error {
		if first, tried = attempts.Get(tx, m.Key); !tried {
			first = time.Now() // the platform does not go by the store's clock
			attempts.Put(tx, m.Key, first)
		}
		return nil
	})
	if err == nil && tried {
		ref, found, err = o.FindPosted(ctx, job, finder, to, m.Key, first)
	}
	if err != nil || found {
		return ref, found, err
	}

	ref, err = platform.Post(ctx, to, m)
	// A holder that was paused past its lease posts beside the next one. Both look again, so the later sees both.
	if tried && err == nil || time.Since(began) > slowPost {
		if kept, found, _ := o.FindPosted(context.WithoutCancel(ctx), job, finder, to, m.Key, first); found {
			return kept, kept != ref, nil
		}
	}
	return ref, false, err
}

// slowPost is well under a lease.
const slowPost = 5 * time.Second

// FindPosted takes a chat that cannot be searched to lack the message: twice is better than never.
func (o *Outbox) FindPosted(ctx context.Context, job *work.Job, finder chat.Finder, in chat.Place, key string, since time.Time) (chat.Ref, bool, error) {
	ref, found, err := finder.FindPosted(ctx, in, key, since)
	if _, refused := errors.AsType[*chat.RefusedError](err); refused || (err != nil && job.Failures >= searchTries) {
		o.Log.Warn("cannot tell whether a message arrived, so it may be posted twice", "chat", in.Chat, "error", err)
		return chat.Ref{}, false, nil
	}
	return ref, found, err
}

// FirstAttempt is when a message that is not on record was first sent, or zero if it never was.
func FirstAttempt(tx *store.Tx, key string) time.Time {
	first, _ := attempts.Get(tx, key)
	return first
}

// ForgetAttempt goes in the commit that records a message.
func ForgetAttempt(tx *store.Tx, key string) { attempts.Delete(tx, key) }

// Busy reports whether a further send to the chat may cost someone a wait.
func (o *Outbox) Busy(chatID string) bool { return o.pacer.busy(chatID, o.Store.Now()) }
