package outbox

import (
	"slices"

	"nodbot/bot/chat"
	"nodbot/store"
	"nodbot/store/work"
)

// Prompt is a form, put as a message to be answered.
type Prompt struct {
	Data string `json:"data"`
	User string `json:"user"`
}

const (
	// prompts is by the message that asks.
	prompts      store.Table[Prompt] = "question/"
	promptExpiry work.ExpiryIndex    = "questions"
)

// EnqueuePrompt sends a message whose replies fill in a form.
func (o *Outbox) EnqueuePrompt(tx *store.Tx, to chat.Place, m chat.Message, p Prompt) {
	o.add(tx, to, outgoing{Message: m, Form: &p})
}

// PromptAt returns the prompt that a message is.
func PromptAt(tx *store.Tx, ref chat.Ref) (Prompt, bool) { return prompts.Get(tx, RefKey(ref)) }

// PromptUnsent reports whether a prompt for the user is among the next messages for a place or, if asked, for its chains.
func PromptUnsent(tx *store.Tx, to chat.Place, user string, orChains bool) bool {
	under := func(prefix string) bool {
		next := store.Prefix(PlaceKey(to) + prefix)
		next.Limit = 10
		return slices.ContainsFunc(entries.Scan(tx, next), func(row store.Row[outboxEntry]) bool {
			return slices.ContainsFunc(row.Value.Messages, func(m outgoing) bool { return m.Form != nil && m.Form.User == user })
		})
	}
	return under("|") || (orChains && under(chainPrefix))
}
