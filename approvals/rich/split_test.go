package rich_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"nodbot/approvals/rich"
)

func TestSplitBreaksAtTheBestPlace(t *testing.T) {
	for name, unit := range map[string]string{
		"lines":     "some words on a line\n",
		"words":     "eleven-long ",
		"sentences": "这是一句很长的话。",
		"accents":   "e\u0301\u0323",
		"families":  "👩🏽‍👩‍👧",
		"flags":     "🇳🇿",
	} {
		t.Run(name, func(t *testing.T) {
			source := "x" + strings.Repeat(unit, 2000)
			var joined string
			for _, part := range (rich.Text{rich.Pre("go", source)}).Split() {
				joined += part.String()
				if !part.Fits() || part[0].Language != "go" || (len(joined)-1)%len(unit) != 0 {
					t.Fatalf("bad part ending at byte %d", len(joined))
				}
			}
			if joined != source {
				t.Error("the parts do not add up")
			}
		})
	}
}

func TestSplitCountsParts(t *testing.T) {
	long := rich.Line(rich.Plain(strings.Repeat("word ", 400)))
	tests := []struct {
		name   string
		text   rich.Text
		blocks []int
	}{
		{"nothing", nil, nil},
		{"only space", rich.Sayf(" \n"), nil},
		{"exactly full", rich.Sayf("%s", strings.Repeat("x", rich.MaxLength)), []int{1}},
		{"whole blocks", rich.Text{long, long, rich.Title("end")}, []int{1, 2}},
		{"many blocks", slices.Repeat(rich.Sayf("x"), 101), []int{100, 1}},
		{"many styles", slices.Repeat(rich.Text{rich.Line(rich.Bold("x"))}, 91), []int{90, 1}},
		{"a heading stays with its text", rich.Text{rich.Title("Log"), rich.Pre("", strings.Repeat("x\n", 2000))}, []int{2, 1}},
	}
	for _, tt := range tests {
		var blocks []int
		for _, part := range tt.text.Split() {
			blocks = append(blocks, len(part))
		}
		if !slices.Equal(blocks, tt.blocks) {
			t.Errorf("%s: blocks per part %v, want %v", tt.name, blocks, tt.blocks)
		}
	}
}

func TestSplitKeepsAnOverlongLinkAsText(t *testing.T) {
	url := "https://example.com/" + strings.Repeat("x", 5000)
	if got := ink(rich.Text{rich.Line(rich.Span{Text: "report", URL: url})}.Split()...); got != "report("+url+")" {
		t.Errorf("got %.60q", got)
	}
}

func TestSplitLosesNothingAndEveryPartFits(t *testing.T) {
	for seed := range uint64(80) {
		text := randomText(rand.New(rand.NewPCG(seed, 0)))
		want := ink(text)
		parts := text.Split()
		for _, part := range parts {
			if !part.Fits() || !utf8.ValidString(part.String()) || ink(part) == "" {
				t.Fatalf("seed %d: a part cannot be sent", seed)
			}
		}
		if ink(parts...) != want || ink(text) != want {
			t.Fatalf("seed %d: the text changed", seed)
		}
	}
}

// ink is all that is visible.
func ink(texts ...rich.Text) string {
	var out strings.Builder
	for _, text := range texts {
		out.WriteString(strings.Join(strings.Fields(text.String()), ""))
	}
	return out.String()
}

func randomText(r *rand.Rand) (text rich.Text) {
	kinds := []rich.BlockKind{rich.Paragraph, rich.Heading, rich.Quoted, rich.Item, rich.Verbatim}
	units := []string{"a", "word ", "line\n", "😀", "\u0301", " ", "界"}
	oneIn := func(n, size int) int { return r.IntN(size) * (r.IntN(n) / (n - 1)) }
	for range 1 + r.IntN(8) + oneIn(20, 150) {
		block := rich.Block{Kind: kinds[r.IntN(len(kinds))], Gap: r.IntN(2) == 0, Marker: "•", Depth: oneIn(20, 2000)}
		for range r.IntN(4) + oneIn(20, 200) {
			block.Spans = append(block.Spans, rich.Span{
				Text: strings.Repeat(units[r.IntN(len(units))], r.IntN(5)+oneIn(30, 4000)),
				Bold: r.IntN(2) == 0, Code: r.IntN(2) == 0, URL: strings.Repeat("u", oneIn(10, 1300)),
			})
		}
		text = append(text, block)
	}
	return text
}

func BenchmarkSplit(b *testing.B) {
	for _, words := range []int{1e4, 1e6} {
		text := rich.Sayf("%s", strings.Repeat("word ", words))
		b.Run(fmt.Sprint(words), func(b *testing.B) {
			b.SetBytes(int64(5 * words))
			for b.Loop() {
				text.Split()
			}
		})
	}
}
