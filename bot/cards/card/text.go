package card

import (
	"strings"
	"unicode/utf8"

	"nodbot/approvals/args"
	"nodbot/approvals/msg"
	"nodbot/approvals/rich"
)

func (d *drawing) say(m msg.Message) string { return d.Printer.String(m) }

// line is outside text made fit for one line, with secrets masked.
func (d *drawing) line(s string, room int) string {
	room = max(room/d.squeeze, min(room, 40))
	// Masked before the cut, since half a secret would not be recognised.
	s = rich.Cut(strings.Join(strings.Fields(d.Redactor.Text(s)), " "), room)
	return rich.Cut(rich.Literal(s), room+20)
}

var titlePunctuation = strings.NewReplacer("“", "‘", "”", "’", " · ", " - ", " • ", " - ", " ∙ ", " - ", " ⋅ ", " - ")

// word is a line that can neither close the quotes around it nor start another part of a title.
func (d *drawing) word(s string, room int) string { return titlePunctuation.Replace(d.line(s, room)) }

// quote sets outside text behind a bar, which also marks the lines that it wraps onto.
func (d *drawing) quote(label msg.Message, s string, room int) rich.Block {
	shown := d.line(s, room)
	d.incomplete = d.incomplete || (strings.HasSuffix(shown, "…") && !strings.HasSuffix(s, "…"))
	return rich.Block{Kind: rich.Quoted, Spans: []rich.Span{rich.Bold(d.say(label) + " "), rich.Plain(shown)}}
}

// block is masked text within so many characters and lines. It keeps the start and the end, and counts what is between.
func (d *drawing) block(s string, room, lines int) string {
	room = max(room/d.squeeze, min(room, 24))
	head := start(s, room-room/3, lines-lines/3)
	tail := end(s[len(head):], room/3, max(lines/3, 1))
	between := s[len(head) : len(s)-len(tail)]
	const noteLength = 30
	if strings.Count(between, "\n") <= 1 && utf8.RuneCountInString(between) <= noteLength && rich.Length(rich.Literal(between)) <= noteLength {
		return rich.Literal(s)
	}
	d.incomplete = true
	note := d.say(msg.CardMoreCharacters.With(utf8.RuneCountInString(between)))
	if strings.HasSuffix(head, "\n") && strings.HasSuffix(between, "\n") {
		note = d.say(msg.CardMoreLines.With(strings.Count(between, "\n"))) + "\n"
	}
	return rich.Literal(head) + note + rich.Literal(tail)
}

// inline is block for text that must stay on one line. A line break would be misread there, so it is quoted as JSON.
func (d *drawing) inline(s string, room int) string {
	if s = d.Redactor.Text(s); strings.Contains(s, "\n") {
		s = args.Text(s).JSON()
	}
	return d.block(s, room, 1)
}

// start is the most of s within both limits, in whole lines where that wastes little.
func start(s string, room, lines int) string {
	whole := 0
	for i, r := range s {
		if room == 0 || lines == 0 {
			if whole > i/2 {
				return s[:whole]
			}
			return s[:i]
		}
		if room--; r == '\n' {
			whole, lines = i+1, lines-1
		}
	}
	return s
}

// end is start, from the other side.
func end(s string, room, lines int) string {
	whole := len(s)
	for i := len(s); i > 0; room-- {
		r, size := utf8.DecodeLastRuneInString(s[:i])
		if r == '\n' {
			whole, lines = i, lines-1
		}
		if room == 0 || lines == 0 {
			if len(s)-whole >= (len(s)-i)/2 {
				return s[whole:]
			}
			return s[i:]
		}
		i -= size
	}
	return s
}
