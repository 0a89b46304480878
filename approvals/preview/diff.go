package preview

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"nodbot/approvals/msg"
	"nodbot/approvals/redact"
)

// maxDiffed is the most bytes that are compared line by line.
const maxDiffed = 256 << 10

// Diff is a unified diff without its file names, or the sizes where a diff would not help.
func Diff(before, after string) msg.Message {
	switch {
	case binary(before) || binary(after) || len(before)+len(after) > maxDiffed:
		return msg.ReplacesContent.With(sizeOf(before), sizeOf(after))
	case before == after:
		return msg.NoChange
	}
	_, hunks, _ := strings.Cut(udiff.Unified("a", "b", before, after), "+++ b\n")
	return msg.Text(redact.Hunks(strings.TrimSuffix(hunks, "\n"), before, after))
}

// hunksOf takes the fence and the header off the diff of one file, and leaves any other text as it is.
func hunksOf(text string) string {
	lines := strings.Split(strings.TrimRight(text, "\n"), "\n")
	if last := len(lines) - 1; last > 0 && strings.HasPrefix(lines[0], "```") && strings.Trim(lines[last], "`") == "" {
		lines = lines[1:last]
	}
	first := slices.IndexFunc(lines, func(line string) bool {
		return !startsWithAny(line, "Index: ", "===", "diff ", "index ", "--- ", "+++ ")
	})
	if hunks := strings.Join(lines[max(first, 0):], "\n"); isDiff(hunks) && !strings.Contains(hunks, "\n+++ ") {
		return hunks
	}
	return text
}

func isDiff(text string) bool {
	hunks := false
	for line := range strings.Lines(text) {
		if hunks = hunks || strings.HasPrefix(line, "@@ "); !strings.HasPrefix(line, `\ `) && (!hunks || !startsWithAny(line, "@@ ", " ", "+", "-")) {
			return false
		}
	}
	return hunks
}

// changedLines is a hash of a diff without its context and its line numbers.
func changedLines(diff string) string {
	sum := sha256.New()
	for line := range strings.SplitSeq(diff, "\n") {
		if !startsWithAny(line, "@@ ", " ", `\ No newline`) {
			fmt.Fprintln(sum, line)
		}
	}
	return hex.EncodeToString(sum.Sum(nil)[:16])
}

func startsWithAny(s string, starts ...string) bool {
	return slices.ContainsFunc(starts, func(start string) bool { return strings.HasPrefix(s, start) })
}
