package outbox

import (
	"context"
	"errors"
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
)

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

// Busy reports whether a further send to the chat may cost someone a wait.
func (o *Outbox) Busy(chatID string) bool { return o.pacer.busy(chatID, o.Store.Now()) }
