package wire

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"

	"nodbot/approvals/args"
	"nodbot/bot/agent"
)

const (
	maxNameLength = 64
	maxIDLength   = 40 // OpenAI's
	newIDLength   = 9  // the only length that Mistral takes
)

// Step is a user's message, or the model's with a result for each of its calls.
// Its Raw is set only if this endpoint made it.
type Step struct {
	agent.Message
	Results []agent.Message
	// Past means that it belongs to an earlier turn, with another system prompt.
	Past bool
}

// Transcript puts a request's messages in the form that the strictest servers
// demand: the user and the model take turns, ids are unique, names are legal,
// and arguments are JSON objects. The same messages always give the same steps.
func (e *Endpoint) Transcript(r agent.Request) []Step {
	r = agent.Fit(r, math.MaxInt)
	var steps []Step
	ids := map[string]bool{}
	for i, m := range slices.Concat(r.History, r.Turn) {
		step := Step{Message: m, Past: i < len(r.History)}
		var previous *Step
		if len(steps) > 0 {
			previous = &steps[len(steps)-1]
		}
		switch {
		case m.Role == agent.Tool:
			m.CallID, m.Text = previous.Calls[len(previous.Results)].ID, cmp.Or(m.Text, "(no output)")
			previous.Results = append(previous.Results, m)
			continue
		case m.Role == agent.Assistant:
			if m.Origin != e.Origin {
				step.Raw = nil
			}
			step.Calls = replayable(m.Calls, step.Raw != nil, ids)
		case previous == nil:
		case previous.Role == agent.User && !previous.Past:
			previous.Text += "\n\n" + m.Text
			continue
		case previous.Role == agent.User || len(previous.Calls) > 0:
			// Joined to the next one instead, a request that was stopped would read as still wanted.
			steps = append(steps, Step{Message: agent.Message{Role: agent.Assistant, Text: "[I gave no answer here.]"}, Past: previous.Past})
		}
		steps = append(steps, step)
	}
	if n := len(steps); n > 0 && steps[n-1].Role == agent.Assistant && len(steps[n-1].Calls) == 0 {
		steps = append(steps, Step{Message: agent.Message{Role: agent.User, Text: "Go on."}})
	}
	return steps
}

func replayable(calls []agent.Call, own bool, ids map[string]bool) []agent.Call {
	out := make([]agent.Call, len(calls))
	for i, call := range calls {
		for call.ID == "" || ids[call.ID] || !own && call.ID != legal(call.ID, maxIDLength) {
			call.ID = fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, call.ID, len(ids))))[:newIDLength]
		}
		ids[call.ID] = true
		call.Name = cmp.Or(legal(call.Name, maxNameLength), "_")
		if _, err := args.Parse([]byte(call.Arguments)); err != nil || strings.TrimSpace(call.Arguments) == "" {
			call.Arguments = "{}"
		}
		out[i] = call
	}
	return out
}

func legal(name string, length int) string {
	name = strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' || r == '-' {
			return r
		}
		return '_'
	}, name)
	return name[:min(len(name), length)]
}

// Message makes a reply's message, in which each call has an id of its own.
func (e *Endpoint) Message(text string, calls []agent.Call, raw json.RawMessage) agent.Message {
	ids := map[string]bool{}
	for i := range calls {
		if strings.TrimSpace(calls[i].ID) == "" || ids[calls[i].ID] {
			calls[i].ID = rand.Text()[:newIDLength]
		}
		ids[calls[i].ID] = true
	}
	return agent.Message{Role: agent.Assistant, Text: strings.TrimSpace(text), Calls: calls, Raw: raw, Origin: e.Origin}
}

// ResultText is a result for the protocols that have no mark for a failure.
func ResultText(result agent.Message) string {
	if result.IsError {
		return "Error: " + result.Text
	}
	return result.Text
}

// Object is a provider's JSON object, with the fields that nodbot does not know kept as they came.
type Object map[string]json.RawMessage

// Text is a string field, or "".
func (o Object) Text(name string) string {
	var s string
	_ = json.Unmarshal(o[name], &s) // any other type counts as absent
	return s
}

// Set replaces a field.
func (o Object) Set(name string, value any) {
	o[name], _ = json.Marshal(value) // callers pass only strings and what was decoded from JSON
}

// Arguments reads a field that should be a string of JSON, and that some servers fill with the JSON itself.
func (o Object) Arguments(name string) string {
	var s string
	if json.Unmarshal(o[name], &s) != nil {
		return string(o[name])
	}
	return s
}
