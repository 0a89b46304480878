package approvals

import (
	"cmp"
	"context"
	"errors"
	"time"

	"nodbot/store"
	"nodbot/store/work"
)

// runFor starts a call only while its caller is there. gone means that the caller, or nodbot, left first.
func (g *Gate) runFor(caller context.Context, job *work.Job, call Call, progress func(string)) (gone bool, err error) {
	var left error
	err = job.Run(func(ctx context.Context, job *work.Job) error {
		// From the caller's, so that its end is seen at once.
		waiting, cancel := context.WithCancelCause(caller)
		defer cancel(nil)
		defer context.AfterFunc(ctx, func() { cancel(context.Cause(ctx)) })()
		err := g.start(waiting, job, call, progress)
		if waiting.Err() == nil || !errors.Is(err, context.Cause(waiting)) {
			return err
		}
		// The task's handler cancels a call with no card, and keeps an approval for the retry.
		left = err
		return work.Later(g.store.Now())
	})
	switch {
	case errors.Is(left, work.ErrInterrupted):
		return false, nil // the call's record says who stopped it
	case left != nil, errors.Is(err, work.ErrDraining):
		return true, nil
	}
	return false, err
}

// await follows a call until it ends or patience does. With an error, it returns the call as last seen.
func (g *Gate) await(ctx, patience context.Context, v Visit, call Call, tool Tool) (Call, Result, error) {
	for {
		id := call.ID
		changed, stopListening := g.worker.Listen(callTopic + id)
		next, result, job, err := g.step(ctx, v, id, tool)
		if err != nil {
			stopListening()
			return call, Result{}, err
		}
		call = next
		if job != nil {
			go func() { _, _ = g.runFor(patience, job, next, nil) }() // the call's record tells how that went
		}
		waiting := call.State.Open() && (call.ID != id || v.pause(patience, call, changed))
		stopListening()
		if !waiting {
			return call, result, nil
		}
	}
}

// pause waits for news of an open call, and reports whether the visit goes on.
func (v Visit) pause(patience context.Context, call Call, changed <-chan struct{}) bool {
	if v.Progress != nil && call.State == Pending {
		v.Progress("Waiting for approval of call " + call.ID)
	} else if v.Progress != nil {
		v.Progress(cmp.Or(call.Progress, "Approved, and running"))
	}
	if call.State == Running {
		v.Hurry = nil
	}
	select {
	case <-changed:
	case <-time.After(attendPoll):
	case <-v.Hurry:
		return false
	case <-patience.Done():
	}
	return patience.Err() == nil
}

// step moves an attended call on as far as one commit can, and delivers it if it has ended.
func (g *Gate) step(ctx context.Context, v Visit, id string, tool Tool) (call Call, result Result, job *work.Job, err error) {
	err = g.updateFor(ctx, func(tx *store.Tx) {
		result, job = Result{}, nil
		var found bool
		if call, found = g.Latest(tx, id); !found {
			tx.Fail(errors.New("the call is no longer in the store"))
			return
		}
		switch {
		case call.State == Released && call.Run == "":
			// One approval lets one caller through, and that was another.
			call = g.submitOrJoin(tx, v.Request, tool, true)
			if call.State == Approved {
				g.release(tx, v, &call, tool)
			}
		case call.State == Approved && call.Runner == ByCaller:
			g.release(tx, v, &call, tool)
		case call.State == Approved && call.Card != nil:
			job = g.worker.Take(tx, runTask, call.ID)
		}

		first, joinable := joins.Get(tx, v.joinKey())
		switch {
		case call.State.Open() && call.Card != nil && !joinable:
			joins.Put(tx, v.joinKey(), call.ID) // it needed no card at first, and now asks afresh
		case !call.State.Open() && call.Run == "":
			result, _ = results.Get(tx, call.ID)
			if latest, _ := g.Latest(tx, first); joinable && latest.ID == call.ID {
				joins.Delete(tx, v.joinKey())
			}
		}
	})
	return call, result, job, err
}
