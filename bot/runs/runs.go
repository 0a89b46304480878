// Package runs starts the turns that no person starts: for schedules, alerts and other agents.
//
// Invariants:
//   - A requester's key starts one run, however often it is sent.
//   - A run has a session of its own, so it spends nobody's grants and taints nobody's history.
//   - A schedule fires once for all the times that it missed, and not while its last run is open.
package runs

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"time"

	"nodbot/approvals/calls"
	"nodbot/approvals/policy"
	"nodbot/approvals/redact"
	"nodbot/approvals/rich"
	"nodbot/bot/chat"
	"nodbot/bot/outbox"
	"nodbot/bot/turn"
	"nodbot/store"
	"nodbot/store/work"
)

// Runner starts runs, and keeps what came of them.
type Runner struct {
	Store     *store.Store
	Worker    *work.Worker
	Redactor  *redact.Redactor
	Turns     *turn.Runner
	Outbox    *outbox.Outbox
	Schedules func() []Schedule
	// RunCommand has a schedule's command carried out.
	RunCommand func(tx *store.Tx, text string, by calls.Caller)
}

const (
	scheduleTask work.Kind = "schedule"
	openRunTask  work.Kind = "open-run"
)

// Register gives the worker the tasks of runs and schedules.
func (rs *Runner) Register() {
	rs.Worker.Handle(scheduleTask, 4, rs.fireSchedule)
	rs.Worker.Handle(openRunTask, 8, rs.openRun)
}

// Request asks for a turn that no person starts.
type Request struct {
	// Key makes a repeat by the same requester join the first run.
	Key       string       `json:"key"`
	Requester policy.Actor `json:"requester"`
	Chat      string       `json:"chat"`
	Prompt    string       `json:"prompt"`
	// Input is outside data, such as an alert. It counts as untrusted.
	Input string `json:"input,omitempty"`
	// Untrusted, if set, names where the prompt itself may have untrusted text from.
	Untrusted string `json:"untrusted,omitempty"`
	// Title heads the thread, in place of the prompt.
	Title string `json:"title,omitempty"`
	// Digest must be equal in requests that share a Key.
	Digest string `json:"digest,omitempty"`
}

const (
	// maxOpenRuns is how many runs one requester may have that have not ended.
	maxOpenRuns = 20
	maxHeading  = 300
)

// Refusals of Start.
var (
	ErrKeyReused   = errors.New("this idempotency key was used for another request; use a new key for a new run")
	ErrTooManyRuns = fmt.Errorf("%d runs have yet to end, which is the limit; try again once some have", maxOpenRuns)
)

// State is where a run stands. Values are stored: never change one.
type State string

// The states of a run.
const (
	Queued  State = "queued"
	Working State = "running"
	Waiting State = "waiting" // for a person
	Done    State = "done"
	Failed  State = "failed"
)

// Run is such a turn, and what came of it.
type Run struct {
	ID string `json:"id"`
	Request
	State   State         `json:"state"`
	Session calls.Session `json:"session,omitzero"`
	// Answer is the model's, or says why the run failed. Secrets are masked.
	Answer  string    `json:"answer,omitempty"`
	Created time.Time `json:"created"`
	Ended   time.Time `json:"ended,omitzero"`
}

// Over reports whether the run has ended.
func (r Run) Over() bool { return r.State == Done || r.State == Failed }

const (
	runs store.Table[Run] = "run/"
	// openRuns counts, by requester, the runs that have not ended.
	openRuns  store.Table[int] = "open-runs/"
	runExpiry work.ExpiryIndex = "runs"
)

// Start starts a run in a thread of its own, or returns the one that has its key.
func (rs *Runner) Start(tx *store.Tx, r Request) (Run, error) {
	sum := sha256.Sum256([]byte(r.Requester.Name + "\x00" + r.Key))
	id := hex.EncodeToString(sum[:12])
	if run, found := rs.Find(tx, id); found && run.Digest != r.Digest {
		return Run{}, ErrKeyReused
	} else if found {
		return run, nil
	}
	if !rs.HasModel() {
		return Run{}, errors.New("no model is configured; set NODBOT_MODEL and its key in .env")
	}
	open, _ := openRuns.Get(tx, r.Requester.Name)
	if open >= maxOpenRuns {
		return Run{}, ErrTooManyRuns
	}
	openRuns.Put(tx, r.Requester.Name, open+1)
	r.Title = rich.OneLine(rs.Redactor.Text(r.Title), maxHeading)
	run := Run{ID: id, Request: r, State: Queued, Created: tx.Now()}
	runs.Put(tx, id, run)
	runExpiry.Put(tx, id, tx.Now())
	rs.Worker.Enqueue(tx, openRunTask, id)
	return run, nil
}

// HasModel reports whether runs can start.
func (rs *Runner) HasModel() bool { return rs.Turns.HasModel() }

// Listen signals whenever the run may have ended, on whichever replica, until stop is called.
func (rs *Runner) Listen(id string) (signals <-chan struct{}, stop func()) {
	return rs.Worker.Listen(string(runs) + id)
}

// Find returns a run, with no check of who asks.
func (rs *Runner) Find(tx *store.Tx, id string) (Run, bool) {
	run, found := runs.Get(tx, id)
	if run.State != Working {
		return run, found
	}
	if turn.RunIsParked(tx, run.Session, id) {
		run.State = Waiting
	}
	return run, true
}

// openRun posts the message that a run's thread hangs on, and starts its turn there.
func (rs *Runner) openRun(ctx context.Context, job *work.Job) error {
	var run Run
	var to chat.Place
	err := rs.Store.View(ctx, func(tx *store.Tx) error {
		run, _ = runs.Get(tx, job.ID)
		to.Chat = outbox.CurrentID(tx, run.Chat)
		return nil
	})
	if err != nil || run.State != Queued {
		return err
	}
	heading := rs.Outbox.Clean(rich.Text{
		rich.Line(rich.Bold("Run for "+run.Requester.String()), rich.Plain(", with the role "+run.Requester.Role)),
		{Kind: rich.Quoted, Spans: []rich.Span{rich.Plain(rich.OneLine(rs.Redactor.Text(cmp.Or(run.Title, run.Prompt)), maxHeading))}},
	})
	var ref chat.Ref
	var thread string
	key := outbox.PostKey(run.ID, run.Created.String())
	err = rs.Outbox.Transmit(ctx, job, to.Chat, outbox.Sender{Party: "runs", Urgent: true}, func(ctx context.Context, platform chat.Platform) (err error) {
		if ref, _, err = rs.Outbox.PostOnce(ctx, job, platform, to, chat.Message{Text: heading, Key: key}); err == nil {
			thread = outbox.ThreadFor(platform, run.ID, ref)
			ref.Place = outbox.OnPlatform(chat.Place{Chat: ref.Chat, Thread: thread})
		}
		return err
	})
	if _, refused := errors.AsType[*chat.RefusedError](err); err != nil && !refused {
		return err
	}

	return job.FinishWithRetry(func(tx *store.Tx) error {
		started, failure := run, err
		started.State, started.Session = Working, calls.Session{Chat: run.Chat, Thread: thread}
		outbox.ForgetAttempt(tx, key)
		outbox.AddToChain(tx, thread, ref)
		runs.Put(tx, run.ID, started)
		if failure == nil {
			failure = rs.Turns.Start(tx, turn.Turn{
				Session: started.Session, Requester: run.Requester, Run: run.ID, Input: run.Input, Untrusted: run.Untrusted,
				Event: chat.Event{Kind: chat.Said, Ref: ref, Text: run.Prompt},
			})
		}
		if failure != nil {
			rs.End(tx, run.ID, turn.Ending{Failure: failure.Error()}, "")
		}
		return nil
	})
}

// End leaves in Untrusted the source of any untrusted text that the run has read.
func (rs *Runner) End(tx *store.Tx, id string, end turn.Ending, untrusted string) {
	run, _ := runs.Get(tx, id)
	if open, _ := openRuns.Get(tx, run.Requester.Name); open > 1 {
		openRuns.Put(tx, run.Requester.Name, open-1)
	} else {
		openRuns.Delete(tx, run.Requester.Name)
	}
	run.Ended, run.Untrusted = tx.Now(), untrusted
	run.State, run.Answer, run.Input = Done, rs.Redactor.Text(end.Answer), ""
	if end.Failure != "" {
		run.State, run.Answer = Failed, rs.Redactor.Text(end.Failure)
	}
	runs.Put(tx, id, run)
	tx.Notify(string(runs) + id)
}

func forgetRun(tx *store.Tx, id string) {
	if run, found := runs.Get(tx, id); found && !run.Over() {
		runExpiry.Put(tx, id, tx.Now())
		return
	}
	runs.Delete(tx, id)
}

// Sweep forgets old runs that have ended.
func (rs *Runner) Sweep(ctx context.Context, age time.Duration) error {
	return runExpiry.Sweep(ctx, rs.Store, age, forgetRun)
}
