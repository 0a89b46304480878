// Package runs starts the turns that no person starts: for schedules, alerts and other agents.
//
// Invariants:
//   - A requester's key starts one run, however often it is sent.
//   - A run has a session of its own, so it spends nobody's grants and taints nobody's history.
//   - An alert is one thread from firing to resolved, with at most one run open in it.
//   - A schedule fires once for all the times that it missed, and not while its last run is open.
package runs

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"time"

	"nodbot/approvals"
	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/policy"
	"nodbot/approvals/redact"
	"nodbot/approvals/rich"
	"nodbot/bot/outbox"
	"nodbot/bot/turn"
	"nodbot/store"
	"nodbot/store/work"
)

// Runner starts runs, and keeps what came of them.
type Runner struct {
	Store     *store.Store
	Worker    *work.Worker
	Gate      *approvals.Gate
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
	// Thread is the id of its alert's, if it is for one.
	Thread string `json:"thread,omitempty"`
	// Stopped means that a person, or its alert's end, cut it short.
	Stopped bool `json:"stopped,omitempty"`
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

func runID(requester policy.Actor, key string) string {
	sum := sha256.Sum256([]byte(requester.Name + "\x00" + key))
	return hex.EncodeToString(sum[:12])
}

// Start starts a run in a thread of its own, or returns the one that has its key.
func (rs *Runner) Start(tx *store.Tx, r Request) (Run, error) {
	id := runID(r.Requester, r.Key)
	if run, found := rs.Find(tx, id); found && run.Digest != r.Digest {
		return Run{}, msg.RunKeyReused
	} else if found {
		return run, nil
	}
	return rs.create(tx, Run{ID: id, Request: r})
}

func (rs *Runner) create(tx *store.Tx, run Run) (Run, error) {
	if !rs.HasModel() {
		return Run{}, msg.RunNeedsModel
	}
	open, _ := openRuns.Get(tx, run.Requester.Name)
	if open >= maxOpenRuns {
		return Run{}, msg.TooManyRuns.With(maxOpenRuns)
	}
	openRuns.Put(tx, run.Requester.Name, open+1)
	run.Title, run.State, run.Created = rich.OneLine(rs.Redactor.Text(run.Title), maxHeading), Queued, tx.Now()
	runs.Put(tx, run.ID, run)
	runExpiry.Put(tx, run.ID, tx.Now())
	rs.Worker.Enqueue(tx, openRunTask, run.ID)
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

// End leaves in Untrusted the source of any untrusted text that the run has read.
func (rs *Runner) End(tx *store.Tx, id string, end turn.Ending, untrusted string) {
	run, _ := runs.Get(tx, id)
	if open, _ := openRuns.Get(tx, run.Requester.Name); open > 1 {
		openRuns.Put(tx, run.Requester.Name, open-1)
	} else {
		openRuns.Delete(tx, run.Requester.Name)
	}
	run.Ended, run.Untrusted, run.Stopped = tx.Now(), untrusted, end.Stopped
	run.State, run.Answer, run.Input = Done, rs.Redactor.Text(end.Answer), ""
	if !end.Failure.IsZero() {
		run.State, run.Answer = Failed, rs.Redactor.Text(end.Failure.String())
	} else if end.Stopped {
		run.Answer = msg.AlertEndedFirst.String()
	}
	runs.Put(tx, id, run)
	tx.Notify(string(runs) + id)
	if run.Thread != "" {
		rs.alertRunEnded(tx, run)
	}
}

func forgetRun(tx *store.Tx, id string) {
	run, found := runs.Get(tx, id)
	if t, _ := threads.Get(tx, run.Thread); found && !run.Over() || t.Run == id {
		runExpiry.Put(tx, id, tx.Now())
		return
	}
	runs.Delete(tx, id)
}

// Sweep forgets old runs that have ended, and the threads of alerts that have gone quiet.
func (rs *Runner) Sweep(ctx context.Context, runAge, threadAge time.Duration) error {
	return errors.Join(
		threadExpiry.Sweep(ctx, rs.Store, threadAge, func(tx *store.Tx, id string) { forgetThread(tx, id, threadAge) }),
		runExpiry.Sweep(ctx, rs.Store, runAge, forgetRun),
	)
}
