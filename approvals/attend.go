package approvals

import (
	"context"
	"errors"
	"time"

	"nodbot/approvals/policy"
	"nodbot/store"
	"nodbot/store/work"
)

// joins holds, by session and request, the carded call whose outcome its client has yet to get.
const joins store.Table[string] = "join/"

const (
	// attendPoll is the safety net for a lost notification.
	attendPoll = 3 * time.Second
	// attendCommitTime bounds each of a visit's commits.
	attendCommitTime = 15 * time.Second
)

// Visit is one request of a client, which waits for its own call.
type Visit struct {
	// Request has the client's Session, and ByGateway or ByCaller for its Runner.
	Request
	// Patience is how long to wait, in all, for people and for room on a server.
	Patience time.Duration
	// Hurry, once closed, ends the wait for a call that is not running.
	Hurry <-chan struct{}
	// Progress, if set, hears how the call stands. It must not block.
	Progress func(string)
	// Begin, if set, starts the work of a ByCaller call in the commit that releases it,
	// and returns the call's Run. The same request then joins that call until Delivered.
	Begin func(*store.Tx, Call) (run string, err error)
}

// RefusedError is a request that was turned away before it became a call.
type RefusedError struct{ error }

func (e RefusedError) Unwrap() error { return e.error }

// Attend decides a client's request and, while the client is there, runs it.
// If the call is still open when patience ends, the same request joins it later.
// The Result is set if the server answered.
func (g *Gate) Attend(ctx context.Context, v Visit) (Call, Result, error) {
	leaveBy := time.Now().Add(v.Patience)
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
	err := g.updateFor(ctx, func(tx *store.Tx) {
		job = nil
		if refused = g.Admit(tx, Caller{Actor: v.Requester, Session: v.Session}); refused != nil {
			return
		}
		call = g.submitOrJoin(tx, v.Request, tool, found)
		switch {
		case call.Card != nil || call.State != Approved:
		case v.Runner == ByCaller:
			g.release(tx, v, &call, tool)
		case slot == nil || g.claim(tx, &call, tool, Preview{}):
			job = g.worker.Take(tx, runTask, call.ID)
		}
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
		if errors.Is(err, work.ErrDraining) {
			err = job.Finish(whileIn(call.ID, Running, func(tx *store.Tx, stored *Call) {
				g.end(tx, stored, Failed, "it was not sent: nodbot is stopping")
				call = *stored
			}))
		}
		return call, result, err
	case job == nil && call.Card == nil && call.Successor == "":
		return call, Result{}, nil
	}

	if slot != nil {
		slot.Release()
		slot = nil
	}
	patience, cancel := context.WithDeadline(ctx, leaveBy)
	defer cancel()
	if job != nil {
		if gone, err := g.runFor(patience, job, call, v.Progress); gone {
			return call, Result{}, ctx.Err()
		} else if err != nil {
			call.State = Running // or it may have been
			return call, Result{}, err
		}
	}
	return g.await(ctx, patience, v, call, tool)
}

// updateFor commits only while the caller is there. Once begun, it outlasts
// the caller, since a commit that is cut short leaves its outcome unknown.
func (g *Gate) updateFor(caller context.Context, change func(*store.Tx)) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(caller), attendCommitTime)
	defer cancel()
	return g.store.Update(ctx, func(tx *store.Tx) error {
		if caller.Err() == nil {
			change(tx)
		}
		return caller.Err()
	})
}

// reserveAhead takes a slot for a call that is likely to need no card, so that
// its decision and its claim can share a commit.
func (g *Gate) reserveAhead(ctx context.Context, v Visit, tool Tool, found bool) Slot {
	if !found || v.Runner != ByGateway {
		return nil
	}
	var outlook policy.Outlook
	err := g.store.Glance(ctx, func(tx *store.Tx) error {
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
	return r.Session.key() + string(r.Runner) + "|" + r.place() + "|" + fingerprint(r.Tool, r.Args)
}

func (g *Gate) submitOrJoin(tx *store.Tx, r Request, tool Tool, found bool) Call {
	if id, joinable := joins.Get(tx, r.joinKey()); joinable {
		call, _ := g.Latest(tx, id)
		fresh := call.State != Expired && tx.Now().Before(call.Ended.Add(call.Terms.Timeout))
		if call.State.Open() || fresh || call.Run != "" {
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
	if call.Runner == ByWorker || call.Card == nil && call.Run == "" {
		return
	}
	if id, _ := joins.Get(tx, call.joinKey()); id == call.ID {
		joins.Delete(tx, call.joinKey())
	}
}

// release hands an approved call to the caller who runs it, if all that
// allowed it still holds. Otherwise call becomes the one that asks afresh, if any.
func (g *Gate) release(tx *store.Tx, v Visit, call *Call, tool Tool) {
	if !g.claim(tx, call, tool, Preview{}) {
		*call, _ = g.Latest(tx, call.ID)
		return
	}
	if v.Begin == nil {
		g.end(tx, call, Released, "")
		return
	}
	var err error
	if call.Run, err = v.Begin(tx, *call); err != nil {
		g.end(tx, call, Failed, err.Error())
		return
	}
	joins.Put(tx, call.joinKey(), call.ID)
	g.end(tx, call, Released, "it began run "+call.Run)
}
