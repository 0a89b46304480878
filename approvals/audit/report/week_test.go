package report

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"nodbot/approvals/audit"
	"nodbot/approvals/policy"
	"nodbot/store/storetest"
)

// week is made up: 72 decided calls and one that waits.
func week() []audit.Entry {
	var entries []audit.Entry
	call := func(at time.Time, tool, given string, decision audit.Result, by string, waited int64, outcome audit.Result) {
		e := audit.Entry{Time: at, Call: fmt.Sprint("c", len(entries)), Session: "s1", Chat: "slack:C0OPS", Requester: "dev", Tool: tool, Rule: "nodbot.yaml:7"}
		add := func(event audit.Event, result audit.Result) {
			e.Event, e.Result = event, result
			entries = append(entries, e)
		}
		for _, field := range arguments(given).Fields {
			if strings.Contains(field.Value.Text, "***") {
				e.Altered = append(e.Altered, "/"+field.Name)
			}
		}
		if e.Args = arguments(given); waited > 0 {
			add(audit.Requested, "")
			e.WaitedMS = &waited
		}
		if e.DecidedBy = by; decision != "" {
			add(audit.Decided, decision)
		}
		if e.Args, e.WaitedMS, e.DecidedBy = nil, nil, ""; outcome != "" {
			e.Cost = 0.5
			add(audit.Started, "")
			add(audit.Finished, outcome)
		}
	}
	for i := range 12 {
		at := hour(1).Add(time.Duration(i) * time.Minute)
		file := fmt.Sprintf("docs/ops/%d.md", i)
		if i == 0 {
			file = "/home/***/a.md"
		}
		call(at, "fs_read", `{"path":"`+file+`","mode":"text"}`, audit.ApprovedByUser, "lead", 10_000, audit.Succeeded)
		call(at.Add(24*time.Hour), "fs_write", `{"path":"a"}`, audit.ApprovedByUser, "oncall", 500, audit.Succeeded)
		call(at.Add(25*time.Hour), "web_get", fmt.Sprintf(`{"url":"https://a.test/%d","n":%d,"q":"${HOME}","token":"***"}`, i, i), audit.ApprovedByUser, "lead", 20_000, audit.Succeeded)
	}
	for i := range 3 {
		call(hour(50+i), "db_drop", `{"table":"users"}`, audit.RejectedByUser, "lead", 30_000, "")
	}
	for i := range 30 {
		call(hour(80).Add(time.Duration(i)*time.Second), "wiki_query", `{}`, audit.Auto, "", 0, audit.Succeeded)
	}
	call(hour(100), "wiki_query", `{}`, audit.Auto, "", 0, audit.Failed)
	call(hour(101), "wiki_query", `{}`, audit.Auto, "", 0, audit.Unknown)
	call(hour(102), "db_drop", `{"table":"logs"}`, audit.Timeout, "", 600_000, "")
	call(hour(103), "db_drop", `{"table":"jobs"}`, "", "", 1, "")
	entries = append(entries, audit.Entry{Time: hour(104), Event: audit.Refused, By: "dev", Detail: "May not approve"}, audit.Entry{Time: hour(105), Event: audit.ModelUsed, Tokens: 900, Cost: 0.25})
	slices.SortStableFunc(entries, func(a, b audit.Entry) int { return a.Time.Compare(b.Time) })
	return entries
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestEachVoterOfAQuorumHasTheirOwnTime(t *testing.T) {
	vote := func(by, grant string, after time.Duration) audit.Entry {
		return audit.Entry{Time: monday.Add(after), Event: audit.Voted, Call: "c", By: by, Grant: grant, Result: audit.ApprovedByUser}
	}
	l := past(t, storetest.Bolt(t), slices.Values([]audit.Entry{
		vote("backup", "g1", 0), vote("oncall", "", time.Second), vote("lead", "", time.Minute),
		{Time: monday.Add(time.Minute), Event: audit.Decided, Call: "c", Result: audit.ApprovedByUser, DecidedBy: "backup, oncall, lead", WaitedMS: new(int64(60_000))},
	}))
	s := must(Summarize(t.Context(), l, audit.Filter{Until: hour(1)}))
	once := func(d time.Duration) Wait { return Wait{1, d, d, d} }
	same(t, "deciders", s.Deciders, []Decider{{"lead", 1, 0, once(time.Minute)}, {"oncall", 1, 0, once(time.Second)}})
	same(t, "flags", s.Flags, []Flag{{FastApprovals, "oncall", 1, monday.Add(time.Minute), "approved in under 2 seconds"}})
}

func TestAWeek(t *testing.T) {
	onBothStores(t, func(t *testing.T, open opener) {
		l := past(t, open(t), slices.Values(week()))
		all := audit.Filter{Since: monday, Until: hour(7 * 24)}

		t.Run("summary", func(t *testing.T) {
			s := must(Summarize(t.Context(), l, all))
			same(t, "decisions", s.Decisions, map[audit.Result]int{audit.ApprovedByUser: 36, audit.RejectedByUser: 3, audit.Auto: 32, audit.Timeout: 1})
			same(t, "outcomes", s.Outcomes, map[audit.Result]int{audit.Succeeded: 66, audit.Failed: 1, audit.Unknown: 1})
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
			same(t, "Thursday morning", s.Buckets[13], Bucket{Start: hour(78), Decisions: map[audit.Result]int{audit.Auto: 30}})
			same(t, "an empty period", must(Summarize(t.Context(), l, audit.Filter{Since: hour(200)})).Entries, 0)
		})

		t.Run("recent", func(t *testing.T) {
			list := func(f audit.Filter, n int) (lines []string) {
				for _, c := range must(Recent(t.Context(), l, f, n)) {
					lines = append(lines, fmt.Sprintf("%s %s|%s|%s", c.Args.JSON(), c.Decision, c.DecidedBy, c.Outcome))
				}
				return lines
			}
			same(t, "last", list(all, 3), []string{`{"table":"jobs"} ||`, `{"table":"logs"} timeout||`, "{} auto||unknown"})
			same(t, "by decider", list(audit.Filter{Person: "@Oncall"}, 1), []string{`{"path":"a"} approved_by_user|oncall|succeeded`})
			same(t, "by outcome", list(audit.Filter{Result: audit.Failed}, 5), []string{"{} auto||failed"})
			same(t, "all", len(list(all, 100)), 73)
		})

		t.Run("filters", func(t *testing.T) {
			for want, f := range map[int]audit.Filter{
				24: {Tool: "FS:*", Event: audit.Decided}, 16: {Tool: "{fs_read,db_*}", Event: audit.Decided}, 3: {Result: audit.RejectedByUser}, 0: {Chat: "slack:C0DEV"},
				4: {Call: "c0"}, 48: {Until: hour(2)}, 9: {After: 10, NewestFirst: true}, 100: {Session: "s1", Limit: 100},
			} {
				same(t, fmt.Sprintf("%+v", f), count(t, l, f), want)
			}
		})

		t.Run("a decider's calls keep their outcomes", func(t *testing.T) {
			s := must(Summarize(t.Context(), l, audit.Filter{Since: monday, Person: "oncall"}))
			same(t, "outcomes", s.Outcomes, map[audit.Result]int{audit.Succeeded: 12})
		})

		t.Run("suggestions", func(t *testing.T) {
			young := must(Suggest(t.Context(), l, all, all, []ToolState{{"x_idle", policy.Low, policy.Auto}}))
			same(t, "from a log that is younger than the period", young, nil)
			all.Since = hour(1)
			got := must(Suggest(t.Context(), l, all, all, []ToolState{
				{"fs_read", policy.Low, policy.Manual}, {"fs_write", policy.High, policy.Manual}, {"web_get", policy.Medium, policy.Manual},
				{"db_drop", policy.Medium, policy.Manual}, {"wiki_query", policy.Low, policy.Auto}, {"x_a*b", policy.Low, policy.Auto}, {"x_off", policy.Low, policy.Off},
			}))
			const reason = 12
			same(t, "suggestions", got, []Suggestion{
				{"web_get", policy.Auto, reason, `- {match: web_get, level: auto, limit: 10/10m, args: {"n": {max: 11}, q: {any: true}, token: {any: true}, url: {host: "a.test"}}}`, "nodbot.yaml:7", 12, []string{"q", "token"}},
				{"fs_read", policy.Auto, reason, `- {match: fs_read, level: auto, limit: 10/10m, args: {mode: {equals: "text"}, path: {under: "docs/ops"}}}`, "nodbot.yaml:7", 11, nil},
				{"x_a*b", policy.Off, 0, `- {match: "x_a\\*b", level: "off"}`, "", 0, nil},
			})
		})
	})
}

// BenchmarkLongLog reports how much longer the common questions take of 1,000,000 entries than of 10,000, at 1,000 a day.
func BenchmarkLongLog(b *testing.B) {
	const step, end = 24 * time.Hour / 1000, 1_000_000
	sample := week()
	filled := func(n int) *audit.Log {
		return past(b, storetest.Bolt(b), func(yield func(audit.Entry) bool) {
			for i := end - n; i < end; i++ {
				e := sample[i%len(sample)]
				if e.Time = monday.Add(time.Duration(i-end) * step); !yield(e) {
					return
				}
			}
		})
	}
	logs := []*audit.Log{filled(10_000), filled(end)}
	var recent, summary, search [2]time.Duration
	for b.Loop() {
		for i, l := range logs {
			start := time.Now()
			must(Recent(b.Context(), l, audit.Filter{}, 20))
			recent[i] += time.Since(start)
			start = time.Now()
			must(Summarize(b.Context(), l, audit.Filter{Since: hour(-24), Until: monday}))
			summary[i] += time.Since(start)
			start = time.Now()
			must(Rows(b.Context(), l, Query{Filter: audit.Filter{Limit: 20}, Keep: func(Row) bool { return false }}))
			search[i] += time.Since(start)
		}
	}
	b.ReportMetric(float64(recent[1])/float64(recent[0]), "last20-ratio")
	b.ReportMetric(float64(summary[1])/float64(summary[0]), "summary-ratio")
	b.ReportMetric(float64(search[1])/float64(search[0]), "search-ratio")
}
