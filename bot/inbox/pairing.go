package inbox

import (
	"context"

	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/people"
	"nodbot/approvals/rich"
	"nodbot/bot/chat"
	"nodbot/commands"
	"nodbot/store"
)

func accountOf(s chat.Sender) people.Account {
	return people.Account{ID: s.ID, Handle: s.Handle, Label: rich.OneLine(s.Name, 40)}
}

// welcome gives the sender a role that waits for their username. It is a commit of its own, so that the event is judged with that role.
func (box *Inbox) welcome(ctx context.Context, e chat.Event) error {
	if e.Sender.Handle == "" || box.Gate.People.PeopleInConfig() {
		return nil
	}
	return box.Store.Update(ctx, func(tx *store.Tx) error {
		box.Gate.People.Welcome(tx, accountOf(e.Sender), calls.Session{Chat: e.Ref.Chat, Direct: e.Direct})
		return nil
	})
}

// pair takes a code from anyone, anywhere. So a refusal is answered on the spot, and not through the outbox.
func (in *incoming) pair(command commands.Command) (effect bool) {
	// A message that is on record as handled is never quoted to the model, and so never stored with its code.
	effect = in.Gate.People.Unpaired() || !in.from.Unlisted
	refusal := msg.Message{}
	switch {
	case in.event.Sender.Anonymous:
		refusal = msg.InboxAnonymous
	case in.isOutsider():
		refusal = msg.InboxOutsider
	case in.event.Edited:
		refusal = msg.InboxEdited
	}
	if !refusal.IsZero() {
		in.answer = chat.Answer{Text: in.printer().Text(refusal), Problem: true}
		return effect
	}
	if reply := in.Commands.Run(in.tx, in.from, command); reply.Problem {
		in.answer = chat.Answer{Text: reply.Text, Problem: true}
	} else {
		in.reply(reply)
	}
	return effect
}

// mayAddChat reports whether the sender could let in the chat that they write in.
func (in *incoming) mayAddChat() bool {
	return in.Gate.People.Has(in.from.Actor, people.ManageChats) && !in.event.Sender.Anonymous
}

// passOver is all that a message gets in a chat where the bot does not work.
func (in *incoming) passOver() {
	switch roster := in.Gate.People; {
	case in.event.Aside:
	case roster.Unpaired():
		in.answer.Text = in.printer().Text(msg.NotPairedYet)
	case in.mayAddChat() && !roster.ChatsInConfig():
		in.answer.Text = in.printer().Text(msg.OwnerCanAddChat)
	default:
		in.Log.Info("ignored a message from a chat that is not in the config; /mcp whoami there shows the lines to add", "chat", in.event.Ref.Chat, "sender", in.event.Sender.ID)
	}
}
