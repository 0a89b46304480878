package config

import (
	"cmp"
	"encoding/base64"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// Anything shorter is part of ordinary words. An import moves secrets from this length; the redactor has its own floor.
const minSecretLength = 4

var (
	// A name goes by its end: AUTH_TOKEN holds a secret, TOKEN_URL and MAX_TOKENS do not.
	secretName = regexp.MustCompile(`(?i)(token|secret|password|passwd|passphrase|key|auth|authorization|cookie|signature|credentials?|webhook(_url)?|(^|[-_.])(pat|sig|pass|pw|jwt)|[-_]pwd)[-_]?\d*$`)
	// harmless values are switches, small numbers and paths.
	harmless    = regexp.MustCompile(`(?i)^(true|false|none|null|auto|enabled|disabled|required|optional|oauth2?|basic|bearer|\d{1,5}|(~|\.\.?)/.*|/[\w.@-]+/[\w./@ -]*)$`)
	secretShape = regexp.MustCompile(`\b(xox[a-z]-|xapp-|sk-|[sr]k_(live|test)_|gh[pousr]_|github_pat_|glpat-|npm_|hf_|ntn_|AKIA|AIza|eyJ|\d{6,}:)[\w.-]{16,}`)
	authScheme  = regexp.MustCompile(`(?i)(?:\b(bearer)|(?:^|: ?)(basic|token|bot))\s+([\w.~+/=:-]{8,})(?:$|["'])`)
	assignment  = regexp.MustCompile(`([\w.-]+)"?(?:=|: ?)"?([^\s;&",]+)`)
	embeddedURL = regexp.MustCompile(`[a-zA-Z][a-zA-Z0-9+]*://[^\s"]+`)
)

// secretSet gathers the values that must never be shown.
type secretSet struct{ values map[string]bool }

func (s *secretSet) add(values ...string) {
	for _, value := range values {
		if value = strings.TrimSpace(value); len(value) >= minSecretLength {
			if s.values == nil {
				s.values = map[string]bool{}
			}
			s.values[value] = true
		}
	}
}

// consider adds a value that is secret by its name, and any part of it that is secret by its shape.
func (s *secretSet) consider(name, value string) {
	s.add(secretShape.FindAllString(value, -1)...)
	for _, address := range embeddedURL.FindAllString(value, -1) {
		s.considerURL(address)
	}
	for _, pair := range assignment.FindAllStringSubmatch(value, -1) {
		if secretName.MatchString(pair[1]) && !harmless.MatchString(pair[2]) || strings.EqualFold(name, "cookie") && len(pair[2]) >= 8 {
			s.add(pair[2])
		}
	}
	if credential := authScheme.FindStringSubmatch(value); credential != nil {
		s.add(credential[3])
		if login, err := base64.StdEncoding.DecodeString(credential[3]); err == nil && strings.EqualFold(credential[2], "basic") {
			_, password, _ := strings.Cut(string(login), ":")
			s.add(password)
		}
	} else if secretName.MatchString(name) && !harmless.MatchString(value) {
		s.add(value)
	}
}

func (s *secretSet) considerURL(address string) {
	u, err := url.Parse(address)
	if err != nil {
		return
	}
	if password, ok := u.User.Password(); ok {
		_, afterScheme, _ := strings.Cut(address, "://")
		authority, _, _ := strings.Cut(afterScheme, "/")
		_, written, _ := strings.Cut(authority[:max(strings.LastIndexByte(authority, '@'), 0)], ":")
		s.add(password, written)
	} else if user := u.User.Username(); len(user) >= minTokenLength {
		s.add(user) // a token in the user's place
	}
	for parameter := range strings.SplitSeq(u.RawQuery, "&") {
		if name, written, _ := strings.Cut(parameter, "="); secretName.MatchString(name) && !harmless.MatchString(written) {
			s.add(written, u.Query().Get(name))
		}
	}
}

// considerArguments finds "--token VALUE" and "--token=VALUE".
func (s *secretSet) considerArguments(arguments []string) {
	flag := ""
	for _, argument := range arguments {
		if strings.HasPrefix(argument, "-") {
			s.consider("", argument)
			flag = argument
			continue
		}
		s.consider(flag, argument)
		flag = ""
	}
}

// with adds the environment's secrets, and lists them all.
func (s *secretSet) with(env Env, getenv func(string) (string, bool)) []string {
	s.add(env.SlackBotToken, env.SlackAppToken, env.SlackSigningSecret, env.TelegramBotToken, env.TelegramWebhookSecret,
		env.OpenAIKey, env.AnthropicKey, env.AuditKey, env.Token, env.MetricsToken)
	s.add(env.OldKeys()...)
	for _, address := range []string{env.SlackAPIURL, env.TelegramAPIURL, env.TelegramWebhookURL, env.OpenAIBaseURL, env.firstRedis(), env.URL} {
		s.considerURL(address)
	}
	for _, name := range []string{"HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy"} {
		proxy, _ := getenv(name)
		if !strings.Contains(proxy, "://") {
			proxy = "http://" + proxy
		}
		s.considerURL(proxy)
	}
	return slices.SortedFunc(maps.Keys(s.values), func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
}
