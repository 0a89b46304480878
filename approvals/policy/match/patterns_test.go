package match

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"nodbot/approvals/args"
)

func TestAnyArgumentGetsAnAnswer(t *testing.T) {
	pieces := strings.Split("docs|/|..|.|~|file://|https://|a.example|:|@|%|*|**|?|[|]|{|}|,| | |\\|'|\"|`|\n|\x00|é|İ|ſ|"+
		`fish |find |env |rm |sh -c |-S|=|$|$(|)|<<|>|;|&|#|"fish "|path|cmd`, "|")
	r := rand.New(rand.NewPCG(7, 2))
	text := func() (s string) {
		for range r.IntN(6) {
			s += pieces[r.IntN(len(pieces))]
		}
		return s
	}
	server := linkedTree(t)
	server.Exclude = []string{".env"}
	for range 4000 {
		name, operand := []string{"path", "command", "command", "url", "to", text()}[r.IntN(6)], text()
		m, err := []func(string) (Matcher, error){Glob, Regex, Under, func(s string) (Matcher, error) { return Host(s) }}[r.IntN(4)](operand)
		if err != nil {
			m = Equals(args.Text(operand))
		}
		value := args.Text(text())
		if r.IntN(4) == 0 {
			value = args.Value{Kind: args.Array, Items: []args.Value{value, args.Text(text())}}
		}
		s := Call{LocalName: text(), Server: server, Args: args.Value{}.With(name, value), Resolve: OnDisk}
		if is, not := (Conditions{name: m}).Hold(s), (Conditions{name: Not(m)}).Hold(s); is == Yes && not != No {
			t.Errorf("%s both meets %s and may not", s.Args.JSON(), m)
		}
		_ = s.OutsideRoots()
		FixedArguments(s.Args)
	}
}

func TestPatternsNameTools(t *testing.T) {
	for _, tt := range []struct {
		pattern, tool string
		want          bool
	}{
		{"fs_read", "fs_read", true}, {"fs:read", "fs_read", true}, {"fs:read", "fs_reads", false}, {"*:read", "fs_read", true},
		{"fs_*", "fs_a/b.c", true}, {"*", "a/b", true}, {"fs_{read,list}", "fs_list", true}, {"s_a:b", "s_a:b", true}, {"s_a.b", "s_a b", false},
	} {
		if got := built(ParsePattern(tt.pattern)).Matches(tt.tool); got != tt.want {
			t.Errorf("%q on %q = %v", tt.pattern, tt.tool, got)
		}
	}
	for _, bad := range []string{"", "fs:", ":read", "fs_["} {
		if _, err := ParsePattern(bad); err == nil {
			t.Errorf("%q was accepted", bad)
		}
	}
}

func TestHoursFollowTheWallClock(t *testing.T) {
	zone := built(time.LoadLocation("America/New_York"))
	// 2 March 2026 is a Monday, and clocks go forward on the 8th.
	for text, times := range map[string]map[string]bool{
		"Mon – Fri 9:00 - 18:00":               {"02 09:00": true, "02 08:59": false, "06 18:00": false, "07 12:00": false, "09 09:00": true},
		"fri,sat 22:00-06:00":                  {"06 05:00": false, "07 05:59": true, "08 05:00": true, "08 23:00": false},
		"mon 09:00-12:00, 13:00-24:00, sunday": {"02 12:30": false, "02 23:59": true, "08 12:30": true},
		"sat-mon; 12:00-13:00":                 {"02 01:00": true, "03 01:00": false, "03 12:00": true},
	} {
		for at, want := range times {
			when := built(time.ParseInLocation("2006-01-02 15:04", "2026-03-"+at, zone))
			if got := built(ParseHours(text, zone)).Contains(when.UTC()); got != want {
				t.Errorf("%q at %s = %v", text, at, got)
			}
		}
	}
	for _, bad := range []string{"", "9-5", "mon 25:00-26:00", "09:00-09:00", "someday", "09:00-18:00 mon"} {
		if _, err := ParseHours(bad, zone); err == nil {
			t.Errorf("%q was accepted", bad)
		}
	}
}
