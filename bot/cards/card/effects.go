package card

import (
	"cmp"
	"slices"
	"strings"

	"nodbot/approvals/calls"
	"nodbot/approvals/effects"
	"nodbot/approvals/msg"
	"nodbot/approvals/permissions"
	"nodbot/approvals/rich"
)

// decisive lifts the parts that are no plain reads out of a long command, the gravest first.
func (d *drawing) decisive() rich.Text {
	const mostParts = 3
	parts := d.call.Effects.Beyond(effects.Read)
	long := slices.IndexFunc(d.arguments, func(a argument) bool { return len(a.Value.Text) > inlineLength || strings.Contains(a.Value.Text, "\n") })
	if !d.waiting || len(d.call.Effects.Parts) < 2 || long < 0 {
		return nil
	}
	var sources []string
	for _, part := range parts {
		if part.Source == "" || slices.Contains(sources, part.Source) {
			continue
		}
		// A part may be a secret only by what stands around it.
		if d.arguments[long].secrets > 0 && !strings.Contains(d.arguments[long].Value.Text, d.Redactor.Text(part.Source)) {
			return nil
		}
		if sources = append(sources, part.Source); len(sources) > mostParts {
			break
		}
	}
	if len(sources) == 0 {
		return nil
	}
	text := d.Printer.Text(msg.CardDecisive)
	for _, source := range sources[:min(len(sources), mostParts)] {
		text = append(text, rich.Bullet(rich.Code(d.inline(source, 160))))
	}
	if len(sources) > mostParts {
		text = append(text, rich.Bullet(d.Printer.Spans(msg.CardDecisiveMore)...))
	}
	return text
}

// What a card can spell out of Always. Past it, the button is not offered.
const (
	longestShapes = 500
	longestPlace  = 200
)

func (d *drawing) offersAlways() bool {
	shapes := strings.Join(d.call.Terms.Shapes, " ")
	return slices.Contains(d.call.GrantOffers(), calls.Always) && d.Can.Grant && !d.Onlooker && d.squeeze < lastResort/2 &&
		rich.Length(rich.Literal(shapes)) <= longestShapes && !strings.Contains(shapes, "\n") && d.Redactor.Text(shapes) == shapes
}

// always says exactly what that button allows, and where.
func (d *drawing) always() rich.Text {
	if !d.offersAlways() {
		return nil
	}
	call := d.call
	shapes := make([]string, len(call.Terms.Shapes))
	for i, shape := range call.Terms.Shapes {
		shapes[i] = rich.Literal(shape)
	}
	said := msg.CardAlways.With(permissions.DescribeAlways(call.Session, d.inline(cmp.Or(call.Project, call.Folder), longestPlace), shapes))
	if call.Effects.RunsProjectCode(call.Terms.Shapes) {
		said = msg.Join(said, msg.CardAlwaysProjectCode)
	}
	return d.Printer.Text(said)
}
