package bot

import (
	"strings"

	"nodbot/bot/chat"
)

// clean masks the secrets in a text, and reveals what would be invisible in it.
func (b *Bot) clean(text chat.Text) chat.Text {
	return text.Map(func(s string) string { return chat.Reveal(b.redactor.Text(s)) })
}

// oneLine keeps outside text from posing as further lines of a message.
func oneLine(s string, limit int) string {
	return chat.Cut(strings.Join(strings.Fields(s), " "), limit)
}

// sentence gives a clause its capital and its full stop.
func sentence(clause string) string {
	if clause == "" {
		return ""
	}
	if strings.HasPrefix(clause, "it ") || strings.HasPrefix(clause, "its ") || strings.HasPrefix(clause, "the ") || strings.HasPrefix(clause, "no") {
		// Other clauses may start with a name, whose letter case is its own.
		clause = strings.ToUpper(clause[:1]) + clause[1:]
	}
	return strings.TrimRight(clause, ". ") + "."
}
