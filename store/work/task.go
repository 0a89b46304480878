// Package work runs stored tasks when they are due, on whichever replica is free.
//
// Invariants:
//   - A task is saved in the commit that calls for it, and runs at least once after it.
//   - A task has one holder at a time, by the store's clock. Enqueuing it again
//     while it is held makes it run once more; otherwise requests coalesce.
//   - A holder whose lease has lapsed can commit nothing under it.
//   - A task that keeps panicking, or killing its process, is given up.
package work

import (
	"strconv"
	"strings"
	"time"

	"nodbot/store"
)

// Kind names a handler. It must not contain a slash.
type Kind string

// leaseTime is how long a task stays with a holder that has gone silent.
const leaseTime = 15 * time.Second

type task struct {
	// Due is when to run it or, while it is held, when the lease lapses.
	Due   time.Time `json:"due"`
	Lease string    `json:"lease,omitempty"`
	// Again is the earliest time that it was asked for while held.
	Again       time.Time `json:"again,omitzero"`
	Failures    int       `json:"failures,omitempty"`
	Interrupted bool      `json:"interrupted,omitempty"`
	Crashes     int       `json:"crashes,omitempty"`
	OnTrial     bool      `json:"on_trial,omitempty"`
}

// Keys is how the keys start that nearly every commit adds or removes. Side by side they
// tend to share one page of bbolt's, and each further page makes a commit slower.
const Keys = "work/"

const (
	tasks store.Table[task]     = Keys + "task/" // by kind and id
	due   store.Table[struct{}] = Keys + "due/"  // by kind, time and id
)

type key struct {
	kind Kind
	id   string
}

func (k key) String() string { return string(k.kind) + "/" + k.id }

func (k key) dueAt(t time.Time) string {
	return string(k.kind) + "/" + store.SortableTime(t) + "/" + k.id
}

func (k key) load(tx *store.Tx) (task, bool) { return tasks.Get(tx, k.String()) }

func (k key) save(tx *store.Tx, t task) {
	k.remove(tx)
	tasks.Put(tx, k.String(), t)
	due.Put(tx, k.dueAt(t.Due), struct{}{})
}

func (k key) remove(tx *store.Tx) {
	if old, found := k.load(tx); found {
		k.delete(tx, old)
	}
}

func (k key) delete(tx *store.Tx, stored task) {
	tasks.Delete(tx, k.String())
	due.Delete(tx, k.dueAt(stored.Due))
}

func (t task) heldAt(now time.Time) bool { return t.Lease != "" && now.Before(t.Due) }

// Enqueue asks for a task to run now.
func (w *Worker) Enqueue(tx *store.Tx, kind Kind, id string) { w.Schedule(tx, kind, id, tx.Now()) }

// Schedule asks for a task to run at a time, unless it is due earlier already.
func (w *Worker) Schedule(tx *store.Tx, kind Kind, id string, at time.Time) {
	k := key{kind, id}
	t, found := k.load(tx)
	switch {
	case !found:
		w.place(tx, k, task{}, at)
	case strings.HasPrefix(t.Lease, w.leasesOf(tx)):
		// This very commit starts it.
	case t.heldAt(tx.Now()):
		if t.Again.IsZero() || at.Before(t.Again) {
			t.Again = at
			tasks.Put(tx, k.String(), t)
		}
	case at.Before(t.Due):
		w.place(tx, k, w.unheld(t), at)
	}
}

// Cancel removes a task. Its holder, if any, loses its lease.
func (w *Worker) Cancel(tx *store.Tx, kind Kind, id string) { key{kind, id}.remove(tx) }

// Interrupt ends the context of the job that holds a task, on whichever replica.
func (w *Worker) Interrupt(tx *store.Tx, kind Kind, id string) {
	k := key{kind, id}
	if t, _ := k.load(tx); t.heldAt(tx.Now()) {
		t.Interrupted = true
		tasks.Put(tx, k.String(), t)
		tx.Notify(interruptTopic + t.Lease + k.String())
	}
}

// Take leases a task to the caller, who must Run the job once tx has committed.
// Should the caller die, the task goes to its kind's handler. It returns nil if the task is held.
func (w *Worker) Take(tx *store.Tx, kind Kind, id string) *Job {
	k := key{kind, id}
	if t, _ := k.load(tx); t.heldAt(tx.Now()) {
		return nil
	}
	return w.lease(tx, k, task{})
}

// place saves a task that nobody holds. If it can start here and now, its lease
// shares the caller's commit, which saves a commit and any wait.
func (w *Worker) place(tx *store.Tx, k key, t task, at time.Time) {
	queue := w.queues[k.kind]
	if !at.After(tx.Now()) && w.canStart(queue) {
		job := w.lease(tx, k, t)
		tx.AfterCommit(func() {
			// The same commit may have cancelled it. This reads what tx wrote, not the store.
			if t, _ := k.load(tx); t.Lease == job.lease {
				w.start(queue, job)
			}
		})
		return
	}
	t.Due = at
	k.save(tx, t)
	if queue != nil {
		tx.AfterCommit(queue.wake)
	}
	if w.store.Shared() && at.Before(tx.Now().Add(sharedPoll)) {
		tx.Notify(dueTopic + string(k.kind))
	}
}

func (w *Worker) lease(tx *store.Tx, k key, t task) *Job {
	lease := w.leasesOf(tx) + strconv.FormatUint(w.leases.Add(1), 10) + "."
	held := w.unheld(t)
	held.Due, held.Lease = tx.Now().Add(leaseTime), lease
	k.save(tx, held)
	return &Job{ID: k.id, Failures: t.Failures, TakenOver: t.Lease != "", crashes: held.Crashes, worker: w, key: k, lease: lease, lapses: held.Due}
}

func (w *Worker) owns(lease string) bool { return strings.HasPrefix(lease, w.id) }

// leasesOf is how the leases of one attempt at a transaction start, and no others, since its time is unique.
func (w *Worker) leasesOf(tx *store.Tx) string {
	return w.id + "." + store.SortableTime(tx.Now()) + "."
}
