package wire

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"

	"nodbot/approvals/args"
	"nodbot/bot/agent"
	"nodbot/bot/agent/internal/schema"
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
			for i, call := range step.Calls {
				step.Calls[i].Arguments = schema.ToModel(schemaOf(r.Tools, call.Name), e.Dialect, call.Arguments)
			}
		case previous == nil:
		case previous.Role == agent.User && !previous.Past:
			previous.Text, previous.Images = previous.Text+"\n\n"+m.Text, slices.Concat(previous.Images, m.Images)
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

func schemaOf(tools []agent.Definition, name string) json.RawMessage {
	if i := slices.IndexFunc(tools, func(tool agent.Definition) bool { return tool.Name == name }); i >= 0 {
		return tools[i].Schema
	}
	return nil
}

// Message makes a reply's message: its text without reasoning, and each call with an id of its own and arguments in the tool's own form.
func (e *Endpoint) Message(tools []agent.Definition, text string, calls []agent.Call, raw json.RawMessage) agent.Message {
	ids := map[string]bool{}
	for i := range calls {
		if strings.TrimSpace(calls[i].ID) == "" || ids[calls[i].ID] {
			calls[i].ID = rand.Text()[:newIDLength]
		}
		ids[calls[i].ID] = true
		calls[i].Arguments = schema.FromModel(schemaOf(tools, calls[i].Name), e.Dialect, calls[i].Arguments)
	}
	return agent.Message{Role: agent.Assistant, Text: agent.WithoutReasoning(text), Calls: calls, Raw: raw, Origin: e.Origin}
}

// ResultText is a result for the protocols that have no mark for a failure.
func ResultText(result agent.Message) string {
	if result.IsError {
		return "Error: " + result.Text
	}
	return result.Text
}

// DataURL is an image as OpenAI's protocols take it.
func DataURL(image agent.Image) string {
	return "data:" + image.MIME + ";base64," + base64.StdEncoding.EncodeToString(image.Data)
}
