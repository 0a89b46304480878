package rich

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
)

// Split cuts t into parts that each fit in a message. It breaks between blocks,
// else after a line, else after a word, else between characters. Nothing is
// left out but parts that are all white space, which no platform accepts.
func (t Text) Split() []Text {
	var s splitter
	if t.Fits() {
		s.part = t
	} else {
		for _, block := range t {
			s.add(block)
		}
	}
	s.flush()
	return s.parts
}

// load is what counts against MaxLength and MaxStyled.
type load struct{ length, styled int }

func (l load) plus(m load) load { return load{l.length + m.length, l.styled + m.styled} }
func (l load) fits() bool       { return l.length <= MaxLength && l.styled <= MaxStyled }

type splitter struct {
	parts []Text
	part  Text
	used  load
}

func (s *splitter) flush() {
	if strings.TrimSpace(s.part.String()) != "" {
		s.parts = append(s.parts, s.part)
	}
	s.part, s.used = nil, load{}
}

func (s *splitter) add(block Block) {
	if len(s.part) == MaxBlocks {
		s.flush()
	}
	if !s.with(block).fits() {
		// A block that must be cut anyway starts under its short introduction.
		if new(splitter).with(block).fits() || !s.used.plus(s.used).fits() {
			s.flush()
		}
	}
	if s.with(block).fits() {
		s.put(block)
		return
	}
	block = divisible(block)
	for rest := block.Spans; ; {
		block.Spans = nil
		block.Spans, rest = cut(rest, s.with(block))
		s.put(block)
		if len(rest) == 0 {
			return
		}
		s.flush()
		if block.Kind == Item {
			block = Block{}
		}
	}
}

func (s *splitter) put(block Block) {
	s.used = s.with(block)
	s.part = append(s.part, block)
}

// with is the part's load once block is in it.
func (s *splitter) with(block Block) load {
	total := s.used.plus(load{length: Length(block.Prefix())})
	if len(s.part) > 0 {
		total.length++
		if block.Gap || block.Kind == Heading {
			total.length++
		}
	}
	if block.Kind != Paragraph && block.Kind != Item {
		total.styled++
	}
	for _, span := range block.Spans {
		total = total.plus(load{Length(span.Text) + Length(span.URL), span.styles()})
	}
	return total
}

// divisible copies a block, and turns into text what could leave no room for any.
func divisible(block Block) Block {
	const maxPrefix, maxURL = MaxLength / 16, MaxLength * 3 / 8
	var spans []Span
	if Length(block.Prefix()) > maxPrefix {
		block.Kind, spans = Paragraph, []Span{Plain(block.Marker + " ")}
	}
	for _, span := range block.Spans {
		if Length(span.URL) > maxURL {
			if span.Text != span.URL {
				span.Text += " (" + span.URL + ")"
			}
			span.URL = ""
		}
		if span.Text != "" {
			spans = append(spans, span)
		}
	}
	block.Spans = spans
	return block
}

// The places to cut, worst first.
const (
	betweenRunes = iota
	betweenCharacters
	afterWord
	afterLine
)

// cut returns as much of spans as fits on top of used, and the rest. It looks
// at no more than one message's worth, and overwrites spans.
func cut(spans []Span, used load) (head, rest []Span) {
	var best struct{ quality, span, offset int }
	previous, flags := rune(-1), 0
	for i, span := range spans {
		used = used.plus(load{Length(span.URL), span.styles()})
		for offset, r := range span.Text {
			if quality := cutQuality(previous, r, flags); previous >= 0 && quality >= best.quality {
				best.quality, best.span, best.offset = quality, i, offset
			}
			if used.length += utf16.RuneLen(r); !used.fits() {
				return cutAt(spans, best.span, best.offset)
			}
			if previous, flags = r, flags+1; !unicode.Is(unicode.Regional_Indicator, r) {
				flags = 0
			}
		}
	}
	return spans, nil
}

func cutAt(spans []Span, i, offset int) (head, rest []Span) {
	head = slices.Clone(spans[:i])
	if offset > 0 {
		first := spans[i]
		first.Text = first.Text[:offset]
		head = append(head, first)
		spans[i].Text, spans[i].Mention = spans[i].Text[offset:], nil // one ping is enough
	}
	return head, spans[i:]
}

// cutQuality rates a cut between two runes. flags counts the halves of flags just before it.
func cutQuality(before, after rune, flags int) int {
	const joiner = '\u200d'
	switch {
	case before == '\n':
		return afterLine
	case before == joiner, after == joiner, before == '\r' && after == '\n', unicode.IsMark(after),
		after >= 0x1F3FB && after <= 0x1F3FF, // skin tones
		after >= 0xE0020 && after <= 0xE007F, // tags
		after >= 0x1160 && after <= 0x11FF,   // Hangul vowels and finals
		flags%2 == 1 && unicode.Is(unicode.Regional_Indicator, after):
		return betweenRunes
	case before == ' ', before == '\t', strings.ContainsRune("。！？；，、\u3000", before):
		return afterWord
	}
	return betweenCharacters
}
