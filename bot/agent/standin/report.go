package standin

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"nodbot/approvals/calls"
)

// fenced matches what agent.Untrusted wraps, with the text inside as its group.
var fenced = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)<untrusted-[0-9a-f]+ [^\n]*>\n(.*)\n</untrusted-[0-9a-f]+>`)
})

// task words a step, with each name set by style.
func (s step) task(style func(string) string) string {
	switch verb := strings.TrimPrefix(s.tool, "fs_"); {
	case verb == "move":
		return fmt.Sprintf("move %s to %s", style(s.text("source")), style(s.text("destination")))
	case verb == "search":
		return "search for " + style(s.text("query"))
	case s.text("path") == "":
		return verb + " the files"
	default:
		return verb + " " + style(s.text("path"))
	}
}

// report is the final answer, in Markdown. The steps from next on were not called.
func report(steps []step, next int, failed bool) string {
	var parts []string
	for i, s := range steps {
		switch {
		case s.result != nil:
			parts = append(parts, s.outcome())
		case i < next:
			parts = append(parts, fmt.Sprintf("I asked to %s, but no longer have the result. `/mcp audit` has it.", s.task(code)))
		case i == next && !failed:
			parts = append(parts, fmt.Sprintf("I cannot %s, because `%s` is off here. An approver can let me ask for it with `/mcp manual %[2]s`.", s.task(code), s.tool))
		default:
			parts = append(parts, fmt.Sprintf("So I did not go on to %s.", s.task(code)))
		}
	}
	return strings.Join(parts, "\n\n")
}

func (s step) outcome() string {
	text := s.result.Text
	if edited := s.result.Edited; edited != "" {
		_, text, _ = strings.Cut(text, edited+"\n")
		if s.arguments = nil; json.Unmarshal([]byte(edited), &s.arguments) != nil {
			return "With the edited arguments: " + literal(text) // they are too long to be given whole
		}
	}
	text = strings.TrimRight(fenced().ReplaceAllString(text, "$1"), "\r\n")
	switch {
	case s.result.IsError:
		return fmt.Sprintf(cmp.Or(failures[s.result.State], "I could not %s."), s.task(code)) + "\n\n> " + strings.ReplaceAll(literal(text), "\n", "\n> ")
	case s.tool == "fs_read" && text == "":
		return code(s.text("path")) + " is empty."
	case s.tool == "fs_read":
		return "Here is " + code(s.text("path")) + ":\n" + block(text)
	case s.tool == "fs_list":
		return "Here are the files:\n" + block(text)
	case s.tool == "fs_search":
		return "I searched for " + code(s.text("query")) + ":\n" + block(text)
	default:
		return "Done. " + literal(text)
	}
}

var failures = map[calls.State]string{
	calls.Rejected:  "I did not %s: the call was rejected.",
	calls.Expired:   "I did not %s: nobody approved the call in time.",
	calls.Blocked:   "I did not %s: nodbot refused the call.",
	calls.Cancelled: "I did not %s: the call was cancelled.",
	calls.Unknown:   "I tried to %s, and cannot tell whether it worked.",
}

func literal(text string) string {
	var out strings.Builder
	for _, r := range text {
		if strings.ContainsRune("\\`*_~[]<>#|&", r) {
			out.WriteByte('\\')
		}
		out.WriteRune(r)
	}
	return out.String()
}

func code(text string) string {
	fence := ticks(text) + "`"
	return fence + " " + strings.Join(strings.Fields(text), " ") + " " + fence
}

func block(text string) string {
	fence := ticks(text) + "```"
	return fence + "\n" + text + "\n" + fence
}

// ticks is the longest run of backticks in text.
func ticks(text string) (longest string) {
	for run := range strings.FieldsFuncSeq(text, func(r rune) bool { return r != '`' }) {
		longest = max(longest, run)
	}
	return longest
}
