package policy

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"nodbot/approvals/msg"
	"nodbot/approvals/policy/match"
)

func TestRulesWarn(t *testing.T) {
	var list []Rule
	for i, text := range []string{"fs_*", "fs_*", "fs:read", "fs_{a,b}*", "*a*", "git_{a,b}", "wiki_qeury"} {
		list = append(list, Rule{Source: Source{"nodbot.yaml", i + 1}, Match: built(match.ParsePattern(text))})
	}
	list[0].When = match.Conditions{"path": match.Any()}
	rules := NewRules(list)
	if got := rules.Hidden(); len(got) != 2 || !strings.HasPrefix(got[0], "nodbot.yaml:3:") || !strings.Contains(got[1], "on line 2") {
		t.Errorf("Hidden = %q", got)
	}
	if got := rules.Unmatched([]string{"fs_read", "fs_a", "git_b", "wiki_query"}); len(got) != 1 || !strings.Contains(got[0], "did you mean wiki_query?") {
		t.Errorf("Unmatched = %q", got)
	}
	if (*Rules)(nil).For("a") != nil {
		t.Error("no rules name a tool")
	}
}

func TestRulesForAToolAreThoseThatNameIt(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	text := func(pieces ...string) (s string) {
		for range 1 + r.IntN(4) {
			s += pieces[r.IntN(len(pieces))]
		}
		return s
	}
	var list []Rule
	for range 500 {
		if pattern, err := match.ParsePattern(text("a", "b", "fs", "_", ":", " ", "*", "**", "/", "?", "{a,b}", "[ab]", `\*`, `\]`, "}")); err == nil {
			list = append(list, Rule{Match: pattern})
		}
	}
	rules := NewRules(list)
	for range 500 {
		tool := text("a", "b", "fs", "_", ":", "*", "/", "]")
		want := slices.DeleteFunc(slices.Clone(rules.All()), func(rule *Rule) bool { return !rule.Match.Matches(tool) })
		if got := rules.For(tool); !slices.Equal(got, want) {
			t.Fatalf("%q has %d rules, want %d", tool, len(got), len(want))
		}
	}
}

func TestUnitsAreReadAndSpelled(t *testing.T) {
	duration := func(text string) (string, error) { d, err := ParseDuration(text); return msg.Duration(d).String(), err }
	limit := func(text string) (string, error) { l, err := ParseLimit(text); return l.String(), err }
	cost := func(text string) (string, error) { c, err := ParseCost(text); return c.String(), err }
	nearest := func(text string) (string, error) { return Nearest(text, []string{"on", "list", "fs_write"}), nil }
	const refused = "refused"
	for _, tt := range []struct {
		read  func(string) (string, error)
		cases map[string]string
	}{
		{duration, map[string]string{"10 Min": "10 minutes", "1h30m": "1 hour 30 minutes", "1.5D": "1 day 12 hours", "2w": "14 days", "61s": "1 minute 1 second",
			"50ms": "50 milliseconds", "10": refused, "0s": refused, "-1m": refused, "99999999999999999999w": refused, "": refused}},
		{limit, map[string]string{"5/10m": "5 calls in 10 minutes", "1 / day": "1 call in 1 day", "None": "no limit", "0/1m": refused, "5": refused}},
		{cost, map[string]string{"$5": "5.00", "0.000001": "0.000001", "999999999.5": "999999999.50", "1,5": refused, "-1": refused, "0.0000001": refused, "": refused}},
		{nearest, map[string]string{"lsit": "list", "LIST": "list", "write": "fs_write", "no": "on", "x": "", "banana": ""}},
	} {
		for text, want := range tt.cases {
			got, err := tt.read(text)
			if err != nil {
				got = refused
			}
			if got != want {
				t.Errorf("%q: got %q, want %q", text, got, want)
			}
		}
	}
}

func BenchmarkRulesFor(b *testing.B) {
	list := make([]Rule, 1000)
	for i := range list {
		list[i].Match = built(match.ParsePattern(fmt.Sprintf("s%d_*", i)))
	}
	rules := NewRules(list)
	for b.Loop() {
		rules.For("s999_read")
	}
}

func FuzzUnits(f *testing.F) {
	for _, seed := range []string{"1h30m", "5/10m", "$0.02", "mon-fri 09:00-12:00, 13:00-18:00; sat,sun 22:00-06:00", "fs:{read,list}*"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if d, err := ParseDuration(text); err == nil {
			if again, err := ParseDuration(msg.Duration(d).String()); d <= 0 || d > longestDuration || err != nil || again <= 0 {
				t.Errorf("%q is %v, which is spelled %q: %v", text, d, msg.Duration(d).String(), err)
			}
		}
		if l, err := ParseLimit(text); err == nil && (l.Count < 0 || (l.Count > 0) != (l.Per > 0)) {
			t.Errorf("%q is %+v", text, l)
		}
		if c, err := ParseCost(text); err == nil && built(ParseCost(c.String())) != c {
			t.Errorf("%q is spelled %s", text, c)
		}
		if h, err := match.ParseHours(text, nil); err == nil && !h.Covers(h) {
			t.Errorf("%q does not cover itself", text)
		}
		if p, err := match.ParsePattern(text); err == nil && !p.Covers(p) {
			t.Errorf("%q does not cover itself", text)
		}
	})
}

func TestHiddenRulesAreThoseThatAnEarlierOneCovers(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	for range 200 {
		var list []Rule
		for range 12 {
			rule := Rule{Match: built(match.ParsePattern(pick("fs_", "fs:", "*", "git_") + pick("read", "re*", "*", "{a,b}", "*d"))), When: match.Conditions{}}
			for range r.IntN(3) {
				rule.When[pick("path", "to")] = built(match.Under(pick("a", "b")))
			}
			rule.Chats = strings.Fields(pick("", "", "x", "x y", "y"))
			list = append(list, rule)
		}
		rules, want := NewRules(list), 0
		for i, rule := range rules.All() {
			if slices.ContainsFunc(rules.All()[:i], func(earlier *Rule) bool { return earlier.Match.Covers(rule.Match) && rule.hiddenBy(earlier) }) {
				want++
			}
		}
		if got := rules.Hidden(); len(got) != want {
			t.Fatalf("got %q, want %d", got, want)
		}
	}
}
