package bot

import (
	"context"

	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/policy"
	"nodbot/approvals/rich"
	"nodbot/bot/cards"
	"nodbot/bot/chat"
	"nodbot/store"
)

// observer passes the gate's news to the package that acts on it.
type observer struct{ bot *Bot }

func (o observer) CallChanged(tx *store.Tx, call calls.Call) {
	o.bot.cards.CallChanged(tx, call)
	if call.State == calls.Pending && call.Turn != "" {
		o.bot.turns.Park(tx, call.Session, call.Turn)
	}
}

func (o observer) TurnSettled(tx *store.Tx, session calls.Session, turn string) {
	o.bot.turns.Wake(tx, session, turn)
}

func (o observer) Remind(tx *store.Tx, call calls.Call) { o.bot.cards.Remind(tx, call) }

func (o observer) Announce(tx *store.Tx, session calls.Session, news msg.Message) {
	o.bot.outbox.Announce(tx, session, news)
}

func (observer) Unposted(tx *store.Tx, id string) bool { return cards.Unposted(tx, id) }

func (o observer) Members(ctx context.Context, group string) []string {
	return o.bot.inbox.Members(ctx, group)
}

// Notify posts news of the bot itself in the approval chat, and calls the owners if only they can help.
func (b *Bot) Notify(ctx context.Context, news string, forOwners bool) error {
	p := b.gate.Policy()
	if p.ApprovalChat == "" {
		return nil
	}
	return b.store.Update(ctx, func(tx *store.Tx) error {
		line := rich.Line(rich.Plain("⚠️ " + rich.Abridge(news, 2000) + " "))
		if forOwners {
			line.Spans = append(line.Spans, b.cards.Setting(tx, p.ApprovalChat).Mentions(p.Named([]string{policy.Owner.String()}))...)
		}
		b.outbox.Enqueue(tx, chat.Place{Chat: p.ApprovalChat}, chat.Message{}, b.outbox.Clean(rich.Text{line}))
		return nil
	})
}
