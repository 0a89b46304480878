package work

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync/atomic"
	"time"

	"nodbot/store"
)

// Why a job's context ends.
var (
	ErrLeaseLost   = errors.New("the task's lease has lapsed")
	ErrInterrupted = errors.New("someone stopped it")
	ErrDraining    = errors.New("nodbot is stopping")
)

const (
	renewEvery       = leaseTime / 3
	retryEvery       = 250 * time.Millisecond
	maxRetryWait     = time.Minute
	withoutLeaseTime = time.Minute
)

// Handler does a task. Returning nil completes it. After an error it runs
// again, with growing delays; so it must cope with having run before.
type Handler func(ctx context.Context, job *Job) error

// Job is one holder's turn at a task.
type Job struct {
	ID string
	// Failures counts the errors that the task has ended with so far, other than outages of the store.
	Failures int
	// TakenOver means that an earlier holder went silent. It may only be paused, and act again.
	TakenOver bool

	crashes  int
	worker   *Worker
	key      key
	lease    string
	lapses   time.Time
	finished atomic.Bool

	ctx         context.Context
	cancel      context.CancelCauseFunc
	interrupted context.Context
	interrupt   context.CancelCauseFunc
}

// Later is what a handler returns to run again at that time. It is no failure.
func Later(at time.Time) error { return laterError{at} }

type laterError struct{ at time.Time }

func (e laterError) Error() string { return "put off until " + e.at.Format(time.RFC3339) }

// Interrupted ends only on Worker.Interrupt, for work that must outlast a drain.
func (j *Job) Interrupted() context.Context { return j.interrupted }

// Update is store.Update under the job's lease. It works after the job's context has ended.
func (j *Job) Update(fn func(*store.Tx) error) error {
	ctx, cancel := context.WithTimeout(context.Background(), leaseTime)
	defer cancel()
	return j.worker.store.Update(ctx, func(tx *store.Tx) error {
		t, _ := j.key.load(tx)
		if t.Lease != j.lease || !t.heldAt(tx.Now()) {
			return ErrLeaseLost
		}
		tx.Before(t.Due)
		return fn(tx)
	})
}

// Finish is an Update that also completes the task.
func (j *Job) Finish(fn func(*store.Tx) error) error {
	return j.Update(func(tx *store.Tx) error {
		j.Complete(tx)
		return fn(tx)
	})
}

// Complete makes the commit of the job's Update complete the task.
// The commit may then enqueue it afresh.
func (j *Job) Complete(tx *store.Tx) { j.release(tx, time.Time{}, task{}) }

// FinishWithRetry is Finish, tried again through store faults for as long as the lease
// lasts. It is for recording what cannot be done a second time.
func (j *Job) FinishWithRetry(fn func(*store.Tx) error) error {
	for deadline := time.Now().Add(leaseTime); ; time.Sleep(retryEvery) {
		err := j.Finish(fn)
		if err == nil || errors.Is(err, ErrLeaseLost) || time.Now().After(deadline) {
			return err
		}
	}
}

// UpdateWithoutLease commits with no lease, and tries for a minute through store faults. It is for
// a holder that has lost its lease to say what it did outside the store, and for nothing
// else. fn may be applied twice.
func (j *Job) UpdateWithoutLease(fn func(*store.Tx) error) error {
	ctx, cancel := context.WithTimeout(context.Background(), withoutLeaseTime)
	defer cancel()
	for ; ; time.Sleep(retryEvery) {
		if err := j.worker.store.Update(ctx, fn); err == nil || ctx.Err() != nil {
			return err
		}
	}
}

// release gives the task up, to run again at next if that is set.
func (j *Job) release(tx *store.Tx, next time.Time, counts task) {
	t, _ := j.key.load(tx)
	if t.Lease != j.lease {
		return
	}
	if next.IsZero() || (!t.Again.IsZero() && t.Again.Before(next)) {
		next = t.Again
	}
	j.key.delete(tx, t)
	if !next.IsZero() {
		j.worker.place(tx, j.key, counts, next)
	}
	tx.AfterCommit(func() { j.finished.Store(true) })
}

// Run does a job from Take with handle, renewing its lease meanwhile. A drain waits for it.
func (j *Job) Run(handle Handler) error {
	if !j.worker.enter(j) {
		return ErrDraining
	}
	return j.run(handle)
}

func (j *Job) run(handle Handler) error {
	defer j.worker.leave(j)
	renewing, stopRenewing := context.WithCancel(context.Background())
	renewer := time.AfterFunc(renewEvery, func() { j.keepLease(renewing) })
	err := j.survive(handle)
	renewer.Stop()
	stopRenewing()

	if !j.finished.Load() && !errors.Is(err, ErrLeaseLost) {
		j.conclude(err, context.Cause(j.ctx))
	}
	return err
}

// survive turns a panic into a failure. The task is stored, so it would bring down every restart too.
func (j *Job) survive(handle Handler) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			j.worker.log.Error("a task panicked", "task", j.key.String(), "panic", cause, "stack", string(debug.Stack()))
			err = errPanicked
		}
	}()
	return handle(j.ctx, j)
}

func (j *Job) conclude(outcome, ended error) {
	var wait time.Duration
	var counts task
	later, putOff := errors.AsType[laterError](outcome)
	if errors.Is(outcome, errPanicked) {
		counts.Crashes = j.crashes + 1
	} else if outcome != nil && !putOff {
		counts.Crashes = j.crashes
	}
	if outcome != nil && !putOff && ended == nil {
		// An unconfirmed write still counts: it may be too large ever to get through.
		counts.Failures = j.Failures
		if _, outage := errors.AsType[store.OutageError](outcome); !outage || errors.Is(outcome, store.ErrUnknown) {
			counts.Failures++
		}
		wait = min(retryEvery<<min(j.Failures, 10), maxRetryWait)
		j.worker.log.Warn("a task failed and will run again", "task", j.key.String(), "in", wait, "error", outcome)
	}
	err := j.Update(func(tx *store.Tx) error {
		next := later.at
		if outcome != nil && !putOff {
			next = tx.Now().Add(wait)
		}
		j.release(tx, next, counts)
		return nil
	})
	if err != nil && !errors.Is(err, ErrLeaseLost) {
		j.worker.log.Debug("a task stays leased until that lapses", "task", j.key.String(), "error", err)
	}
}

func (j *Job) keepLease(ctx context.Context) {
	for !j.finished.Load() {
		var renewed task
		err := j.Update(func(tx *store.Tx) error {
			renewed, _ = j.key.load(tx)
			renewed.Due = tx.Now().Add(leaseTime)
			j.key.save(tx, renewed)
			return nil
		})
		wait := renewEvery
		switch {
		case err == nil:
			j.lapses = renewed.Due
			if renewed.Interrupted {
				j.stop()
			}
		case errors.Is(err, ErrLeaseLost), j.worker.store.Now().After(j.lapses):
			j.cancel(fmt.Errorf("%s: %w", j.key, ErrLeaseLost))
			return
		default:
			wait = retryEvery
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
	}
}

func (j *Job) stop() {
	j.interrupt(ErrInterrupted)
	j.cancel(ErrInterrupted)
}
