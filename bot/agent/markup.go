package agent

import (
	"regexp"
	"slices"
	"strings"
)

// Models write their reasoning and their calls as markup, which a server that is not set up for the model leaves in the text.

const thinkWord = `(?:\w+:)?(?:think|thinking|thoughts?|reasoning|reflection|scratchpad)`

var (
	codeSpan = regexp.MustCompile("(?s)```.*?```|`[^`\n]+`")

	reasoningStart = regexp.MustCompile(`(?i)<` + thinkWord + `>|\[THINK\]|◁think▷|<\|(?:begin_of_thought|START_THINKING)\|>|<\|channel\|?>(?:analysis|thought)`)
	reasoningEnd   = regexp.MustCompile(`(?i)</` + thinkWord + `>|\[/THINK\]|◁/think▷|<\|(?:end_of_thought|END_THINKING)\|>|<channel\|>|<\|channel\|>final<\|message\|>`)
	// neverData matches the tags that are reasoning within an answer too. There, <reasoning> may be part of what was asked for.
	neverData = regexp.MustCompile(`(?i)think|thought`)

	callMarkup = regexp.MustCompile(`(?i)<[|｜]?(?:\w+[:|｜])?(?:tool|function)[_▁-]?(?:calls?|use|code)(?:[_▁]\w+)*[|｜]?>|` +
		`<(?:function|invoke|tool_call)(?:=| name=)|\[TOOL_(?:CALLS|REQUEST)\]|<\|python_tag\|>|\bto=functions\.`)
	// bareCall is a line that starts with a call in JSON or in Python's style. It captures the tool's name.
	bareCall = regexp.MustCompile(`(?m)^[ \t\[]*(?:\{[^\n]{0,80}?\s*"(?:name|tool)"\s*:\s*"([\w-]+)"\s*,\s*"(?:arguments|parameters|args|input)"\s*:|` +
		`(?:print\()?(?:\w+\.)?([\w-]+)\((?:\w+=|\{))`)
)

// blankCode fills code with spaces, so that markup which an answer quotes is not found. Positions stay the same.
func blankCode(text string) string {
	return codeSpan.ReplaceAllStringFunc(text, func(code string) string { return "`" + strings.Repeat(" ", len(code)-2) + "`" })
}

// WithoutReasoning is a reply's text without the reasoning in it.
func WithoutReasoning(text string) string {
	var answer strings.Builder
	prose, at, begun := blankCode(text), 0, false
	// Some chat templates put the opening tag in the prompt. A tag that is a word of a sentence is no such end.
	if end := reasoningEnd.FindStringIndex(prose); end != nil && !reasoningStart.MatchString(prose[:end[0]]) &&
		(!strings.HasSuffix(prose[:end[0]], " ") || strings.HasPrefix(prose[end[1]:], "\n")) {
		at = end[1]
	}
	for {
		start := reasoningStart.FindStringIndex(prose[at:])
		if start == nil {
			break
		}
		before, inside := text[at:at+start[0]], at+start[1]
		if begun = begun || strings.TrimSpace(before) != ""; begun && !neverData.MatchString(text[at+start[0]:inside]) {
			break
		}
		// Reasoning may leave a backtick open, so its end is sought in the text itself.
		end := reasoningEnd.FindStringIndex(text[inside:])
		if end == nil {
			if !begun {
				return "" // cut off while it was reasoning
			}
			break
		}
		answer.WriteString(before)
		at = inside + end[1]
	}
	return strings.TrimSpace(answer.String() + text[at:])
}

// failedToCall reports whether the model meant to call a tool, and no call came of it.
func failedToCall(reply Reply, tools []Definition) bool {
	if len(reply.Message.Calls) > 0 || len(tools) == 0 || reply.CutOff {
		return false
	}
	text := reply.Message.Text
	return reply.BrokenCall || callMarkup.MatchString(blankCode(text)) ||
		slices.ContainsFunc(bareCall.FindAllStringSubmatch(text, -1), func(match []string) bool {
			return slices.ContainsFunc(tools, func(tool Definition) bool { return tool.Name == match[1]+match[2] })
		})
}
