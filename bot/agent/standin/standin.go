// Package standin is the demo's model: a few rules about files, and no AI.
//
// Invariants:
//   - It says that something was done only if a tool's result says so.
//   - It calls only tools that it was offered, and stops at the first failure.
//   - If it does not understand all of a request, it does none of it.
//   - It keeps no state: a reply depends on the request alone.
package standin

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"nodbot/bot/agent"
)

const (
	maxRequestBytes = 64 << 10
	maxSteps        = 10
)

const help = "I am a small rule-based stand-in, not a language model, and I know only requests like these:\n\n" +
	"- `find out why checkout is slow, and fix it`\n" +
	"- `write \"hello\" to notes.txt`\n" +
	"- `read notes.txt`\n" +
	"- `list the files`\n" +
	"- `search for hello`\n" +
	"- `replace hello with goodbye in notes.txt`\n" +
	"- `rename notes.txt to old.txt`\n" +
	"- `delete old.txt`, or `delete the folder logs`\n\n" +
	"Join several with \"and\", and start with \"In one plan,\" to put them on one card. For nodbot's own commands, type `/mcp help`."

// New returns a model that uses the tools fs_list, fs_read, fs_search,
// fs_write, fs_edit, fs_move, fs_delete and sh_run. It expects user messages as "NAME: text".
func New() agent.Model { return model{} }

type model struct{}

func (model) Complete(ctx context.Context, r agent.Request) (agent.Reply, error) {
	if err := ctx.Err(); err != nil {
		return agent.Reply{}, err
	}
	message := respond(r)
	message.Role = agent.Assistant
	return agent.Reply{Message: message}, nil
}

func respond(r agent.Request) agent.Message {
	var said string
	if i := slices.IndexFunc(r.Turn, func(m agent.Message) bool { return m.Role == agent.User }); i >= 0 {
		said = r.Turn[i].Text
	}
	if len(said) > maxRequestBytes {
		return agent.Message{Text: fmt.Sprintf("That is too long for the stand-in, which reads %d KiB at most.", maxRequestBytes>>10)}
	}
	speaker, request, named := strings.Cut(strings.TrimSpace(fenced().ReplaceAllString(said, "")), ": ")
	if !named {
		speaker, request = "Someone", speaker
	}
	results := map[string]agent.Message{}
	for _, m := range r.Turn {
		if m.Role == agent.Tool {
			results[m.CallID] = m
		}
	}
	opening := asPlan().FindString(request)
	steps := understand(request[len(opening):])
	if len(steps) == 0 && outage().MatchString(request) {
		return investigation{results, r.Tools}.next()
	}
	if len(steps) == 0 {
		return agent.Message{Text: help}
	}
	if len(steps) > maxSteps {
		return agent.Message{Text: fmt.Sprintf("That is %d things at once, and the stand-in takes %d at most.", len(steps), maxSteps)}
	}

	if opening != "" {
		return respondWithPlan(r, steps)
	}

	next, failed := 0, false
	for i := range steps {
		if result, ok := results[callID(i)]; ok {
			steps[i].result, next, failed = &result, i+1, failed || result.IsError
		}
	}
	if calls := nextCalls(steps, next, speaker, r.Tools); !failed && len(calls) > 0 {
		return agent.Message{Calls: calls}
	}
	return agent.Message{Text: report(steps, next, failed)}
}

func callID(step int) string { return fmt.Sprint("step_", step+1) }

// nextCalls asks at once for the steps from first on that do not depend on each other.
func nextCalls(steps []step, first int, speaker string, tools []agent.Definition) (calls []agent.Call) {
	for i := first; i < len(steps); i++ {
		s := steps[i]
		offered := slices.ContainsFunc(tools, func(d agent.Definition) bool { return d.Name == s.tool })
		if !offered || slices.ContainsFunc(steps[first:i], s.overlaps) {
			break
		}
		arguments := maps.Clone(s.arguments)
		arguments["_reason"] = fmt.Sprintf("%s asked me to %s.", speaker, s.task(func(s string) string { return s }))
		encoded, _ := json.Marshal(arguments) // strings and booleans always can be
		calls = append(calls, agent.Call{ID: callID(i), Name: s.tool, Arguments: string(encoded)})
	}
	return calls
}
