package slack

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"nodbot/approvals/rich"
	"nodbot/bot/chat"
)

var fragments = []string{
	"", " ", "\n", "word", "<!channel>", "<@U0LEAD>", "<https://a.test|b>", "@here", "&amp;", "&", "<", ">", "`", "```", "*a*", "_b_",
	":smile:", `\`, `"`, `\u003c`, "同意", "🚀", "\u202e", "\t", "\x01",
}

type generator struct {
	*rand.Rand
	mentions map[string]string // how each id reads
}

func pick[T any](g generator, from ...T) T { return from[g.IntN(len(from))] }

func (g generator) words() string {
	return strings.Repeat(pick(g, fragments...), pick(g, 1, 1, 1, 1, 3, 30)) + pick(g, fragments...)
}

func (g generator) block() rich.Block {
	b := rich.Block{
		Kind: pick(g, rich.Paragraph, rich.Paragraph, rich.Heading, rich.Quoted, rich.Item, rich.Item, rich.Verbatim),
		Gap:  g.IntN(4) == 0, Marker: pick(g, "•", "•", "1.", "2.", "0.", "07.", "☐"), Depth: pick(g, 0, 0, 1, 9), Language: pick(g, "", "diff", "<x>"),
	}
	for range pick(g, 0, 1, 1, 2, 5) {
		span := rich.Plain(g.words())
		switch n := g.IntN(12); {
		case b.Kind == rich.Verbatim:
		case n == 0:
			span.URL = pick(g, "https://a.test/?a=1&b=<2>", "mailto:a@b.test", "http://", "https://a b", "javascript:1")
		case n == 1:
			id := pick(g, "slack:U0LEAD", "slack:S0ONCALL", "telegram:1", "slack:here", "slack:")
			if span.Mention = []string{id}; g.mentions[id] != "" {
				span.Text = g.mentions[id]
			}
		case n < 6:
			span.Bold, span.Italic, span.Strike, span.Code = n == 2, n == 3, n == 4, g.IntN(2) == 0
		}
		b.Spans = append(b.Spans, span)
	}
	return b
}

// message returns a text or a card, often as large as Fits allows.
func (g generator) message() (m chat.Message, text rich.Text) {
	body := &m.Text
	whole := func() rich.Text { return m.Text }
	if g.IntN(2) == 0 {
		m.Card = &chat.Card{
			Title: "T" + strings.ReplaceAll(g.words(), "\n", " "), Tone: pick(g, chat.Waiting, chat.Good, ""),
			Sections: []chat.Section{{Label: g.words()}},
		}
		if footer := (rich.Text{g.block()}); strings.TrimSpace(footer.String()) != "" {
			m.Card.Footer = footer
		}
		for row := range g.IntN(5) {
			var buttons []chat.Button
			for i := range 1 + g.IntN(3) {
				buttons = append(buttons, chat.Button{Label: rich.Cut("B"+g.words(), 40), Data: fmt.Sprintf("%032d%032d", row, i), Tone: pick(g, chat.Good, chat.Bad, "")})
			}
			m.Card.Buttons = append(m.Card.Buttons, buttons)
		}
		body, whole = &m.Card.Sections[0].Body, func() rich.Text { return m.Card.Text() }
	}
	for range pick(g, 1, 5, 150) {
		if *body = append(*body, g.block()); !whole().Fits() {
			*body = (*body)[:len(*body)-1]
		}
	}
	return m, whole()
}

func TestWhateverFitsIsShownLiterally(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	mentions := map[string]string{w.User("lead"): "@lead", w.UserGroup("oncall"): "@oncall"}
	ref := w.post(w.NewSession(w.Group(0)), card()).Ref
	for seed := range uint64(200) {
		m, text := generator{rand.New(rand.NewPCG(seed, 1)), mentions}.message()
		if len(text) == 0 || !text.Fits() {
			continue
		}
		if err := w.p.Edit(t.Context(), ref, m); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		seen := w.Board().All()[0]
		// Blank lines at the end, or above the small print, show nothing.
		visible := func(s string) string {
			body, footer := s, ""
			if m.Card != nil && isSmallPrint(m.Card.Footer) {
				cut := strings.LastIndex(s, "\n")
				body, footer = s[:cut], s[cut:]
			}
			return strings.TrimRight(body, " \n") + footer
		}
		if diff := cmp.Diff(visible(text.String()), visible(seen.Text)); diff != "" {
			t.Fatalf("seed %d (-want +got):\n%s", seed, diff)
		}
		var pinged []string
		for _, block := range text {
			for _, span := range block.Spans {
				if len(span.Mention) > 0 && mentions[span.Mention[0]] != "" && !slices.Contains(pinged, span.Mention[0]) {
					pinged = append(pinged, span.Mention[0])
				}
			}
		}
		if !slices.Equal(pinged, seen.Pinged) || (m.Card != nil && !slices.Equal(slices.Concat(m.Card.Buttons...), seen.Buttons)) {
			t.Fatalf("seed %d: pinged %v, want %v; buttons %v", seed, seen.Pinged, pinged, seen.Buttons)
		}
	}
}

func TestCostliestCardsAreAccepted(t *testing.T) {
	w := newWorld(t)
	line := func(span rich.Span) rich.Block { return rich.Line(span, rich.Plain("x")) }
	for name, block := range map[string]rich.Block{
		"code":       rich.Pre("typescript", "x"),
		"list items": {Kind: rich.Item, Marker: "1.", Gap: true, Spans: []rich.Span{rich.Italic("x"), rich.Plain("x")}},
		"links":      line(rich.Span{Text: "x", URL: "http://a"}),
		"mentions":   line(rich.Span{Mention: []string{"slack:S0123456789"}}),
	} {
		c := chat.Card{Title: "T", Tone: chat.Waiting, Sections: []chat.Section{{Body: slices.Repeat(rich.Text{block}, rich.MaxStyled-1)}}}
		for i := range chat.MaxButtons {
			c.Buttons = append(c.Buttons, []chat.Button{{Label: strings.Repeat("x", 40), Data: fmt.Sprintf("%064d", i), Tone: chat.Good}})
		}
		for c.Text().Fits() {
			c.Title += "<<<<<<<<<<"
		}
		c.Title = c.Title[:len(c.Title)-10]
		ref, err := w.p.Post(t.Context(), chat.Place{Chat: w.Group(0)}, chat.Message{Card: &c})
		if err == nil {
			err = w.p.Edit(t.Context(), ref, chat.Message{Card: &c})
		}
		if err != nil {
			t.Errorf("a card of %s: %v", name, err)
		}
	}
}

func TestCardLayout(t *testing.T) {
	const want = `[{"type":"rich_text","elements":[{"type":"rich_text_section","elements":[` +
		`{"type":"emoji","name":"large_yellow_circle"},{"type":"text","text":" "},{"type":"text","text":"fs_write wants to run","style":{"bold":true}},` +
		`{"type":"text","text":"\n\n"},{"type":"text","text":"Arguments","style":{"bold":true}},{"type":"text","text":"\n"}]},` +
		`{"type":"rich_text_preformatted","elements":[{"type":"text","text":"{\"path\": \"a.txt\"}"}],"border":0,"language":"json"}]},` +
		`{"type":"context","elements":[{"type":"plain_text","text":"c1, expires in 10 minutes","emoji":false}]}]`
	if got := string(must(json.Marshal(renderCard(*card().Card).blocks[:2]))); got != want {
		t.Errorf("the card is set as\n%s", got)
	}
}
