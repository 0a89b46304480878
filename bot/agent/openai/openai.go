// Package openai speaks chat completions, as OpenAI and the servers that copy it do.
//
// A provider gets back every field of its own replies, known to nodbot or not.
package openai

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"
	"sync/atomic"

	"nodbot/bot/agent"
	"nodbot/bot/agent/internal/schema"
	"nodbot/bot/agent/internal/wire"
)

type model struct {
	settings agent.Settings
	endpoint *wire.Endpoint

	gemini, deepSeek bool
	// completionTokens is learned from a refusal too, since a gateway's address does not tell.
	completionTokens atomic.Bool
}

// New returns the model at BaseURL/chat/completions.
func New(s agent.Settings) agent.Model {
	m := &model{settings: s, endpoint: wire.NewEndpoint(s, wire.Protocol{API: agent.ChatCompletions, BaseURL: "https://api.openai.com/v1", Path: "/chat/completions"})}
	host, name := strings.ToLower(m.endpoint.Host), strings.ToLower(s.Name)
	m.gemini = strings.HasSuffix(host, ".googleapis.com") || strings.Contains(name, "gemini")
	m.deepSeek = host == "api.deepseek.com" || strings.HasPrefix(name, "deepseek")
	m.completionTokens.Store(host == "api.openai.com" || strings.HasSuffix(host, ".azure.com"))
	return m
}

func (m *model) Complete(ctx context.Context, r agent.Request) (agent.Reply, error) {
	body := m.body(r)
	answer, err := wire.Post[completion](ctx, m.endpoint, body)
	if wire.Blames(err, "max_completion_tokens") && body["max_tokens"] != nil && m.settings.Extra["max_tokens"] == nil {
		m.completionTokens.Store(true)
		answer, err = wire.Post[completion](ctx, m.endpoint, m.body(r))
	}
	if err != nil {
		return agent.Reply{}, err
	}
	return m.reply(answer)
}

func (m *model) body(r agent.Request) wire.Body {
	body := wire.Body{"model": m.settings.Name, "messages": m.messages(r)}
	dialect := schema.Common
	if m.gemini {
		dialect = schema.Gemini
	}
	var tools []wire.Body
	for _, tool := range r.Tools {
		tools = append(tools, wire.Body{"type": "function",
			"function": wire.Body{"name": tool.Name, "description": tool.Description, "parameters": schema.Clean(tool.Schema, dialect)}})
	}
	if len(tools) > 0 {
		body["tools"] = tools
	}
	switch limit := m.settings.MaxTokens; {
	case limit > 0 && m.completionTokens.Load():
		body["max_completion_tokens"] = limit
	case limit > 0:
		body["max_tokens"] = limit
	}
	return body
}

type completion struct {
	Choices []struct {
		Message      wire.Object `json:"message"`
		FinishReason string      `json:"finish_reason"`
	} `json:"choices"`
	Usage struct {
		Input  int64 `json:"prompt_tokens"`
		Output int64 `json:"completion_tokens"`
	} `json:"usage"`
}

// Present counts a choice that broke off as absent: OpenRouter reports a provider's failure that way.
func (c completion) Present() bool {
	return len(c.Choices) > 0 && c.Choices[0].Message != nil && c.Choices[0].FinishReason != "error"
}

func (m *model) reply(c completion) (agent.Reply, error) {
	choice := c.Choices[0]
	var calls []agent.Call
	for _, call := range toolCalls(choice.Message) {
		var function wire.Object
		_ = json.Unmarshal(call["function"], &function) // a call without one has no name, which the model is told
		calls = append(calls, agent.Call{ID: call.Text("id"), Name: function.Text("name"), Arguments: function.Arguments("arguments")})
	}
	raw, err := json.Marshal(choice.Message)
	filtered := choice.FinishReason == "content_filter"
	reply := agent.Reply{
		Message: m.endpoint.Message(cmp.Or(text(choice.Message), choice.Message.Text("refusal")), calls, raw),
		CutOff:  choice.FinishReason == "length" || filtered,
		Usage:   agent.Usage(c.Usage),
	}
	if filtered && reply.Message.Text == "" {
		return agent.Reply{Usage: reply.Usage}, wire.ErrDeclined
	}
	return reply, err
}

func toolCalls(message wire.Object) []wire.Object {
	var calls []wire.Object
	_ = json.Unmarshal(message["tool_calls"], &calls) // usually absent
	return calls
}

// text is a message's content, without the reasoning that local models put before it.
func text(message wire.Object) string {
	content := message.Text("content")
	var parts []wire.Object
	if json.Unmarshal(message["content"], &parts) == nil {
		var joined strings.Builder
		for _, part := range parts {
			joined.WriteString(part.Text("text"))
		}
		content = joined.String()
	}
	if strings.HasPrefix(strings.TrimSpace(content), "<think>") {
		_, content, _ = strings.Cut(content, "</think>")
	} else if thought, answer, found := strings.Cut(content, "\n</think>\n"); found && !strings.Contains(thought, "<think>") {
		content = answer // some chat templates put the opening tag in the prompt
	}
	return content
}
