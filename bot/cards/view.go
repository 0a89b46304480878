package cards

import (
	"cmp"
	"slices"

	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/people"
	"nodbot/approvals/policy"
	"nodbot/bot/cards/card"
	"nodbot/bot/chat"
	"nodbot/bot/outbox"
	"nodbot/store"
)

// Setting draws for the people in a chat.
func (cs *Cards) Setting(tx *store.Tx, chatID string) card.Setting {
	return card.Setting{Policy: cs.Gate.Policy(), Redactor: cs.Redactor, Printer: cs.Gate.Printer(tx, chatID)}
}

// drawnCard is what one copy should show, and how its chat is spoken to.
type drawnCard struct {
	chat.Card
	printer msg.Printer
}

func (cs *Cards) draw(tx *store.Tx, s cardState, c cardCopy) drawnCard {
	chatID := cmp.Or(c.To.Chat, c.Ref.Chat)
	setting := cs.Setting(tx, chatID)
	if len(s.members) > 0 {
		return drawnCard{setting.DrawBatch(s.id, s.members), setting.Printer}
	}
	view := cs.view(tx, s.call, chatID, people.ReadersAt(setting.Policy, s.call, c.To))
	view.Onlooker, view.Opened = c.Onlooker, slices.Contains(s.record.Opened, outbox.RefKey(c.Ref))
	return drawnCard{setting.Draw(s.call, view), setting.Printer}
}

// DrawFor is a call's card as one person sees it, outside any chat.
func (cs *Cards) DrawFor(tx *store.Tx, by calls.Caller, call calls.Call) chat.Card {
	record, _ := cardRecords.Get(tx, call.ID)
	view := cs.view(tx, call, by.Session.Chat, []policy.Actor{by.Actor})
	view.Onlooker, view.Opened = !cs.Gate.People.MayDecide(by, call), slices.Contains(record.Opened, by.Name)
	return cs.Setting(tx, by.Session.Chat).Draw(call, view)
}

func (cs *Cards) view(tx *store.Tx, call calls.Call, chatID string, readers []policy.Actor) card.View {
	view := card.View{Can: people.OptionsOf(cs.Gate.Policy(), call, readers)}
	if call.Card != nil && call.Kind == calls.ToolCall && (call.State == calls.Succeeded || call.State == calls.Failed) {
		result, _ := calls.Results.Get(tx, call.ID)
		view.Answer, view.AnswerWithheld = result.Text(), !cs.Gate.People.AllMayRead(readers, chatID, call)
	}
	for _, step := range call.Steps {
		if step.State == calls.Failed {
			view.Answer, view.AnswerWithheld = step.Detail.String(), !cs.Gate.People.AllMayRead(readers, chatID, step)
		}
	}
	return view
}

// mostOpened bounds a record against taps on messages that are no copies.
const mostOpened = 200

// Open shows the buttons behind More: on the copy that was tapped or, with no message, to that person in the console.
// They stay, since closing them would slide Approve under a finger that aims at another.
func (cs *Cards) Open(tx *store.Tx, by calls.Caller, id string, tapped chat.Ref) error {
	call, _ := calls.Get(tx, id)
	if !cs.Gate.People.Sees(by, call) {
		return msg.InboxForeignButton
	} else if call.State != calls.Pending {
		return call.Outcome()
	}
	key := by.Name
	if tapped.Message != "" {
		key = outbox.RefKey(tapped)
	}
	if record, _ := cardRecords.Get(tx, id); !slices.Contains(record.Opened, key) && len(record.Opened) < mostOpened {
		record.Opened = append(record.Opened, key)
		cardRecords.Put(tx, id, record)
		cs.refreshCard(tx, id)
	}
	return nil
}
