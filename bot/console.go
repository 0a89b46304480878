package bot

import (
	"context"

	"nodbot/approvals/calls"
	"nodbot/bot/chat"
	"nodbot/commands"
	"nodbot/store"
)

// Card is a call's card exactly as a chat gets it: with buttons to decide, if the caller has a say.
func (b *Bot) Card(tx *store.Tx, by calls.Caller, call calls.Call) chat.Card {
	return b.cards.DrawFor(tx, by, call)
}

// Press acts on a button of a Card as a tap in a chat does.
func (b *Bot) Press(tx *store.Tx, by calls.Caller, data string, typed *string) (commands.Reply, *chat.Form) {
	return b.inbox.Press(tx, by, data, typed)
}

// Groups returns the user groups, of those that rules name, that a listed person is in now.
func (b *Bot) Groups(ctx context.Context, id string) []string { return b.inbox.Groups(ctx, id) }

// Changes signals about a second after the log has grown, on any replica, until stop is called.
func (b *Bot) Changes() (changed <-chan struct{}, stop func()) { return b.worker.Listen(sealedTopic) }
