package slack

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"nodbot/bot/chat"
)

const (
	fixScopes  = "add it on the app's OAuth & Permissions page, then reinstall the app"
	fixNetwork = "check the network, HTTPS_PROXY and SLACK_API_URL"
)

// scopes are those that the bot token needs. Without a vital one, no request gets an answer.
var scopes = []struct {
	name, purpose string
	vital         bool
}{
	{"app_mentions:read", "hear mentions", true},
	{"channels:history", "read threads in public channels", false},
	{"chat:write", "post cards and answers", true},
	{"commands", "take its slash command", false},
	{"files:read", "read attached files", false},
	{"files:write", "send files", false},
	{"groups:history", "read threads in private channels", false},
	{"im:history", "hear direct messages", false},
	{"im:write", "start a direct message", false},
	{"reactions:write", "show that it is working", false},
	{"usergroups:read", "tell who is in a user group", false},
	{"users:read", "tell people's names", false},
}

// Diagnose checks the tokens and the scopes. It posts nothing and opens no socket,
// so it takes no event away from a running bot.
func (p *Platform) Diagnose(ctx context.Context) []chat.Finding {
	ctx, cancel := context.WithTimeout(ctx, 2*callTimeout)
	defer cancel()
	var findings []chat.Finding
	if self, err := p.askSelf(ctx); err != nil {
		findings = append(findings, botToken.finding("bot token", err))
	} else {
		findings = append(findings, chat.Finding{Subject: "bot token", Detail: fmt.Sprintf("@%s in the workspace %s", self.User, self.Team)})
		findings = append(findings, scopeFindings(self.Header.Get("X-OAuth-Scopes"))...)
	}
	if p.opts.AppToken == "" {
		return append(findings, chat.Finding{Subject: "signing secret",
			Detail: "set; Slack tests it when you save the Request URL, which ends in /slack/events"})
	}
	if _, err := p.socketURL(ctx); err != nil {
		return append(findings, appToken.finding("app token", err))
	}
	return append(findings, chat.Finding{Subject: "app token", Detail: "accepted for Socket Mode"})
}

func (c credential) finding(subject string, err error) chat.Finding {
	if isRefusal(err) {
		return chat.Finding{Subject: subject, Detail: strings.TrimSuffix(err.Error(), "; "+c.fix), Fix: c.fix, Fatal: true}
	}
	return chat.Finding{Subject: subject, Detail: err.Error(), Fix: fixNetwork, Fatal: true}
}

func scopeFindings(header string) (findings []chat.Finding) {
	if header == "" {
		return []chat.Finding{{Subject: "scopes", Detail: "not checked, because Slack did not list them"}}
	}
	granted := strings.Split(strings.ReplaceAll(header, " ", ""), ",")
	for _, scope := range scopes {
		if !slices.Contains(granted, scope.name) {
			findings = append(findings, chat.Finding{Subject: "scopes", Fix: fixScopes, Fatal: scope.vital,
				Detail: fmt.Sprintf("%s is missing, which the bot needs to %s", scope.name, scope.purpose)})
		}
	}
	if findings == nil {
		return []chat.Finding{{Subject: "scopes", Detail: fmt.Sprintf("all %d are granted", len(scopes))}}
	}
	return findings
}
