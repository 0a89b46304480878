package bot

import (
	"strings"

	"nodbot/bot/chat"
	"nodbot/bot/chat/markdown"
	"nodbot/store"
)

// mostParts is how many messages an answer may take. A longer one also comes as a file.
const mostParts = 8

// failureMark starts the notice that stands in for an answer.
const failureMark = "⚠️"

func (b *Bot) answer(tx *store.Tx, to chat.Place, like chat.Message, end ending) {
	if end.failure != "" {
		b.enqueue(tx, to, like, b.clean(chat.Sayf("%s %s", failureMark, chat.Abridge(b.redactor.Text(end.failure), 1500))))
		return
	}
	source := b.redactor.Text(end.answer)
	text, unescaped := b.maskRendered(markdown.Parse(source))
	var note chat.Text
	if end.cutOff {
		note = chat.Text{{Gap: true, Spans: []chat.Span{chat.Italic("The model's answer was cut off. Ask it to go on, or raise model.max_tokens.")}}}
	} else if strings.TrimSpace(text.String()) == "" {
		text = chat.Text{chat.Line(chat.Italic("The model gave no answer. Try asking in other words."))}
	}
	parts := text.Split()
	if len(parts) <= mostParts {
		b.enqueue(tx, to, like, append(text, note...))
		return
	}
	if unescaped {
		source = text.String()
	}
	b.enqueue(tx, to, like, parts[0])
	file := chat.File{Name: "answer.md", MIME: "text/markdown", Data: []byte(chat.Abridge(source, chat.MaxFileSize/5)), Caption: "The whole answer"}
	b.enqueueMessages(tx, to, letter{Message: chat.Message{File: &file}})
	b.enqueue(tx, to, chat.Message{}, note)
}

// maskRendered masks the secrets that Markdown's escapes hid, as in db\_password, and reports whether there were any.
func (b *Bot) maskRendered(text chat.Text) (masked chat.Text, found bool) {
	for _, block := range text {
		for i, span := range block.Spans {
			if block.Spans[i].Text = b.redactor.Text(span.Text); block.Spans[i].Text != span.Text {
				found = true
			}
			if b.redactor.Text(span.URL) != span.URL {
				block.Spans[i].URL, found = "", true
			}
		}
	}
	return text, found
}
