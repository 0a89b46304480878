package rich

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
)

// LineBreakMark stands for a line break that would not be seen.
const LineBreakMark = "⏎"

// Reveal spells out the characters that would be invisible, or would reorder or
// cover the text around them. Those that only shape an emoji or a cursive word stay.
func Reveal(s string) string { return reveal(s, "") }

// Literal is Reveal for text that a decision rests on. It also spells out the
// marks that Reveal and Abridge make, so that the text cannot imitate them.
func Literal(s string) string { return reveal(s, ownMarks) }

const ownMarks = "⟨\u2329␍" + LineBreakMark

func reveal(s, marks string) string {
	// No script stacks more accents than this, and a taller stack covers the lines around it.
	const mostAccents = 4
	var out strings.Builder
	runes, accents := []rune(s), 0
	for i, r := range runes {
		if accents++; r <= unicode.MaxLatin1 || !unicode.In(r, unicode.Mn, unicode.Me) {
			accents = 0
		}
		switch {
		case r == '\r':
			out.WriteRune('␍')
		case hidden(r) && (i == 0 || !shapes(runes[i-1], r, runes[i+1:])), accents > mostAccents, r > unicode.MaxLatin1 && strings.ContainsRune(marks, r):
			fmt.Fprintf(&out, "⟨U+%04X⟩", r)
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}

const (
	nonJoiner  = '\u200c'
	joiner     = '\u200d'
	emojiStyle = '\ufe0f'
)

func hidden(r rune) bool {
	if r < 0x7f {
		return r < ' ' && r != '\n' && r != '\t'
	}
	const wideSpace, blankBraille = '\u3000', '\u2800'
	return r == blankBraille || (r != wideSpace && unicode.In(r,
		unicode.Cc, unicode.Cf, unicode.Z, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point))
}

func shapes(before, r rune, after []rune) bool {
	symbol := func(r rune) bool {
		return r > unicode.MaxLatin1 && !hidden(r) && unicode.IsSymbol(r) && !strings.ContainsRune(ownMarks, r)
	}
	cursive := func(r rune) bool {
		return !hidden(r) && unicode.In(r, unicode.Arabic, unicode.Devanagari, unicode.Bengali, unicode.Malayalam)
	}
	switch {
	case r == emojiStyle:
		return symbol(before)
	case len(after) == 0:
		return false
	case r == joiner && (symbol(before) || before == emojiStyle):
		return symbol(after[0])
	}
	return (r == joiner || r == nonJoiner) && cursive(before) && cursive(after[0])
}

// Map returns the text with change applied to the text of every span.
func (t Text) Map(change func(string) string) Text {
	t = slices.Clone(t)
	for i := range t {
		t[i].Spans = slices.Clone(t[i].Spans)
		for j := range t[i].Spans {
			t[i].Spans[j].Text = change(t[i].Spans[j].Text)
		}
	}
	return t
}

// Abridge keeps the start and the end of a text that is over limit characters,
// and counts what is between.
func Abridge(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	runes := []rune(s)
	const noteLength = 30
	if len(runes) <= limit+noteLength {
		return s
	}
	head, tail := limit-limit/3, limit/3
	return fmt.Sprintf("%s⟨… %d more characters …⟩%s", string(runes[:head]), len(runes)-limit, string(runes[len(runes)-tail:]))
}

// Cut keeps the start of s, within limit as the platforms count.
func Cut(s string, limit int) string {
	if Length(s) <= limit {
		return s
	}
	length := 0
	for i, r := range s {
		if length += utf16.RuneLen(r); length >= limit {
			return strings.TrimRight(s[:i], string([]rune{joiner, nonJoiner})) + "…"
		}
	}
	return s
}

// OneLine is Cut for outside text that must not pose as further lines of a message.
func OneLine(s string, limit int) string { return Cut(strings.Join(strings.Fields(s), " "), limit) }
