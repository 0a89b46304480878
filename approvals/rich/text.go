// Package rich is formatted text with no markup: whatever a span holds is shown as it is.
package rich

import (
	"fmt"
	"strings"
	"unicode/utf16"
)

// Text is formatted text. Each block starts on a new line.
type Text []Block

// BlockKind says how a block is set.
type BlockKind string

// The kinds of block.
const (
	Paragraph BlockKind = ""
	Heading   BlockKind = "heading" // bold, after a blank line unless it comes first
	Quoted    BlockKind = "quote"
	Item      BlockKind = "item" // of a list
	Verbatim  BlockKind = "code" // fixed width; its spans carry no style
)

// Block is a paragraph or its like. Its spans may hold line breaks.
type Block struct {
	Kind  BlockKind `json:"kind,omitempty"`
	Spans []Span    `json:"spans"`
	// Gap puts a blank line before the block.
	Gap bool `json:"gap,omitempty"`
	// Marker ("•", "3.") and Depth (from 0) place an Item.
	Marker string `json:"marker,omitempty"`
	Depth  int    `json:"depth,omitempty"`
	// Language, such as "diff" or "json", may colour a Verbatim block.
	Language string `json:"language,omitempty"`
}

// Span is a run of literal text in one style.
type Span struct {
	Text   string `json:"text"`
	Bold   bool   `json:"bold,omitempty"`
	Italic bool   `json:"italic,omitempty"`
	Strike bool   `json:"strike,omitempty"`
	Code   bool   `json:"code,omitempty"`
	// URL makes a link: http, https or mailto.
	URL string `json:"url,omitempty"`
	// Mention lists the ids of one person or user group. An adapter pings the one
	// on its own platform, and shows Text if there is none.
	Mention []string `json:"mention,omitempty"`
}

// Plain is a span with no style.
func Plain(s string) Span { return Span{Text: s} }

// Plainf is a span with no style, formatted as by fmt.Sprintf.
func Plainf(format string, args ...any) Span { return Plain(fmt.Sprintf(format, args...)) }

// Bold is a bold span.
func Bold(s string) Span { return Span{Text: s, Bold: true} }

// Italic is an italic span.
func Italic(s string) Span { return Span{Text: s, Italic: true} }

// Code is a fixed-width span.
func Code(s string) Span { return Span{Text: s, Code: true} }

// Line is a paragraph.
func Line(spans ...Span) Block { return Block{Spans: spans} }

// Bullet is an item of a plain list.
func Bullet(spans ...Span) Block { return Block{Kind: Item, Marker: "•", Spans: spans} }

// Title is a heading.
func Title(s string) Block { return Block{Kind: Heading, Spans: []Span{Plain(s)}} }

// Pre is a fixed-width block.
func Pre(language, s string) Block {
	return Block{Kind: Verbatim, Language: language, Spans: []Span{Plain(s)}}
}

// Sayf is one plain paragraph, formatted as by fmt.Sprintf.
func Sayf(format string, args ...any) Text { return Text{Line(Plainf(format, args...))} }

// Prefix is what stands before an Item's text.
func (b Block) Prefix() string {
	if b.Kind != Item {
		return ""
	}
	return strings.Repeat("   ", b.Depth) + b.Marker + " "
}

// String is the text without its formatting.
func (t Text) String() string {
	var out strings.Builder
	for i, block := range t {
		if i > 0 {
			out.WriteByte('\n')
			if block.Gap || block.Kind == Heading {
				out.WriteByte('\n')
			}
		}
		out.WriteString(block.Prefix())
		for _, span := range block.Spans {
			out.WriteString(span.Text)
		}
	}
	return out.String()
}

// What one message may hold. The figures lie under Telegram's 4,096 characters
// and 100 entities, and under the size at which Slack refuses blocks.
const (
	MaxLength = 3500 // UTF-16 units, link targets included
	MaxStyled = 90   // spans with a style, and blocks other than paragraphs and items
	MaxBlocks = 100
)

// Fits reports whether t can be sent as one message on every platform.
func (t Text) Fits() bool {
	length, styled := Length(t.String()), 0
	for _, block := range t {
		if block.Kind != Paragraph && block.Kind != Item {
			styled++
		}
		for _, span := range block.Spans {
			length += Length(span.URL)
			styled += span.styles()
		}
	}
	return length <= MaxLength && styled <= MaxStyled && len(t) <= MaxBlocks
}

func (s Span) styles() int {
	count := 0
	for _, on := range []bool{s.Bold, s.Italic, s.Strike, s.Code, s.URL != "", len(s.Mention) > 0} {
		if on {
			count++
		}
	}
	return count
}

// Length counts s as the platforms do, in UTF-16 units.
func Length(s string) int {
	length := 0
	for _, r := range s {
		length += utf16.RuneLen(r)
	}
	return length
}
