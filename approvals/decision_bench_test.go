package approvals_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"nodbot/approvals/args"
	"nodbot/approvals/calls"
	"nodbot/approvals/policy"
	"nodbot/approvals/policy/match"
	"nodbot/store"
	"nodbot/store/storetest"
)

// A whole auto call, whose rule comes after 1,000 or after 10 others with a condition on the same tool.
func BenchmarkCallAmongRules(b *testing.B) {
	workspace := b.TempDir()
	for i := range 1000 {
		if err := os.MkdirAll(filepath.Join(workspace, fmt.Sprint("team", i), "secrets"), 0o700); err != nil {
			b.Fatal(err)
		}
	}
	equals := func(text string) (match.Matcher, error) { return match.Equals(args.Text(text)), nil }
	host := func(text string) (match.Matcher, error) { return match.Host(text) }
	for _, tt := range []struct {
		name, argument, operand string
		matcher                 func(string) (match.Matcher, error)
	}{
		{"folders", "path", "team%d/secrets", match.Under},
		{"path_globs", "path", "team%d/**", match.Glob},
		{"values", "namespace", "team%d", equals},
		{"hosts", "url", "team%d.example", host},
		{"commands", "command", "tool%d status *", match.Glob},
	} {
		b.Run(tt.name, func(b *testing.B) {
			among := func(count int) func() {
				var rules []policy.Rule
				for i := range count {
					when := match.Conditions{tt.argument: must(tt.matcher(fmt.Sprintf(tt.operand, i)))}
					rules = append(rules, rule("fs_*", policy.Blocked, func(r *policy.Rule) { r.When = when }))
				}
				p := team(append(rules, rule("fs_read", policy.Auto, limit(0, 0)))...)
				p.MaxUnattended, p.Servers["fs"] = 0, policy.Server{Enabled: true, Base: workspace}
				r := newRig(b, storetest.Bolt(b), p, newServer())
				return func() {
					call := r.ask(dev, "fs_read", `{"path":"docs/a","namespace":"prod","url":"https://good.example/a","command":"git status"}`)
					if call = r.rested(call.ID); call.State != calls.Succeeded {
						b.Fatal(call.State, call.Detail)
					}
				}
			}
			few, many := among(10), among(1000)
			var amongFew, amongMany timings
			for b.Loop() {
				amongFew.add(few)
				amongMany.add(many)
			}
			b.ReportMetric(amongFew.median(), "ns/call-among-10")
			b.ReportMetric(amongMany.median()/amongFew.median(), "1000/10")
		})
	}
}

// Listing how each tool stands, as every step of a turn does.
func BenchmarkToolsAmongRules(b *testing.B) {
	for name, pattern := range map[string]func(int) string{
		"prefixes":    func(i int) string { return fmt.Sprintf("fs_tool%d_*", i) },
		"suffixes":    func(i int) string { return fmt.Sprintf("*_tool%d_read", i) },
		"one_pattern": func(int) string { return "fs_*" },
	} {
		b.Run(name, func(b *testing.B) {
			listing := func(tools, count int) func() {
				var rules []policy.Rule
				for i := range count {
					rules = append(rules, rule(pattern(i), policy.Blocked, under(fmt.Sprint("team", i))))
				}
				s := newServer()
				tool := s.tools[0]
				s.tools = nil
				for i := range tools {
					tool.Name = fmt.Sprintf("fs_tool%d_read", i)
					s.tools = append(s.tools, tool)
				}
				r := newRig(b, storetest.Bolt(b), team(append(rules, rule("*", policy.Manual))...), s)
				return func() { r.update(func(tx *store.Tx) { r.Offer(tx, dev, "") }) }
			}
			sizes := []func(){listing(2000, 1000), listing(2200, 1000), listing(1000, 1000), listing(5000, 5000)}
			times := make([]timings, len(sizes))
			for b.Loop() {
				for i, list := range sizes {
					times[i].add(list)
				}
			}
			b.ReportMetric(times[0].median(), "ns/2000-tools")
			b.ReportMetric(times[1].median()/times[0].median(), "2200/2000")
			b.ReportMetric(times[3].median()/times[2].median(), "5000x5000/1000x1000")
		})
	}
}
