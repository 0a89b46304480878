package card

import (
	"strings"

	"nodbot/approvals/alert"
	"nodbot/approvals/msg"
	"nodbot/approvals/policy"
	"nodbot/approvals/rich"
)

// Runbook is a line that links to the alert's, if it has one. It shows the address, so that it cannot pose as another.
func Runbook(say msg.Printer, a alert.Alert) rich.Text {
	if a.Runbook == "" {
		return nil
	}
	return rich.Text{rich.Line(append(say.Spans(msg.AlertRunbook), rich.Span{Text: rich.Cut(a.Runbook, 100), URL: a.Runbook})...)}
}

// forAlert reports whether the call is that of an alert's own run, whose words are the same for every alert.
func (d *drawing) forAlert() bool {
	return d.call.Card.Alert.Name != "" && strings.HasPrefix(d.call.Requester.Name, policy.ClientPrefix)
}

func (d *drawing) alertInTitle() string {
	a := d.call.Card.Alert
	if a.Resolved {
		return d.say(msg.ResolvedInTitle.With(d.word(a.Name, 60)))
	}
	return d.say(msg.AlertInTitle.With(d.word(a.Name, 60)))
}

// alert says what a waiting card in an alert's thread is about.
func (d *drawing) alert() rich.Text {
	a := d.call.Card.Alert
	if a.Name == "" {
		return nil
	}
	about := d.word(a.Name, 120)
	if a.Severity != "" {
		about += " (" + d.word(a.Severity, 20) + ")"
	}
	if a.Summary != "" {
		about += ": " + d.line(a.Summary, 300)
	}
	text := rich.Text{{Kind: rich.Quoted, Spans: d.Printer.Spans(msg.AlertOnCard.With(about))}}
	if d.squeeze >= lastResort {
		return text
	}
	return append(text, Runbook(d.Printer, a)...)
}
