package approvals

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"nodbot/approvals/audit"
	"nodbot/approvals/policy"
	"nodbot/store"
	"nodbot/store/work"
)

// smallResult is about what any commit writes.
const smallResult = 4 << 10

// lateResults marks the calls whose late result is in the log.
const lateResults store.Table[struct{}] = "late/"

// run is the handler of a call's task. The task's lease is the call's.
func (g *Gate) run(ctx context.Context, job *work.Job) error {
	call, err := g.load(ctx, job.ID)
	switch {
	case err != nil:
		return err
	case call.State == Running:
		// Only the job that claimed a call sends it, and this is another.
		return job.Finish(g.endIf(job.ID, Running, Unknown, cmp.Or(call.Detail, "nodbot lost track of it while it ran")))
	case call.State == Approved && call.Order.Stopper.ID != "":
		stopper := call.Order.Stopper
		return job.Finish(g.endIf(job.ID, Approved, Cancelled, "it was to follow "+stopper.Tool+" (call "+stopper.ID+"), which did not succeed"))
	case call.State == Approved && call.Runner == ByWorker:
		return g.start(ctx, job, call, nil)
	case call.State == Approved && call.Card == nil:
		return job.Finish(g.endIf(job.ID, Approved, Cancelled, "its caller had gone before it could start"))
	}
	return nil
}

// giveUp ends a call whose task keeps crashing the process.
func (g *Gate) giveUp(tx *store.Tx, id string) error {
	const cause = "it kept crashing nodbot, whose log says more"
	if call, _ := calls.Get(tx, id); call.State == Running {
		g.end(tx, &call, Unknown, cause)
	} else if call.State.Open() {
		g.end(tx, &call, Cancelled, cause)
	}
	return nil
}

func (g *Gate) load(ctx context.Context, id string) (call Call, err error) {
	err = g.store.View(ctx, func(tx *store.Tx) error {
		call, _ = calls.Get(tx, id)
		return nil
	})
	return call, err
}

// whileIn is a transaction that changes a call only if it is still in that state.
func whileIn(id string, state State, change func(*store.Tx, *Call)) func(*store.Tx) error {
	return func(tx *store.Tx) error {
		if call, _ := calls.Get(tx, id); call.State == state {
			change(tx, &call)
		}
		return nil
	}
}

func (g *Gate) endIf(id string, from, to State, detail string) func(*store.Tx) error {
	return whileIn(id, from, func(tx *store.Tx, call *Call) { g.end(tx, call, to, detail) })
}

// start takes an approved call through a server's slot, its preview and its claim, to its end.
func (g *Gate) start(ctx context.Context, job *work.Job, call Call, progress func(string)) error {
	left := call.Deadline.Sub(g.store.Now())
	if left <= 0 {
		return job.Finish(whileIn(call.ID, Approved, func(tx *store.Tx, call *Call) { g.expireIfDue(tx, call) }))
	}
	waiting, cancel := context.WithTimeout(ctx, left)
	defer cancel()
	slot, err := g.tools.Reserve(waiting, call.Server, call.Card != nil, func() {
		g.report(job, call, Approved, "Queued behind other calls to "+call.Server)
	})
	switch {
	case err != nil && ctx.Err() != nil:
		return context.Cause(ctx)
	case err != nil && waiting.Err() != nil:
		return job.Finish(g.endIf(call.ID, Approved, Expired, "it was allowed, but its server had no room for it in time"))
	case err != nil:
		return job.Finish(g.endIf(call.ID, Approved, Failed, "it was not sent: "+err.Error()))
	}
	defer slot.Release()

	tool, found := slot.Tool(call.Tool)
	if !found {
		return job.Finish(g.endIf(call.ID, Approved, Failed, "it was not sent: its server no longer has this tool"))
	}
	var preview Preview
	if call.previewed() && definitionOf(g.Policy(), tool) == call.Definition {
		if preview, err = g.preview(ctx, job, slot, call); err != nil {
			return err
		}
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}

	claimed := false
	err = job.Update(func(tx *store.Tx) error {
		call, _ = calls.Get(tx, job.ID)
		if claimed = g.claim(tx, &call, tool, preview); !claimed {
			job.Complete(tx)
		}
		return nil
	})
	if errors.Is(err, store.ErrUnknown) {
		return g.disown(job)
	}
	if err != nil || !claimed {
		return err
	}
	_, _, err = g.send(job, slot, tool, call, progress)
	return err
}

// claim moves a call to Running, if all that allowed it still holds.
func (g *Gate) claim(tx *store.Tx, call *Call, tool Tool, preview Preview) bool {
	if call.State != Approved || g.expireIfDue(tx, call) {
		return false
	}
	p := g.Policy()
	d := g.review(tx, p, *call)
	switch {
	case d.Outcome == policy.Refuse:
		g.end(tx, call, Cancelled, d.Reason)
	case definitionOf(p, tool) != call.Definition:
		g.askAfresh(tx, call, tool, Preview{}, "the tool or its server changed after it was allowed")
	case d.Outcome == policy.Ask && !p.Reached(d.Quorum, call.Votes, call.Requesters()):
		g.askAfresh(tx, call, tool, preview, "its approvals are not enough under the present config")
	case call.previewed() && preview.Hash == failedPreview:
		g.askAfresh(tx, call, tool, preview, "its target could not be checked again")
	case call.previewed() && !call.sameEffect(preview):
		g.askAfresh(tx, call, tool, preview, "its target changed after the card was shown")
	default:
		call.State, call.Started, call.Progress = Running, tx.Now(), ""
		g.spend(tx, p, call.Requester, call.Session, policy.Spend{Cost: d.Cost})
		entry := call.entry(audit.Started)
		entry.Cost = d.Cost.Float()
		g.audit.Append(tx, entry)
		g.save(tx, *call)
		tx.Replicate()
		return true
	}
	return false
}

// disown follows a claim that may or may not have been stored. Such a claim
// never permits a run, and this commit keeps it from landing later.
func (g *Gate) disown(job *work.Job) error {
	return job.Insist(func(tx *store.Tx) error {
		switch call, _ := calls.Get(tx, job.ID); call.State {
		case Running:
			g.end(tx, &call, Failed, "it was not sent: the store did not confirm its start")
		case Approved:
			g.worker.Schedule(tx, runTask, call.ID, tx.Now().Add(time.Second))
		default:
		}
		return nil
	})
}

// send makes the one request of a claimed call, and records how it ended.
// Neither a drain nor a lost lease cuts it short: only a person does.
func (g *Gate) send(job *work.Job, slot Slot, tool Tool, call Call, progress func(string)) (Call, Result, error) {
	reports, stopReports := g.relayProgress(job, call, progress)
	result, callErr := slot.Call(job.Interrupted(), tool, []byte(call.Args.JSON()), CallOptions{Timeout: call.Terms.RequestTimeout, Progress: reports})
	stopReports()

	state, detail := Succeeded, ""
	switch {
	case errors.Is(callErr, ErrNotSent):
		state, detail = Failed, callErr.Error()
	case callErr != nil:
		state, detail = Unknown, callErr.Error()
	case result.IsError:
		state, detail = Failed, result.Text()
	case len(result.Declined) > 0:
		detail = "its server asked for " + strings.Join(result.Declined, " and ") + ", which nodbot declined"
	}
	finish := func(kept Result) func(*store.Tx) error {
		return whileIn(call.ID, Running, func(tx *store.Tx, stored *Call) {
			if callErr == nil {
				results.Put(tx, stored.ID, kept)
				stored.ResultSize = kept.size()
				g.end(tx, stored, state, detail)
			} else {
				// A Detail so far says who stopped it.
				g.end(tx, stored, state, cmp.Or(stored.Detail, detail))
			}
			call = *stored
		})
	}
	kept := result
	if call.Runner == ByWorker {
		kept.Raw = nil
	}
	err := job.Finish(finish(kept))
	// If the store takes a small write and still not the result, it is the result that has no room.
	if err != nil && kept.size() > smallResult && job.Update(whileIn(call.ID, Running, func(tx *store.Tx, stored *Call) { calls.Put(tx, stored.ID, *stored) })) == nil {
		if err = job.Finish(finish(kept)); err != nil {
			g.log.Error("a call's result could not be kept", "call", call.ID, "bytes", kept.size(), "error", err)
			detail = fmt.Sprintf("its result of %d bytes could not be kept, because the store has no room for it", kept.size())
			kept = Result{IsError: result.IsError, Texts: []string{"The call " + string(state) + "; " + detail + "."}}
		}
	}
	if err != nil && !errors.Is(err, work.ErrLeaseLost) {
		err = job.Insist(finish(kept))
	}
	if err != nil && callErr == nil {
		g.recordLateResult(job, state)
	}
	return call, result, err
}

// recordLateResult is all that a holder may still commit once its lease is gone.
func (g *Gate) recordLateResult(job *work.Job, state State) {
	err := job.Admit(func(tx *store.Tx) error {
		_, logged := lateResults.Get(tx, job.ID)
		if call, _ := calls.Get(tx, job.ID); !logged && (call.State == Running || call.State == Unknown) {
			lateResults.Put(tx, job.ID, struct{}{})
			entry := call.entry(audit.LateResult)
			entry.Result = outcomeOf[state]
			g.audit.Append(tx, entry)
		}
		return nil
	})
	if err != nil {
		g.log.Error("a call's result could not be recorded, so it will end as unknown", "call", job.ID, "result", state, "error", err)
	}
}
