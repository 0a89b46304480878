package telegram_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"nodbot/approvals/rich"
	"nodbot/bot/chat"
	"nodbot/bot/chat/markdown"
	"nodbot/bot/telegram"
)

func TestMarkup(t *testing.T) {
	line := func(spans ...rich.Span) rich.Text { return rich.Text{rich.Line(spans...)} }
	tests := []struct {
		name string
		text rich.Text
		want string
	}{
		{"markup stays text", rich.Sayf("a_b [c]( <b> <!channel> ` &lt;"), "a_b [c]( &lt;b&gt; &lt;!channel&gt; ` &amp;lt;"},
		{"names and commands are inert", rich.Sayf("ask @boss to /stop"), "ask <code>@boss</code> to <code>/stop</code>"},
		{"addresses and paths are left alone", rich.Sayf("a@b.io and/or /etc/hosts https://a.io/b"), "a@b.io and/or /etc/hosts https://a.io/b"},
		{"a name across spans", line(rich.Bold("hi @bo"), rich.Plain("ss")), "<b>hi </b><code>@boss</code>"},
		{"dropped characters are shown", rich.Sayf("@\rboss\x00 a\u202eb\r\nc\xff"), "@␍boss␀ a\ufffdb\nc\ufffd"},
		{"a mention", line(rich.Span{Text: "@lead", Mention: []string{"slack:U1", "telegram:7"}}), `<a href="tg://user?id=7">@lead</a>`},
		{"a mention of someone elsewhere", line(rich.Span{Text: "@lead", Mention: []string{"slack:U1"}}), "<code>@lead</code>"},
		{"a link", line(rich.Span{Text: "docs", Code: true, URL: `https://a.io/?a&b="`}), `<a href="https://a.io/?a&amp;b=&#34;">docs</a>`},
		{"a link cannot ping", line(rich.Span{Text: "x", URL: "tg://user?id=7"}), "x (tg://user?id=7)"},
		{"a link that Telegram would drop", line(rich.Span{Text: "graph", URL: "http://grafana:3000"}), "graph (http://grafana:3000)"},
		{"an email link", line(rich.Span{Text: "a@b.io", URL: "mailto:a@b.io"}), "a@b.io"},
		{"a language cannot break out", rich.Text{rich.Pre(`"><a`, "@boss")}, "<pre>@boss</pre>"},
		{"nothing to see", rich.Sayf(" \u200b"), "<i>(empty)</i>"},
		{"a card", chat.Card{Title: "fs_write", Footer: line(rich.Italic("a1")), Sections: []chat.Section{
			{Label: "Change", Body: rich.Text{rich.Pre("diff", "+a"), rich.Bullet(rich.Code("b"))}},
			{Body: rich.Text{{Kind: rich.Quoted, Gap: true, Spans: []rich.Span{rich.Plain("why")}}}},
		}}.Text(), "<b>fs_write</b>\n\n<b>Change</b>\n<pre><code class=\"language-diff\">+a</code></pre>\n• <code>b</code>\n\n<blockquote>why</blockquote>\n<i>a1</i>"},
	}
	r := newRig(t)
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			if got := telegram.Render(tt.text); got != tt.want {
				t.Errorf("got  %q\nwant %q", got, tt.want)
			}
			if _, err := r.bot.Post(t.Context(), r.topic, chat.Message{Text: tt.text}); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestTextAtTheLimits(t *testing.T) {
	r := newRig(t)
	lead := rich.Span{Text: "@lead", Mention: []string{r.User("lead")}}
	fill := func(unit string) rich.Text {
		room := rich.MaxLength - len(lead.Text)
		return rich.Text{rich.Line(rich.Plain(strings.Repeat(unit, room/rich.Length(unit))), lead)}
	}
	tests := map[string]rich.Text{
		"all commands": fill("/a "),
		"all names":    fill("@boss "),
		"all escapes":  fill("&"),
		"all emoji":    fill("😀"),
		"all mentions": {rich.Line(slices.Repeat([]rich.Span{lead, rich.Plain(" /a @boss ")}, rich.MaxStyled)...)},
	}
	for name, text := range tests {
		seen := r.post(r.topic, chat.Message{Text: text})
		if !text.Fits() || seen.Text != strings.TrimSpace(text.String()) || !slices.Equal(seen.Pinged, lead.Mention) {
			t.Errorf("%s: fits is %v; pinged %v with %q", name, text.Fits(), seen.Pinged, seen.Text)
		}
	}
}

// The server fails the test for a live @name or /command, or too many entities.
func TestWhateverFitsIsShownLiterally(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	edited := r.post(r.topic, card())
	for seed := range uint64(200) {
		g := generator{Rand: rand.New(rand.NewPCG(seed, 1)), lead: r.User("lead")}
		c := g.card()
		m, buttons := chat.Message{Card: &c}, slices.Concat(c.Buttons...)
		if seed%3 == 0 {
			m, buttons = chat.Message{Text: c.Text()}, nil
		}
		ref, err := edited.Ref, error(nil)
		if seed%2 == 0 {
			err = r.bot.Edit(t.Context(), ref, m)
		} else {
			ref, err = r.bot.Post(t.Context(), r.topic, m)
		}
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		var pinged []string
		for _, block := range c.Text() {
			if block.Kind != rich.Verbatim && slices.ContainsFunc(block.Spans, func(s rich.Span) bool { return s.Mention != nil }) {
				pinged = []string{g.lead}
			}
		}
		seen := r.seen(ref)
		want := strings.TrimSpace(strings.NewReplacer("\x1b", "␛", "\u202e", "\ufffd").Replace(c.Text().String()))
		if diff := cmp.Diff(want, seen.Text) + cmp.Diff(buttons, seen.Buttons) + cmp.Diff(pinged, seen.Pinged); diff != "" || t.Failed() {
			t.Fatalf("seed %d: %s", seed, diff)
		}
	}
}

type generator struct {
	*rand.Rand
	lead string
}

func (g generator) pick(from ...string) string { return from[g.IntN(len(from))] }

func (g generator) words(most int) string {
	var out strings.Builder
	for range g.IntN(most + 1) {
		out.WriteString(g.pick("a", "boss", " ", " ", "\n", "\t", "@", "/", "@all ", " /stop", "/ask@bot_x", "<b>", "</code>", "</pre>", "<", ">",
			"&", "&amp;", "&#64;", `"`, "'", "`", "*", "_", "[c](", "<!channel>", "😀", "查询", "é", "\u200b", "\u202e", "\x1b", "https://a.io/@x"))
	}
	return out.String()
}

func (g generator) block(wordiness, styling int) rich.Block {
	block := rich.Block{
		Kind: rich.BlockKind(g.pick("", "", "heading", "quote", "item", "code")), Gap: g.IntN(4) == 0,
		Marker: g.pick("•", "3.", "<", "@all"), Depth: g.IntN(3), Language: g.pick("", "json", `"><b`),
	}
	sometimes := func() bool { return g.IntN(styling) == 0 }
	for range g.IntN(6) {
		span := rich.Span{Text: g.words(wordiness), Bold: sometimes(), Italic: sometimes(), Strike: sometimes(), Code: sometimes()}
		if sometimes() {
			span.URL = `https://a.io/?q="<&`
		}
		if sometimes() {
			span.Text, span.Mention = "@lead", []string{"slack:U1", g.lead}
			block.Spans = append(block.Spans, rich.Plain(" ")) // so that two mentions stay two
		}
		block.Spans = append(block.Spans, span)
	}
	return block
}

// card grows until it has its share of blocks, or one more would not fit.
func (g generator) card() chat.Card {
	c := chat.Card{Title: "T" + g.words(5), Footer: rich.Sayf("%s", g.words(5))}
	wordiness, styling := 1+g.IntN(40), 2+g.IntN(30)
	for range 1 << g.IntN(8) {
		c.Sections = append(c.Sections, chat.Section{Label: g.pick("", "", "", "Why @all"), Body: rich.Text{g.block(wordiness, styling)}})
		if !c.Text().Fits() {
			c.Sections = c.Sections[:len(c.Sections)-1]
			break
		}
	}
	var buttons []chat.Button
	for i := range g.IntN(chat.MaxButtons + 1) {
		buttons = append(buttons, chat.Button{Label: "B" + g.words(2), Data: fmt.Sprintf(`"<%062d`, i), Tone: chat.Tone(g.pick("", "good", "bad"))})
	}
	c.Buttons = slices.Collect(slices.Chunk(buttons, 1+g.IntN(3)))
	return c
}

func FuzzAnswer(f *testing.F) {
	f.Add("**@boss** /stop [a](https://a.io/?\"<) `<b>`\n> &lt; @x_y\n```go\n</pre>\n```")
	f.Fuzz(func(t *testing.T, source string) {
		r := newRig(t)
		for _, part := range markdown.Parse(source).Split() {
			if seen := r.post(r.topic, chat.Message{Text: part}); len(seen.Pinged) > 0 {
				t.Errorf("it pinged %v", seen.Pinged)
			}
		}
	})
}
