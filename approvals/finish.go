package approvals

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"nodbot/approvals/audit"
	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/permissions"
	"nodbot/approvals/tools"
	"nodbot/store"
	"nodbot/store/work"
)

// smallResult is about what any commit writes.
const smallResult = 4 << 10

// recordResult ends a running call with its server's answer.
func (g *Gate) recordResult(job *work.Job, call *calls.Call, result tools.Result) error {
	state, detail := calls.Succeeded, msg.Message{}
	if result.IsError {
		state, detail = calls.Failed, msg.Text(result.Text())
	} else if len(result.Declined) > 0 {
		detail = msg.ServerAskedFor.With(msg.And(result.Declined))
	}
	if call.Runner == calls.ByWorker || call.Started.Equal(call.Created) {
		result.Raw = nil // only a client that has had to wait reads it from the store
	}
	sent := *call
	finish := func(tx *store.Tx) error {
		if stored := calls.Reload(tx, sent); stored.State == calls.Running {
			calls.Results.Put(tx, stored.ID, result)
			stored.ResultSize, stored.Undo = result.Size(), sent.Undo
			g.end(tx, &stored, state, detail)
			*call = stored
		}
		return nil
	}
	smallWrite := whileIn(call.ID, calls.Running, func(tx *store.Tx, stored *calls.Call) { calls.Records.Put(tx, stored.ID, *stored) })

	err := job.Finish(finish)
	// If the store takes a small write and still not the result, it is the result that has no room.
	if err != nil && result.Size() > smallResult && job.Update(smallWrite) == nil {
		if err = job.Finish(finish); err != nil {
			g.log.Error("a call's result could not be kept", "call", call.ID, "bytes", result.Size(), "error", err)
			detail = msg.ResultNotKept.With(msg.Bytes.With(result.Size()))
			result = tools.Result{IsError: result.IsError, Texts: []string{fmt.Sprintf("The call %s; %s.", state, detail)}}
		}
	}
	if err != nil && !errors.Is(err, work.ErrLeaseLost) {
		err = job.FinishWithRetry(finish)
	}
	if err != nil {
		g.recordLateResult(job, state)
	}
	return err
}

// lateResults marks the calls whose late result is in the log.
const lateResults store.Table[struct{}] = "late/"

// recordLateResult is all that a holder may still commit once its lease is gone.
func (g *Gate) recordLateResult(job *work.Job, state calls.State) {
	err := job.UpdateWithoutLease(func(tx *store.Tx) error {
		_, logged := lateResults.Get(tx, job.ID)
		if call, _ := calls.Get(tx, job.ID); !logged && (call.State == calls.Running || call.State == calls.Unknown) {
			lateResults.Put(tx, job.ID, struct{}{})
			entry := call.Entry(audit.LateResult)
			entry.Result = outcomeOf[state]
			g.audit.Append(tx, entry)
		}
		return nil
	})
	if err != nil {
		g.log.Error("a call's result could not be recorded, so it will end as unknown", "call", job.ID, "result", state, "error", err)
	}
}

var (
	decisionOf = map[calls.State]audit.Result{calls.Rejected: audit.RejectedByUser, calls.Expired: audit.Timeout, calls.Cancelled: audit.Cancelled}
	outcomeOf  = map[calls.State]audit.Result{
		calls.Succeeded: audit.Succeeded, calls.Failed: audit.Failed, calls.Unknown: audit.Unknown, calls.Released: audit.Released,
		calls.Cancelled: audit.Cancelled, calls.Expired: audit.Cancelled,
	}
)

// end settles an open call. detail is the note, the cause or the error.
func (g *Gate) end(tx *store.Tx, call *calls.Call, state calls.State, detail msg.Message) {
	was := call.State
	call.State, call.Ended, call.Progress, call.Detail = state, tx.Now(), msg.Message{}, g.brief(detail)

	if was == calls.Pending {
		g.decided(tx, call, decisionOf[state])
	} else {
		entry := call.Entry(audit.Finished)
		entry.Result, entry.Reason, entry.Detail, entry.Successor = outcomeOf[state], call.Detail.Key, call.Detail.String(), call.Successor
		if !call.Started.IsZero() {
			entry.RanMS = call.Ended.Sub(call.Started).Milliseconds()
		}
		g.audit.Append(tx, entry)
		if call.Runner != calls.ByWorker && call.Card != nil {
			g.worker.Cancel(tx, expireTask, call.ID)
		}
	}
	if was == calls.Running {
		noteOutcome(tx, *call)
		g.withdrawQuestions(tx, *call)
	}
	calls.Open.Delete(tx, call.Session.Key()+call.ID)
	callExpiry.Put(tx, call.ID, tx.Now())
	g.save(tx, *call)

	if call.HasOwnCard() {
		g.keepServers(tx, *call, time.Time{})
	}
	g.advance(tx, *call)
	if call.IsUndo() {
		g.undoEnded(tx, *call)
	}
	if call.Kind == calls.PlanCall {
		g.planEnded(tx, *call)
	}
	if call.Plan != "" {
		g.stepEnded(tx, *call)
	} else {
		g.leaveTurn(tx, *call)
	}
	id, tool := call.ID, call.Tool
	tx.AfterCommit(func() { g.log.Debug("call ended", "call", id, "tool", tool, "state", state) })
}

func (g *Gate) leaveTurn(tx *store.Tx, ended calls.Call) {
	settled := false
	changeTurn(tx, ended.Turn, func(turn *turnState) {
		turn.Open--
		settled = turn.Open == 0
	})
	if settled {
		g.observer.TurnSettled(tx, ended.Session, ended.Turn)
	}
}

func (g *Gate) endIf(id string, from, to calls.State, detail msg.Message) func(*store.Tx) error {
	return whileIn(id, from, func(tx *store.Tx, call *calls.Call) { g.end(tx, call, to, detail) })
}

// decided records a call's one decision.
func (g *Gate) decided(tx *store.Tx, call *calls.Call, decision audit.Result) {
	call.Decision, call.Decided = decision, tx.Now()
	if call.HasOwnCard() {
		permissions.ChangeSession(tx, call.Session, func(s *permissions.Session) { s.Waiting-- })
		calls.Unlist(tx, *call)
		g.worker.Cancel(tx, expireTask, call.ID)
		g.worker.Cancel(tx, remindTask, call.ID)
	}
	entry := call.FullEntry(audit.Decided)
	waited := call.Decided.Sub(call.Created).Milliseconds()
	entry.Result, entry.DecidedBy, entry.WaitedMS = decision, strings.Join(call.DecidedBy, ", "), &waited
	entry.Reason = cmp.Or(call.Detail.Key, entry.Reason) // why it ended, and else why it asked or ran
	entry.Detail, entry.Grant, entry.Successor = call.Detail.String(), call.Grant, call.Successor
	g.audit.Append(tx, entry)
}

// noteOutcome keeps what later decisions need to know of a call that was sent.
func noteOutcome(tx *store.Tx, call calls.Call) {
	session := permissions.LoadSession(tx, call.Session)
	switch unknown, inDoubt := call.State == calls.Unknown, slices.Contains(session.Unknown, call.Tool); {
	case unknown && !inDoubt:
		permissions.ChangeSession(tx, call.Session, func(s *permissions.Session) { s.Unknown = append(s.Unknown, call.Tool) })
	case !unknown && inDoubt && call.Decision == audit.ApprovedByUser: // a call that nobody looked at does not answer for it
		permissions.ChangeSession(tx, call.Session, func(s *permissions.Session) { s.Unknown = without(s.Unknown, call.Tool) })
	}
	if !call.Terms.UntrustedOutput || call.State == calls.Unknown {
		return
	}
	changeTurn(tx, call.Turn, func(turn *turnState) { turn.Untrusted = call.Tool })
	if call.Runner != calls.ByWorker && session.UntrustedUntil.Sub(tx.Now()) < untrustedTime-permissions.TouchEvery {
		markUntrusted(tx, call.Session, call.Tool)
	}
}
