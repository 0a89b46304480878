package modeltest

import (
	"encoding/json"
	"regexp"
	"strings"

	"nodbot/bot/agent"
)

var (
	firstCall = regexp.MustCompile(`\bcall +(\S+) +\{`)
	nextCall  = regexp.MustCompile(`^ *&& +(?:call +)?(\S+) +\{`)
	saying    = regexp.MustCompile(`(?:^|\s)say +(.*)`)
	// A card repeats its request, so a reply that quotes one would play that script again.
	quotation = regexp.MustCompile(`(?s)<untrusted-\w+ source="a quoted message".*?</untrusted-\w+>`)
)

// Default plays the last user message as a script:
//
//	dev: call fs_read {"path": "a"} && call fs_read {"path": "b"}
//	call fs_write {"path": "c", "content": "hi"}
//	say All written.
//
// Each line with calls is one reply, and the replies since that message tell
// which is next. After them comes the say line, or else "Done: " and the turn's
// tool results, one a line. A message with no script gets "You said: " and itself.
// A request that offers no tools, such as one for a summary, gets no calls.
func Default(r Request) Response {
	start := turnStart(r.Messages)
	if start < 0 {
		return Response{Text: "You said nothing."}
	}
	steps, answer := parseScript(quotation.ReplaceAllString(r.Messages[start].Text, ""))
	replies := 0
	var results []string
	for _, m := range r.Messages[start+1:] {
		if m.Role == agent.Assistant {
			replies++
		} else {
			results = append(results, m.Text)
		}
	}
	switch {
	case replies < len(steps) && len(r.Tools) > 0:
		return Response{Calls: steps[replies]}
	case answer != "":
		return Response{Text: answer}
	case replies > 0:
		return Response{Text: "Done: " + strings.Join(results, "\n")}
	default:
		return Response{Text: "You said: " + r.Messages[start].Text}
	}
}

// turnStart is the position of the last user message, or -1.
func turnStart(messages []agent.Message) int {
	i := len(messages) - 1
	for i >= 0 && messages[i].Role != agent.User {
		i--
	}
	return i
}

func parseScript(text string) (steps [][]agent.Call, answer string) {
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		var calls []agent.Call
		for at := firstCall.FindStringSubmatchIndex(line); at != nil; at = nextCall.FindStringSubmatchIndex(line) {
			call := agent.Call{Name: line[at[2]:at[3]]}
			line = line[at[1]-1:]
			var valid json.RawMessage
			if json.NewDecoder(strings.NewReader(line)).Decode(&valid) == nil {
				call.Arguments = string(valid)
			} else {
				call.Arguments, _, _ = strings.Cut(line, " && ")
			}
			calls, line = append(calls, call), line[len(call.Arguments):]
		}
		if len(calls) > 0 {
			steps = append(steps, calls)
		}
		if match := saying.FindStringSubmatch(line); match != nil {
			answer = match[1]
		}
	}
	return steps, answer
}
