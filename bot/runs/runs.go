package bot

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"time"

	"nodbot/approvals"
	"nodbot/approvals/policy"
	"nodbot/bot/chat"
	"nodbot/store"
	"nodbot/store/work"
)

// RunRequest asks for a turn that no person starts.
type RunRequest struct {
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

// Refusals of StartRun.
var (
	ErrKeyReused   = errors.New("this idempotency key was used for another request; use a new key for a new run")
	ErrTooManyRuns = fmt.Errorf("%d runs have yet to end, which is the limit; try again once some have", maxOpenRuns)
)

// RunState is where a run stands. Values are stored: never change one.
type RunState string

// The states of a run.
const (
	RunQueued  RunState = "queued"
	RunWorking RunState = "running"
	RunWaiting RunState = "waiting" // for a person
	RunDone    RunState = "done"
	RunFailed  RunState = "failed"
)

// Run is such a turn, and what came of it.
type Run struct {
	ID string `json:"id"`
	RunRequest
	State   RunState          `json:"state"`
	Session approvals.Session `json:"session,omitzero"`
	// Answer is the model's, or says why the run failed. Secrets are masked.
	Answer  string    `json:"answer,omitempty"`
	Created time.Time `json:"created"`
	Ended   time.Time `json:"ended,omitzero"`
}

// Over reports whether the run has ended.
func (r Run) Over() bool { return r.State == RunDone || r.State == RunFailed }

const (
	runs store.Table[Run] = "run/"
	// openRuns counts, by requester, the runs that have not ended.
	openRuns store.Table[int] = "open-runs/"
	runShelf work.Shelf       = "runs"
)

// StartRun starts a run in a thread of its own, or returns the one that has its key.
func (b *Bot) StartRun(tx *store.Tx, r RunRequest) (Run, error) {
	sum := sha256.Sum256([]byte(r.Requester.Name + "\x00" + r.Key))
	id := hex.EncodeToString(sum[:12])
	if run, found := b.FindRun(tx, id); found && run.Digest != r.Digest {
		return Run{}, ErrKeyReused
	} else if found {
		return run, nil
	}
	if !b.HasModel() {
		return Run{}, errors.New("no model is configured; set NODBOT_MODEL and its key in .env")
	}
	open, _ := openRuns.Get(tx, r.Requester.Name)
	if open >= maxOpenRuns {
		return Run{}, ErrTooManyRuns
	}
	openRuns.Put(tx, r.Requester.Name, open+1)
	r.Title = oneLine(b.redactor.Text(r.Title), maxHeading)
	run := Run{ID: id, RunRequest: r, State: RunQueued, Created: tx.Now()}
	runs.Put(tx, id, run)
	runShelf.Put(tx, id, tx.Now())
	b.worker.Enqueue(tx, openRunTask, id)
	return run, nil
}

// HasModel reports whether runs can start.
func (b *Bot) HasModel() bool { return b.settings.Load().Model != nil }

// ListenToRun signals whenever the run may have ended, on whichever replica, until stop is called.
func (b *Bot) ListenToRun(id string) (signals <-chan struct{}, stop func()) {
	return b.worker.Listen(string(runs) + id)
}

// FindRun returns a run, with no check of who asks.
func (b *Bot) FindRun(tx *store.Tx, id string) (Run, bool) {
	run, found := runs.Get(tx, id)
	if run.State != RunWorking {
		return run, found
	}
	conv, _ := conversations.Get(tx, run.Session.ID())
	if slices.ContainsFunc(conv.Line, func(p place) bool {
		t, _ := turns.Get(tx, p.Turn)
		return p.State == parked && t.Run == id
	}) {
		run.State = RunWaiting
	}
	return run, true
}

// openRun posts the message that a run's thread hangs on, and starts its turn there.
func (b *Bot) openRun(ctx context.Context, job *work.Job) error {
	var run Run
	var to chat.Place
	err := b.store.View(ctx, func(tx *store.Tx) error {
		run, _ = runs.Get(tx, job.ID)
		to.Chat = currentID(tx, run.Chat)
		return nil
	})
	if err != nil || run.State != RunQueued {
		return err
	}
	heading := b.clean(chat.Text{
		chat.Line(chat.Bold("Run for "+run.Requester.String()), chat.Plain(", with the role "+run.Requester.Role)),
		{Kind: chat.Quoted, Spans: []chat.Span{chat.Plain(oneLine(b.redactor.Text(cmp.Or(run.Title, run.Prompt)), maxHeading))}},
	})
	var ref chat.Ref
	var thread string
	key := postKey(run.ID, run.Created.String())
	err = b.transmit(ctx, job, to.Chat, sender{party: "runs", urgent: true}, func(ctx context.Context, platform chat.Platform) (err error) {
		if ref, _, err = b.postOnce(ctx, job, platform, to, chat.Message{Text: heading, Key: key}); err == nil {
			thread = threadFor(platform, run.ID, ref)
			ref.Place = onPlatform(chat.Place{Chat: ref.Chat, Thread: thread})
		}
		return err
	})
	if _, refused := errors.AsType[*chat.RefusedError](err); err != nil && !refused {
		return err
	}

	return job.Insist(func(tx *store.Tx) error {
		started, failure := run, err
		started.State, started.Session = RunWorking, approvals.Session{Chat: run.Chat, Thread: thread}
		attempts.Delete(tx, key)
		addToChain(tx, thread, ref)
		runs.Put(tx, run.ID, started)
		if failure == nil {
			failure = b.startTurn(tx, turn{
				Session: started.Session, Requester: run.Requester, Run: run.ID, Input: run.Input, Untrusted: run.Untrusted,
				Event: chat.Event{Kind: chat.Said, Ref: ref, Text: run.Prompt},
			})
		}
		if failure != nil {
			b.endRun(tx, run.ID, ending{failure: failure.Error()}, "")
		}
		return nil
	})
}

// endRun leaves in Untrusted the source of any untrusted text that the run has read.
func (b *Bot) endRun(tx *store.Tx, id string, end ending, untrusted string) {
	run, _ := runs.Get(tx, id)
	if open, _ := openRuns.Get(tx, run.Requester.Name); open > 1 {
		openRuns.Put(tx, run.Requester.Name, open-1)
	} else {
		openRuns.Delete(tx, run.Requester.Name)
	}
	run.Ended, run.Untrusted = tx.Now(), untrusted
	run.State, run.Answer, run.Input = RunDone, b.redactor.Text(end.answer), ""
	if end.failure != "" {
		run.State, run.Answer = RunFailed, b.redactor.Text(end.failure)
	}
	runs.Put(tx, id, run)
	tx.Notify(string(runs) + id)
}

func forgetRun(tx *store.Tx, id string) {
	if run, found := runs.Get(tx, id); found && !run.Over() {
		runShelf.Put(tx, id, tx.Now())
		return
	}
	runs.Delete(tx, id)
}
