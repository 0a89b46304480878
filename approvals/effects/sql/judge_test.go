package sql

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

type example struct{ effects, text string }

// examples reads testdata/examples.txt: "[effects]", then one text a line, with ⏎ for a line break.
func examples(t testing.TB) []example {
	t.Helper()
	data, err := os.ReadFile("testdata/examples.txt")
	if err != nil {
		t.Fatal(err)
	}
	var all []example
	var effects string
	for text := range strings.SplitSeq(string(data), "\n") {
		if strings.HasPrefix(text, "[") {
			effects = strings.Trim(text, "[]")
		} else if text != "" {
			all = append(all, example{effects, strings.NewReplacer("⏎", "\n", "␍", "\r").Replace(text)})
		}
	}
	return all
}

// effectsOf lists what text does beyond reading, or else "read".
func effectsOf(text string) string {
	var effects []string
	for _, s := range Judge(text) {
		if s.Effect != Read {
			effects = append(effects, string(s.Effect))
		}
	}
	if effects == nil {
		return "read"
	}
	slices.Sort(effects)
	return strings.Join(slices.Compact(effects), " ")
}

func TestExamples(t *testing.T) {
	for _, e := range examples(t) {
		got := effectsOf(e.text)
		if got != e.effects && (e.effects != "unknown at least" || !strings.Contains(got, "unknown")) {
			t.Errorf("%q is %s, want %s", e.text, got, e.effects)
		}
	}
}

func TestValuesForACard(t *testing.T) {
	for text, want := range map[string][]Statement{
		`delete from public."Orders" where id = 1`:     {{Effect: Destroy, Verb: "DELETE", Target: "public.Orders", Where: true}},
		`UPDATE t SET a = (SELECT 1 FROM u WHERE b)`:   {{Effect: Change, Verb: "UPDATE", Target: "t"}},
		`DROP TABLE IF EXISTS a, b`:                    {{Effect: Destroy, Verb: "DROP", Object: "table", Target: "a, b"}},
		`CREATE UNIQUE INDEX CONCURRENTLY i ON t (a)`:  {{Effect: Change, Verb: "CREATE", Object: "index", Target: "i"}},
		`INSERT OR REPLACE INTO [t] VALUES (1)`:        {{Effect: Change, Verb: "INSERT", Target: "t"}},
		`SELECT extract(day from at) FROM orders`:      {{Effect: Read, Verb: "SELECT", Target: "orders"}},
		`SELECT pg_terminate_backend(7)`:               {{Effect: Change, Verb: "CALL", Target: "pg_terminate_backend"}},
		`WITH d AS (DELETE FROM t) SELECT 1 WHERE yes`: {{Effect: Destroy, Verb: "DELETE", Target: "t"}},
	} {
		want[0].Text = text
		if diff := cmp.Diff(want, Judge(" "+text+";\r\n")); diff != "" {
			t.Errorf("%s:\n%s", text, diff)
		}
	}
}

func TestLimits(t *testing.T) {
	nested := func(n int) string { return "SELECT " + strings.Repeat("(", n) + "1" + strings.Repeat(")", n) }
	long := func(n int) string { return "SELECT 1" + strings.Repeat(" ", n-8) }
	for i, e := range []example{
		{"read", nested(MaxNesting)}, {"unknown", nested(MaxNesting + 1)},
		{"read", long(MaxBytes)}, {"unknown", long(MaxBytes + 1)},
		{"read", "\uFEFFSELECT 1"}, {"unknown", ""}, {"unknown", "SELECT '\x00'"}, {"unknown", "SELECT '\xbf'"},
	} {
		if got := effectsOf(e.text); got != e.effects {
			t.Errorf("case %d is %s, want %s", i, got, e.effects)
		}
	}
}

func TestEveryCutOfAnExampleGetsAnAnswer(t *testing.T) {
	for _, e := range examples(t) {
		for i := range e.text {
			if len(Judge(e.text[:i])) == 0 || len(Judge(e.text[i:])) == 0 {
				t.Fatalf("no answer for %q cut at %d", e.text, i)
			}
		}
	}
}

// BenchmarkJudge shows time to be linear: bytes a second hold steady as each text grows tenfold.
func BenchmarkJudge(b *testing.B) {
	for _, part := range []string{"a, count(*), ", "1; SELECT ", "delete ", "into a, ", `\G `, "$a(1 ", ", f(a", "into "} {
		for name, n := range map[string]int{"short": 1000, "long": 10000} {
			text := "SELECT " + strings.Repeat(part, n)
			b.Run(part+name, func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					Judge(text)
				}
			})
		}
	}
}
