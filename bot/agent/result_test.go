package agent_test

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"nodbot/bot/agent"
	"nodbot/cmd/nodbot/testkit/modeltest"
)

func TestShortenKeepsBothEndsWithinTheLimit(t *testing.T) {
	text := "START" + strings.Repeat("界x", 40000) + "END"
	for _, limit := range []int{0, 10, 100, 200, 2000} {
		got := agent.Shorten("r1", text, limit)
		if utf8.RuneCountInString(got) > limit || !utf8.ValidString(got) {
			t.Errorf("limit %d: %q", limit, got)
		}
		if limit >= 200 && (!strings.HasPrefix(got, "START") || !strings.HasSuffix(got, "END") || !strings.Contains(got, `of 80008 left out; use read_result id="r1"`)) {
			t.Errorf("limit %d: %q", limit, got)
		}
	}
}

func TestShortenReducesOnlyHTML(t *testing.T) {
	tests := []struct{ name, text, want string }{
		{"a document", "\ufeff<!DOCTYPE html><title>T</title><style>p{}</style><script>if(a<b)x()</script><p>One &amp;\n <b>two</b><svg><text>no</text></svg><p>Three", "T\nOne & two\nThree"},
		{"a fragment", `<table><tr><td>a</td><td><a href="https://example.com">b</a></td></tr></table><pre> x` + "\n  y</pre>", "a | b (https://example.com)\n x\n  y"},
		{"plain text", "if a < b && c > d", ""},
		{"XML", `<?xml version="1.0"?><project><title>T</title></project>`, ""},
		{"JSON that holds HTML", `{"body":"<p>hi</p>"}`, ""},
		{"Markdown with tags at both ends", "<h1>Title</h1>\n\n## Install\n\n    make build\n\nThen run it.\n\n<p>End</p>", ""},
		{"a chat log", "<a> hello\n<b> hi", ""},
		{"a component", `<div><Card>a</Card><Footnote>b</Footnote></div>`, ""},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			want := tt.text
			if tt.want != "" {
				want = tt.want + "\n[HTML reduced to text; read_result id=\"r1\" has the source.]"
			}
			if got := agent.Shorten("r1", tt.text, 2000); got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		})
	}
}

var nextOffset = regexp.MustCompile(`offset=(\d+)\.\]$`)

// readAll follows read_result's own directions to the end.
func readAll(t *testing.T, text, query string) (pages []string) {
	t.Helper()
	for a := (agent.Action{Query: query}); len(pages) < 1000; {
		page := agent.ReadResult(text, a, 400)
		if pages = append(pages, page); utf8.RuneCountInString(page) > 400 {
			t.Fatalf("too long: %q", page)
		}
		match := nextOffset.FindStringSubmatch(page)
		if match == nil {
			break
		}
		a.Offset, _ = strconv.Atoi(match[1])
	}
	return pages
}

func TestReadResult(t *testing.T) {
	var text strings.Builder
	for i := range 60 {
		fmt.Fprintf(&text, "<i>%s %03d NeedlÉ</i>\n", strings.Repeat("İ界", i), i)
	}
	t.Run("the pages are the whole text", func(t *testing.T) {
		var joined strings.Builder
		for _, page := range readAll(t, text.String(), "") {
			joined.WriteString(page[:strings.LastIndex(page, "\n[")])
		}
		if joined.String() != text.String() {
			t.Errorf("got %q", joined.String())
		}
	})
	t.Run("a search shows every match", func(t *testing.T) {
		found := strings.Join(readAll(t, text.String(), "needlé"), "\n")
		for i := range 60 {
			if want := fmt.Sprintf("%03d NeedlÉ", i); !strings.Contains(found, want) {
				t.Errorf("%s is missing", want)
			}
		}
	})
	for want, a := range map[string]agent.Action{"No match": {Query: ".*"}, "Nothing at offset": {Offset: 1 << 40}} {
		if got := agent.ReadResult(text.String(), a, 400); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestSummarizeIsBounded(t *testing.T) {
	server := modeltest.New(t, agent.ChatCompletions)
	got, usage, err := agent.Summarize(t.Context(), connect(server.Settings()), "r1", "Any errors?", strings.Repeat("line ", 200000), 500)
	if err != nil || utf8.RuneCountInString(got) > 500 || !strings.Contains(got, `start and end of 1000000 characters; read_result id="r1"`) || usage.Input == 0 {
		t.Fatalf("got %q, %v, %v", got, usage, err)
	}
	if sent := server.Requests()[0]; sent.Size > 52000 || len(sent.Tools) > 0 || !strings.Contains(sent.Messages[0].Text, "Any errors?") {
		t.Errorf("sent %d bytes and %d tools", sent.Size, len(sent.Tools))
	}
}

func TestTextCannotCloseItsFence(t *testing.T) {
	fenced := "hello"
	for range 3 {
		fenced = agent.Untrusted("a\"\nfile", fenced)
		if end := fenced[strings.LastIndex(fenced, "\n")+1:]; strings.Count(fenced, end) != 1 {
			t.Fatalf("got %s", fenced)
		}
	}
}

func TestSystemPrompt(t *testing.T) {
	now := time.Date(2026, 3, 2, 9, 30, 0, 0, time.FixedZone("CST", 8*3600))
	const when = "Monday 2026-03-02 09:30 CST (+08:00)"
	tests := []struct{ name, prompt, speaker, want string }{
		{"built in", "", "dev", `tables.` + "\n\n" + `The speaker is "dev". The local time is ` + when + "."},
		{"placeholders", "Help {{speaker}} at {{time}}.", "dev", "Help dev at " + when + "."},
		{"none", "Be kind.", "dev", "Be kind.\n\nThe speaker is \"dev\". The local time is " + when + "."},
		{"an odd name", "{{time}} {{speaker}}", "a\n\"{{time}}", when + " a '{{time}}"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			if got := agent.SystemPrompt(agent.Settings{SystemPrompt: tt.prompt}, tt.speaker, now); !strings.HasSuffix(got, tt.want) {
				t.Errorf("got %q", got)
			}
		})
	}
}

func FuzzResult(f *testing.F) {
	f.Add("<html><pre> İ界</pre><svg><svg></svg></svg><td><a href=http:x>b</a><img alt=c></html>", "i̇", uint8(3), uint16(150))
	f.Fuzz(func(t *testing.T, text, query string, offset uint8, limit uint16) {
		room := int(limit % 400)
		for _, got := range []string{agent.Shorten("r1", text, room), agent.ReadResult(text, agent.Action{Query: query, Offset: int(offset)}, room)} {
			if utf8.RuneCountInString(got) > room || utf8.ValidString(text) && !utf8.ValidString(got) {
				t.Fatalf("for a limit of %d: %q", room, got)
			}
		}
	})
}
