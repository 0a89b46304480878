package telegram

import (
	"context"
	"fmt"

	"nodbot/approvals/msg"
	"nodbot/bot/chat"
)

// Hint says how to fix privacy mode if that would hide mentions, and is zero if
// not, or if neither Run nor Diagnose has reached Telegram yet. It does no I/O.
func (p *Platform) Hint() msg.Message {
	self := p.self.Load()
	if self == nil || self.CanReadAllGroupMessages {
		return msg.Message{}
	}
	return msg.TelegramPrivacyHint.With(msg.TelegramPrivacyOn, msg.TelegramPrivacyFix, self.Username)
}

// Diagnose checks the token, the webhook and privacy mode. It changes nothing
// and does not poll, so it is safe beside a running bot.
func (p *Platform) Diagnose(ctx context.Context) []chat.Finding {
	if err := p.identify(ctx); tokenRefused(err) {
		return []chat.Finding{{Subject: "bot token", Detail: fmt.Sprintf("Telegram refused TELEGRAM_BOT_TOKEN (%v)", p.scrub(err)), Fix: tokenFix, Fatal: true}}
	} else if err != nil {
		return []chat.Finding{p.unchecked("bot token", err)}
	}
	self := p.self.Load()
	findings := []chat.Finding{{Subject: "bot token", Detail: "signed in as @" + self.Username}, p.diagnoseWebhook(ctx)}

	privacy := chat.Finding{Subject: "privacy mode", Detail: "off, so the bot sees mentions"}
	if !self.CanReadAllGroupMessages {
		privacy.Detail, privacy.Fix = msg.TelegramPrivacyOn.String(), msg.TelegramPrivacyFix.String()
	}
	findings = append(findings, privacy)
	if !self.CanJoinGroups {
		findings = append(findings, chat.Finding{Subject: "groups", Detail: "the bot cannot be added to groups", Fix: "send /setjoingroups to @BotFather and choose Enable"})
	}
	return findings
}

func (p *Platform) diagnoseWebhook(ctx context.Context) chat.Finding {
	info, err := p.webhookInfo(ctx)
	if err != nil {
		return p.unchecked("webhook", err)
	}
	finding := chat.Finding{Subject: "webhook"}
	switch trouble := p.deliveryTrouble(info); {
	case info.URL == "" && p.webhookURL == "":
		finding.Detail = "none; the bot polls"
	case info.URL == "":
		finding.Detail = "not set yet; nodbot serve sets it to " + hostOf(p.webhookURL)
	case info.URL != p.webhookURL:
		finding.Detail = "updates go to another address on " + hostOf(info.URL) + ", and nodbot serve will take them over"
		finding.Fix = "if another program still uses this bot, create a separate one for nodbot with @BotFather"
	case trouble != "":
		finding.Detail, finding.Fix = trouble, webhookFix
	default:
		finding.Detail = "set to " + hostOf(info.URL)
	}
	return finding
}

func (p *Platform) unchecked(subject string, err error) chat.Finding {
	return chat.Finding{
		Subject: subject, Detail: fmt.Sprintf("cannot reach Telegram (%v)", p.scrub(err)),
		Fix: "check the network, HTTPS_PROXY and TELEGRAM_API_URL", Fatal: true,
	}
}
