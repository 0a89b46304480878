package soak

import (
	"flag"
	"math/rand/v2"
	"sync"
	"syscall"
	"testing"
	"time"

	"nodbot/cmd/nodbot/internal/rig"
)

var (
	seed       = flag.Uint64("soak.seed", 1, "chooses the requests and the faults")
	wantCalls  = flag.Int("soak.calls", 150, "how many calls to make in each shape")
	wantFaults = flag.Int("soak.faults", 14, "how many faults to deal in each shape")
	limit      = flag.Duration("soak.limit", 0, "make no more calls after this long, and judge those that were made")
	race       = flag.Bool("soak.race", true, "build nodbot with the race detector")
	pace       = flag.Duration("soak.pace", 100*time.Millisecond, "the least time from one call to the next")
)

// crowd is how many scenes may be open at once. Many are, since each kill leaves some waiting for a lease.
const crowd = 400

func TestSoak(t *testing.T) {
	t.Parallel()
	build := []string{}
	if *race {
		build = nil
	}
	t.Run("three replicas on Redis", func(t *testing.T) { soak(t, rig.Setup{Redis: true, Build: build}, 3) })
	t.Run("one process on bbolt", func(t *testing.T) { soak(t, rig.Setup{Build: build}, 1) })
}

func soak(t *testing.T, setup rig.Setup, processes int) {
	t.Parallel()
	w, began := newWorld(t, setup), time.Now()
	defer w.report()
	var replicas []*replica
	for range processes {
		r := w.newReplica()
		r.start()
		replicas = append(replicas, r)
	}

	random, storm := rand.New(rand.NewPCG(*seed, 1)), newStorm(rand.New(rand.NewPCG(*seed, 2)), replicas)
	var players sync.WaitGroup
	open, calls := make(chan struct{}, crowd), 0
	for tenth := 1; calls < *wantCalls && (*limit == 0 || time.Since(began) < *limit); {
		s := w.draw(random)
		open <- struct{}{}
		players.Go(func() { w.play(s); <-open })
		size := len(s.requests) * len(s.requests[0].calls())
		<-time.After(time.Duration(size) * *pace)
		for calls += size; storm.dealt.total() < min(calls, *wantCalls)**wantFaults / *wantCalls; {
			storm.deal()
			w.lastFault.Store(time.Now().Unix())
		}
		if calls >= tenth**wantCalls/10 {
			t.Logf("%s: %d calls and %d faults so far, %d scenes open", time.Since(began).Round(time.Second), calls, storm.dealt.total(), len(open))
			tenth++
		}
	}
	storm.pass()
	players.Wait()

	v := w.judge()
	for _, r := range replicas {
		r.end(syscall.SIGTERM)
	}
	t.Logf("seed %d, %s\n%d requests with %d calls: %s\n%d faults: %s\n%s; the slowest answer took %s\n%d breaches", *seed, time.Since(began).Round(time.Second),
		len(w.requests), v.ends.total(), v.ends, storm.dealt.total(), storm.dealt, v.repeats, w.slowest.Round(time.Second), len(w.breaches))
}
