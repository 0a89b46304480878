package work_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"nodbot/store"
	"nodbot/store/storetest"
	"nodbot/store/work"
)

const kind work.Kind = "job"

// replica is a running worker that notes when it starts each task.
type replica struct {
	*work.Worker
	t     *testing.T
	store *store.Store
	stop  func()

	mu      sync.Mutex
	started []string
}

func start(t *testing.T, b store.Backend, limit int, handle work.Handler) *replica {
	r, began := &replica{t: t, store: store.New(b)}, time.Now()
	r.Worker = work.New(r.store, slog.New(slog.DiscardHandler))
	if handle != nil {
		r.Handle(kind, limit, func(ctx context.Context, job *work.Job) error {
			r.mu.Lock()
			r.started = append(r.started, fmt.Sprint(job.ID, "@", time.Since(began).Round(time.Millisecond)))
			r.mu.Unlock()
			return handle(ctx, job)
		})
	}
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { r.Run(ctx) })
	r.stop = func() { cancel(); running.Wait() }
	t.Cleanup(r.stop)
	return r
}

func (r *replica) update(fn func(*store.Tx)) {
	r.t.Helper()
	if err := r.store.Update(context.Background(), func(tx *store.Tx) error { fn(tx); return nil }); err != nil {
		r.t.Error(err)
	}
}

func (r *replica) enqueue(id string) { r.update(func(tx *store.Tx) { r.Enqueue(tx, kind, id) }) }

// wantStarts lets an hour pass, after which the store must be empty.
func (r *replica) wantStarts(want ...string) {
	r.t.Helper()
	time.Sleep(time.Hour)
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.Equal(r.started, want) {
		r.t.Errorf("started %q, want %q", r.started, want)
	}
	if left, err := r.store.Scan(context.Background(), store.Prefix("")); err != nil || len(left) > 0 {
		r.t.Errorf("the store still holds %s, %v", fmt.Sprint(left), err)
	}
}

func takes(d time.Duration) work.Handler {
	return func(ctx context.Context, _ *work.Job) error {
		select {
		case <-ctx.Done():
		case <-time.After(d):
		}
		return nil
	}
}

func TestWhenTasksRun(t *testing.T) {
	once := func(r *replica) { r.enqueue("a") }
	after := func(wait time.Duration, act func(*work.Worker, *store.Tx, work.Kind, string)) func(*replica) {
		return func(r *replica) {
			r.enqueue("a")
			r.enqueue("b")
			time.Sleep(wait)
			r.update(func(tx *store.Tx) { act(r.Worker, tx, kind, "a") })
		}
	}
	tests := []struct {
		name   string
		handle work.Handler
		act    func(*replica)
		want   []string
	}{
		{"at once", takes(0), once, []string{"a@0s"}},
		{"at the earliest time asked for", takes(0), func(r *replica) {
			for _, wait := range []time.Duration{7 * time.Minute, 100 * time.Second, 9 * time.Minute} {
				r.update(func(tx *store.Tx) { r.Schedule(tx, kind, "a/b", tx.Now().Add(wait)) })
			}
		}, []string{"a/b@1m40s"}},
		{"not if the commit was refused", takes(0), func(r *replica) {
			_ = r.store.Update(context.Background(), func(tx *store.Tx) error { r.Enqueue(tx, kind, "a"); return errors.New("no") })
		}, nil},
		{"not if the same commit cancelled it", takes(0), func(r *replica) {
			r.update(func(tx *store.Tx) { r.Enqueue(tx, kind, "a"); r.Cancel(tx, kind, "a") })
		}, nil},
		{"once for one commit", takes(0), func(r *replica) {
			r.update(func(tx *store.Tx) {
				r.Enqueue(tx, kind, "a")
				r.Cancel(tx, kind, "a")
				r.Enqueue(tx, kind, "a")
				r.Enqueue(tx, kind, "a")
			})
		}, []string{"a@0s"}},
		{"once more if asked for while held, however long", takes(time.Minute), func(r *replica) {
			for range 3 {
				r.enqueue("a")
			}
		}, []string{"a@0s", "a@1m0s"}},
		{"in order, as there is room", takes(time.Second), func(r *replica) {
			for _, id := range []string{"c", "b", "a"} {
				r.enqueue(id)
			}
		}, []string{"c@0s", "b@1s", "a@2s"}},
		{"again after errors and panics, ever later", func(_ context.Context, job *work.Job) error {
			if job.Failures == 1 {
				panic("a bug")
			} else if job.Failures < 3 {
				return errors.New("not yet")
			}
			return nil
		}, once, []string{"a@0s", "a@250ms", "a@750ms", "a@1.75s"}},
		{"again after an outage, which is not its failure", func(_ context.Context, job *work.Job) error {
			if time.Now().Second() == 0 && job.Failures == 0 {
				return store.Outage(errors.New("no answer"))
			}
			return nil
		}, once, []string{"a@0s", "a@250ms", "a@500ms", "a@750ms", "a@1s"}},
		{"again when it says so", func(context.Context, *work.Job) error {
			if time.Now().Minute() == 0 {
				return work.Later(time.Now().Add(5 * time.Minute))
			}
			return nil
		}, once, []string{"a@0s", "a@5m0s"}},
		{"until interrupted", takes(time.Minute), after(time.Second, (*work.Worker).Interrupt), []string{"a@0s", "b@1s"}},
		{"until its holder finds it cancelled", takes(time.Minute), after(time.Second, (*work.Worker).Cancel), []string{"a@0s", "b@5s"}},
		{"when whoever took it has gone silent", takes(0), func(r *replica) {
			r.update(func(tx *store.Tx) {
				if r.Take(tx, kind, "a") == nil || r.Take(tx, kind, "a") != nil {
					r.t.Error("a task must be taken once")
				}
			})
		}, []string{"a@30s"}},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := start(t, storetest.Bolt(t), 1, tt.handle)
				synctest.Wait()
				tt.act(r)
				r.wantStarts(tt.want...)
			})
		})
	}
}

func TestARestartNeedNotWaitForLeases(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := storetest.Bolt(t)
		dead := start(t, b, 0, nil)
		dead.update(func(tx *store.Tx) { dead.Take(tx, kind, "a") })
		start(t, b, 1, takes(0)).wantStarts("a@0s")
	})
}

func TestSweep(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const index, old = work.ExpiryIndex("things"), 250
		r := start(t, storetest.Bolt(t), 0, nil)
		r.update(func(tx *store.Tx) {
			for i := range old {
				index.Put(tx, fmt.Sprint("old/", i), tx.Now().Add(-2*time.Hour))
			}
			index.Put(tx, "new", tx.Now())
		})
		sweep := func() (ids []string) {
			err := index.Sweep(t.Context(), r.store, time.Hour, func(tx *store.Tx, id string) {
				if ids = append(ids, id); id == "old/0" {
					index.Put(tx, id, tx.Now())
				}
			})
			if err != nil {
				t.Fatal(err)
			}
			return ids
		}
		if ids := sweep(); len(ids) != old || slices.Contains(ids, "new") {
			t.Errorf("swept %q", ids)
		}
		time.Sleep(2 * time.Hour)
		if ids := sweep(); !slices.Equal(ids, []string{"new", "old/0"}) {
			t.Errorf("then swept %q", ids)
		}
	})
}
