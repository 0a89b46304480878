package bot

import (
	"nodbot/approvals"
	"nodbot/bot/chat"
	"nodbot/bot/internal/card"
)

func (b *Bot) cardSetting() card.Setting {
	return card.Setting{Policy: b.gate.Policy(), Redactor: b.redactor, Clock: b.gate.Clock}
}

// card is the call as people see it. Whatever the call holds, it fits every platform.
func (b *Bot) card(call approvals.Call, onlooker bool) chat.Card {
	return b.cardSetting().Draw(call, onlooker)
}

// mentions pings the people, roles and user groups in a list.
func (b *Bot) mentions(list []string) []chat.Span { return card.Mentions(b.gate.Policy(), list) }
