package audit

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"nodbot/approvals/args"
	"nodbot/store"
	"nodbot/store/storetest"
)

func TestAppendMasksAndCuts(t *testing.T) {
	storetest.Each(t, func(t *testing.T, b store.Backend) {
		l, woken := logOn(b, testKey), 0
		l.OnAppend(func() { woken++ })
		_ = l.store.Update(t.Context(), func(tx *store.Tx) error { l.Append(tx, Entry{Event: Paused}); return errors.New("no") })

		const secret = "configured-secret"
		write(t, l, Entry{
			Event: Decided, Tool: secret, Detail: "in /home/dev: " + secret, Context: &Context{secret, strings.Repeat("x", maxText-12) + secret},
			Args: arguments(`{"n":12345678901234567890.0,"a":{"password":"two words"},"text":"` + strings.Repeat("é", 900) + `"}`),
		})
		e := collect(l.Read(t.Context(), Filter{}))[0]
		same(t, "altered", e.Altered, []string{"/a/password", "/text"})
		same(t, "arguments", e.Args.JSON(), `{"n":12345678901234567890.0,"a":{"password":"***"},"text":"`+strings.Repeat("é", 500)+`…[800 more bytes]"}`)
		same(t, "detail", e.Detail, "in /home/***: ***")

		long, wide, list := strings.Repeat("\x01", 9000), args.Value{}, args.Value{Kind: args.Array}
		for i := range 3000 {
			wide.Fields = append(wide.Fields, args.Field{Name: fmt.Sprint("token", i), Value: args.Text("abc")})
			list.Items = append(list.Items, args.Text("item"))
		}
		write(t, l,
			Entry{Event: Decided, Tool: long, Call: long, Detail: long, Fuse: long, Rule: long, Context: &Context{long, long}, Args: &wide},
			Entry{Event: Decided, Args: new(args.Value{}.With("list", list).With("path", args.Text("a")))})
		for _, stored := range export(t, l).entries {
			if len(stored.Value) > 32<<10 || bytes.Contains(stored.Value, []byte("configured")) {
				t.Errorf("entry %d of %d bytes is too long or holds the secret", stored.Seq, len(stored.Value))
			}
		}
		last := collect(l.Read(t.Context(), Filter{After: 1}))
		same(t, "hidden", []bool{last[0].Hides("token2999"), last[1].Hides("list"), last[1].Hides("path")}, []bool{true, true, false})
		same(t, "wake-ups", woken, 3)
	})
}

func TestTextIsCutJustPastItsLimit(t *testing.T) {
	l := NewLog(nil, nil, nil)
	for limit, logged := range map[int]func(string) string{
		256:  func(s string) string { return l.clean(Entry{Tool: s}).Tool },
		2000: func(s string) string { return l.clean(Entry{Rule: s}).Rule },
		4000: func(s string) string { return l.clean(Entry{Detail: s}).Detail },
		1000: func(s string) string {
			return l.clean(Entry{Args: new(args.Value{}.With("a", args.Text(s)))}).Args.Fields[0].Value.Text
		},
	} {
		whole := strings.Repeat("x", limit)
		same(t, "at the limit", logged(whole), whole)
		same(t, "past it", logged(whole+"x"), whole+"…[1 more bytes]")
	}
}

func TestParsing(t *testing.T) {
	zone := time.FixedZone("east", 8*3600)
	for text, want := range map[string]time.Time{
		" 7D ": hour(-168), "2 hours ago": hour(-2), "today": hour(-8), "2024–03–04": hour(-8), "2024-03-04 09:00": hour(1), "2024-03-04T01:00:00Z": hour(1),
	} {
		if got, err := ParseSince(text, monday, zone); err != nil || !got.Equal(want) {
			t.Errorf("%q gives %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "7", "-1d", "03/04/2024", "2024-02-30", "0001-01-01"} {
		if _, err := ParseSince(text, monday, zone); err == nil || !strings.Contains(err.Error(), "such as") {
			t.Errorf("%q gives %v", text, err)
		}
	}
	same(t, "result", must(ParseResult(" Rejected")), RejectedByUser)
	same(t, "event", must(ParseEvent("Level-Set")), LevelSet)
	if _, err := ParseResult("fine"); err == nil || !strings.Contains(err.Error(), "succeeded") {
		t.Errorf("got %v", err)
	}
}

func TestTextStaysTextInEachFormat(t *testing.T) {
	const nasty = " =cmd();@x\x1b[2J\u009b\u202e\nnext"
	l := logOn(storetest.Bolt(t), testKey)
	write(t, l, Entry{Event: Refused, Detail: nasty})
	printed := func(format Format, lines int) string {
		var out strings.Builder
		check(Write(&out, format, l.Read(t.Context(), Filter{}), time.UTC))
		if strings.ContainsAny(out.String(), "\x1b\u009b\u202e") || strings.Count(out.String(), "\n") != lines {
			t.Errorf("%s: %q", format, &out)
		}
		return out.String()
	}
	printed(Table, 2)
	var e Entry
	check(json.Unmarshal([]byte(printed(JSONLines, 1)), &e))
	same(t, "JSON", e.Detail, nasty)
	rows := must(csv.NewReader(strings.NewReader(printed(CSV, 2))).ReadAll())
	same(t, "CSV", []string{rows[0][23], rows[1][23]}, []string{"detail", `' =cmd();'@x\u001b[2J\u009b\u202e\nnext`})
}

func TestMirror(t *testing.T) {
	storetest.Each(t, func(t *testing.T, b store.Backend) {
		path := filepath.Join(t.TempDir(), "audit.jsonl")
		grow := func(b store.Backend, want ...uint64) {
			t.Helper()
			l := logOn(b, testKey)
			write(t, l, Entry{Event: Paused})
			check(l.Mirror(t.Context(), path))
			check(l.Mirror(t.Context(), path))
			var got []uint64
			for line := range bytes.Lines(must(os.ReadFile(path))) {
				var e Entry
				check(json.Unmarshal(line, &e))
				got = append(got, e.Seq)
			}
			same(t, "positions", got, want)
		}
		grow(b, 1)
		grow(b, 1, 2)
		same(t, "mode", must(os.Stat(path)).Mode(), 0o600)
		check(os.Truncate(path, must(os.Stat(path)).Size()-10))
		grow(b, 1, 2, 3)
		check(os.WriteFile(path, append(must(os.ReadFile(path)), 0, 0), 0o600))
		grow(b, 1, 2, 3, 4)
		check(os.Rename(path, path+".1"))
		grow(b, 5)
		grow(storetest.Bolt(t), 5, 1)

		for _, notes := range []string{"notes\n", "notes"} {
			check(os.WriteFile(path, []byte(notes), 0o600))
			if err := logOn(b, testKey).Mirror(t.Context(), path); !errors.Is(err, errNotMirror) || string(must(os.ReadFile(path))) != notes {
				t.Errorf("another file was taken for the mirror: %v", err)
			}
		}
	})
}
