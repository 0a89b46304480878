package card

import (
	"slices"
	"strings"

	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/rich"
	"nodbot/bot/chat"
)

// questionTitle names the server, so that its words are never taken for nodbot's.
func (d *drawing) questionTitle() (string, chat.Tone) {
	call, look := d.call, d.look()
	switch call.State {
	case calls.Pending:
		asks := d.say(msg.QuestionTitle.With(d.word(call.Server, 64), d.word(call.Question.Tool, 200)))
		return asks + " · “" + d.word(call.Question.Text, 80) + "” · " + d.say(msg.CardFor.With(d.requester())), chat.Waiting
	case calls.Succeeded:
		return look.mark + " " + d.say(msg.QuestionAnswered.With(d.name())), look.tone
	default:
		return look.mark + " " + d.say(look.words.With(d.name())), look.tone
	}
}

// question is what the server asked, and the answer that Approve would send.
func (d *drawing) question() rich.Text {
	q := d.call.Question
	text := rich.Text{d.quote(msg.QuestionLabel, q.Text, calls.MaxWords)}
	switch {
	case len(d.arguments) == 0 || !d.waiting && d.call.State != calls.Succeeded:
	case d.waiting && d.squeeze == 1:
		for _, f := range q.Fields() {
			text = append(text, d.field(f)...)
		}
	default:
		text = append(text, d.listArguments()...)
	}
	if text = append(text, d.notes()...); !d.waiting {
		if text = append(text, d.Printer.Text(d.decision())...); !d.call.Detail.IsZero() {
			text = append(text, d.quote(msg.ReceiptNote, d.say(d.call.Detail), 300))
		}
		return text
	}
	next := []msg.Message{msg.QuestionWaiting.With(q.Call)}
	if len(d.call.Missing()) > 0 {
		next = append(next, msg.QuestionFillIn)
	}
	return slices.Concat(text, d.Printer.Text(msg.Join(next...)), d.quorum())
}

func (d *drawing) field(f calls.QuestionField) rich.Text {
	text := rich.Text{rich.Line(rich.Bold(d.argumentName(d.Redactor.Text(f.Name)) + ":"))}
	if i := slices.IndexFunc(d.arguments, func(a argument) bool { return a.Name == f.Name }); i >= 0 {
		text, d.secrets = d.argument(d.arguments[i]), d.secrets+d.arguments[i].secrets
	}
	var hints []string
	if f.Required {
		hints = append(hints, d.say(msg.QuestionRequired))
	}
	if len(f.Choices) > 0 {
		hints = append(hints, d.say(msg.QuestionChoices.With("“"+d.word(strings.Join(f.Choices, ", "), 200)+"”")))
	}
	if about := d.word(strings.Trim(f.Title+": "+f.Description, ": "), 100); about != "" {
		hints = append(hints, "“"+about+"”")
	}
	if len(hints) > 0 {
		text[0].Spans = append(text[0].Spans, rich.Plain(" "), rich.Italic(strings.Join(hints, " · ")))
	}
	return text
}
