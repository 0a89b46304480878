package config

import (
	"testing"

	"nodbot/bot/agent"
)

func TestEachKeyGoesToItsOwnProvider(t *testing.T) {
	both := Env{OpenAIKey: "openai", AnthropicKey: "anthropic"}
	gateway := Env{OpenAIKey: "gateway", OpenAIBaseURL: "http://localhost:4000", AnthropicKey: "anthropic"}
	tests := []struct {
		env          Env
		settings     agent.Settings
		baseURL, key string
	}{
		{both, agent.Settings{Name: "gpt-6-sol"}, "", "openai"},
		{both, agent.Settings{Name: "claude-sonnet-5-5"}, "", "anthropic"},
		{both, agent.Settings{Name: "large", API: agent.Anthropic, Key: "own"}, "", "own"},
		{gateway, agent.Settings{Name: "claude-sonnet-5-5"}, "http://localhost:4000", "gateway"},
		{Env{OpenAIKey: "sk-ant-1"}, agent.Settings{Name: "claude-sonnet-5-5"}, "", "sk-ant-1"},
		{Env{AnthropicKey: "anthropic"}, agent.Settings{Name: "gpt-6-sol"}, "", ""},
	}
	for _, tt := range tests {
		if baseURL, key := tt.env.modelAccess(tt.settings); baseURL != tt.baseURL || key != tt.key {
			t.Errorf("%s: got %q, %q; want %q, %q", tt.settings.Name, baseURL, key, tt.baseURL, tt.key)
		}
	}
}
