package config

import (
	"cmp"
	"encoding/json"
	"strings"

	"nodbot/bot/agent"
)

func (l *loader) readModel(model, context *node) {
	f := fields{"name": model}
	if model.absent() || model.kind != scalar {
		f = model.fields("api", "name", "base_url", "key", "headers", "extra", "system_prompt", "max_steps", "max_tokens", "timeout", "price")
	}
	price := f["price"].fields("input", "output")
	api := f["api"].choice(string(agent.ChatCompletions), string(agent.Anthropic), string(agent.Responses))
	l.Model = agent.Settings{
		API:          cmp.Or(agent.API(api), agent.ChatCompletions),
		Name:         cmp.Or(f["name"].text(), l.Env.Model),
		BaseURL:      cmp.Or(strings.TrimRight(f["base_url"].url("https", "http"), "/"), l.Env.OpenAIBaseURL),
		Key:          cmp.Or(f["key"].text(), l.Env.OpenAIKey),
		Headers:      f["headers"].headers(),
		SystemPrompt: f["system_prompt"].text(),
		MaxSteps:     f["max_steps"].count(agent.DefaultMaxSteps, 1, 1000),
		MaxTokens:    f["max_tokens"].count(0, 1, 100_000_000),
		Timeout:      f["timeout"].duration(agent.DefaultTimeout),
		InputPrice:   parse(price["input"], 0, parseCost).Float(),
		OutputPrice:  parse(price["output"], 0, parseCost).Float(),
	}
	l.secrets.add(l.Model.Key)
	for _, e := range f["extra"].pairs() {
		if l.Model.Extra == nil {
			l.Model.Extra = map[string]json.RawMessage{}
		}
		l.Model.Extra[e.key] = json.RawMessage(e.value.json().JSON())
	}

	f = context.fields("max_result_chars", "max_tools", "max_history_chars", "summarize")
	l.Context = agent.Limits{
		MaxResultChars:  f["max_result_chars"].count(agent.DefaultLimits.MaxResultChars, 1, 100_000_000),
		MaxTools:        f["max_tools"].count(agent.DefaultLimits.MaxTools, 1, 10_000),
		MaxHistoryChars: f["max_history_chars"].count(agent.DefaultLimits.MaxHistoryChars, 1, 100_000_000),
		Summarize:       f["summarize"].flag(agent.DefaultLimits.Summarize),
	}
}
