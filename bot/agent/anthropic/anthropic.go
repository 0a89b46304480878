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
	"sync/atomic"

	"nodbot/bot/agent"
	"nodbot/bot/agent/internal/schema"
	"nodbot/bot/agent/internal/wire"
)

// The protocol requires a limit, and thinking counts toward it. Older models and other servers take only the small one.
const (
	defaultMaxTokens = 32000
	smallMaxTokens   = 8192
)

type model struct {
	settings agent.Settings
	endpoint *wire.Endpoint
	// These are learned from a refusal.
	smallReplies, noCache atomic.Bool
}

// New returns the model at BaseURL/v1/messages. BaseURL may end in /v1.
func New(s agent.Settings) agent.Model {
	return &model{settings: s, endpoint: wire.NewEndpoint(s, wire.Protocol{API: agent.Anthropic, BaseURL: "https://api.anthropic.com", Path: "/v1/messages",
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
	Content     []wire.Object                `json:"content"`
	StopReason  string                       `json:"stop_reason"`
	StopDetails struct{ Explanation string } `json:"stop_details"`
	Usage       struct {
		Input      int64 `json:"input_tokens"`
		Output     int64 `json:"output_tokens"`
		CacheRead  int64 `json:"cache_read_input_tokens"`
		CacheWrite int64 `json:"cache_creation_input_tokens"`
	} `json:"usage"`
}

func (r response) Present() bool { return r.Content != nil }

func (m *model) Complete(ctx context.Context, r agent.Request) (agent.Reply, error) {
	body := wire.Body{"model": m.settings.Name}
	if r.System != "" {
		body["system"] = r.System
	}
	var tools []wire.Body
	for _, tool := range r.Tools {
		tools = append(tools, wire.Body{"name": tool.Name, "description": tool.Description, "input_schema": schema.Clean(tool.Schema, m.endpoint.Dialect)})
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

	answer, err := m.post(ctx, body)
	if err != nil {
		return agent.Reply{}, err
	}
	return m.reply(answer, r.Tools, prefix)
}

// post adds the fields that nodbot chooses, and gives up each one that the server refuses.
func (m *model) post(ctx context.Context, body wire.Body) (response, error) {
	for {
		small, uncached := m.smallReplies.Load(), m.noCache.Load()
		if body["max_tokens"] = cmp.Or(m.settings.MaxTokens, defaultMaxTokens); small {
			body["max_tokens"] = smallMaxTokens
		}
		// At the top, it marks the end of the request, so that the next step pays in full only for what is new.
		if body["cache_control"] = (wire.Body{"type": "ephemeral"}); uncached {
			delete(body, "cache_control")
		}
		answer, err := wire.Post[response](ctx, m.endpoint, body)
		switch {
		case !small && m.settings.MaxTokens == 0 && wire.Blames(err, "max_tokens"):
			m.smallReplies.Store(true)
		case !uncached && wire.Blames(err, "cache_control"):
			m.noCache.Store(true)
		default:
			return answer, err
		}
	}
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
	if len(stored.Content) == 0 || len(wire.OfType(stored.Content, "tool_use")) != len(step.Calls) {
		stored.Content = textAndImages(step.Message)
		for range step.Calls {
			stored.Content = append(stored.Content, block("tool_use"))
		}
	}
	for i, use := range wire.OfType(stored.Content, "tool_use") {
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
		if out[i].Set("content", result.Text); len(result.Images) > 0 {
			out[i].Set("content", textAndImages(result))
		}
		out[i].Set("is_error", result.IsError)
	}
	return out
}

func textAndImages(m agent.Message) []wire.Object {
	content := []wire.Object{block("text")}
	content[0].Set("text", m.Text)
	for _, image := range m.Images {
		b := block("image")
		b.Set("source", wire.Body{"type": "base64", "media_type": image.MIME, "data": image.Data})
		content = append(content, b)
	}
	return content
}

func block(kind string) wire.Object {
	b := wire.Object{}
	b.Set("type", kind)
	return b
}

func (m *model) reply(r response, tools []agent.Definition, prefix string) (agent.Reply, error) {
	var text strings.Builder
	for _, b := range wire.OfType(r.Content, "text") {
		text.WriteString(b.Text("text"))
	}
	var calls []agent.Call
	for _, use := range wire.OfType(r.Content, "tool_use") {
		calls = append(calls, agent.Call{ID: use.Text("id"), Name: use.Text("name"), Arguments: use.Arguments("input")})
	}
	stored, err := json.Marshal(raw{prefix, r.Content})
	reply := agent.Reply{
		Message:    m.endpoint.Message(tools, text.String(), calls, stored),
		CutOff:     slices.Contains([]string{"max_tokens", "model_context_window_exceeded", "pause_turn"}, r.StopReason),
		BrokenCall: r.StopReason == "tool_use" && len(calls) == 0,
		Usage:      agent.Usage{Input: r.Usage.Input + r.Usage.CacheRead + r.Usage.CacheWrite, Output: r.Usage.Output},
	}
	switch {
	case r.StopReason == "refusal":
		return agent.Reply{Usage: reply.Usage}, wire.Declined(r.StopDetails.Explanation)
	case r.StopReason == "model_context_window_exceeded" && (reply.Message.Text == "" || len(calls) > 0):
		return agent.Reply{Usage: reply.Usage}, agent.ErrContextOverflow
	}
	return reply, err
}
