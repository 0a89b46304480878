package approvals

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"nodbot/approvals/args"
	"nodbot/approvals/policy"
	"nodbot/approvals/policy/match"
	"nodbot/approvals/redact"
)

// maxDiffed is the most bytes that are compared line by line, and maxPreview the most characters kept.
const (
	maxDiffed  = 256 << 10
	maxPreview = 64 << 10
)

// describe turns the result of a dry run or a read into what people are shown.
func (g *Gate) describe(call Call, how policy.Preview, builtin bool, result Result) Preview {
	if how.Read != "" {
		result = result.Content()
	}
	sum := sha256.New()
	fmt.Fprintf(sum, "%t%q", result.IsError, result.Texts)
	for _, file := range result.Files {
		sum.Write(file.Data)
	}
	preview := Preview{Hash: hex.EncodeToString(sum.Sum(nil)[:16])}

	text := result.Text()
	if builtin && len(result.Texts) > 0 {
		text = result.Texts[0] // the second is a fingerprint
	}
	content, _ := call.Args.Get(how.Content)
	replaces := how.Content != "" && content.Kind == args.String
	switch {
	case result.IsError && replaces && missing(text):
		text = creation(content.Text)
	case result.IsError && how.Read != "":
		preview.Problem = "its target could not be read: " + g.brief(text, 200)
		return preview
	case result.IsError:
		preview.Problem = "the dry run failed: " + g.brief(text, 300)
		return preview
	case replaces:
		text = diff(text, content.Text)
	case binary(text):
		text = "Its target is binary, " + sizeOf(text) + "."
	case how.Read != "" && (text == "" || len(text) > maxDiffed):
		text = "Its target holds " + sizeOf(text) + "."
	case how.Read != "":
		text = "Its target now holds:\n" + text
	case !builtin:
		text = hunksOf(text)
	}

	mask := g.redactor.Text
	if preview.Diff = isDiff(text); preview.Diff {
		mask, preview.Lines = g.redactor.Diff, changedLines(text)
	}
	masked := mask(text)
	preview.Text, preview.Secrets = clip(masked, maxPreview), redact.Masks(text, masked)
	if preview.Text != masked {
		// The counts of a diff's lines would be short.
		preview.Diff = false
		preview.Text += fmt.Sprintf("\n(The preview is cut here: it has %d lines in all.)", strings.Count(masked, "\n")+1)
	}
	for _, field := range call.Args.Fields {
		own := (builtin && field.Value.Kind == args.String) || (replaces && field.Name == how.Content)
		if preview.Diff && own && !match.Deciding(field.Name) {
			preview.Covers = append(preview.Covers, field.Name)
		}
	}
	return preview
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

// missing recognises how Node and Python say that there is no such file.
func missing(failure string) bool {
	failure = strings.TrimPrefix(failure, "Error: ")
	return strings.HasPrefix(failure, "ENOENT") || strings.HasPrefix(failure, "[Errno 2]")
}

func binary(s string) bool { return strings.ContainsAny(s, "\x00\ufffd") || !utf8.ValidString(s) }

// sizeOf allows for a server that has put a replacement character for each byte that is not text.
func sizeOf(s string) string {
	if replaced := strings.Count(s, "\ufffd"); replaced > 0 {
		return "about " + policy.Count(len(s)-2*replaced, "byte")
	}
	return policy.Count(len(s), "byte")
}

func creation(content string) string {
	if content == "" || binary(content) || len(content) > maxDiffed {
		return "Creates a file of " + sizeOf(content) + "."
	}
	return NewFileNote + "\n" + diff("", content)
}

// diff is a unified diff without its file names, or the sizes where a diff would not help.
func diff(before, after string) string {
	switch {
	case binary(before) || binary(after) || len(before)+len(after) > maxDiffed:
		return fmt.Sprintf("Replaces %s with %s.", sizeOf(before), sizeOf(after))
	case before == after:
		return "No change."
	}
	_, hunks, _ := strings.Cut(udiff.Unified("a", "b", before, after), "+++ b\n")
	return strings.TrimSuffix(hunks, "\n")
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

func startsWithAny(s string, starts ...string) bool {
	return slices.ContainsFunc(starts, func(start string) bool { return strings.HasPrefix(s, start) })
}
