package work

import (
	"context"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"nodbot/store"
	"nodbot/store/waits"
)

// Polling is the safety net: for a lost notification, or a replica that died.
const (
	sharedPoll = 3 * time.Second
	solePoll   = 30 * time.Second
	claimBatch = 32
)

// queue is this process's share of one kind of task.
type queue struct {
	kind    Kind
	limit   int
	handle  Handler
	giveUp  GiveUp
	woken   chan struct{}
	running atomic.Int64
	// backlog means that due tasks wait for room, so new ones must not jump ahead.
	backlog atomic.Bool
}

func (q *queue) wake()     { waits.Signal(q.woken) }
func (q *queue) free() int { return q.limit - int(q.running.Load()) }

func (w *Worker) dispatch(ctx context.Context, q *queue) {
	poll := sharedPoll
	if !w.store.Shared() {
		poll = solePoll
		if err := w.reclaim(ctx, q.kind); err != nil && ctx.Err() == nil {
			w.log.Warn("tasks of the last run wait for their leases to lapse", "kind", q.kind, "error", err)
		}
	}
	for ctx.Err() == nil {
		wait, err := w.startDue(ctx, q, poll)
		if err != nil {
			w.log.Debug("cannot take tasks", "kind", q.kind, "error", err)
			wait = time.Second
		}
		select {
		case <-ctx.Done():
		case <-q.woken:
		case <-time.After(wait):
		}
	}
}

// startDue starts one batch, and says how long to wait before the next.
func (w *Worker) startDue(ctx context.Context, q *queue, wait time.Duration) (time.Duration, error) {
	room := min(q.free(), claimBatch)
	if room <= 0 {
		// A job that ends from here on wakes the dispatcher; one may have ended just before.
		q.backlog.Store(true)
		if q.free() > 0 {
			return 0, nil
		}
		return wait, nil
	}
	var jobs []*Job
	var next time.Duration
	// A claim that has begun must not be abandoned: its tasks would wait out their leases.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), leaseTime)
	defer cancel()
	err := w.store.Update(ctx, func(tx *store.Tx) error {
		jobs, next = nil, wait
		r := store.Prefix(string(q.kind) + "/")
		r.Limit = room + 1
		for _, row := range due.Scan(tx, r) {
			k, at := parseDue(row.ID)
			if at.After(tx.Now()) || len(jobs) == room {
				next = min(wait, max(at.Sub(tx.Now()), 0))
				break
			}
			next = 0
			if t, found := k.load(tx); found && !t.Due.After(tx.Now()) {
				jobs = append(jobs, w.lease(tx, k, t))
			}
		}
		return nil
	})
	if err != nil {
		return 0, err
	}
	q.backlog.Store(next == 0)
	for _, job := range jobs {
		w.start(q, job)
	}
	return next, nil
}

// reclaim frees the leases of an earlier process. On a store that only one
// process can open, that one is known to be dead.
func (w *Worker) reclaim(ctx context.Context, kind Kind) error {
	return w.store.Update(ctx, func(tx *store.Tx) error {
		from, to := key{kind: kind}.dueAt(tx.Now()), key{kind: kind}.dueAt(tx.Now().Add(leaseTime+time.Second))
		for _, row := range due.Scan(tx, store.Range{From: from, To: to}) {
			k, _ := parseDue(row.ID)
			if t, _ := k.load(tx); t.Lease != "" && !w.owns(t.Lease) {
				t = w.unheld(t)
				t.Due = tx.Now()
				k.save(tx, t)
			}
		}
		return nil
	})
}

func parseDue(id string) (key, time.Time) {
	kind, rest, _ := strings.Cut(id, "/")
	at, id, _ := strings.Cut(rest, "/")
	nanos, _ := strconv.ParseInt(at, 10, 64)
	return key{Kind(kind), id}, time.Unix(0, nanos)
}
