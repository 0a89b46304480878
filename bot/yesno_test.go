package bot

import (
	"testing"

	"nodbot/bot/chat"
)

// Slack says of every message in a thread under one of the bot's that it answers that message.
func TestAYesInAThreadUnderTheBotsMessage(t *testing.T) {
	inRoom(t, "under a heading, it is for the card that waits there", func(_ *testing.T, r *room) {
		r.say("dev", waitsForAPerson)
		r.expect(r.send("lead", chat.Event{Text: "yes", ReplyTo: r.thread}), "Done: tool output")
	})
	underACard := func(r *room) {
		r.locked(func() { r.thread = "" })
		r.say("dev", `call ops_write {"n":1}`)
		r.locked(func() { r.thread = r.refs[0].Message })
	}
	inRoom(t, "under a card, it is for that card", func(_ *testing.T, r *room) {
		underACard(r)
		r.expect(r.send("lead", chat.Event{Text: "yes", ReplyTo: r.thread}), "Done: tool output")
	})
	inRoom(t, "under a card, with another waiting there, it decides neither", func(_ *testing.T, r *room) {
		underACard(r)
		r.expect(r.say("dev", `call ops_write {"n":2}`), "card:")
		r.expect(r.send("lead", chat.Event{Text: "yes", ReplyTo: r.thread}), "nothing was decided", "!Done:")
	})
}
