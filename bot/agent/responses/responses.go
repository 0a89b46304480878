// Package responses speaks OpenAI's Responses protocol.
//
// Nothing is stored at the provider: each request replays the earlier output items, with their encrypted reasoning.
package responses

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	"nodbot/bot/agent"
	"nodbot/bot/agent/internal/schema"
	"nodbot/bot/agent/internal/wire"
)

type model struct {
	settings agent.Settings
	endpoint *wire.Endpoint
	// noReasoning is learned from a refusal: a model that does not reason fails a request that asks for its reasoning.
	noReasoning atomic.Bool
}

// New returns the model at BaseURL/responses.
func New(s agent.Settings) agent.Model {
	s.Extra = translateExtra(s.Extra)
	return &model{settings: s, endpoint: wire.NewEndpoint(s, wire.Protocol{API: agent.Responses, BaseURL: "https://api.openai.com/v1", Path: "/responses"})}
}

// translateExtra moves the fields that were written for chat completions to their places in this protocol.
func translateExtra(extra map[string]json.RawMessage) map[string]json.RawMessage {
	extra = maps.Clone(extra)
	for old, place := range map[string][2]string{
		"reasoning_effort": {"reasoning", "effort"}, "verbosity": {"text", "verbosity"},
		"max_tokens": {"max_output_tokens"}, "max_completion_tokens": {"max_output_tokens"},
	} {
		value, given := extra[old]
		delete(extra, old)
		if !given || string(value) == "null" {
			continue
		}
		if place[1] != "" {
			outer := wire.Object{place[1]: value}
			_ = json.Unmarshal(extra[place[0]], &outer) // usually absent
			value, _ = json.Marshal(outer)              // it came from JSON
		}
		extra[place[0]] = value
	}
	return extra
}

type response struct {
	Status     string                  `json:"status"`
	Incomplete struct{ Reason string } `json:"incomplete_details"`
	Output     []wire.Object           `json:"output"`
	Usage      struct {
		Input  int64 `json:"input_tokens"`
		Output int64 `json:"output_tokens"`
	} `json:"usage"`
}

func (r response) Present() bool { return r.Output != nil && r.Status != "failed" }

func (m *model) Complete(ctx context.Context, r agent.Request) (agent.Reply, error) {
	body := wire.Body{"model": m.settings.Name, "input": m.input(r), "store": false}
	if !m.noReasoning.Load() {
		body["include"] = []string{"reasoning.encrypted_content"}
	}
	if r.System != "" {
		body["instructions"] = r.System
	}
	if m.settings.MaxTokens > 0 {
		body["max_output_tokens"] = m.settings.MaxTokens
	}
	var tools []wire.Body
	for _, tool := range r.Tools {
		tools = append(tools, wire.Body{"type": "function", "name": tool.Name, "description": tool.Description,
			"parameters": schema.Clean(tool.Schema, m.endpoint.Dialect), "strict": false})
	}
	if len(tools) > 0 {
		body["tools"] = tools
	}
	answer, err := wire.Post[response](ctx, m.endpoint, body)
	if wire.Blames(err, "encrypted content is not supported") {
		m.noReasoning.Store(true)
		delete(body, "include")
		answer, err = wire.Post[response](ctx, m.endpoint, body)
	}
	if err != nil {
		return agent.Reply{}, err
	}
	return m.reply(answer, r.Tools)
}

func (m *model) input(r agent.Request) []any {
	var input []any
	for _, step := range m.endpoint.Transcript(r) {
		items := replay(step)
		for _, item := range items {
			input = append(input, item)
		}
		if items == nil {
			if strings.TrimSpace(step.Text) != "" {
				input = append(input, wire.Body{"role": step.Role, "content": content(step.Text, step.Images)})
			}
			for _, call := range step.Calls {
				input = append(input, wire.Body{"type": "function_call", "call_id": call.ID, "name": call.Name, "arguments": call.Arguments})
			}
		}
		for _, result := range step.Results {
			input = append(input, wire.Body{"type": "function_call_output", "call_id": result.CallID, "output": content(wire.ResultText(result), result.Images)})
		}
	}
	return input
}

// replay is a reply's own items with the calls mended, or nil if the neutral form must serve.
func replay(step wire.Step) []wire.Object {
	var items []wire.Object
	_ = json.Unmarshal(step.Raw, &items) // absent for another origin
	// Reasoning is refused without the item that it led to.
	for len(items) > 0 && items[len(items)-1].Text("type") == "reasoning" {
		items = items[:len(items)-1]
	}
	calls := wire.OfType(items, "function_call")
	// Reasoning with no content is a pointer to something that was not stored.
	dangling := slices.ContainsFunc(wire.OfType(items, "reasoning"), func(item wire.Object) bool {
		return item.Text("encrypted_content") == "" && len(item.List("content")) == 0
	})
	if len(items) == 0 || len(calls) != len(step.Calls) || dangling {
		return nil
	}
	for i, call := range calls {
		call.Set("call_id", step.Calls[i].ID)
		call.Set("name", step.Calls[i].Name)
		call.Set("arguments", step.Calls[i].Arguments)
	}
	return items
}

// content is plain text, or a list of parts if there are images.
func content(text string, images []agent.Image) any {
	if len(images) == 0 {
		return text
	}
	parts := []wire.Body{{"type": "input_text", "text": text}}
	for _, image := range images {
		parts = append(parts, wire.Body{"type": "input_image", "image_url": wire.DataURL(image), "detail": "auto"})
	}
	return parts
}

func (m *model) reply(r response, tools []agent.Definition) (agent.Reply, error) {
	var text strings.Builder
	for _, message := range wire.OfType(r.Output, "message") {
		text.WriteString(message.Text("content")) // some servers send no parts
		for _, part := range message.List("content") {
			text.WriteString(part.Text("text") + part.Text("refusal"))
		}
		text.WriteString("\n\n")
	}
	var calls []agent.Call
	for _, call := range wire.OfType(r.Output, "function_call") {
		calls = append(calls, agent.Call{ID: call.Text("call_id"), Name: call.Text("name"), Arguments: call.Arguments("arguments")})
	}
	raw, err := json.Marshal(r.Output)
	reply := agent.Reply{Message: m.endpoint.Message(tools, text.String(), calls, raw), CutOff: r.Status == "incomplete", Usage: agent.Usage(r.Usage)}
	if r.Incomplete.Reason == "content_filter" {
		return agent.Reply{Usage: reply.Usage}, wire.Declined("")
	}
	if n := len(r.Output); n > 0 && len(calls) == 0 { // a kind of call that nodbot never offers
		reply.BrokenCall = strings.HasSuffix(r.Output[n-1].Text("type"), "_call")
	}
	return reply, err
}
