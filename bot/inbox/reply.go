package inbox

import (
	"nodbot/approvals/msg"
	"nodbot/approvals/rich"
	"nodbot/bot/chat"
	"nodbot/bot/outbox"
	"nodbot/commands"
	"nodbot/store"
)

// reply answers the sender: at once if that is the platform's way, else through the outbox.
func (in *incoming) reply(r commands.Reply) {
	r = r.In(in.printer())
	immediate := in.event.Kind != chat.Said || in.event.Slash
	if text := in.Outbox.Clean(r.Text); immediate && r.Quiet && r.File == nil && text.Fits() {
		if in.event.Kind != chat.Said {
			text = rich.Sayf("%s", rich.Cut(text.String(), maxToast))
		}
		in.answer = chat.Answer{Text: text, Problem: r.Problem}
		return
	}
	in.post(in.tx, in.from, r)
	if r.Secret && in.event.Kind == chat.Tapped && !in.event.Forms {
		in.answer.Text = in.printer().Text(msg.InboxSentDirectly)
	}
}

const maxToast = 200

// post sends a command's reply through the outbox.
func (box *Inbox) post(tx *store.Tx, to commands.Sender, r commands.Reply) {
	r = r.In(box.Gate.Printer(tx, to.Session.Chat))
	place, like := outbox.PlaceOf(to.Session), chat.Message{ReplyTo: to.Message}
	if r.Secret || (r.Quiet && to.ChatWide && to.ID != "") {
		like.OnlyFor = to.ID
	}
	if !r.Secret {
		r.Text = box.Outbox.Clean(r.Text)
	}
	if r.To != "" && r.To != place.Chat {
		box.Outbox.Say(tx, place, like, msg.InboxPostedTo.With(r.To))
		place, like = chat.Place{Chat: r.To}, chat.Message{}
	}
	box.Outbox.Enqueue(tx, place, like, r.Text)
	for _, offer := range r.Offers {
		box.Outbox.EnqueueMessage(tx, place, chat.Message{Card: box.offerCard(box.Gate.Printer(tx, place.Chat), offer)})
	}
	if like.File = r.File; r.File != nil {
		box.Outbox.EnqueueMessage(tx, place, like)
	}
}
