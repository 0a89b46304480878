package card

import (
	"slices"
	"strings"

	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/rich"
)

const (
	previewLines = 14
	receiptLines = 6
)

// inPreview reports whether the diff stands in for an argument.
func (d *drawing) inPreview(a argument) bool {
	preview := d.call.Card.Preview
	return preview.Diff && !a.deciding && slices.Contains(preview.Covers, a.Name)
}

func (d *drawing) preview() rich.Text {
	preview := d.call.Card.Preview
	text, previewLabel := strings.TrimRight(d.say(preview.Text), "\n"), d.say(msg.CardPreview)
	switch {
	case !preview.Problem.IsZero() && d.waiting && !preview.Private:
		return rich.Text{d.quote(msg.CardNoPreview, d.say(preview.Problem), 250)}
	case strings.TrimSpace(text) == "" || (!d.waiting && !preview.Diff):
		return nil
	}
	if preview.Private {
		d.incomplete = true
		return rich.Text{rich.Line(rich.Bold(previewLabel+": "), rich.Plain(d.say(msg.CardPrivate.With(d.requester()))))}
	}
	d.secrets += preview.Secrets
	if !preview.Diff && !strings.Contains(text, "\n") && len(text) <= inlineLength {
		return rich.Text{rich.Line(rich.Bold(previewLabel+": "), rich.Code(d.block(text, inlineLength, 1)))}
	} else if !preview.Diff {
		return rich.Text{rich.Line(rich.Bold(previewLabel + ":")), rich.Pre("", d.block(text, 500, previewLines/2))}
	}

	var covered []string
	crlf := false
	for _, a := range d.arguments {
		if d.inPreview(a) {
			covered = append(covered, d.argumentName(a.Name))
			crlf = crlf || strings.Contains(a.Value.Text, "\r\n")
		}
	}
	lines := strings.Split(text, "\n")
	summary := summarize(lines)
	if i := slices.Index(lines, calls.NewFileNote); i >= 0 {
		summary, lines = msg.CardNewFile.With(count(lines, '+')), slices.Delete(lines, i, i+1)
		if last := len(lines) - 1; last > 0 && lines[last] == noNewline {
			summary, lines = msg.CardNoFinalNewline.With(summary), lines[:last]
		}
	} else if len(covered) > 0 && d.waiting {
		d.incomplete = true // a diff leaves out what stays the same
	}
	if crlf && !strings.Contains(text, "\r") {
		summary = msg.CardWithCRLF.With(summary) // which the diff does not show
	}
	for i, line := range lines {
		if line == noNewline {
			lines[i] = `\ ` + d.say(msg.CardNoNewline)
		}
	}
	name := previewLabel
	if len(covered) == 1 {
		name = covered[0]
	}
	label := rich.Line(rich.Bold(name+": "), rich.Plain(d.say(summary)))
	if d.waiting {
		return rich.Text{label, rich.Pre("diff", d.block(d.trimContext(lines), 900, previewLines))}
	}
	lines = slices.DeleteFunc(lines, unchanged)
	return rich.Text{label, rich.Pre("diff", d.block(strings.Join(lines, "\n"), 300, receiptLines))}
}

const noNewline = `\ No newline at end of file`

func count(lines []string, sign byte) (n int) {
	for _, line := range lines {
		if line != "" && line[0] == sign {
			n++
		}
	}
	return n
}

func summarize(lines []string) msg.Message {
	added, removed := count(lines, '+'), count(lines, '-')
	switch {
	case removed == 0:
		return msg.CardLinesAdded.With(added)
	case added == 0:
		return msg.CardLinesRemoved.With(removed)
	}
	return msg.CardLinesChanged.With(added, removed)
}

func unchanged(line string) bool {
	return strings.HasPrefix(line, " ") || strings.HasPrefix(line, "@@ ")
}

// trimContext gives up unchanged lines, the farthest from a change first, so that the changes themselves fit.
func (d *drawing) trimContext(lines []string) string {
	if len(lines) > 1 && (strings.HasPrefix(lines[0], "@@ -0,0 ") || strings.HasPrefix(lines[0], "@@ -1,") || strings.HasPrefix(lines[0], "@@ -1 ")) {
		lines = lines[1:] // it only says that the file starts here
	}
	kept := lines
	for context := 2; context >= 0 && (len(kept) > previewLines-2 || len(strings.Join(kept, "")) > 700/d.squeeze); context-- {
		kept = nil
		for i, line := range lines {
			near := lines[max(i-context, 0):min(i+context+1, len(lines))]
			if !strings.HasPrefix(line, " ") || slices.ContainsFunc(near, func(l string) bool { return !unchanged(l) }) {
				kept = append(kept, line)
			}
		}
	}
	d.incomplete = d.incomplete || len(kept) < len(lines)
	return strings.Join(kept, "\n")
}
