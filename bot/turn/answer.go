package turn

import (
	"strings"

	"nodbot/approvals/rich"
	"nodbot/bot/chat"
	"nodbot/bot/chat/markdown"
	"nodbot/store"
)

// mostParts is how many messages an answer may take. A longer one also comes as a file.
const mostParts = 8

// failureMark starts the notice that stands in for an answer.
const failureMark = "⚠️"

func (r *Runner) answer(tx *store.Tx, to chat.Place, like chat.Message, end Ending) {
	if end.Failure != "" {
		r.Outbox.Enqueue(tx, to, like, r.Outbox.Clean(rich.Sayf("%s %s", failureMark, rich.Abridge(r.Redactor.Text(end.Failure), 1500))))
		return
	}
	source := r.Redactor.Text(end.Answer)
	text, unescaped := r.maskRendered(markdown.Parse(source))
	var note rich.Text
	if end.CutOff {
		note = rich.Text{{Gap: true, Spans: []rich.Span{rich.Italic("The model's answer was cut off. Ask it to go on, or raise model.max_tokens.")}}}
	} else if strings.TrimSpace(text.String()) == "" {
		text = rich.Text{rich.Line(rich.Italic("The model gave no answer. Try asking in other words."))}
	}
	parts := text.Split()
	if len(parts) <= mostParts {
		r.Outbox.Enqueue(tx, to, like, append(text, note...))
		return
	}
	if unescaped {
		source = text.String()
	}
	r.Outbox.Enqueue(tx, to, like, parts[0])
	file := chat.File{Name: "answer.md", MIME: "text/markdown", Data: []byte(rich.Abridge(source, rich.MaxFileSize/5)), Caption: "The whole answer"}
	r.Outbox.EnqueueMessage(tx, to, chat.Message{File: &file})
	r.Outbox.Enqueue(tx, to, chat.Message{}, note)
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

// Sentence gives a clause its capital and its full stop.
func Sentence(clause string) string {
	if clause == "" {
		return ""
	}
	if strings.HasPrefix(clause, "it ") || strings.HasPrefix(clause, "its ") || strings.HasPrefix(clause, "the ") || strings.HasPrefix(clause, "no") {
		// Other clauses may start with a name, whose letter case is its own.
		clause = strings.ToUpper(clause[:1]) + clause[1:]
	}
	return strings.TrimRight(clause, ". ") + "."
}
