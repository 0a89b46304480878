package markdown_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"nodbot/approvals/rich"
	"nodbot/bot/chat/markdown"
)

// show is Text.String with the styles spelled out.
func show(text rich.Text) string {
	for i, block := range text {
		for j, span := range block.Spans {
			for style, on := range []bool{span.Bold, span.Italic, span.Strike, span.Code} {
				if on {
					span.Text = fmt.Sprintf("%c{%s}", "bisc"[style], span.Text)
				}
			}
			if span.URL != "" {
				span.Text = fmt.Sprintf("{%s→%s}", span.Text, span.URL)
			}
			block.Spans[j] = span
		}
		if block.Kind != rich.Paragraph && block.Kind != rich.Item {
			text[i].Spans = append([]rich.Span{rich.Plainf("%s%s:", block.Kind, block.Language)}, block.Spans...)
		}
	}
	return text.String()
}

func TestParse(t *testing.T) {
	tests := []struct{ name, source, want string }{
		{"nothing", " \n", ""},
		{"styles", "**a** *b* ~~c~~ `d\\*` ***e*** snake_case_name", "b{a} i{b} s{c} c{d\\*} i{b{e}} snake_case_name"},
		{"ranges", "3~5 or 6~8, in ~/a", "3~5 or 6~8, in ~/a"},
		{"line breaks, CRLF and a BOM", "\uFEFF# T\r\na\r\nb  \r\nc\r\n\r\nd", "heading:T\n\na\nb\nc\n\nd"},
		{"escapes", `\*a\* &lt; &#65; \&amp; C:\dir R&D`, `*a* < A &amp; C:\dir R&D`},
		{"lists", "3. a\n   - b\n     - c\n4. d", "3. a\n   • b\n      • c\n4. d"},
		{"a loose list", "- a\n\n  more\n\n- b", "• a\n\n  more\n\n• b"},
		{"tasks", "- [ ] a\n- [x] b", "☐ a\n☑ b"},
		{"an item that is code", "1. ```\n   x\n   ```", "1. \ncode:x"},
		{"quotes", "> a\n> - b", "quote:a\n\nquote:• b"},
		{"code", "```Go\n<b>\n\n**x**\n```", "codego:<b>\n\n**x**"},
		{"an odd language", "```\"><x\na", "code:\"><x\na"},
		{"HTML", "a <b>x</b> <!channel> <@U1>\n\n<script>\nx\n</script>", "a <b>x</b> <!channel> <@U1>\n\n<script>\nx\n</script>"},
		{"a table", "| name | n |\n|---|--:|\n| 查询 | 1 |\n| `a\\|b` | 100 |", "code:name |   n\n-----+----\n查询 |   1\na|b  | 100"},
		{"a link in a table", "| a |\n|-|\n| [b](https://x.example) |", "code:a\n-\nb\n• {b→https://x.example}"},
		{"a link", "[the **docs**](https://x.example/?a=1&amp;b)", "{the →https://x.example/?a=1&b}{b{docs}→https://x.example/?a=1&b}"},
		{"bare addresses", "www.x.example.com a@x.example", "{www.x.example.com→http://www.x.example.com} {a@x.example→mailto:a@x.example}"},
		{"images", "![chart](https://x.example/c) ![](https://x.example/d)", "{chart→https://x.example/c} {https://x.example/d→https://x.example/d}"},
		{"other schemes", "[a](javascript:x) [b](tg://user?id=1) <file:///etc>", "a (javascript:x) b (tg://user?id=1) file:///etc"},
		{"a true address", "[x.example](https://www.x.example/a)", "{x.example→https://www.x.example/a}"},
		{"a false address", "[bank.example](https://bank.example.evil.example)", "bank.example ({https://bank.example.evil.example→https://bank.example.evil.example})"},
		{"a false address in pieces", "[bank.\u200b**example**](https://e.example)", "bank.\u200bb{example} ({https://e.example→https://e.example})"},
		{"a decoy user", "[pay](https://bank.example@e.example)", "pay (https://bank.example@e.example)"},
		{"only a definition", "[a]: b", "[a]: b"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			if got := show(markdown.Parse(tt.source)); got != tt.want {
				t.Errorf("got %q, want %q", got, tt.want)
			}
		})
	}
}

func TestAnySourceIsSafeToSendAndKeepsItsWords(t *testing.T) {
	pieces := []string{"*", "**", "_", "~~", "`", "\n```\n", "\n", "\n\n", "\n- ", "\n  1. ", "\n> ", "\n# ", "\n\t", "[", "![", "]", "[x] ",
		"](https://x.example)", "](javascript:x)", "<b>", "<!--", "<@U1>", "\\", "&", "\xff", "\x00", "😀", " "}
	allowed := regexp.MustCompile(`^(https?://|mailto:|$)`)
	for seed := range uint64(1000) {
		r := rand.New(rand.NewPCG(seed, 0))
		var source strings.Builder
		for range r.IntN(40) {
			source.WriteString(pieces[r.IntN(len(pieces))])
			if r.IntN(3) == 0 {
				source.WriteString("Ж")
			}
		}
		text := markdown.Parse(source.String())
		if got := text.String(); !utf8.ValidString(got) || strings.Count(got, "Ж") != strings.Count(source.String(), "Ж") {
			t.Fatalf("%q became %q", source.String(), got)
		}
		for _, block := range text {
			for _, span := range block.Spans {
				if span.Text == "" || span.Mention != nil || !allowed.MatchString(span.URL) {
					t.Fatalf("%q gave the span %+v", source.String(), span)
				}
			}
		}
	}
}

func pathological(n int) map[string]string {
	repeat := func(s string) string { return strings.Repeat(s, n/len(s)) }
	return map[string]string{
		"prose": repeat("Some **plain** words.\n\n"), "quotes": repeat(">"), "lists": repeat("- ") + "a", "brackets": repeat("["),
		"open links": repeat("[a]("), "emphasis": repeat("*a_ "), "comments": repeat("a <!--"), "ticks": repeat("a`` `"),
		"definitions": repeat("[a]: b\n"), "addresses": repeat("a.b-"), "words": repeat("www.a "), "blank lines": strings.Repeat("- ", 30) + "a" + repeat("\n"),
		"cells":      repeat("|a  ") + "\n" + repeat("|-  ") + strings.Repeat("\na", 1000),
		"references": "[a]: https://" + repeat("xx") + "\n\n" + repeat("[a]\n\n"),
	}
}

func TestPathologicalSourceStaysSmallAndWhole(t *testing.T) {
	for name, source := range pathological(10_000) {
		source += "\n\nlast"
		if got := markdown.Parse(source).String(); len(got) > 4*len(source) || !strings.HasSuffix(got, "last") {
			t.Errorf("%s: %d bytes became %d", name, len(source), len(got))
		}
	}
}

func TestSourcePastTheLimitsIsPlainText(t *testing.T) {
	const start = "**a** "
	for name, fill := range map[string]string{"size": strings.Repeat("x", 512<<10-len(start)), "lines": strings.Repeat("\n", 20_000)} {
		at, past := markdown.Parse(start+fill).String(), markdown.Parse(start+fill+fill[:1]).String()
		if !strings.HasPrefix(at, "a") || !strings.HasPrefix(past, start) {
			t.Errorf("%s: got %.10q at the limit, and %.10q past it", name, at, past)
		}
	}
}

func BenchmarkParse(b *testing.B) {
	for name, source := range pathological(250_000) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				markdown.Parse(source)
			}
		})
	}
}
