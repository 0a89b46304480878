// Package openai speaks chat completions, as OpenAI and the servers that copy it do.
//
// A provider gets back every field of its own replies, known to nodbot or not.
package openai

import (
	"context"
	"strings"
	"sync/atomic"

	"nodbot/bot/agent"
	"nodbot/bot/agent/internal/schema"
	"nodbot/bot/agent/internal/wire"
)

type model struct {
	settings agent.Settings
	endpoint *wire.Endpoint

	deepSeek bool
	// completionTokens is learned from a refusal too, since a gateway's address does not tell.
	completionTokens atomic.Bool
}

// New returns the model at BaseURL/chat/completions.
func New(s agent.Settings) agent.Model {
	m := &model{settings: s, endpoint: wire.NewEndpoint(s, wire.Protocol{API: agent.ChatCompletions, BaseURL: "https://api.openai.com/v1", Path: "/chat/completions"})}
	host, name := strings.ToLower(m.endpoint.Host), strings.ToLower(s.Name)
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
	return m.reply(answer, r.Tools)
}

func (m *model) body(r agent.Request) wire.Body {
	body := wire.Body{"model": m.settings.Name, "messages": m.messages(r)}
	var tools []wire.Body
	for _, tool := range r.Tools {
		tools = append(tools, wire.Body{"type": "function",
			"function": wire.Body{"name": tool.Name, "description": tool.Description, "parameters": schema.Clean(tool.Schema, m.endpoint.Dialect)}})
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
