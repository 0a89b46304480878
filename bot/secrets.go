package bot

import (
	"slices"

	"nodbot/bot/agent"
)

// masked is the last check on what goes to the model's provider. Results and the request were
// masked before they were cut; this covers all else, and history that was stored unmasked.
func (b *Bot) masked(messages []agent.Message) []agent.Message {
	messages = slices.Clone(messages)
	for i, m := range messages {
		// The provider wrote the rest, and may refuse it changed.
		if m.Role != agent.Assistant {
			messages[i].Text = b.redactor.ForModel(m.Text, "")
		}
	}
	return messages
}
