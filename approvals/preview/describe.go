package preview

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"
	"unicode/utf8"

	"nodbot/approvals/args"
	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/policy"
	"nodbot/approvals/policy/match"
	"nodbot/approvals/redact"
	"nodbot/approvals/rich"
	"nodbot/approvals/tools"
)

// MaxLength is the most characters that are kept of a preview.
const MaxLength = 64 << 10

// Describe turns the result of a dry run or a read into what people are shown.
func Describe(redactor *redact.Redactor, call calls.Call, how policy.Preview, builtin bool, result tools.Result) calls.Preview {
	if how.Read != "" {
		result = result.Content()
	}
	sum := sha256.New()
	fmt.Fprintf(sum, "%t%q", result.IsError, result.Texts)
	for _, file := range result.Files {
		sum.Write(file.Data)
	}
	preview := calls.Preview{Hash: hex.EncodeToString(sum.Sum(nil)[:16])}

	text := result.Text()
	if builtin && len(result.Texts) > 0 {
		text = result.Texts[0] // the second is a fingerprint
	}
	content, _ := call.Args.Get(how.Content)
	replaces := how.Content != "" && content.Kind == args.String
	switch {
	case result.IsError && replaces && missing(text):
		preview.Text = creation(content.Text)
	case result.IsError && how.Read != "":
		preview.Problem = msg.TargetUnreadable.With(redactor.Brief(text, 200))
	case result.IsError:
		preview.Problem = msg.DryRunFailed.With(redactor.Brief(text, 300))
	case how.Read == stagedTool && call.LocalName == "git_commit":
		describeStaged(text, &preview)
	case how.Read == snapshotTool:
		describePage(redactor, call, text, &preview)
	case replaces:
		preview.Text = Diff(text, content.Text)
	case binary(text):
		preview.Text = msg.TargetBinary.With(sizeOf(text))
	case how.Read != "" && (text == "" || len(text) > maxDiffed):
		preview.Text = msg.TargetSize.With(sizeOf(text))
	case how.Read != "":
		preview.Text = msg.TargetHolds.With(text)
	case builtin:
		preview.Text, preview.Headline = msg.Text(text), deletion(call, text)
	default:
		preview.Text = msg.Text(hunksOf(text))
	}
	mask(redactor, &preview)

	for _, field := range call.Args.Fields {
		own := (builtin && field.Value.Kind != args.Bool) || (how.DryRun != "" && call.LocalName == "edit_file" && field.Name == "edits") || (replaces && field.Name == how.Content)
		if preview.Diff && own && !match.Deciding(field.Name) {
			preview.Covers = append(preview.Covers, field.Name)
		}
	}
	return preview
}

// mask hides and counts a preview's secrets, and cuts it to length.
func mask(redactor *redact.Redactor, preview *calls.Preview) {
	hide := redactor.Text
	if preview.Diff = isDiff(preview.Text.Text); preview.Diff {
		hide, preview.Lines = redactor.Diff, changedLines(preview.Text.Text)
	}
	preview.Headline = preview.Headline.Map(func(s string) string { return calls.Shorten(redactor.Text(s)) })
	cutFrom := 0
	preview.Text = preview.Text.Map(func(text string) string {
		masked := hide(text)
		preview.Secrets += redact.Masks(text, masked)
		if rich.Length(masked) > MaxLength {
			cutFrom = strings.Count(masked, "\n") + 1
		}
		return rich.Cut(masked, MaxLength)
	})
	if cutFrom > 0 {
		// The counts of a diff's lines would be short.
		preview.Diff, preview.Text = false, msg.PreviewCut.With(preview.Text.String(), cutFrom)
	}
}

// missing recognises how Node and Python say that there is no such file.
func missing(failure string) bool {
	return startsWithAny(strings.TrimPrefix(failure, "Error: "), "ENOENT", "[Errno 2]")
}

func binary(s string) bool { return strings.ContainsAny(s, "\x00\ufffd") || !utf8.ValidString(s) }

// sizeOf allows for a server that has put a replacement character for each byte that is not text.
func sizeOf(s string) msg.Message {
	if replaced := strings.Count(s, "\ufffd"); replaced > 0 {
		return msg.About.With(msg.Bytes.With(len(s) - 2*replaced))
	}
	return msg.Bytes.With(len(s))
}

func creation(content string) msg.Message {
	if content == "" || binary(content) || len(content) > maxDiffed {
		return msg.CreatesFile.With(sizeOf(content))
	}
	return msg.Text(calls.NewFileNote + "\n" + Diff("", content).Text)
}
