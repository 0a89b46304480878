package approvals

import (
	"cmp"
	"context"
	"errors"
	"time"

	"nodbot/approvals/audit"
	"nodbot/approvals/policy"
	"nodbot/store"
	"nodbot/store/work"
)

// joins holds, by session and request, the carded call whose outcome its client has yet to get.
const joins store.Table[string] = "join/"

// attendPoll is the safety net for a lost notification.
const attendPoll = 3 * time.Second

// Visit is one request of a client, which waits for its own call.
type Visit struct {
	// Request has the client's Session, and ByGateway or ByCaller for its Runner.
	Request
	// Patience is how long to wait for a call that has a card.
	Patience time.Duration
	// Progress, if set, hears how the call stands. It must not block.
	Progress func(string)
}

// RefusedError is a request that was turned away before it became a call.
type RefusedError struct{ error }

// Attend decides a client's request and, while the client is there, runs it.
// If the call is still open when patience ends, the same request joins it later.
// The Result is set if the server answered.
func (g *Gate) Attend(ctx context.Context, v Visit) (Call, Result, error) {
	tool, found := g.tools.Known().Find(v.Tool)
	if v.Runner == ByCaller {
		tool, found = g.Find(v.Session, v.Tool)
	}
	slot := g.reserveAhead(ctx, v, tool, found)
	if slot != nil {
		defer func() {
			if slot != nil {
				slot.Release()
			}
		}()
		// The server may have changed since it was last asked.
		tool, found = slot.Tool(v.Tool)
	}

	var call Call
	var job *work.Job
	var refused error
	err := g.store.Update(ctx, func(tx *store.Tx) error {
		job = nil
		if refused = g.Admit(tx, Caller{Actor: v.Requester, Session: v.Session}); refused != nil {
			return nil
		}
		call = g.submitOrJoin(tx, v.Request, tool, found)
		switch {
		case call.Card != nil || call.State != Approved:
		case v.Runner == ByCaller:
			g.release(tx, &call, tool)
		case slot == nil || g.claim(tx, &call, tool, Preview{}):
			job = g.worker.Take(tx, runTask, call.ID)
		}
		return nil
	})
	switch {
	case err != nil:
		return Call{}, Result{}, err
	case refused != nil:
		return Call{}, Result{}, RefusedError{refused}
	case job != nil && call.State == Running:
		var result Result
		err = job.Run(func(context.Context, *work.Job) (err error) {
			call, result, err = g.send(job, slot, tool, call, v.Progress)
			return err
		})
		return call, result, err
	case job == nil && call.Card == nil && call.Successor == "":
		return call, Result{}, nil
	}

	if slot != nil {
		slot.Release()
		slot = nil
	}
	if job != nil {
		if err := g.runFor(ctx, job, call, v.Progress); err != nil {
			return call, Result{}, err
		}
	}
	return g.await(ctx, v, call.ID, tool)
}

// reserveAhead takes a slot for a call that is likely to need no card, so that
// its decision and its claim can share a commit.
func (g *Gate) reserveAhead(ctx context.Context, v Visit, tool Tool, found bool) Slot {
	if !found || v.Runner != ByGateway {
		return nil
	}
	var outlook policy.Outlook
	err := g.store.View(ctx, func(tx *store.Tx) error {
		outlook = g.Explain(tx, Caller{Actor: v.Requester, Session: v.Session}, tool, nil)
		return nil
	})
	if err != nil || !outlook.Usable() || (!outlook.Granted && (outlook.Level != policy.Auto || outlook.NeverAuto != "")) {
		return nil
	}
	waiting, cancel := context.WithTimeout(ctx, v.Patience/4)
	defer cancel()
	// After a failure the call goes the long way, which records why.
	slot, err := g.tools.Reserve(waiting, tool.Server, false, func() {})
	if err != nil {
		return nil
	}
	return slot
}

func (r Request) joinKey() string {
	return r.Session.key() + string(r.Runner) + "|" + r.Folder + "|" + fingerprint(r.Tool, r.Args)
}

func (g *Gate) submitOrJoin(tx *store.Tx, r Request, tool Tool, found bool) Call {
	if id, joinable := joins.Get(tx, r.joinKey()); joinable {
		call, _ := g.Latest(tx, id)
		fresh := call.State != Expired && tx.Now().Before(call.Ended.Add(call.Terms.Timeout))
		if call.State.Open() || fresh {
			return call
		}
		joins.Delete(tx, r.joinKey())
	}
	if !found {
		return g.noSuchTool(tx, r)
	}
	call := g.submit(tx, r, tool)
	if call.Card != nil {
		joins.Put(tx, r.joinKey(), call.ID)
	}
	return call
}

func forgetJoin(tx *store.Tx, call Call) {
	if call.Runner == ByWorker || call.Card == nil {
		return
	}
	if id, _ := joins.Get(tx, call.joinKey()); id == call.ID {
		joins.Delete(tx, call.joinKey())
	}
}

// release hands an approved call to the caller who runs it, if all that
// allowed it still holds. Otherwise call becomes the one that asks afresh, if any.
func (g *Gate) release(tx *store.Tx, call *Call, tool Tool) {
	if g.claim(tx, call, tool, Preview{}) {
		g.end(tx, call, Released, "")
	} else {
		*call, _ = g.Latest(tx, call.ID)
	}
}

// runFor starts a call only while its caller is there.
func (g *Gate) runFor(caller context.Context, job *work.Job, call Call, progress func(string)) error {
	var gone error
	err := job.Run(func(ctx context.Context, job *work.Job) error {
		// From the caller's, so that its end is seen at once.
		waiting, cancel := context.WithCancelCause(caller)
		defer cancel(nil)
		defer context.AfterFunc(ctx, func() { cancel(context.Cause(ctx)) })()
		if err := g.start(waiting, job, call, progress); waiting.Err() == nil || err == nil {
			return err
		}
		// The task's handler cancels a call with no card, and keeps an approval for the retry.
		gone = context.Cause(waiting)
		return work.Later(g.store.Now())
	})
	if errors.Is(gone, work.ErrInterrupted) {
		return nil // the call's record says who stopped it
	}
	return cmp.Or(gone, err)
}

// await follows a call until it ends or patience does.
func (g *Gate) await(ctx context.Context, v Visit, id string, tool Tool) (Call, Result, error) {
	patience, cancel := context.WithTimeout(ctx, v.Patience)
	defer cancel()
	for {
		changed, stopListening := g.worker.Listen(callTopic + id)
		call, result, job, err := g.step(ctx, v, id, tool)
		if job != nil {
			go func() { _ = g.runFor(patience, job, call, nil) }() // the call's record tells how that went
		}
		if err == nil && call.State.Open() && call.ID == id {
			if v.Progress != nil && call.Progress != "" {
				v.Progress(call.Progress)
			}
			select {
			case <-changed:
			case <-time.After(attendPoll):
			case <-patience.Done():
			}
		}
		stopListening()
		if err != nil || !call.State.Open() || patience.Err() != nil {
			return call, result, err
		}
		id = call.ID
	}
}

// step moves an attended call on as far as one commit can, and delivers it if it has ended.
func (g *Gate) step(ctx context.Context, v Visit, id string, tool Tool) (call Call, result Result, job *work.Job, err error) {
	err = g.store.Update(ctx, func(tx *store.Tx) error {
		result, job = Result{}, nil
		var found bool
		if call, found = g.Latest(tx, id); !found {
			return errors.New("the call is no longer in the store")
		}
		switch {
		case call.State == Released:
			// One approval lets one caller through, and that was another.
			call = g.submitOrJoin(tx, v.Request, tool, true)
			if call.State == Approved && call.Card == nil {
				g.release(tx, &call, tool)
			}
		case call.State == Approved && call.Runner == ByCaller:
			g.release(tx, &call, tool)
		case call.State == Approved && call.Decision != audit.Auto:
			job = g.worker.Take(tx, runTask, call.ID)
		}
		if call.State.Open() {
			return nil
		}
		result, _ = results.Get(tx, call.ID)
		if first, joinable := joins.Get(tx, v.joinKey()); joinable {
			if latest, _ := g.Latest(tx, first); latest.ID == call.ID {
				joins.Delete(tx, v.joinKey())
			}
		}
		return nil
	})
	if err != nil {
		job = nil
	}
	return call, result, job, err
}
