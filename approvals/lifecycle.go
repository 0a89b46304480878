package approvals

import (
	"context"
	"slices"
	"strings"
	"time"

	"nodbot/approvals/audit"
	"nodbot/approvals/policy"
	"nodbot/store"
	"nodbot/store/work"
)

// untrustedTime is how long untrusted output marks a client's session.
const untrustedTime = 30 * time.Minute

func (g *Gate) save(tx *store.Tx, call Call) {
	calls.Put(tx, call.ID, call)
	if call.Runner != ByWorker && call.Card != nil {
		tx.Notify(callTopic + call.ID)
	}
	g.observer.CallChanged(tx, call)
}

const callTopic = "call/"

// open counts a new call as one that its session and turn wait for.
func (g *Gate) open(tx *store.Tx, call *Call) {
	openCalls.Put(tx, call.Session.key()+call.ID, call.ID)
	changeTurn(tx, call.Turn, func(turn *turnState) {
		turn.Open++
		if call.Kind == ToolCall {
			turn.enqueue(call)
		}
		if call.Predecessor == "" && call.Kind == ToolCall {
			turn.Trail = remember(turn.Trail, Step{call.Tool, g.Target(*call)}, trailLength)
		}
	})
}

// block ends a call that was never open.
func (g *Gate) block(tx *store.Tx, call *Call, reason string) {
	call.State, call.Detail, call.Ended = Blocked, g.brief(reason, maxWords), tx.Now()
	call.Terms.Reason = call.Detail
	g.decided(tx, call, audit.Blocked)
	callShelf.Put(tx, call.ID, tx.Now())
	g.save(tx, *call)
}

// decided records a call's one decision.
func (g *Gate) decided(tx *store.Tx, call *Call, decision audit.Result) {
	call.Decision, call.Decided = decision, tx.Now()
	if call.Card != nil {
		changeSession(tx, call.Session, func(s *sessionState) { s.Waiting-- })
		for _, key := range call.waitingKeys() {
			waitingCalls.Delete(tx, key)
		}
		g.worker.Cancel(tx, expireTask, call.ID)
		g.worker.Cancel(tx, remindTask, call.ID)
	}
	entry := call.fullEntry(audit.Decided)
	waited := call.Decided.Sub(call.Created).Milliseconds()
	entry.Result, entry.DecidedBy, entry.WaitedMS = decision, strings.Join(call.DecidedBy, ", "), &waited
	entry.Detail, entry.Grant, entry.Successor = call.Detail, call.Grant, call.Successor
	g.audit.Append(tx, entry)
}

// allow decides for an open call, and sends it on its way.
func (g *Gate) allow(tx *store.Tx, call *Call, decision audit.Result) {
	for _, vote := range call.Votes {
		if !slices.Contains(call.DecidedBy, vote.By.Name) {
			call.DecidedBy = append(call.DecidedBy, vote.By.Name)
		}
	}
	call.State, call.Deadline = Approved, tx.Now().Add(call.Terms.Timeout)
	g.decided(tx, call, decision)
	if decision == audit.ApprovedByUser {
		changeTurn(tx, call.Turn, func(turn *turnState) { turn.Unattended = 0 })
		if call.Card.Change != "" && call.Kind == ToolCall {
			g.acceptDefinitions(tx, *call, []string{call.Tool}, []string{call.Definition})
		}
	}
	switch {
	case call.Kind == AccessCall:
		g.turnOn(tx, call)
	case call.Kind == AcceptCall:
		g.acceptAll(tx, call)
	case call.Runner == ByWorker:
		g.startInOrder(tx, call)
		g.save(tx, *call)
	default:
		if call.Card != nil {
			g.worker.Schedule(tx, expireTask, call.ID, call.Deadline)
		}
		g.save(tx, *call)
	}
}

var (
	decisionOf = map[State]audit.Result{Rejected: audit.RejectedByUser, Expired: audit.Timeout, Cancelled: audit.Cancelled}
	outcomeOf  = map[State]audit.Result{
		Succeeded: audit.Succeeded, Failed: audit.Failed, Unknown: audit.Unknown, Released: audit.Released,
		Cancelled: audit.Cancelled, Expired: audit.Cancelled,
	}
)

// end settles an open call. detail is the note, the cause or the error.
func (g *Gate) end(tx *store.Tx, call *Call, state State, detail string) {
	was := call.State
	call.State, call.Ended, call.Progress = state, tx.Now(), ""
	call.Detail = g.brief(clip(detail, 16*maxWords), maxWords)
	if was == Pending {
		g.decided(tx, call, decisionOf[state])
	} else {
		entry := call.entry(audit.Finished)
		entry.Result, entry.Detail, entry.Successor = outcomeOf[state], call.Detail, call.Successor
		if !call.Started.IsZero() {
			entry.RanMS = call.Ended.Sub(call.Started).Milliseconds()
		}
		g.audit.Append(tx, entry)
		if call.Runner != ByWorker && call.Card != nil {
			g.worker.Cancel(tx, expireTask, call.ID)
		}
	}
	if was == Running {
		noteOutcome(tx, *call)
	}

	openCalls.Delete(tx, call.Session.key()+call.ID)
	callShelf.Put(tx, call.ID, tx.Now())
	g.save(tx, *call)
	g.advance(tx, *call)
	settled := false
	changeTurn(tx, call.Turn, func(turn *turnState) {
		turn.Open--
		settled = turn.Open == 0
	})
	if settled {
		g.observer.TurnSettled(tx, call.Session, call.Turn)
	}
	id, tool := call.ID, call.Tool
	tx.AfterCommit(func() { g.log.Debug("call ended", "call", id, "tool", tool, "state", state) })
}

// noteOutcome keeps what later decisions need to know of a call that was sent.
func noteOutcome(tx *store.Tx, call Call) {
	session := loadSession(tx, call.Session)
	if unknown := call.State == Unknown; unknown != slices.Contains(session.Unknown, call.Tool) {
		// A call that nobody looked at does not answer for the one in doubt.
		if unknown {
			changeSession(tx, call.Session, func(s *sessionState) { s.Unknown = append(s.Unknown, call.Tool) })
		} else if call.Decision == audit.ApprovedByUser {
			changeSession(tx, call.Session, func(s *sessionState) { s.Unknown = without(s.Unknown, call.Tool) })
		}
	}
	if _, ran := ranBefore.Get(tx, call.ranKey()); !ran {
		ranBefore.Put(tx, call.ranKey(), struct{}{})
	}
	if !call.Terms.UntrustedOutput || call.State == Unknown {
		return
	}
	changeTurn(tx, call.Turn, func(turn *turnState) { turn.Untrusted = call.Tool })
	if call.Runner != ByWorker && session.UntrustedUntil.Sub(tx.Now()) < untrustedTime-touchEvery {
		changeSession(tx, call.Session, func(s *sessionState) {
			s.Untrusted, s.UntrustedUntil = call.Tool, tx.Now().Add(untrustedTime)
		})
	}
}

// expireIfDue ends a call that was not decided, or not started, in time.
func (g *Gate) expireIfDue(tx *store.Tx, call *Call) bool {
	if call.State != Pending && call.State != Approved {
		return false
	}
	// The time to start runs from when its turn has come.
	if tx.Now().Before(call.Deadline) || call.State == Approved && call.Order.WaitsFor.ID != "" || g.restartIfUnposted(tx, call) {
		return false
	}
	within := policy.SpellDuration(call.Terms.Timeout)
	if call.State == Pending {
		g.end(tx, call, Expired, g.whyUndecided(tx, *call, within))
	} else {
		g.end(tx, call, Expired, "it was allowed, but not started within "+within)
	}
	return true
}

func (g *Gate) expire(_ context.Context, job *work.Job) error {
	return job.Finish(func(tx *store.Tx) error {
		call, _ := calls.Get(tx, job.ID)
		switch {
		case call.State == Running:
			// An import leaves a client's approved call so, with no task of its own to end it.
			g.worker.Enqueue(tx, runTask, call.ID)
		case !g.expireIfDue(tx, &call) && call.State.Open():
			g.worker.Schedule(tx, expireTask, call.ID, call.Deadline)
		}
		return nil
	})
}

func (g *Gate) remind(_ context.Context, job *work.Job) error {
	return job.Finish(func(tx *store.Tx) error {
		if call, _ := calls.Get(tx, job.ID); !g.restartIfUnposted(tx, &call) && call.State == Pending && tx.Now().Before(call.Deadline) {
			g.observer.Remind(tx, call)
		}
		return nil
	})
}

// Abandon ends a waiting call whose card cannot be delivered.
func (g *Gate) Abandon(tx *store.Tx, id, cause string) {
	if call, _ := calls.Get(tx, id); call.State == Pending {
		g.end(tx, &call, Cancelled, "its card could not be delivered: "+cause)
	}
}

func (c Call) entry(event audit.Event) audit.Entry {
	return audit.Entry{
		Event: event, Call: c.ID, Session: c.Session.ID(), Chat: c.Session.Chat,
		Requester: c.Requester.Name, Role: c.Requester.Role, Tool: c.Tool, Server: c.Server,
	}
}

// fullEntry also holds the arguments, and all that the decision rested on.
func (c Call) fullEntry(event audit.Event) audit.Entry {
	entry := c.entry(event)
	entry.Args, entry.Rule, entry.Turn, entry.Predecessor = &c.Args, c.Terms.Rule, c.Turn, c.Predecessor
	entry.Risk, entry.Level, entry.LevelFrom, entry.Fuse = c.Terms.Risk, c.Terms.Level, string(c.Terms.From), string(c.Terms.Fuse)
	if c.Hints != (policy.Hints{}) {
		entry.Hints = &c.Hints
	}
	if c.Words != "" || c.Reason != "" {
		entry.Context = &audit.Context{Request: c.Words, Reason: c.Reason}
	}
	return entry
}
