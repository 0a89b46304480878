package outbox

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"nodbot/bot/chat"
	"nodbot/store"
	"nodbot/store/work"
)

const (
	// searchTries is how often a message is held back because the chat cannot be searched for it.
	searchTries = 6
	// slowPost is well under a lease.
	slowPost = 5 * time.Second
	// lookAgainAfter gives a post that is still on its way the time to land.
	lookAgainAfter = 45 * time.Second
)

const repeatsTask work.Kind = "repeats"

// attempts says, by key, when a message that is not yet on record was first sent. It may have arrived.
const attempts store.Table[time.Time] = work.Keys + "attempt/"

// PostKey names a message across the attempts to post it. The chat can read it, so it is a hash.
func PostKey(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:12])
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
		} else if job.TakenOver {
			o.lookAgainLater(tx, to, m.Key, first)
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
	slow := time.Since(began) > slowPost
	if slow {
		defer func() { // at worst a repeat stays
			_ = job.UpdateWithoutLease(func(tx *store.Tx) error { o.lookAgainLater(tx, to, m.Key, first); return nil })
		}()
	}
	// A holder that was paused past its lease posts beside the next one. Both look again, so the later sees both.
	if tried && err == nil || slow {
		if kept, found, _ := o.FindPosted(context.WithoutCancel(ctx), job, finder, to, m.Key, first); found {
			return kept, kept != ref, nil
		}
	}
	return ref, false, err
}

// search is the id of a repeatsTask.
type search struct {
	In    chat.Place `json:"in"`
	Key   string     `json:"key"`
	Since time.Time  `json:"since"`
	// Asked keeps one holder's search from taking the place of another's.
	Asked time.Time `json:"asked"`
}

func (o *Outbox) lookAgainLater(tx *store.Tx, in chat.Place, key string, since time.Time) {
	id, _ := json.Marshal(search{in, key, since, tx.Now()}) // it holds only strings and times
	o.Worker.Schedule(tx, repeatsTask, string(id), tx.Now().Add(lookAgainAfter))
}

// removeRepeats is for a post that landed after every holder had looked, or whose holder died before it could.
func (o *Outbox) removeRepeats(ctx context.Context, job *work.Job) error {
	var s search
	if err := json.Unmarshal([]byte(job.ID), &s); err != nil {
		return err
	}
	finder, can := o.Platforms[chat.PlatformOf(s.In.Chat)].(chat.Finder)
	if !can {
		return nil
	}
	_, _, err := o.FindPosted(ctx, job, finder, s.In, s.Key, s.Since)
	return err
}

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
