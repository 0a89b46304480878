package card

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"unicode/utf8"

	"nodbot/approvals/args"
	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/policy/match"
	"nodbot/approvals/redact"
	"nodbot/approvals/rich"
)

const (
	mostArguments = 10
	// inlineLength is the longest value that shares a line with its name.
	inlineLength = 80
)

// argument is one of a call's, with its secrets masked.
type argument struct {
	args.Field
	deciding bool
	secrets  int
	// literalMask means that the real value holds what looks like a mask.
	literalMask bool
}

// argumentsOf puts the deciding arguments first, then the switches, so that filler cannot push them off the card.
func (s Setting) argumentsOf(call calls.Call) []argument {
	if (call.Kind != calls.ToolCall && call.Kind != calls.UndoCall || call.Undoes.Saved) && call.Kind != calls.QuestionCall {
		return nil
	}
	masked, _ := s.Redactor.Args(call.Args)
	all := make([]argument, len(masked.Fields))
	for i, field := range masked.Fields {
		exact := call.Args.Fields[i]
		before, after := exact.Name+exact.Value.JSON(), field.Name+field.Value.JSON()
		all[i] = argument{Field: field, deciding: match.Deciding(field.Name), secrets: redact.Masks(before, after), literalMask: strings.Contains(before, redact.Mask)}
	}
	rank := func(a argument) int {
		rank := 2 * slices.Index([]bool{a.deciding, a.Value.Kind == args.Bool, true}, true)
		// Models often sort keys, which would put a destination before its source.
		if name := strings.ToLower(a.Name); !slices.ContainsFunc([]string{"source", "src", "from", "old"}, func(start string) bool { return strings.HasPrefix(name, start) }) {
			rank++
		}
		return rank
	}
	slices.SortStableFunc(all, func(a, b argument) int { return cmp.Compare(rank(a), rank(b)) })
	return all
}

// listArguments shows those that the preview does not.
func (d *drawing) listArguments() (text rich.Text) {
	if len(d.arguments) == 0 && d.waiting {
		text = d.Printer.Text(msg.CardNoArguments)
	}
	left := max(2*mostArguments/(d.squeeze+1), 1)
	if !d.waiting {
		left = min(left, mostArguments/2)
	}
	for i, a := range d.arguments {
		if a.deciding && i < mostArguments/2 && d.squeeze < lastResort {
			left = max(left, 1)
		}
		switch {
		case d.inPreview(a):
			d.literalMaskInView = d.literalMaskInView || a.literalMask
		case left == 0:
			d.omitted++
		default:
			left--
			d.secrets, d.literalMaskInView = d.secrets+a.secrets, d.literalMaskInView || a.literalMask
			text = append(text, d.argument(a)...)
		}
	}
	if d.call.Folder != "" {
		text = append(text, d.Printer.Line(msg.CardInFolder.With(d.inline(d.call.Folder, 100))))
	}
	return text
}

func (d *drawing) argument(a argument) rich.Text {
	value, room, lines := spell(a.Value), 240, 6
	switch {
	case a.deciding && d.waiting:
		room, lines = 700, 12
	case !a.deciding && (!d.waiting || !d.call.Card.Preview.Text.IsZero() && !d.call.Card.Preview.Private):
		room, lines = 90, 3
	}
	// Every platform would trim a last line break, or show it as nothing.
	value, broken := strings.CutSuffix(value, "\n")
	shown := d.block(value, room, lines)
	if broken {
		shown += rich.LineBreakMark
	}
	label := d.argumentName(a.Name) + ":"
	if !strings.Contains(value, "\n") && utf8.RuneCountInString(value) <= inlineLength {
		return rich.Text{rich.Line(rich.Bold(label+" "), rich.Code(shown))}
	}
	return rich.Text{rich.Line(rich.Bold(label)), rich.Pre("", shown)}
}

// argumentName quotes a name that could pass for a label of the card's own, or for more than a name.
func (d *drawing) argumentName(name string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.$"
	if name == "" || name == d.say(msg.CardPreview) || strings.Trim(name, plain) != "" {
		name = args.Text(name).JSON()
	}
	return d.block(name, 40, 1)
}

// spell shows a string bare, unless that could be misread: as another type, or without its outer blanks.
func spell(v args.Value) string {
	body := strings.TrimSuffix(v.Text, "\n")
	if v.Kind != args.String || body == "" || body != strings.TrimSpace(body) {
		return v.JSON()
	}
	// Only a string is ever shown on several lines.
	if !strings.Contains(body, "\n") && (json.Valid([]byte(body)) || strings.ContainsAny(body[:1], `"[{`) || strings.Contains(body, "\t")) {
		return v.JSON()
	}
	return v.Text
}

// notes counts what the arguments and the preview do not show.
func (d *drawing) notes() rich.Text {
	var notes []msg.Message
	if d.omitted > 0 {
		notes = append(notes, msg.CardArgumentsLeftOut.With(d.omitted))
	}
	switch {
	case d.secrets > 0 && d.literalMaskInView:
		notes = append(notes, msg.CardMaskedAndReal.With(d.secrets, redact.Mask))
	case d.secrets > 0:
		notes = append(notes, msg.CardMasked.With(d.secrets))
	case d.literalMaskInView && d.waiting:
		notes = append(notes, msg.CardNothingMasked.With(redact.Mask))
	}
	d.incomplete = d.incomplete || d.omitted+d.secrets > 0
	if len(notes) == 0 {
		return nil
	}
	return rich.Text{rich.Line(rich.Italic(d.say(msg.Join(notes...))))}
}
