package work

import (
	"context"
	"errors"
	"sync"
	"time"

	"nodbot/store"
)

// A task crashes when it panics, or when its process dies under it. A process dies under
// all of its tasks, so after suspectAfter crashes only those on trial count: a suspect
// runs in a process that has stayed up without it, and beside no other suspect.
const (
	suspectAfter = 2
	giveUpAfter  = suspectAfter + 3
	// dropAfter is for a GiveUp that crashes too.
	dropAfter = giveUpAfter + 2

	calmTime = 3 * time.Second
	// trialTime is how long a suspect keeps the next one waiting.
	trialTime = 30 * time.Second
)

var errPanicked = errors.New("nodbot hit a bug, which its log describes")

// GiveUp settles what a task leaves undone, in the commit that removes the task.
// It should read as little as it can: the task's data may be what kills the process.
type GiveUp func(tx *store.Tx, id string) error

// OnGiveUp sets what happens to a task of this kind that keeps crashing. Without
// it, the task is only logged and removed. Call it after Handle.
func (w *Worker) OnGiveUp(kind Kind, giveUp GiveUp) { w.queues[kind].giveUp = giveUp }

// unheld is what is left of a task once its holder, if it has one, counts as gone.
func (w *Worker) unheld(t task) task {
	if t.Lease != "" && !w.owns(t.Lease) && (t.Crashes < suspectAfter || t.OnTrial) {
		t.Crashes++
	}
	return task{Failures: t.Failures, Crashes: t.Crashes}
}

// trial is the handler of a suspect.
func (q *queue) trial(ctx context.Context, job *Job) error {
	// While it waits, others have its place.
	q.running.Add(-1)
	q.wake()
	leave := job.worker.awaitTrial(ctx)
	defer leave()
	q.running.Add(1)
	if cause := context.Cause(ctx); cause != nil && !errors.Is(cause, ErrInterrupted) {
		return cause
	}
	err := job.Update(func(tx *store.Tx) error {
		t, _ := job.key.load(tx)
		t.OnTrial = true
		tasks.Put(tx, job.key.String(), t)
		return nil
	})
	if err != nil {
		return err
	}
	if job.crashes < giveUpAfter {
		return q.handle(ctx, job)
	}
	job.worker.log.Error("a task is given up, since nodbot kept crashing while it ran; check nodbot's memory limit", "task", job.key.String())
	return job.Finish(func(tx *store.Tx) error {
		if q.giveUp == nil || job.crashes >= dropAfter {
			return nil
		}
		return q.giveUp(tx, job.ID)
	})
}

// awaitTrial returns when it is the caller's turn, or when ctx ends.
func (w *Worker) awaitTrial(ctx context.Context) (leave func()) {
	select {
	case <-time.After(calmTime - time.Since(w.started)):
	case <-ctx.Done():
		return func() {}
	}
	select {
	case w.onTrial <- struct{}{}:
	case <-ctx.Done():
		return func() {}
	}
	next := sync.OnceFunc(func() { <-w.onTrial })
	timer := time.AfterFunc(trialTime, next)
	return func() {
		timer.Stop()
		next()
	}
}
