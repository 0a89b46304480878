package audit

import (
	"fmt"
	"io"
	"runtime"
	"runtime/metrics"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"nodbot/approvals/policy"
	"nodbot/store/storetest"
)

// week is made up: 72 decided calls and one that waits.
func week() []Entry {
	var entries []Entry
	call := func(at time.Time, tool, given string, decision Result, by string, waited int64, outcome Result) {
		e := Entry{Time: at, Call: fmt.Sprint("c", len(entries)), Session: "s1", Chat: "slack:C0OPS", Requester: "dev", Tool: tool, Rule: "nodbot.yaml:7"}
		add := func(event Event, result Result) {
			e.Event, e.Result = event, result
			entries = append(entries, e)
		}
		if e.Args = arguments(given); waited > 0 {
			add(Requested, "")
			e.WaitedMS = &waited
		}
		if e.DecidedBy = by; decision != "" {
			add(Decided, decision)
		}
		if e.Args, e.WaitedMS, e.DecidedBy = nil, nil, ""; outcome != "" {
			e.Cost = 0.5
			add(Started, "")
			add(Finished, outcome)
		}
	}
	for i := range 12 {
		at := hour(1).Add(time.Duration(i) * time.Minute)
		file := fmt.Sprintf("docs/ops/%d.md", i)
		if i == 0 {
			file = "/home/dev/a.md"
		}
		call(at, "fs_read", `{"path":"`+file+`","mode":"text"}`, ApprovedByUser, "lead", 10_000, Succeeded)
		call(at.Add(24*time.Hour), "fs_write", `{"path":"a"}`, ApprovedByUser, "oncall", 500, Succeeded)
		call(at.Add(25*time.Hour), "web_get", fmt.Sprintf(`{"url":"https://a.test/%d","n":%d,"q":"${HOME}","token":"abc"}`, i, i), ApprovedByUser, "lead", 20_000, Succeeded)
	}
	for i := range 3 {
		call(hour(50+i), "db_drop", `{"table":"users"}`, RejectedByUser, "lead", 30_000, "")
	}
	for i := range 30 {
		call(hour(80).Add(time.Duration(i)*time.Second), "wiki_query", `{}`, Auto, "", 0, Succeeded)
	}
	call(hour(100), "wiki_query", `{}`, Auto, "", 0, Failed)
	call(hour(101), "wiki_query", `{}`, Auto, "", 0, Unknown)
	call(hour(102), "db_drop", `{"table":"logs"}`, Timeout, "", 600_000, "")
	call(hour(103), "db_drop", `{"table":"jobs"}`, "", "", 1, "")
	entries = append(entries, Entry{Time: hour(104), Event: Refused, By: "dev", Detail: "May not approve"}, Entry{Time: hour(105), Event: ModelUsed, Tokens: 900, Cost: 0.25})
	slices.SortStableFunc(entries, func(a, b Entry) int { return a.Time.Compare(b.Time) })
	return entries
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestEachVoterOfAQuorumHasTheirOwnTime(t *testing.T) {
	vote := func(by, grant string, after time.Duration) Entry {
		return Entry{Time: monday.Add(after), Event: Voted, Call: "c", By: by, Grant: grant, Result: ApprovedByUser}
	}
	l := past(t, storetest.Bolt(t), testKey, slices.Values([]Entry{
		vote("backup", "g1", 0), vote("oncall", "", time.Second), vote("lead", "", time.Minute),
		{Time: monday.Add(time.Minute), Event: Decided, Call: "c", Result: ApprovedByUser, DecidedBy: "backup, oncall, lead", WaitedMS: new(int64(60_000))},
	}))
	s := must(l.Summarize(t.Context(), Filter{Until: hour(1)}))
	once := func(d time.Duration) Wait { return Wait{1, d, d, d} }
	same(t, "deciders", s.Deciders, []Decider{{"lead", 1, 0, once(time.Minute)}, {"oncall", 1, 0, once(time.Second)}})
	same(t, "flags", s.Flags, []Flag{{FastApprovals, "oncall", 1, monday.Add(time.Minute), "approved in under 2 seconds"}})
}

func TestAWeek(t *testing.T) {
	onBothStores(t, func(t *testing.T, open opener) {
		l := logOn(readOnly{b: past(t, open(t), testKey, slices.Values(week())).store}, testKey)
		all := Filter{Since: monday, Until: hour(7 * 24)}

		t.Run("summary", func(t *testing.T) {
			s := must(l.Summarize(t.Context(), all))
			same(t, "decisions", s.Decisions, map[Result]int{ApprovedByUser: 36, RejectedByUser: 3, Auto: 32, Timeout: 1})
			same(t, "outcomes", s.Outcomes, map[Result]int{Succeeded: 66, Failed: 1, Unknown: 1})
			same(t, "counts", []int{s.Calls, s.Tools[0].Calls, s.Refusals, len(s.LastFailures), len(s.LastUnknowns), int(s.Tokens)}, []int{72, 32, 1, 1, 1, 900})
			same(t, "costs", []float64{s.ModelCost, s.ToolCost}, []float64{0.25, 34})
			const half = 500 * time.Millisecond
			same(t, "deciders", s.Deciders, []Decider{
				{"lead", 24, 3, Wait{27, 20 * time.Second, 30 * time.Second, 30 * time.Second}}, {"oncall", 12, 0, Wait{12, half, half, half}},
			})
			var flags []string
			for _, f := range s.Flags {
				flags = append(flags, fmt.Sprint(f.Subject, " ", f.Count, " ", f.Threshold))
			}
			same(t, "flags", flags, []string{"oncall 12 approved in under 2 seconds", "db_drop 3 rejected 3 times or more", "s1 30 20 or more calls without a card in one minute"})
			same(t, "buckets", len(s.Buckets), 28)
			same(t, "Thursday morning", s.Buckets[13], Bucket{Start: hour(78), Decisions: map[Result]int{Auto: 30}})
			same(t, "an empty period", must(l.Summarize(t.Context(), Filter{Since: hour(200)})).Entries, 0)
		})

		t.Run("recent", func(t *testing.T) {
			list := func(f Filter, n int) (lines []string) {
				for _, c := range must(l.Recent(t.Context(), f, n)) {
					lines = append(lines, fmt.Sprintf("%s %s|%s|%s", c.Args.JSON(), c.Decision, c.DecidedBy, c.Outcome))
				}
				return lines
			}
			same(t, "last", list(all, 3), []string{`{"table":"jobs"} ||`, `{"table":"logs"} timeout||`, "{} auto||unknown"})
			same(t, "by decider", list(Filter{Person: "@Oncall"}, 1), []string{`{"path":"a"} approved_by_user|oncall|succeeded`})
			same(t, "by outcome", list(Filter{Result: Failed}, 5), []string{"{} auto||failed"})
			same(t, "all", len(list(all, 100)), 73)
		})

		t.Run("filters", func(t *testing.T) {
			for want, f := range map[int]Filter{
				24: {Tool: "FS:*", Event: Decided}, 16: {Tool: "{fs_read,db_*}", Event: Decided}, 3: {Result: RejectedByUser}, 1: {Search: "may NOT"}, 0: {Chat: "slack:C0DEV"},
				4: {Call: "c0"}, 48: {Until: hour(2)}, 9: {After: 10, NewestFirst: true}, 100: {Session: "s1", Limit: 100},
			} {
				same(t, fmt.Sprintf("%+v", f), len(collect(l.Read(t.Context(), f))), want)
			}
		})

		t.Run("a decider's calls keep their outcomes", func(t *testing.T) {
			s := must(l.Summarize(t.Context(), Filter{Since: monday, Person: "oncall"}))
			same(t, "outcomes", s.Outcomes, map[Result]int{Succeeded: 12})
		})

		t.Run("pages", func(t *testing.T) {
			f := Filter{Limit: 20, Only: func(e Entry) bool { return e.Event == Decided }}
			first, found := must(l.Page(t.Context(), f, 0)), 0
			for page := first; ; page = must(l.Page(t.Context(), f, 0)) {
				found += len(page.Entries)
				if f.After = page.Next; page.Next == 0 {
					break
				}
			}
			same(t, "entries", found, 72)
			same(t, "since the first page", must(l.Page(t.Context(), f, first.Newest)), Page{Newest: first.Newest})
		})

		t.Run("suggestions", func(t *testing.T) {
			got := must(l.Suggest(t.Context(), all, all, []ToolState{
				{"fs_read", policy.Low, policy.Manual}, {"fs_write", policy.High, policy.Manual}, {"web_get", policy.Medium, policy.Manual},
				{"db_drop", policy.Medium, policy.Manual}, {"wiki_query", policy.Low, policy.Auto}, {"x_a*b", policy.Low, policy.Auto}, {"x_off", policy.Low, policy.Off},
			}))
			const reason = "approved 12 times and never rejected"
			same(t, "suggestions", got, []Suggestion{
				{"web_get", policy.Auto, reason, `- {match: web_get, level: auto, limit: 10/10m, args: {"n": {max: 11}, q: {any: true}, token: {any: true}, url: {host: "a.test"}}}`, "nodbot.yaml:7", 12, []string{"q", "token"}},
				{"fs_read", policy.Auto, reason, `- {match: fs_read, level: auto, limit: 10/10m, args: {mode: {equals: "text"}, path: {under: "docs/ops"}}}`, "nodbot.yaml:7", 11, nil},
				{"x_a*b", policy.Off, "never used in this period", `- {match: "x_a\\*b", level: "off"}`, "", 0, nil},
			})
		})
	})
}

// BenchmarkLongLog reports how much longer the common questions take of 1,000,000 entries than of 10,000, at 1,000 a day,
// and the memory that an export and a check of each need.
func BenchmarkLongLog(b *testing.B) {
	const step, end = 24 * time.Hour / 1000, 1_000_000
	sample := week()
	filled := func(n int) *Log {
		return past(b, storetest.Bolt(b), testKey, func(yield func(Entry) bool) {
			for i := end - n; i < end; i++ {
				e := sample[i%len(sample)]
				if e.Time = monday.Add(time.Duration(i-end) * step); !yield(e) {
					return
				}
			}
		})
	}
	logs := []*Log{filled(10_000), filled(end)}
	var recent, summary [2]time.Duration
	for b.Loop() {
		for i, l := range logs {
			start := time.Now()
			must(l.Recent(b.Context(), Filter{}, 20))
			recent[i] += time.Since(start)
			start = time.Now()
			must(l.Summarize(b.Context(), Filter{Since: hour(-24), Until: monday}))
			summary[i] += time.Since(start)
		}
	}
	b.ReportMetric(float64(recent[1])/float64(recent[0]), "last20-ratio")
	b.ReportMetric(float64(summary[1])/float64(summary[0]), "summary-ratio")

	for i, size := range []string{"10k", "1M"} {
		l := logs[i]
		sealAll(b, l)
		b.ReportMetric(peakHeap(func() { check(Write(io.Discard, JSONLines, l.Read(b.Context(), Filter{}), time.UTC)) }), "export-MB-"+size)
		b.ReportMetric(peakHeap(func() {
			if report := must(l.Verify(b.Context(), nil)); !report.OK() {
				b.Error(report)
			}
		}), "verify-MB-"+size)
	}
}

// peakHeap is the most memory, in MB, that a collection found alive while fn ran, beyond what was alive before.
func peakHeap(fn func()) float64 {
	live := func() int64 {
		sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(sample)
		return int64(sample[0].Value.Uint64())
	}
	runtime.GC()
	runtime.GC() // pools are emptied by the second
	before, peak, done := live(), int64(0), make(chan struct{})
	go func() { fn(); close(done) }()
	for probe := time.Tick(time.Millisecond); ; {
		select {
		case <-probe:
			peak = max(peak, live()-before)
		case <-done:
			return float64(peak) / 1e6
		}
	}
}
