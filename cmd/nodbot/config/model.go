package config

import (
	"cmp"
	"encoding/json"
	"strings"

	"nodbot/bot/agent"
)

func (l *loader) asModel() value {
	m := &l.Model
	asPrice := func(into *float64) value {
		return as(amountShape, into, func(n *node) float64 { return parse(n, 0, parseCost).Float() })
	}
	keys := table{
		{"api", asWord(&m.API, string(agent.ChatCompletions), string(agent.Anthropic), string(agent.Responses)), "The provider's protocol."},
		{"name", asText(&m.Name, (*node).text), "By default NODBOT_MODEL."},
		{"base_url", asText(&m.BaseURL, (*node).baseURL), "By default OPENAI_BASE_URL."},
		{"key", asText(&m.Key, (*node).text), "By default OPENAI_API_KEY."},
		{"headers", as(mapOf(textShape), &m.Headers, (*node).headers), "Sent with each request."},
		{"extra", as(mapOf(shape{}), &m.Extra, (*node).extra), "Added to each request's body. null removes a field."},
		{"system_prompt", asText(&m.SystemPrompt, (*node).text), "May use {{speaker}} and {{time}}."},
		{"max_steps", asCount(&m.MaxSteps, agent.DefaultMaxSteps, 1, 1000), "Requests to the model in one turn."},
		{"max_tokens", asCount(&m.MaxTokens, 0, 1, 100_000_000), "The longest reply."},
		{"timeout", asDuration(&m.Timeout, agent.DefaultTimeout), "How long one request may take."},
		{"price", asSection(table{
			{"input", asPrice(&m.InputPrice), "Per million tokens sent."},
			{"output", asPrice(&m.OutputPrice), "Per million tokens received."},
		}), "For budgets."},
	}
	return value{either(keys.shape(), textShape), func(n *node) {
		if n.kind == scalar {
			m.Name = n.text()
		} else {
			keys.read(n)
		}
	}}
}

// finishModel fills in what the file leaves to the environment.
func (l *loader) finishModel() {
	m := &l.Model
	m.Name = cmp.Or(m.Name, l.Env.Model)
	m.BaseURL, m.Key = l.Env.modelAccess(*m)
	l.secrets.Add(m.Key)
}

func (n *node) extra() (extra map[string]json.RawMessage) {
	for _, e := range n.pairs() {
		if extra == nil {
			extra = map[string]json.RawMessage{}
		}
		extra[e.key] = json.RawMessage(e.value.json().JSON())
	}
	return extra
}

func (l *loader) contextKeys() table {
	c, d := &l.Context, agent.DefaultLimits
	return table{
		{"max_result_chars", asCount(&c.MaxResultChars, d.MaxResultChars, 1, 100_000_000), "Of one tool's result."},
		{"max_tools", asCount(&c.MaxTools, d.MaxTools, 1, 10_000), "With more tools than this, the model searches for them."},
		{"max_history_chars", asCount(&c.MaxHistoryChars, d.MaxHistoryChars, 1, 100_000_000), "Of the conversation so far."},
		{"summarize", asFlag(&c.Summarize, d.Summarize), "Condense a long result instead of cutting it."},
	}
}

// modelAccess fills in the address and key that the config leaves out. ANTHROPIC_* serve only
// Anthropic's models, and give way to OPENAI_* where those were plainly set for this one.
func (e Env) modelAccess(s agent.Settings) (baseURL, key string) {
	baseURL, key = cmp.Or(s.BaseURL, e.OpenAIBaseURL), cmp.Or(s.Key, e.OpenAIKey)
	claude := s.API == agent.Anthropic || s.API == "" && strings.HasPrefix(strings.ToLower(s.Name), "claude")
	if !claude || baseURL != "" && key != "" || strings.HasPrefix(key, "sk-or-") {
		return baseURL, key
	}
	return cmp.Or(baseURL, e.AnthropicBaseURL), cmp.Or(s.Key, e.AnthropicKey, e.OpenAIKey)
}
