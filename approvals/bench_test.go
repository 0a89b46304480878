package approvals_test

import (
	"cmp"
	"fmt"
	"os"
	"runtime"
	"slices"
	"testing"
	"time"

	"nodbot/approvals"
	"nodbot/approvals/calls"
	"nodbot/store"
	"nodbot/store/storetest"
)

type timings []time.Duration

func (t *timings) add(fn func()) {
	start := time.Now()
	fn()
	*t = append(*t, time.Since(start))
}

func (t timings) median() float64 { return float64(median(t)) }

func median[T cmp.Ordered](values []T) T { return slices.Sorted(slices.Values(values))[len(values)/2] }

// crowd raises the number of waiting calls, in as many sessions as it takes.
func crowd(r *rig, from, made int) {
	const group = 50 // as under load; much larger commits leave bbolt a long list of free pages
	for done := from; done < made; done += group {
		r.update(func(tx *store.Tx) {
			for i := done; i < min(done+group, made); i++ {
				session := calls.Session{Chat: thread.Chat, Thread: fmt.Sprint("crowd", i/approvals.MaxWaiting)}
				r.Submit(tx, calls.Request{Session: session, Requester: dev.Actor, Tool: "fs_write"})
			}
		})
	}
}

func liveHeap() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // pools empty in two steps
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

// written is how many bytes this process has written, where Linux tells.
func written() (bytes float64) {
	counts, _ := os.ReadFile("/proc/self/io")
	_, _ = fmt.Sscanf(string(counts), "rchar: %f\nwchar: %f", new(float64), &bytes)
	return bytes
}

func BenchmarkTapInACrowd(b *testing.B) {
	p := team()
	p.Timeout = time.Hour
	few, many := newRig(b, storetest.Bolt(b), p, newServer()), newRig(b, storetest.Bolt(b), p, newServer())
	pages := map[*rig][]float64{}
	tap := func(r *rig, times *timings) {
		call, free := r.ask(dev, "fs_write", `{}`), r.server.occupy() // the run's own commits are not the tap's
		before := written()
		times.add(func() { r.ok(r.approve(lead, call)) })
		pages[r] = append(pages[r], (written()-before)/float64(os.Getpagesize()))
		free()
		r.rested(call.ID)
	}
	crowd(few, 0, 10)
	tap(few, new(timings))
	tap(many, new(timings))
	heap, goroutines := liveHeap(), runtime.NumGoroutine()
	crowd(many, 0, 50_000)
	b.Logf("live heap: %.0f kB with 10 waiting, %.0f kB with 50,000", heap/1000, liveHeap()/1000)
	crowd(many, 50_000, 100_000)
	heap, goroutines = liveHeap(), runtime.NumGoroutine()-goroutines

	var amongFew, amongMany timings
	for b.Loop() {
		tap(few, &amongFew)
		tap(many, &amongMany)
	}
	b.ReportMetric(amongFew.median(), "ns/tap-among-10")
	b.ReportMetric(amongMany.median()/amongFew.median(), "100000/10")
	b.ReportMetric(median(pages[few]), "pages-among-10")
	b.ReportMetric(median(pages[many]), "pages-among-100000")
	b.ReportMetric(heap/1000, "heap-kB")
	b.ReportMetric(float64(goroutines), "more-goroutines")
}
