package inbox

import (
	"nodbot/approvals/msg"
	"nodbot/bot/cards/card"
	"nodbot/bot/chat"
	"nodbot/commands"
)

func (box *Inbox) offerCard(p msg.Printer, offer commands.Offer) *chat.Card {
	said := offer.Reach
	if offer.ProjectCode {
		said = msg.Join(said, msg.CardAlwaysProjectCode)
	}
	return &chat.Card{
		ID: offer.ID, Title: p.String(offer.Title), Tone: chat.Muted, Sections: []chat.Section{{Body: box.Outbox.Clean(p.Text(said))}},
		Buttons: [][]chat.Button{{{Label: p.String(msg.ButtonAlways), Data: card.TakeSuggestion.On(offer.ID)}}},
	}
}

func (in *incoming) takeSuggestion(id string) commands.Reply {
	news, err := in.Gate.Permissions.TakeSuggestion(in.tx, in.from.Caller, id)
	if err != nil {
		return commands.Refusal(err)
	}
	return commands.Reply{Message: news}
}
