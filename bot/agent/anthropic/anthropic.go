// Package anthropic speaks Anthropic's Messages protocol.
//
// Thinking is signed together with all that precedes it. So each reply is kept
// with a digest of that, and its thinking is replayed only while the digest holds.
package anthropic

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
	"strings"

	"nodbot/bot/agent"
	"nodbot/bot/agent/internal/schema"
	"nodbot/bot/agent/internal/wire"
)

const defaultMaxTokens = 8192 // the protocol requires a figure

type model struct {
	settings agent.Settings
	endpoint *wire.Endpoint
}

// New returns the model at BaseURL/v1/messages. BaseURL may end in /v1.
func New(s agent.Settings) agent.Model {
	return model{s, wire.NewEndpoint(s, wire.Protocol{API: agent.Anthropic, BaseURL: "https://api.anthropic.com", Path: "/v1/messages",
		Headers: map[string]string{"Anthropic-Version": "2026-10-21"}})}
}

type message struct {
	Role    agent.Role    `json:"role"`
	Content []wire.Object `json:"content"`
}

// raw is the stored form of a reply.
type raw struct {
	Prefix  string        `json:"prefix"`
	Content []wire.Object `json:"content"`
}

type response struct {
	Content    []wire.Object `json:"content"`
	StopReason string        `json:"stop_reason"`
	Usage      struct {
		Input      int64 `json:"input_tokens"`
		Output     int64 `json:"output_tokens"`
		CacheRead  int64 `json:"cache_read_input_tokens"`
		CacheWrite int64 `json:"cache_creation_input_tokens"`
	} `json:"usage"`
}

func (r response) Present() bool { return r.Content != nil }

func (m model) Complete(ctx context.Context, r agent.Request) (agent.Reply, error) {
	body := wire.Body{"model": m.settings.Name, "max_tokens": cmp.Or(m.settings.MaxTokens, defaultMaxTokens)}
	if r.System != "" {
		body["system"] = r.System
	}
	var tools []wire.Body
	for _, tool := range r.Tools {
		tools = append(tools, wire.Body{"name": tool.Name, "description": tool.Description, "input_schema": schema.Clean(tool.Schema, schema.Common)})
	}
	if len(tools) > 0 {
		body["tools"] = tools
	}
	prefix := extend(extend("", r.System), tools)
	var messages []message
	add := func(role agent.Role, content []wire.Object) {
		if len(content) > 0 {
			messages = append(messages, message{role, content})
			prefix = extend(prefix, message{role, content})
		}
	}
	for _, step := range m.endpoint.Transcript(r) {
		add(step.Role, blocks(step, prefix))
		add(agent.User, results(step))
	}
	body["messages"] = messages

	answer, err := wire.Post[response](ctx, m.endpoint, body)
	if err != nil {
		return agent.Reply{}, err
	}
	return m.reply(answer, prefix)
}

// extend is the digest of a prefix with one more part.
func extend(prefix string, part any) string {
	digest := sha256.New()
	_ = json.NewEncoder(digest).Encode([]any{prefix, part}) // what cannot be encoded fails the request too
	return hex.EncodeToString(digest.Sum(nil)[:16])
}

func blocks(step wire.Step, prefix string) []wire.Object {
	var stored raw
	_ = json.Unmarshal(step.Raw, &stored) // without it, the neutral form serves
	if len(stored.Content) == 0 || len(ofType(stored.Content, "tool_use")) != len(step.Calls) {
		stored.Content = []wire.Object{block("text")}
		stored.Content[0].Set("text", step.Text)
		for range step.Calls {
			stored.Content = append(stored.Content, block("tool_use"))
		}
	}
	for i, use := range ofType(stored.Content, "tool_use") {
		use.Set("id", step.Calls[i].ID)
		use.Set("name", step.Calls[i].Name)
		use["input"] = json.RawMessage(step.Calls[i].Arguments)
	}
	return slices.DeleteFunc(stored.Content, func(b wire.Object) bool {
		switch b.Text("type") {
		case "thinking", "redacted_thinking":
			return step.Past || stored.Prefix != prefix
		case "text":
			return strings.TrimSpace(b.Text("text")) == ""
		default:
			return false
		}
	})
}

func results(step wire.Step) []wire.Object {
	out := make([]wire.Object, len(step.Results))
	for i, result := range step.Results {
		out[i] = block("tool_result")
		out[i].Set("tool_use_id", result.CallID)
		out[i].Set("content", result.Text)
		out[i].Set("is_error", result.IsError)
	}
	return out
}

func block(kind string) wire.Object {
	b := wire.Object{}
	b.Set("type", kind)
	return b
}

func ofType(content []wire.Object, kind string) []wire.Object {
	return slices.DeleteFunc(slices.Clone(content), func(b wire.Object) bool { return b.Text("type") != kind })
}

func (m model) reply(r response, prefix string) (agent.Reply, error) {
	var text strings.Builder
	for _, b := range ofType(r.Content, "text") {
		text.WriteString(b.Text("text"))
	}
	var calls []agent.Call
	for _, use := range ofType(r.Content, "tool_use") {
		calls = append(calls, agent.Call{ID: use.Text("id"), Name: use.Text("name"), Arguments: use.Arguments("input")})
	}
	stored, err := json.Marshal(raw{prefix, r.Content})
	reply := agent.Reply{
		Message: m.endpoint.Message(text.String(), calls, stored),
		CutOff:  slices.Contains([]string{"max_tokens", "model_context_window_exceeded", "refusal"}, r.StopReason),
		Usage:   agent.Usage{Input: r.Usage.Input + r.Usage.CacheRead + r.Usage.CacheWrite, Output: r.Usage.Output},
	}
	switch {
	case r.StopReason == "refusal" && reply.Message.Text == "":
		return agent.Reply{Usage: reply.Usage}, wire.ErrDeclined
	case r.StopReason == "model_context_window_exceeded" && (reply.Message.Text == "" || len(calls) > 0):
		return agent.Reply{Usage: reply.Usage}, agent.ErrContextOverflow
	}
	return reply, err
}
