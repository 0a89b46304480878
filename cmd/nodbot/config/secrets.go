package config

import (
	"strings"

	"nodbot/approvals/redact"
)

// allSecrets adds the environment's secrets to those of the config, and lists them.
func allSecrets(s *redact.Set, env Env, getenv func(string) (string, bool)) []string {
	s.Add(env.SlackBotToken, env.SlackAppToken, env.SlackSigningSecret, env.TelegramBotToken, env.TelegramWebhookSecret,
		env.OpenAIKey, env.AnthropicKey, env.AuditKey, env.Token, env.MetricsToken)
	s.Add(env.OldKeys()...)
	for _, address := range []string{env.SlackAPIURL, env.TelegramAPIURL, env.TelegramWebhookURL, env.OpenAIBaseURL, env.firstRedis(), env.URL} {
		s.Find("", address)
	}
	for _, name := range []string{"HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy"} {
		proxy, _ := getenv(name)
		if !strings.Contains(proxy, "://") {
			proxy = "http://" + proxy
		}
		s.Find("", proxy)
	}
	return s.Values()
}
