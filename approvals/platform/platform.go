// Package platform lists the chat platforms, and what their ids look like.
//
// An id is a platform's name, a colon and the platform's own id: slack:C0123.
package platform

import (
	"regexp"
	"strings"
)

// Platform is what the code outside an adapter knows of it.
type Platform struct {
	// TokenVariable holds its bot token, and WebhookPath is where it delivers events by HTTP.
	TokenVariable, WebhookPath string

	chat, person, group *regexp.Regexp
	upperCase           bool
}

// The platforms' names. Web is the demo's.
const (
	Slack    = "slack"
	Telegram = "telegram"
	Web      = "web"
)

// What other packages need as constants.
const (
	SlackTokenVariable    = "SLACK_BOT_TOKEN"
	TelegramTokenVariable = "TELEGRAM_BOT_TOKEN"
	TelegramWebhookPath   = "/telegram/webhook"
)

var platforms = map[string]Platform{
	Slack: {
		TokenVariable: SlackTokenVariable, WebhookPath: "/slack/events", upperCase: true,
		chat: regexp.MustCompile(`^[CGD][A-Z0-9]+$`), person: regexp.MustCompile(`^[UW][A-Z0-9]+$`), group: regexp.MustCompile(`^S[A-Z0-9]+$`),
	},
	Telegram: {
		TokenVariable: TelegramTokenVariable, WebhookPath: TelegramWebhookPath,
		chat: regexp.MustCompile(`^-?[1-9]\d*$`), person: regexp.MustCompile(`^[1-9]\d*$`),
	},
	Web: {chat: regexp.MustCompile(`^\S+$`), person: regexp.MustCompile(`^\S+$`)},
}

// Ids to show in messages.
const (
	ChatExamples   = Slack + ":C0123 or " + Telegram + ":-100123"
	PersonExamples = Slack + ":U0123 or " + Telegram + ":123456"
)

// Named returns the platform of that name, or the zero Platform.
func Named(name string) Platform { return platforms[name] }

func split(id string) (Platform, string) {
	name, own, _ := strings.Cut(id, ":")
	return Named(name), own
}

// IsChat reports whether an id has the form of a chat's.
func IsChat(id string) bool {
	p, own := split(id)
	return p.chat != nil && p.chat.MatchString(own)
}

// IsPerson reports whether an id has the form of an account's.
func IsPerson(id string) bool {
	p, own := split(id)
	return p.person != nil && p.person.MatchString(own)
}

// IsUserGroup reports whether an id is a user group's.
func IsUserGroup(id string) bool {
	p, own := split(id)
	return p.group != nil && p.group.MatchString(own)
}

// CleanID mends the spaces and letter case of an id that was typed by hand.
func CleanID(text string) string {
	name, own, _ := strings.Cut(text, ":")
	name, own = strings.ToLower(strings.TrimSpace(name)), strings.TrimSpace(own)
	// Without a digit it is a name, such as slack:general, and must not pass for an id.
	if Named(name).upperCase && strings.ContainsAny(own, "0123456789") {
		own = strings.ToUpper(own)
	}
	return name + ":" + own
}
