package approvals_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"nodbot/approvals/args"
	"nodbot/approvals/policy"
	"nodbot/store"
	"nodbot/store/storetest"
)

func medianTime(more func() bool, fn func()) float64 {
	var times []time.Duration
	for more() {
		start := time.Now()
		fn()
		times = append(times, time.Since(start))
	}
	slices.Sort(times)
	return float64(times[len(times)/2])
}

// The deciding rule is the last of 1,000. Some of the others have a condition on the same tool.
func BenchmarkDecisionAmongRules(b *testing.B) {
	workspace := b.TempDir()
	for i := range 999 {
		if err := os.MkdirAll(filepath.Join(workspace, fmt.Sprint("team", i), "secrets"), 0o700); err != nil {
			b.Fatal(err)
		}
	}
	disk, commits := storetest.Bolt(b), 0
	time.Sleep(3 * time.Second) // a folder that has just changed is listed anew for each decision
	commit := medianTime(func() bool { commits++; return commits <= 500 }, func() {
		if err := disk.Commit(b.Context(), store.Commit{Writes: []store.Write{{Key: "k", Value: []byte("v")}}}); err != nil {
			b.Fatal(err)
		}
	})

	equals := func(text string) (policy.Matcher, error) { return policy.Equals(args.Text(text)), nil }
	host := func(text string) (policy.Matcher, error) { return policy.Host(text) }
	for _, tt := range []struct {
		name, argument, operand string
		matcher                 func(string) (policy.Matcher, error)
	}{
		{"values", "namespace", "team%d", equals},
		{"globs", "namespace", "team%d-*", policy.Glob},
		{"hosts", "url", "team%d.example", host},
		{"commands", "command", "tool%d status *", policy.Glob},
		{"folders", "path", "team%d", policy.Under},
		{"path_globs", "path", "team%d/**", policy.Glob},
		{"folders_apart", "path", "team%d/secrets", policy.Under},
		{"regexes", "namespace", "team%d-.*", policy.Regex},
	} {
		for _, count := range []int{2, 10, 999} {
			b.Run(fmt.Sprint(tt.name, "/", count), func(b *testing.B) {
				var rules []policy.Rule
				for i := range 999 {
					match := fmt.Sprintf("server%d_*", i)
					if i < count {
						match = "fs_*"
					}
					when := policy.Conditions{tt.argument: must(tt.matcher(fmt.Sprintf(tt.operand, i)))}
					rules = append(rules, rule(match, policy.Manual, func(r *policy.Rule) { r.When = when }))
				}
				p, tool := team(append(rules, rule("fs_read", policy.Auto))...), newServer().tools[2]
				call := policy.Call{Requester: dev.Actor, Schema: tool.InputSchema, Subject: policy.Subject{
					Tool: tool.Name, LocalName: tool.LocalName, Hints: tool.Hints, Server: policy.Server{Enabled: true, Base: workspace},
					Args:  parse(`{"path":"docs/a","namespace":"prod","url":"https://good.example/a","command":"git status"}`),
					Links: policy.LinksOnDisk,
				}}
				decision := medianTime(b.Loop, func() {
					call.Resolve = policy.Snapshot()
					if d := p.Decide(call, policy.Situation{}, time.Now()); d.Outcome != policy.Run {
						b.Fatal(d.Reason)
					}
				})
				b.ReportMetric(commit, "ns/commit")
				b.ReportMetric(decision/commit, "decision/commit")
			})
		}
	}
}
