package bot

import (
	"context"

	"nodbot/approvals"
	"nodbot/bot/chat"
	"nodbot/bot/internal/card"
	"nodbot/commands"
	"nodbot/store"
)

// Card is a call's card exactly as a chat gets it: with buttons to decide, if the caller has a say.
func (b *Bot) Card(by approvals.Caller, call approvals.Call) chat.Card {
	return b.card(call, !b.gate.MayDecide(by, call))
}

// Press acts on a button of a Card as a tap in a chat does. A button that needs some
// text returns a form; press its Data again, with what was typed.
func (b *Bot) Press(tx *store.Tx, by approvals.Caller, data string, typed *string) (commands.Reply, *chat.Form) {
	action, id, ok := card.ParseButton(data)
	call, _ := b.gate.Call(tx, id)
	if !ok || action == card.ApproveAll || action == card.RejectAll || !b.gate.Sees(by, call) {
		return commands.Refusal(errForeignButton), nil
	}
	// A refusal names the call, so it belongs in the log of the call's own chat.
	by.Session = call.Session
	in := arrival{Bot: b, tx: tx, event: chat.Event{Kind: chat.Tapped, Forms: true}, from: commands.Sender{Caller: by, Typed: tx.Now()}}
	text := ""
	if typed != nil {
		text = *typed
	}
	reply := in.act(action, id, text, typed != nil)
	if !reply.Secret {
		reply.Text = b.clean(reply.Text)
	}
	return reply, in.answer.Form
}

// Groups returns the user groups, of those that rules name, that a listed person is in now.
func (b *Bot) Groups(ctx context.Context, id string) []string { return b.groups.of(ctx, b, id) }

// Changes signals about a second after the log has grown, on any replica, until stop is called.
func (b *Bot) Changes() (changed <-chan struct{}, stop func()) { return b.worker.Listen(sealedTopic) }
