package agent

import (
	"unicode/utf8"
)

// chars counts as every limit here does: in code points.
func chars(s string) int { return utf8.RuneCountInString(s) }

// head is the first n characters of s.
func head(s string, n int) string {
	for i := range s {
		if n <= 0 {
			return s[:i]
		}
		n--
	}
	return s
}

// tail is the last n characters of s.
func tail(s string, n int) string {
	start := len(s)
	for ; n > 0 && start > 0; n-- {
		_, size := utf8.DecodeLastRuneInString(s[:start])
		start -= size
	}
	return s[start:]
}

// cutMiddle keeps the start and the end of text, within limit, around a note on the characters between.
func cutMiddle(text string, limit int, note func(from, to int) string) string {
	total := chars(text)
	if total <= limit {
		return text
	}
	room := limit - chars(note(total, total)) - 2
	if room <= 0 {
		return head(note(0, total), limit)
	}
	end := room / 3
	return head(text, room-end) + "\n" + note(room-end, total-end) + "\n" + tail(text, end)
}
