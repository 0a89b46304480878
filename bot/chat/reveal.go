package chat

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// Reveal spells out the characters that would be invisible, or would reorder
// the text around them. Those that only shape an emoji or a cursive word stay.
func Reveal(s string) string {
	if !strings.ContainsFunc(s, hidden) {
		return s
	}
	var out strings.Builder
	runes := []rune(s)
	for i, r := range runes {
		switch {
		case r == '\r':
			out.WriteRune('␍')
		case hidden(r) && (i == 0 || !shapes(runes[i-1], r, runes[i+1:])):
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
	symbol := func(r rune) bool { return r > unicode.MaxLatin1 && !hidden(r) && unicode.IsSymbol(r) }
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
