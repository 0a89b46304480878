package approvals_test

import (
	"fmt"
	"runtime"
	"slices"
	"testing"
	"time"

	"nodbot/approvals"
	"nodbot/approvals/args"
	"nodbot/approvals/policy"
	"nodbot/store"
	"nodbot/store/storetest"
)

type timings []time.Duration

func (t *timings) add(fn func()) {
	start := time.Now()
	fn()
	*t = append(*t, time.Since(start))
}

func (t timings) median() float64 { return float64(slices.Sorted(slices.Values(t))[len(t)/2]) }

// The deciding rule is the last of 1,000. Some of the others name the same tool,
// so that their conditions are tested; one on a path also looks at the disk.
func BenchmarkDecisionAgainstCommit(b *testing.B) {
	value := func(name string) func(*policy.Rule) {
		return func(r *policy.Rule) { r.When = policy.Conditions{"namespace": policy.Equals(args.Text(name))} }
	}
	for _, tt := range []struct {
		name  string
		count int
		when  func(string) func(*policy.Rule)
	}{{"10_on_values", 10, value}, {"2_on_paths", 2, under}, {"10_on_paths", 10, under}, {"999_on_values", 999, value}, {"999_on_paths", 999, under}} {
		b.Run(tt.name, func(b *testing.B) {
			var rules []policy.Rule
			for i := range 999 {
				match := fmt.Sprintf("server%d_*", i)
				if i < tt.count {
					match = "fs_*"
				}
				rules = append(rules, rule(match, policy.Manual, tt.when(fmt.Sprint("team", i))))
			}
			p, tool := team(append(rules, rule("fs_read", policy.Auto))...), newServer().tools[2]
			call := policy.Call{Requester: dev.Actor, Schema: tool.InputSchema, Subject: policy.Subject{
				Tool: tool.Name, LocalName: tool.LocalName, Hints: tool.Hints, Server: p.Servers["fs"], Args: parse(`{"path":"docs/a","namespace":"prod"}`), Resolve: policy.OnDisk,
			}}
			disk := storetest.Bolt(b)
			var decisions, commits timings
			for b.Loop() {
				decisions.add(func() {
					if d := p.Decide(call, policy.Situation{}, time.Now()); d.Outcome != policy.Run {
						b.Fatal(d.Reason)
					}
				})
			}
			for range 100 {
				commits.add(func() {
					if err := disk.Commit(b.Context(), store.Commit{Writes: []store.Write{{Key: "k", Value: []byte("v")}}}); err != nil {
						b.Fatal(err)
					}
				})
			}
			b.ReportMetric(commits.median(), "ns/commit")
			b.ReportMetric(decisions.median()/commits.median(), "decision/commit")
		})
	}
}

// crowd raises the number of waiting calls, in as many sessions as it takes.
func crowd(r *rig, from, calls int) {
	const group = 50 // as under load; much larger commits leave bbolt a long list of free pages
	for done := from; done < calls; done += group {
		r.update(func(tx *store.Tx) {
			for i := done; i < min(done+group, calls); i++ {
				session := approvals.Session{Chat: thread.Chat, Thread: fmt.Sprint("crowd", i/approvals.MaxWaiting)}
				r.Submit(tx, approvals.Request{Session: session, Requester: dev.Actor, Tool: "fs_write"})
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

func BenchmarkTapInACrowd(b *testing.B) {
	p := team()
	p.Timeout = time.Hour
	few, many := newRig(b, storetest.Bolt(b), p, newServer()), newRig(b, storetest.Bolt(b), p, newServer())
	tap := func(r *rig, times *timings) {
		call := r.ask(dev, "fs_write", `{}`)
		times.add(func() { r.ok(r.approve(lead, call)) })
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
	b.ReportMetric(heap/1000, "heap-kB")
	b.ReportMetric(float64(goroutines), "more-goroutines")
}
