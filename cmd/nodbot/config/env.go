package config

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"nodbot/approvals/platform"
)

// Env holds nodbot's own variables, trimmed. One that is unset is empty, unless a default is noted.
type Env struct {
	SlackBotToken      string // SLACK_BOT_TOKEN
	SlackAppToken      string // SLACK_APP_TOKEN
	SlackSigningSecret string // SLACK_SIGNING_SECRET
	SlackAPIURL        string // SLACK_API_URL, with no slash at its end
	SlackCommand       string // SLACK_COMMAND, with its slash; "/mcp" by default

	TelegramBotToken      string // TELEGRAM_BOT_TOKEN
	TelegramWebhookURL    string // TELEGRAM_WEBHOOK_URL
	TelegramWebhookSecret string // TELEGRAM_WEBHOOK_SECRET
	TelegramAPIURL        string // TELEGRAM_API_URL, with no slash at its end

	Model         string // NODBOT_MODEL
	OpenAIBaseURL string // OPENAI_BASE_URL, with no slash at its end
	OpenAIKey     string // OPENAI_API_KEY

	AnthropicBaseURL string // ANTHROPIC_BASE_URL, with no slash at its end
	AnthropicKey     string // ANTHROPIC_API_KEY

	DataDir  string     // NODBOT_DATA_DIR, absolute; nodbot-data beside the config by default
	RedisURL string     // REDIS_URL
	HTTPAddr string     // NODBOT_HTTP_ADDR, as host:port
	AuditKey string     // NODBOT_AUDIT_KEY, or the key in KeyFile
	URL      string     // NODBOT_URL, with no slash at its end
	Token    string     // NODBOT_TOKEN
	LogLevel slog.Level // NODBOT_LOG_LEVEL; info by default

	OldAuditKeys string // NODBOT_OLD_AUDIT_KEYS, with commas between them
	MetricsToken string // NODBOT_METRICS_TOKEN

	HTTPSProxy, NoProxy string // HTTPS_PROXY and NO_PROXY, which net/http reads for itself
}

var (
	slashCommand  = regexp.MustCompile(`^/[^\s/]+$`)
	laterHosts    = regexp.MustCompile(`^([^/]*//(?:[^/?#]*@)?[^/?#@,]*),[^/?#@]*([/?]|$)`)
	webhookSecret = regexp.MustCompile(`^[\w-]*$`)
)

// ReadEnv reads and checks the variables, with relative paths taken from dir. Its errors hold no values.
func ReadEnv(dir string, getenv func(string) (string, bool)) (Env, error) {
	var faults []error
	get := func(name string) string {
		value, _ := getenv(name)
		return strings.TrimSpace(value)
	}
	address := func(name string, schemes ...string) string {
		if err := checkURL(get(name), schemes...); err != nil && get(name) != "" {
			faults = append(faults, fmt.Errorf("%s: %w", name, err))
		}
		return get(name)
	}
	base := func(name string) string { return strings.TrimRight(address(name, "https", "http"), "/") }
	token := func(name string) string {
		if strings.ContainsFunc(get(name), func(r rune) bool { return r <= ' ' || r > '~' || r == '"' || r == '\'' }) {
			faults = append(faults, fmt.Errorf("%s: this holds a space, a quote or a character that no token has; copy it again, alone", name))
		}
		return get(name)
	}
	env := Env{
		SlackBotToken:         token(platform.SlackTokenVariable),
		SlackAppToken:         token("SLACK_APP_TOKEN"),
		SlackSigningSecret:    token("SLACK_SIGNING_SECRET"),
		SlackAPIURL:           base("SLACK_API_URL"),
		SlackCommand:          "/" + cmp.Or(strings.ToLower(strings.TrimPrefix(get("SLACK_COMMAND"), "/")), "mcp"),
		TelegramBotToken:      token(platform.TelegramTokenVariable),
		TelegramWebhookURL:    address("TELEGRAM_WEBHOOK_URL", "https", "http"),
		TelegramWebhookSecret: get("TELEGRAM_WEBHOOK_SECRET"),
		TelegramAPIURL:        base("TELEGRAM_API_URL"),
		Model:                 get("NODBOT_MODEL"),
		OpenAIBaseURL:         base("OPENAI_BASE_URL"),
		OpenAIKey:             get("OPENAI_API_KEY"),
		AnthropicBaseURL:      base("ANTHROPIC_BASE_URL"),
		AnthropicKey:          get("ANTHROPIC_API_KEY"),
		DataDir:               absolute(cmp.Or(get("NODBOT_DATA_DIR"), "nodbot-data"), dir, getenv),
		RedisURL:              get("REDIS_URL"),
		HTTPAddr:              get("NODBOT_HTTP_ADDR"),
		AuditKey:              get("NODBOT_AUDIT_KEY"),
		OldAuditKeys:          get("NODBOT_OLD_AUDIT_KEYS"),
		MetricsToken:          token("NODBOT_METRICS_TOKEN"),
		URL:                   base("NODBOT_URL"),
		Token:                 token("NODBOT_TOKEN"),
		HTTPSProxy:            cmp.Or(get("HTTPS_PROXY"), get("https_proxy")),
		NoProxy:               cmp.Or(get("NO_PROXY"), get("no_proxy")),
	}
	level := strings.Replace(strings.ToLower(cmp.Or(get("NODBOT_LOG_LEVEL"), "info")), "warning", "warn", 1)
	if env.LogLevel.UnmarshalText([]byte(level)) != nil {
		faults = append(faults, errors.New("NODBOT_LOG_LEVEL: this is not a level; use debug, info, warn or error"))
	}
	if err := checkURL(env.firstRedis(), "redis", "rediss", "redis+sentinel", "rediss+sentinel"); err != nil && env.RedisURL != "" {
		faults = append(faults, fmt.Errorf("REDIS_URL: %w", err))
	}
	_, port, _ := net.SplitHostPort(env.HTTPAddr)
	if _, err := strconv.ParseUint(port, 10, 16); err != nil && env.HTTPAddr != "" {
		faults = append(faults, errors.New("NODBOT_HTTP_ADDR: this is not a host and a port; write 127.0.0.1:8080, or :8080 for every interface"))
	}
	if !slashCommand.MatchString(env.SlackCommand) {
		faults = append(faults, errors.New("SLACK_COMMAND: this is not a slash command; write one word, such as /mcp"))
	}
	if len(env.TelegramWebhookSecret) > 256 || !webhookSecret.MatchString(env.TelegramWebhookSecret) {
		faults = append(faults, errors.New("TELEGRAM_WEBHOOK_SECRET: Telegram takes up to 256 letters, digits, _ and -; make one with `openssl rand -hex 24`"))
	}
	return env.withKeyFile(), errors.Join(faults...)
}

// firstRedis is RedisURL with only the first of its Sentinels, as net/url can read it.
func (e Env) firstRedis() string { return laterHosts.ReplaceAllString(e.RedisURL, "$1$2") }

// StoreName names the store for people, without its password.
func (e Env) StoreName() string {
	if address, err := url.Parse(e.firstRedis()); err == nil && e.RedisURL != "" {
		return "Redis at " + address.Host + address.Path
	}
	return "the data folder " + e.DataDir
}

// CheckPlatforms reports a chat platform that is only half set up. It matters only to commands that connect.
func (e Env) CheckPlatforms() error {
	var faults []error
	require := func(broken bool, message string) {
		if broken {
			faults = append(faults, errors.New(message))
		}
	}
	slackWay := e.SlackAppToken != "" || e.SlackSigningSecret != ""
	require(e.SlackBotToken != "" && !slackWay, "SLACK_BOT_TOKEN is set alone; add SLACK_APP_TOKEN (xapp-…) for Socket Mode, or SLACK_SIGNING_SECRET for HTTP")
	require(e.SlackBotToken == "" && slackWay, "SLACK_BOT_TOKEN is not set; copy the xoxb-… token from the Slack app's OAuth & Permissions page")
	require(strings.HasPrefix(e.SlackBotToken, "xapp-") || strings.HasPrefix(e.SlackAppToken, "xoxb-"),
		"the Slack tokens are mixed up; SLACK_BOT_TOKEN starts with xoxb- and SLACK_APP_TOKEN with xapp-")
	require(e.SlackSigningSecret != "" && e.SlackAppToken == "" && e.HTTPAddr == "", "SLACK_SIGNING_SECRET needs a port for Slack to call; set NODBOT_HTTP_ADDR")
	require(e.TelegramWebhookURL != "" && e.TelegramBotToken == "", "TELEGRAM_BOT_TOKEN is not set; get one from @BotFather, or unset TELEGRAM_WEBHOOK_URL")
	require(e.TelegramWebhookURL != "" && e.HTTPAddr == "", "TELEGRAM_WEBHOOK_URL needs a port for Telegram to call; set NODBOT_HTTP_ADDR")
	return errors.Join(faults...)
}
