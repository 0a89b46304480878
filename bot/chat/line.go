package chat

import "strings"

// OneLine keeps outside text from posing as further lines of a message.
func OneLine(s string, limit int) string {
	return Cut(strings.Join(strings.Fields(s), " "), limit)
}
