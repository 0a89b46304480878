package approvals

import (
	"nodbot/approvals/audit"
	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/people"
	"nodbot/store"
)

// languages is by chat.
const languages store.Table[msg.Language] = "language/"

// Printer words messages for the people in a chat.
func (g *Gate) Printer(tx *store.Tx, chat string) msg.Printer {
	printer := g.Policy().Printer(tx.Now())
	if language, chosen := languages.Get(tx, chat); chosen {
		printer.Language = language
	}
	return printer
}

// SetLanguage changes the language of the caller's chat. In a group that takes an approver, who has to read its cards.
func (g *Gate) SetLanguage(tx *store.Tx, by calls.Caller, language msg.Language) error {
	ability := people.SetLanguage
	if by.Session.Direct {
		ability = people.UseCommands
	}
	if err := g.People.May(tx, by, ability); err != nil {
		return err
	}
	languages.Put(tx, by.Session.Chat, language)
	g.People.Record(tx, by, audit.LanguageSet, "", msg.Text(string(language)))
	for _, call := range calls.Waiting(tx, calls.Caller{Session: calls.Session{Chat: by.Session.Chat}}, MaxWaiting) {
		g.observer.CallChanged(tx, call)
	}
	return nil
}
