package turn

import (
	"strings"

	"nodbot/approvals/msg"
	"nodbot/approvals/rich"
	"nodbot/bot/chat"
	"nodbot/bot/chat/markdown"
	"nodbot/bot/outbox"
	"nodbot/store"
)

// mostParts is how many messages an answer may take. A longer one also comes as a file.
const mostParts = 8

// failureMark starts the notice that stands in for an answer.
const failureMark = "⚠️"

// answer posts how a turn ended, and last of all its tally.
func (r *Runner) answer(tx *store.Tx, t Turn, end Ending) {
	to, like, printer := outbox.PlaceOf(t.Session), chat.Message{ReplyTo: t.Event.Ref.Message}, r.Gate.Printer(tx, t.Session.Chat)
	var notes rich.Text
	addNote := func(m msg.Message) {
		if !m.IsZero() {
			notes = append(notes, rich.Block{Gap: true, Spans: []rich.Span{rich.Italic(printer.String(m))}})
		}
	}
	source := r.Redactor.Text(end.Answer)
	text, unescaped := r.maskRendered(markdown.Parse(source))
	switch {
	case !end.Failure.IsZero():
		text = r.Outbox.Clean(rich.Sayf("%s %s", failureMark, rich.Abridge(r.Redactor.Text(printer.String(end.Failure)), 1500)))
	case end.CutOff:
		addNote(msg.AnswerCutOff)
	case strings.TrimSpace(text.String()) == "":
		text = rich.Text{rich.Line(rich.Italic(printer.String(msg.AnswerEmpty)))}
	}
	addNote(t.Tally.line())

	parts := text.Split()
	if len(parts) <= mostParts {
		r.Outbox.Enqueue(tx, to, like, append(text, notes...))
		return
	}
	if unescaped {
		source = text.String()
	}
	r.Outbox.Enqueue(tx, to, like, parts[0])
	file := chat.File{Name: "answer.md", MIME: "text/markdown", Data: []byte(rich.Abridge(source, rich.MaxFileSize/5)), Caption: printer.String(msg.AnswerAsFile)}
	r.Outbox.EnqueueMessage(tx, to, chat.Message{File: &file})
	r.Outbox.Enqueue(tx, to, chat.Message{}, notes)
}

// maskRendered masks the secrets that Markdown's escapes hid, as in db\_password, and reports whether there were any.
func (r *Runner) maskRendered(text rich.Text) (masked rich.Text, found bool) {
	for _, block := range text {
		for i, span := range block.Spans {
			if block.Spans[i].Text = r.Redactor.Text(span.Text); block.Spans[i].Text != span.Text {
				found = true
			}
			if r.Redactor.Text(span.URL) != span.URL {
				block.Spans[i].URL, found = "", true
			}
		}
	}
	return text, found
}
