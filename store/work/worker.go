package work

import (
	"context"
	"crypto/rand"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"nodbot/store"
	"nodbot/store/waits"
)

const (
	dueTopic       = "due/"
	interruptTopic = "interrupt/"
)

// Worker enqueues tasks, and runs the kinds that it has handlers for.
type Worker struct {
	store  *store.Store
	log    *slog.Logger
	id     string
	queues map[Kind]*queue
	leases atomic.Uint64

	started time.Time
	onTrial chan struct{} // full while a suspect runs

	jobsCtx context.Context
	drain   context.CancelCauseFunc

	mu        sync.Mutex
	accepting bool
	stopped   bool
	jobs      map[string]*Job // by lease and key
	idle      *sync.Cond
	listeners map[*listener]struct{}
}

type listener struct {
	topic  string
	signal chan struct{}
}

// New returns a worker that runs nothing until Run.
func New(s *store.Store, log *slog.Logger) *Worker {
	w := &Worker{
		store: s, log: log, id: rand.Text()[:10], started: time.Now(), onTrial: make(chan struct{}, 1),
		queues: map[Kind]*queue{}, jobs: map[string]*Job{}, listeners: map[*listener]struct{}{},
	}
	w.idle = sync.NewCond(&w.mu)
	w.jobsCtx, w.drain = context.WithCancelCause(context.Background())
	return w
}

// Handle sets a kind's handler, and about how many of its tasks run here at once.
// Call it before the worker is used.
func (w *Worker) Handle(kind Kind, limit int, handle Handler) {
	w.queues[kind] = &queue{kind: kind, limit: limit, handle: handle, woken: make(chan struct{}, 1)}
}

// Run works until ctx ends. Then it drains: it takes nothing new, ends its jobs'
// contexts, and returns once they have finished or been handed back.
func (w *Worker) Run(ctx context.Context) {
	w.setAccepting(true)
	var dispatchers sync.WaitGroup
	for _, q := range w.queues {
		dispatchers.Go(func() { w.dispatch(ctx, q) })
	}
	// Interrupts must still arrive during the drain.
	watching, stopWatching := context.WithCancel(context.WithoutCancel(ctx))
	var watcher sync.WaitGroup
	watcher.Go(func() { w.store.Watch(watching, w.notified) })

	<-ctx.Done()
	w.setAccepting(false)
	dispatchers.Wait()
	w.drain(ErrDraining)

	w.mu.Lock()
	for len(w.jobs) > 0 {
		w.idle.Wait()
	}
	w.stopped = true
	w.mu.Unlock()
	stopWatching()
	watcher.Wait()
}

// Listen signals after each commit that notified the topic, and whenever one
// may have been missed, until stop is called. Signals coalesce.
func (w *Worker) Listen(topic string) (signals <-chan struct{}, stop func()) {
	l := &listener{topic, make(chan struct{}, 1)}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.listeners[l] = struct{}{}
	return l.signal, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		delete(w.listeners, l)
	}
}

func (w *Worker) notified(topic string) {
	for kind, q := range w.queues {
		if topic == "" || topic == dueTopic+string(kind) {
			q.wake()
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if name, ok := strings.CutPrefix(topic, interruptTopic); ok && w.jobs[name] != nil {
		w.jobs[name].stop()
	}
	for l := range w.listeners {
		if topic == "" || topic == l.topic {
			waits.Signal(l.signal)
		}
	}
}

func (w *Worker) setAccepting(accepting bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.accepting = accepting
}

func (w *Worker) canStart(q *queue) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return q != nil && w.accepting && !q.backlog.Load() && q.free() > 0
}

func (w *Worker) start(q *queue, job *Job) {
	if !w.enter(job) {
		return // its lease lapses, and another takes it
	}
	q.running.Add(1)
	handle := q.handle
	if job.crashes >= suspectAfter {
		handle = q.trial
	}
	go func() {
		err := job.run(handle)
		q.running.Add(-1)
		if q.backlog.Load() || err != nil || !job.finished.Load() {
			q.wake()
		}
	}()
}

func (w *Worker) enter(job *Job) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.stopped {
		return false
	}
	job.ctx, job.cancel = context.WithCancelCause(w.jobsCtx)
	job.interrupted, job.interrupt = context.WithCancelCause(context.Background())
	w.jobs[job.lease+job.key.String()] = job
	return true
}

func (w *Worker) leave(job *Job) {
	job.cancel(context.Canceled)
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.jobs, job.lease+job.key.String())
	if len(w.jobs) == 0 {
		w.idle.Broadcast()
	}
}
