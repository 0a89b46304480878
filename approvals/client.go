package approvals

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"time"

	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/policy"
	"nodbot/approvals/tools"
	"nodbot/store"
	"nodbot/store/work"
)

// joins holds, by session and request, the carded call whose outcome its client has yet to get.
const joins store.Table[string] = "join/"

const (
	// waitPoll is the safety net for a lost notification.
	waitPoll = 3 * time.Second
	// clientCommitTime bounds each of a client's commits.
	clientCommitTime = 15 * time.Second
)

// ClientRequest is one request of a client, which waits for its own call.
type ClientRequest struct {
	// Request has the client's Session, and ByGateway or ByCaller for its Runner.
	calls.Request
	// MaxWait is how long to wait, in all, for people and for room on a server.
	MaxWait time.Duration
	// Draining, once closed, ends the wait for a call that is not running.
	Draining <-chan struct{}
	// Progress, if set, hears how the call stands. It must not block.
	Progress func(string)
	// Begin, if set, starts the work of a ByCaller call in the commit that releases it,
	// and returns the call's Run. The same request then joins that call until Delivered.
	Begin func(*store.Tx, calls.Call) (run string, err error)
}

// RefusedError is a request that was turned away before it became a call.
type RefusedError struct{ error }

func (e RefusedError) Unwrap() error { return e.error }

// CallAndWait decides a client's request and, while the client is there, runs it.
// If the call is still open when the wait ends, the same request joins it later.
// The Result is set if the server answered.
func (g *Gate) CallAndWait(ctx context.Context, r ClientRequest) (calls.Call, tools.Result, error) {
	leaveBy := time.Now().Add(r.MaxWait)
	tool, _ := g.tools.Known().Find(r.Tool)
	if r.Runner == calls.ByCaller {
		tool, _ = g.tools.Known().FindFor(r.Session.Client, r.Tool)
	}
	slot := g.reserveAhead(ctx, r, tool)
	if slot != nil {
		defer func() {
			if slot != nil {
				slot.Release()
			}
		}()
		// The server may have changed since it was last asked.
		tool, _ = slot.Tool(r.Tool)
	}

	var call calls.Call
	var job *work.Job
	var refused error
	err := g.updateFor(ctx, func(tx *store.Tx) {
		job = nil
		if refused = g.Budget.CheckRate(tx, r.Caller()); refused != nil {
			return
		}
		call = g.submitOrJoin(tx, r.Request, tool)
		g.expectCaller(tx, &call, r.MaxWait)
		switch {
		case call.Card != nil || call.State != calls.Approved:
		case r.Runner == calls.ByCaller:
			g.release(tx, r, &call, tool)
		case slot == nil:
			g.dispatch(tx, &call)
			job = g.worker.Take(tx, runTask, call.ID)
		case g.claim(tx, &call, tool, calls.Preview{}):
			job = g.worker.Take(tx, runTask, call.ID)
		}
	})
	switch {
	case err != nil:
		return calls.Call{}, tools.Result{}, err
	case refused != nil:
		return calls.Call{}, tools.Result{}, RefusedError{refused}
	case job != nil && call.State == calls.Running:
		var result tools.Result
		err = job.Run(func(ctx context.Context, _ *work.Job) (err error) {
			call, result, err = g.send(ctx, job, slot, tool, call, r.Progress)
			return err
		})
		if errors.Is(err, work.ErrDraining) {
			err = job.Finish(whileIn(call.ID, calls.Running, func(tx *store.Tx, stored *calls.Call) {
				g.end(tx, stored, calls.Failed, msg.NotSentStopping)
				call = *stored
			}))
		}
		return call, result, err
	case job == nil && call.Card == nil && call.Successor == "":
		return call, tools.Result{}, nil
	}

	if slot != nil {
		slot.Release()
		slot = nil
	}
	wait, cancel := context.WithDeadline(ctx, leaveBy)
	defer cancel()
	if job != nil {
		if gone, err := g.runFor(wait, job, call, r.Progress); gone {
			return call, tools.Result{}, ctx.Err()
		} else if err != nil {
			call.State = calls.Running // or it may have been
			return call, tools.Result{}, err
		}
	}
	call, result, err := g.await(ctx, wait, r, call, tool)
	if ctx.Err() != nil && awaitsCaller(call) {
		g.callerHungUp(ctx, call.ID)
	}
	return call, result, err
}

// updateFor commits only while the caller is there. Once begun, it outlasts
// the caller, since a commit that is cut short leaves its outcome unknown.
func (g *Gate) updateFor(caller context.Context, change func(*store.Tx)) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(caller), clientCommitTime)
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
func (g *Gate) reserveAhead(ctx context.Context, r ClientRequest, tool tools.Tool) tools.Slot {
	if tool.Name == "" || r.Runner != calls.ByGateway {
		return nil
	}
	if slot := g.tools.TryReserve(tool.Server); slot != nil {
		return slot
	}
	// Only a call that may well run is worth a wait, or the start of a server.
	var status policy.ToolPolicy
	err := g.store.ViewCached(ctx, func(tx *store.Tx) error {
		status = g.Explain(tx, r.Caller(), tool, nil)
		return nil
	})
	if err != nil || !status.Usable() || (!status.Granted && (status.Level != policy.Auto || !status.NeverAuto.IsZero())) {
		return nil
	}
	waiting, cancel := context.WithTimeout(ctx, r.MaxWait/4)
	defer cancel()
	// After a failure the call goes the long way, which records why.
	slot, err := g.tools.Reserve(waiting, tool.Server, r.Session.ID(), false, func() {})
	if err != nil {
		return nil
	}
	return slot
}

func (g *Gate) submitOrJoin(tx *store.Tx, r calls.Request, tool tools.Tool) calls.Call {
	if id, joinable := joins.Get(tx, joinKey(r)); joinable {
		call, _ := calls.Latest(tx, id)
		fresh := call.State != calls.Expired && tx.Now().Before(call.Ended.Add(call.Terms.Timeout))
		stranger := call.AgentSession != r.AgentSession
		if call.State == calls.Pending && stranger {
			// An MCP client begins a new session whenever it reconnects. People have yet to answer, so it takes the card over.
			call.AgentSession = r.AgentSession
			calls.Records.Put(tx, call.ID, call)
		}
		if inherits := call.State == calls.Approved && stranger; !inherits && (call.State.Open() || fresh || call.Run != "") {
			return call
		}
		joins.Delete(tx, joinKey(r))
	}
	call := g.submit(tx, r, tool)
	if call.Card != nil {
		joins.Put(tx, joinKey(r), call.ID)
	}
	return call
}

func forgetJoin(tx *store.Tx, call calls.Call) {
	if call.Runner == calls.ByWorker || call.Card == nil && call.Run == "" {
		return
	}
	if id, _ := joins.Get(tx, joinKey(call.Request)); id == call.ID {
		joins.Delete(tx, joinKey(call.Request))
	}
}

// release hands an approved call to the caller who runs it, if all that
// allowed it still holds. Otherwise call becomes the one that asks afresh, if any.
func (g *Gate) release(tx *store.Tx, r ClientRequest, call *calls.Call, tool tools.Tool) {
	if !g.claim(tx, call, tool, calls.Preview{}) {
		*call, _ = calls.Latest(tx, call.ID)
		return
	}
	if r.Begin == nil {
		g.end(tx, call, calls.Released, msg.Message{})
		return
	}
	var err error
	if call.Run, err = r.Begin(tx, *call); err != nil {
		g.end(tx, call, calls.Failed, msg.Of(err))
		return
	}
	joins.Put(tx, joinKey(call.Request), call.ID)
	g.end(tx, call, calls.Released, msg.BeganRun.With(call.Run))
}

// joinKey is equal for requests that would do the same, with paths that lead to the same files.
// A hook's requests, which have a place, must also come from the same session of its agent.
func joinKey(r calls.Request) string {
	place := ""
	if r.Folder != "" || r.Project != "" || len(r.Links) > 0 {
		facts := fmt.Appendf(nil, "%q %q %q", r.Folder, r.Project, r.Links)
		if r.AgentSession != "" {
			facts = fmt.Appendf(facts, " %q", r.AgentSession)
		}
		if disk := r.Disk; disk != nil && len(disk.Links)+len(disk.Matches)+len(disk.Failed) > 0 {
			facts = fmt.Appendf(facts, " %q", *disk)
		}
		digest := sha256.Sum256(facts)
		place = hex.EncodeToString(digest[:16])
	}
	return r.Session.Key() + string(r.Runner) + "|" + place + "|" + r.Fingerprint()
}
