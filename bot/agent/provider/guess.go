package provider

import (
	"net/url"
	"regexp"
	"strings"

	"nodbot/bot/agent"
)

// prefersResponses matches OpenAI's models from GPT-5 on, most of which take tools only over Responses.
var prefersResponses = regexp.MustCompile(`^gpt-([5-9]|1\d)(\.|-|$)`)

// keyHomes are the providers whose keys say whose they are. A model's name
// alone picks none of them: that could send one provider's key to another.
var keyHomes = map[string]string{
	"sk-or-": "https://openrouter.ai/api/v1",
	"AIza":   "https://generativelanguage.googleapis.com/v1beta/openai",
}

// guess is the protocol to try first and the address to try it at.
func guess(s agent.Settings) (api agent.API, baseURL string) {
	name, key := strings.ToLower(s.Name), strings.TrimSpace(s.Key)
	anthropic := strings.HasPrefix(key, "sk-ant-") || strings.HasPrefix(name, "claude")
	if s.BaseURL == "" {
		for prefix, home := range keyHomes {
			if strings.HasPrefix(key, prefix) {
				return agent.ChatCompletions, home
			}
		}
		if strings.HasPrefix(key, "sk-ant-") || anthropic && !strings.HasPrefix(key, "sk-") {
			return agent.Anthropic, "https://api.anthropic.com"
		}
		return agent.Responses, "https://api.openai.com/v1"
	}
	address, err := url.Parse(s.BaseURL)
	if err != nil {
		return agent.ChatCompletions, s.BaseURL // each request says what is wrong with it
	}
	host, path := strings.ToLower(address.Hostname()), strings.TrimRight(address.Path, "/")
	switch {
	case strings.HasSuffix(path, "/chat/completions"):
		api = agent.ChatCompletions
	case strings.HasSuffix(path, "/responses"):
		api = agent.Responses
	case strings.HasSuffix(path, "/messages"), strings.Contains(path, "/anthropic"), host == "api.anthropic.com", anthropic:
		api = agent.Anthropic
	case strings.HasSuffix(host, "api.openai.com"), strings.HasSuffix(host, ".azure.com"), prefersResponses.MatchString(name):
		api = agent.Responses
	default:
		api = agent.ChatCompletions
	}
	return api, s.BaseURL
}
