package msg

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"nodbot/approvals/rich"
)

var noon = time.Date(2030, 1, 7, 12, 0, 0, 0, time.UTC)

func TestWords(t *testing.T) {
	names := func(n int) []string { return strings.Split("abcdefghijklmnopq", "")[:n] }
	p := Printer{Zone: time.FixedZone("CET", 3600), Now: noon}
	for want, m := range map[string]Message{
		"0 calls": Calls.With(0), "1 call": Calls.With(1), "2 calls": Calls.With(2), "11 calls": Calls.With(11),
		"1 call in 1 minute": Rate.With(Calls.With(1), Duration(time.Minute)),

		"0 seconds": Duration(-time.Hour), "1 millisecond": Duration(time.Microsecond), "59 seconds": Duration(59 * time.Second),
		"1 hour 30 minutes": Duration(90*time.Minute + time.Second), "2 days": Duration(48*time.Hour + time.Minute),
		"23:59 CET": Time(noon.Add(11*time.Hour - time.Minute)), "Jan 8 00:00 CET": Time(noon.Add(11 * time.Hour)),

		"a": And(names(1)), "a and b": And(names(2)), "a, b or c": Or(names(3)),
		"a, b, c, d, e, f or g": Or(names(7)), "a, b, c, d, e, f or 2 more": Or(names(8)),
		"One. Two.": Join(Text("One."), Message{}, Text("Two.")),

		"manual": Word("manual"), "from_a_later_release": {Key: "from_a_later_release"}, "": {},
	} {
		if got := p.String(m); got != want {
			t.Errorf("%#v is %q, want %q", m, got, want)
		}
	}
}

func TestOnlyATemplateStyles(t *testing.T) {
	const hostile = "{2} `a` **b**"
	for template, want := range map[string][]rich.Span{
		"x {1} y":         {{Text: "x " + hostile + " y"}},
		"`{1}` **{2}** z": {{Text: hostile, Code: true}, {Text: " "}, {Text: "two", Bold: true}, {Text: " z"}},
		"`a/**/b`":        {{Text: "a/**/b", Code: true}},
		"*** {x} {3} {":   {{Text: "*** {x} {3} {"}},
	} {
		var w writer
		if w.fill(template, []Message{Text(hostile), Text("two")}, rich.Span{}); !reflect.DeepEqual(w.spans, want) {
			t.Errorf("%q gives %+v, want %+v", template, w.spans, want)
		}
	}
	if got := (Printer{}).Spans(Text(hostile)); !reflect.DeepEqual(got, []rich.Span{{Text: hostile}}) {
		t.Errorf("outside text gives %+v", got)
	}
}

func TestJSON(t *testing.T) {
	for stored, m := range map[string]Message{
		`"as format 1 wrote {1}"`: Text("as format 1 wrote {1}"),
		`""`:                      {},
		`{"key":"paused"}`:        Paused,
		`{"key":"level_counted","args":[{"key":"#word","text":"auto"},"here",{"key":"count.calls","args":[{"key":"#number","text":"2"}]},` +
			`{"key":"#time","text":"2030-01-07T12:00:00Z"}]}`: LevelCounted.With(Word("auto"), Text("here"), Calls.With(2), noon),
		`{"key":"nobody_decided","args":[{"key":"#duration","text":"1000000000"}]}`: NobodyDecided.With(time.Second),
	} {
		if got, err := json.Marshal(m); err != nil || string(got) != stored {
			t.Errorf("%q is stored as %s (%v), want %s", m, got, err, stored)
		}
		got := Stopped.With("what the variable held")
		if err := json.Unmarshal([]byte(stored), &got); err != nil || !reflect.DeepEqual(got, m) {
			t.Errorf("%s is read as %#v (%v), want %#v", stored, got, err, m)
		}
	}
}

func TestAMessageAsAnError(t *testing.T) {
	m := WhileRunning.With(Stopped.With("lead"))
	wrapped := fmt.Errorf("at last: %w", m)
	if !errors.Is(wrapped, WhileRunning) || errors.Is(wrapped, Stopped) || !m.Has(Stopped) || m.Has(Withdrawn) {
		t.Error("Is has to match the outer entry alone, and Has any within")
	}
	if !reflect.DeepEqual(Of(m), m) || !reflect.DeepEqual(Of(wrapped), Text(wrapped.Error())) {
		t.Errorf("Of gives %#v, and for a wrapped one %#v", Of(m), Of(wrapped))
	}
}

func TestMapReachesAllOutsideTextOfACopy(t *testing.T) {
	of := func(name string) Message { return Rate.With(Calls.With(1), And([]string{name, name})) }
	m := of("secret")
	if got := m.Map(func(string) string { return "***" }); !reflect.DeepEqual(got, of("***")) || !reflect.DeepEqual(m, of("secret")) {
		t.Errorf("got %q, and the original is %q", got, m)
	}
}
