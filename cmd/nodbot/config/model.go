package config

import (
	"cmp"
	"encoding/json"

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
	m.API, m.Name = cmp.Or(m.API, agent.ChatCompletions), cmp.Or(m.Name, l.Env.Model)
	m.BaseURL, m.Key = cmp.Or(m.BaseURL, l.Env.OpenAIBaseURL), cmp.Or(m.Key, l.Env.OpenAIKey)
	l.secrets.add(m.Key)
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
