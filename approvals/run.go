package approvals

import (
	"cmp"
	"context"
	"errors"
	"time"

	"nodbot/approvals/audit"
	"nodbot/approvals/calls"
	"nodbot/approvals/effects"
	"nodbot/approvals/msg"
	"nodbot/approvals/policy"
	"nodbot/approvals/preview"
	"nodbot/approvals/tools"
	"nodbot/store"
	"nodbot/store/work"
)

// run is the handler of a call's task. The task's lease is the call's.
func (g *Gate) run(ctx context.Context, job *work.Job) error {
	call, err := g.load(ctx, job.ID)
	switch stopper := call.Order.Stopper; {
	case err != nil:
		return err
	case call.State == calls.Running:
		// Only the job that claimed a call sends it, and this is another.
		return job.Finish(g.endIf(job.ID, calls.Running, calls.Unknown, call.Detail.Or(msg.LostTrack)))
	case call.State != calls.Approved:
		return nil
	case stopper.ID != "":
		return job.Finish(g.endIf(job.ID, calls.Approved, calls.Cancelled, msg.EarlierCallFailed.With(stopper.Tool, stopper.ID)))
	case call.Kind == calls.PlanCall:
		return g.startPlan(ctx, job, call)
	case call.Runner == calls.ByWorker:
		return g.start(ctx, job, call, nil)
	case call.Card == nil:
		return job.Finish(g.endIf(job.ID, calls.Approved, calls.Cancelled, msg.CallerGone))
	}
	return nil
}

// start takes an approved call through a server's slot, its preview and its claim, to its end.
func (g *Gate) start(ctx context.Context, job *work.Job, call calls.Call, progress func(string)) error {
	left := call.Deadline.Sub(g.store.Now())
	if left <= 0 {
		return job.Finish(whileIn(call.ID, calls.Approved, func(tx *store.Tx, call *calls.Call) { g.expireIfDue(tx, call) }))
	}
	waiting, cancel := context.WithTimeout(ctx, left)
	defer cancel()
	slot, err := g.tools.Reserve(waiting, call.Server, call.Session.ID(), call.Card != nil, func() {
		g.report(job, call, calls.Approved, msg.QueuedBehind.With(call.Server))
	})
	switch {
	case err != nil && ctx.Err() != nil:
		return context.Cause(ctx)
	case err != nil && waiting.Err() != nil:
		return job.Finish(g.endIf(call.ID, calls.Approved, calls.Expired, msg.NoRoomInTime))
	case err != nil:
		return job.Finish(g.endIf(call.ID, calls.Approved, calls.Failed, msg.NotSent.With(err.Error())))
	}
	defer slot.Release()

	tool, found := slot.Tool(call.Tool)
	if !found {
		return job.Finish(g.endIf(call.ID, calls.Approved, calls.Failed, msg.NotSentToolGone))
	}
	var now calls.Preview
	var obstacle msg.Message
	if call.IsUndo() {
		obstacle, err = g.checkUndo(ctx, job, slot, call, new([]tools.FileChange))
	} else if call.Previewed() && calls.DefinitionOf(g.Policy(), tool) == call.Definition {
		now, err = g.preview(ctx, job, slot, call)
	}
	if err := cmp.Or(err, context.Cause(ctx)); err != nil {
		return err
	} else if !obstacle.IsZero() {
		return job.Finish(g.endIf(call.ID, calls.Approved, calls.Cancelled, obstacle))
	}

	claimed := false
	err = job.Update(func(tx *store.Tx) error {
		call, _ = calls.Get(tx, job.ID)
		if claimed = g.claim(tx, &call, tool, now); !claimed {
			job.Complete(tx)
		}
		return nil
	})
	if errors.Is(err, store.ErrUnknown) {
		return g.abortClaim(job)
	}
	if err != nil || !claimed {
		return err
	}
	_, _, err = g.send(ctx, job, slot, tool, call, progress)
	return err
}

// claim moves a call to Running, if all that allowed it still holds.
func (g *Gate) claim(tx *store.Tx, call *calls.Call, tool tools.Tool, now calls.Preview) bool {
	if call.State != calls.Approved || g.expireIfDue(tx, call) {
		return false
	}
	if call.Card == nil && call.Created.Equal(tx.Now()) { // this very commit has decided it
		g.markRunning(tx, call, call.Terms.Cost)
		return true
	}
	p, shown := g.Policy(), call.Effects
	switch d := recheck(tx, p, call); {
	case d.Outcome == policy.Refuse:
		g.end(tx, call, calls.Cancelled, d.Reason)
	case calls.DefinitionOf(p, tool) != call.Definition:
		g.reissue(tx, call, tool, calls.Preview{}, msg.ToolChanged)
	case call.Decision != audit.Auto && !p.Reached(d.Quorum, call.Votes, call.Requesters()):
		g.reissue(tx, call, tool, now, msg.VotesNotEnough)
	case call.Card != nil && len(shown.Parts) > 0 && !call.Effects.Effects.Only(shown.Effects|effects.Read):
		g.reissue(tx, call, tool, now, msg.EffectsChanged)
	case call.Previewed() && !now.SawTarget():
		g.reissue(tx, call, tool, now, msg.TargetNotChecked)
	case call.Previewed() && !preview.StillHolds(*call, now):
		g.reissue(tx, call, tool, now, msg.TargetChanged)
	default:
		g.markRunning(tx, call, d.Cost)
		return true
	}
	return false
}

func (g *Gate) markRunning(tx *store.Tx, call *calls.Call, cost policy.Cost) {
	call.State, call.Started, call.Progress = calls.Running, tx.Now(), msg.Message{}
	g.Budget.Spend(tx, call.Caller(), policy.Spend{Cost: cost})
	entry := call.Entry(audit.Started)
	entry.Cost = cost.Float()
	g.audit.Append(tx, entry)
	g.save(tx, *call)
	call.Hold(tx)
	tx.Replicate()
}

// abortClaim follows a claim that may or may not have been stored. Such a claim
// never permits a run, and this commit keeps it from landing later.
func (g *Gate) abortClaim(job *work.Job) error {
	return job.FinishWithRetry(func(tx *store.Tx) error {
		if call, _ := calls.Get(tx, job.ID); call.State == calls.Running {
			g.end(tx, &call, calls.Failed, msg.NotSentUnconfirmed)
		} else if call.State == calls.Approved {
			g.worker.Schedule(tx, runTask, call.ID, tx.Now().Add(time.Second))
		}
		return nil
	})
}

// send makes the one request of a claimed call, and records how it ended.
// Neither a drain nor a lost lease cuts it short: only a person does.
func (g *Gate) send(ctx context.Context, job *work.Job, slot tools.Slot, tool tools.Tool, call calls.Call, progress func(string)) (calls.Call, tools.Result, error) {
	reports, stopReports := progress, func() {}
	if call.Card != nil {
		reports, stopReports = g.relayProgress(job, call, progress)
	}
	options := tools.CallOptions{Timeout: call.Terms.RequestTimeout, Effects: call.Effects.Effects, Progress: reports, Ask: g.relayQuestions(ctx, job)}
	result, failure := g.callTool(job, slot, tool, &call, options)
	stopReports()
	if failure == nil {
		err := g.recordResult(job, &call, result)
		return call, result, err
	}
	state := calls.Unknown
	if errors.Is(failure, tools.ErrNotSent) {
		state = calls.Failed
	}
	err := job.FinishWithRetry(whileIn(call.ID, calls.Running, func(tx *store.Tx, stored *calls.Call) {
		g.end(tx, stored, state, stored.Detail.Or(msg.Of(failure))) // a Detail so far says who stopped it
		call = *stored
	}))
	return call, result, err
}

// giveUp ends a call whose task keeps crashing the process.
func (g *Gate) giveUp(tx *store.Tx, id string) error {
	if call, _ := calls.Get(tx, id); call.State == calls.Running {
		g.end(tx, &call, calls.Unknown, msg.KeptCrashing)
	} else if call.State.Open() {
		g.end(tx, &call, calls.Cancelled, msg.KeptCrashing)
	}
	return nil
}
