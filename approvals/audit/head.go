package audit

import (
	"fmt"
	"strconv"
	"strings"
)

// Head names the chain up to one entry. Kept outside the store, it shows later that none of that was cut off or rewritten.
type Head struct {
	Seq uint64 `json:"seq"`
	Sum string `json:"sum"`
}

// String is short enough for a chat message, such as "1042-9f2c41d07be3a6558c10".
func (h Head) String() string { return fmt.Sprintf("%d-%s", h.Seq, h.Sum) }

// ParseHead reads a head as it is copied from a chat.
func ParseHead(text string) (Head, error) {
	number, sum, _ := strings.Cut(strings.Map(plainDash, strings.ToLower(strings.Trim(text, " \t\r\n`'\"“”‘’."))), "-")
	seq, err := strconv.ParseUint(number, 10, 64)
	if err != nil || len(sum) != 20 || strings.Trim(sum, "0123456789abcdef") != "" {
		return Head{}, fmt.Errorf("%.60q is not a chain head; copy all of it from a posted summary, such as 1042-9f2c41d07be3a6558c10", text)
	}
	return Head{seq, sum}, nil
}

func plainDash(c rune) rune {
	if strings.ContainsRune("‐‑‒–—−", c) {
		return '-'
	}
	return c
}
