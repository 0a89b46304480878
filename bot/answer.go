package bot

import (
	"strings"

	"nodbot/bot/chat"
	"nodbot/bot/chat/markdown"
	"nodbot/store"
)

// mostParts is how many messages an answer may take. A longer one also comes as a file.
const mostParts = 8

func (b *Bot) answer(tx *store.Tx, to chat.Place, like chat.Message, end ending) {
	if end.failure != "" {
		b.enqueue(tx, to, like, b.clean(chat.Sayf("⚠️ %s", chat.Abridge(end.failure, 1500))))
		return
	}
	source := b.redactor.Text(end.answer)
	text := markdown.Parse(source)
	if end.cutOff {
		text = append(text, chat.Block{Gap: true, Spans: []chat.Span{chat.Italic("The model ran out of tokens here. Ask it to go on, or raise model.max_tokens.")}})
	}
	if strings.TrimSpace(text.String()) == "" {
		text = chat.Text{chat.Line(chat.Italic("The model gave no answer. Try asking in other words."))}
	}
	parts := text.Split()
	if len(parts) <= mostParts {
		b.enqueue(tx, to, like, text)
		return
	}
	b.enqueue(tx, to, like, parts[0])
	file := chat.File{Name: "answer.md", MIME: "text/markdown", Data: []byte(chat.Abridge(source, chat.MaxFileSize/5)), Caption: "The whole answer"}
	b.enqueueMessages(tx, to, letter{Message: chat.Message{File: &file}})
}
