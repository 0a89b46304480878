package work_test

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"nodbot/store"
	"nodbot/store/storetest"
	"nodbot/store/work"
)

const marks store.Table[string] = "mark/"

// ahead is a store on which time has moved on, as it has for everyone but a paused process.
type ahead struct {
	store.Backend
	by time.Duration
}

func (a ahead) Now() time.Time { return a.Backend.Now().Add(a.by) }

func next[T any](t *testing.T, from <-chan T) T {
	t.Helper()
	select {
	case value := <-from:
		return value
	case <-time.After(time.Minute):
		t.Fatal("nothing came")
		panic("unreachable")
	}
}

func mark(job *work.Job, by string) error {
	return job.Finish(func(tx *store.Tx) error {
		before, _ := marks.Get(tx, job.ID)
		marks.Put(tx, job.ID, before+by)
		return nil
	})
}

func TestReplicasShareTasksAndRepeatNone(t *testing.T) {
	t.Parallel()
	const tasks = 100
	redis, done := storetest.StartRedis(t), make(chan string, 2*tasks)
	for range 2 {
		start(t, redis.Open(), 4, func(_ context.Context, job *work.Job) error { done <- job.ID; return nil })
	}
	sender := start(t, redis.Open(), 0, nil)
	for i := range tasks {
		sender.enqueue(fmt.Sprint(i))
	}
	seen := map[string]bool{}
	for range tasks {
		seen[next(t, done)] = true
	}
	if len(seen) != tasks {
		t.Errorf("%d starts were of %d tasks", tasks, len(seen))
	}
}

func TestAPausedHolderIsTakenOverAndFenced(t *testing.T) {
	t.Parallel()
	redis, outcome := storetest.StartRedis(t), make(chan error, 1)
	paused := start(t, redis.Open(), 0, nil)
	var job *work.Job
	paused.update(func(tx *store.Tx) { job = paused.Take(tx, kind, "a") })

	start(t, ahead{redis.Open(), time.Minute}, 1, func(_ context.Context, taken *work.Job) error {
		if job.TakenOver || !taken.TakenOver {
			t.Error("only the second holder took it over")
		}
		outcome <- mark(job, "old")
		outcome <- mark(taken, "new")
		return nil
	})
	if old, taken := next(t, outcome), next(t, outcome); !errors.Is(old, work.ErrLeaseLost) || taken != nil {
		t.Errorf("the old holder got %v, and the new one %v", old, taken)
	}
	var by string
	paused.update(func(tx *store.Tx) { by, _ = marks.Get(tx, "a") })
	if by != "new" {
		t.Errorf("the task was finished by %q", by)
	}
}

func TestInterruptReachesAnotherReplica(t *testing.T) {
	t.Parallel()
	redis, events := storetest.StartRedis(t), make(chan error, 1)
	start(t, redis.Open(), 1, func(_ context.Context, job *work.Job) error {
		events <- nil
		select {
		case <-job.Interrupted().Done():
			events <- context.Cause(job.Interrupted())
		case <-t.Context().Done():
		}
		return nil
	})
	other := start(t, redis.Open(), 0, nil)
	other.enqueue("a")
	_ = next(t, events)
	other.update(func(tx *store.Tx) { other.Interrupt(tx, kind, "a") })
	if err := next(t, events); !errors.Is(err, work.ErrInterrupted) {
		t.Errorf("the job ended with %v", err)
	}
}

func TestADrainFinishesOrHandsOn(t *testing.T) {
	t.Parallel()
	redis, started := storetest.StartRedis(t), make(chan string, 4)
	leaving := start(t, redis.Open(), 2, func(ctx context.Context, job *work.Job) error {
		started <- job.ID
		<-ctx.Done()
		if job.ID == "finish" && errors.Is(context.Cause(ctx), work.ErrDraining) && job.Interrupted().Err() == nil {
			return mark(job, "leaving")
		}
		return context.Cause(ctx)
	})
	for _, id := range []string{"finish", "hand on"} {
		leaving.enqueue(id)
		next(t, started)
	}
	leaving.stop()
	leaving.update(func(tx *store.Tx) {
		if by, _ := marks.Get(tx, "finish"); by != "leaving" {
			t.Error("the drain did not wait for its job")
		}
	})
	start(t, redis.Open(), 2, func(_ context.Context, job *work.Job) error {
		started <- fmt.Sprint(job.ID, ", failures: ", job.Failures)
		return nil
	})
	if got := next(t, started); got != "hand on, failures: 0" {
		t.Errorf("the next replica started %q", got)
	}
}

func TestAlone(t *testing.T) {
	t.Parallel()
	redis, seated, ended := storetest.StartRedis(t), make(chan func(), 3), make(chan error, 3)
	var holders atomic.Int64
	compete := func(b store.Backend) {
		ctx, leave := context.WithCancel(t.Context())
		r := start(t, b, 0, nil)
		go func() {
			ended <- r.RunExclusive(ctx, "poller", func(ctx context.Context) error {
				holders.Add(1)
				defer holders.Add(-1)
				seated <- leave
				<-ctx.Done()
				return context.Cause(ctx)
			})
		}()
	}
	compete(redis.Open())
	compete(redis.Open())
	next(t, seated)()
	next(t, seated)
	if err := next(t, ended); !errors.Is(err, context.Canceled) || holders.Load() != 1 {
		t.Errorf("the first left with %v, and %d hold the seat", err, holders.Load())
	}

	compete(ahead{redis.Open(), time.Hour})
	leave := next(t, seated)
	if err := next(t, ended); err == nil || errors.Is(err, context.Canceled) {
		t.Errorf("a holder whose seat had lapsed ended with %v", err)
	}
	leave()
	_ = next(t, ended)
}
