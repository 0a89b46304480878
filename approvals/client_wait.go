package approvals

import (
	"context"
	"errors"
	"time"

	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/tools"
	"nodbot/store"
	"nodbot/store/work"
)

const callTopic = "call/"

// runFor starts a call only while its caller is there. gone means that the caller, or nodbot, left first.
func (g *Gate) runFor(caller context.Context, job *work.Job, call calls.Call, progress func(string)) (gone bool, err error) {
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

// await follows a call until it ends or the wait does. With an error, it returns the call as last seen.
func (g *Gate) await(ctx, wait context.Context, r ClientRequest, call calls.Call, tool tools.Tool) (calls.Call, tools.Result, error) {
	leaveBy, _ := wait.Deadline()
	for {
		id := call.ID
		changed, stopListening := g.worker.Listen(callTopic + id)
		next, result, job, err := g.step(ctx, r, id, tool, time.Until(leaveBy))
		if err != nil {
			stopListening()
			return call, tools.Result{}, err
		}
		call = next
		if job != nil {
			go func() { _, _ = g.runFor(wait, job, next, nil) }() // the call's record tells how that went
		}
		waiting := call.State.Open() && (call.ID != id || r.pause(wait, call, changed))
		stopListening()
		if !waiting {
			return call, result, nil
		}
	}
}

// pause waits for news of an open call, and reports whether the wait goes on.
func (r ClientRequest) pause(wait context.Context, call calls.Call, changed <-chan struct{}) bool {
	if r.Progress != nil && call.State == calls.Pending {
		r.Progress(msg.WaitingForApproval.With(call.ID).String())
	} else if r.Progress != nil {
		r.Progress(call.Progress.Or(msg.ApprovedAndRunning).String())
	}
	if call.State == calls.Running {
		r.Draining = nil
	}
	select {
	case <-changed:
	case <-time.After(waitPoll):
	case <-r.Draining:
		return false
	case <-wait.Done():
	}
	return wait.Err() == nil
}

// step moves a client's call on as far as one commit can, and delivers it if it has ended.
func (g *Gate) step(ctx context.Context, r ClientRequest, id string, tool tools.Tool, left time.Duration) (call calls.Call, result tools.Result, job *work.Job, err error) {
	err = g.updateFor(ctx, func(tx *store.Tx) {
		result, job = tools.Result{}, nil
		var found bool
		if call, found = calls.Latest(tx, id); !found {
			tx.Fail(errors.New("the call is no longer in the store"))
			return
		}
		switch {
		case call.State == calls.Released && call.Run == "":
			// One approval lets one caller through, and that was another.
			call = g.submitOrJoin(tx, r.Request, tool)
			if call.State == calls.Approved {
				g.release(tx, r, &call, tool)
			}
		case call.State == calls.Approved && call.Runner == calls.ByCaller:
			g.release(tx, r, &call, tool)
		case call.State == calls.Approved && call.Card != nil:
			job = g.worker.Take(tx, runTask, call.ID)
		}

		if awaitsCaller(call) && (call.ID != id || callerHasGone(call)) {
			g.expectCaller(tx, &call, left)
		} else if call.Card != nil && !call.State.Open() {
			g.worker.Cancel(tx, absenceTask, call.ID)
		}
		first, joinable := joins.Get(tx, joinKey(r.Request))
		switch {
		case call.State.Open() && call.Card != nil && !joinable:
			joins.Put(tx, joinKey(r.Request), call.ID) // it needed no card at first, and now asks afresh
		case !call.State.Open() && call.Run == "":
			result, _ = calls.Results.Get(tx, call.ID)
			if latest, _ := calls.Latest(tx, first); joinable && latest.ID == call.ID {
				joins.Delete(tx, joinKey(r.Request))
			}
		}
	})
	return call, result, job, err
}
