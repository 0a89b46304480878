// Package inbox turns an event into a command, a vote or a request to the model. Start at route.go.
//
// Invariants:
//   - An event's id is stored with its effect, so a repeat does nothing.
//   - Commands and taps never queue behind a turn.
//   - A typed yes or no counts only if it can mean just one card.
//   - Someone who is told that a tap did not count never has it count later.
package inbox

import (
	"context"
	"log/slog"
	"time"

	"nodbot/approvals"
	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/bot/cards"
	"nodbot/bot/cards/card"
	"nodbot/bot/chat"
	"nodbot/bot/outbox"
	"nodbot/bot/turn"
	"nodbot/commands"
	"nodbot/store"
	"nodbot/store/work"
)

// Inbox takes the events of every platform.
type Inbox struct {
	Store    *store.Store
	Worker   *work.Worker
	Gate     *approvals.Gate
	Log      *slog.Logger
	Commands *commands.Runner
	Turns    *turn.Runner
	Cards    *cards.Cards
	Outbox   *outbox.Outbox
	// OnConnection hears why a platform cannot receive events, or nil once it can.
	OnConnection func(platform string, fault error)

	groups groupCache
	outage outage
}

const (
	commandTask work.Kind = "command"
	piecesTask  work.Kind = "pieces"
)

// Register gives the worker the inbox's tasks.
func (box *Inbox) Register() {
	box.Worker.Handle(commandTask, 16, box.runSlowCommand)
	box.Worker.OnGiveUp(commandTask, box.giveUpCommand)
	box.Worker.Handle(piecesTask, 16, box.finishPieces)
}

// Sink is where a platform hands in its events.
func (box *Inbox) Sink(platform chat.Platform) chat.Sink { return receiver{box, platform} }

// Handled reports whether an event has had its effect.
func Handled(tx *store.Tx, event string) bool {
	_, seen := seenEvents.Get(tx, event)
	return seen
}

// Sweep forgets the ids of old events.
func (box *Inbox) Sweep(ctx context.Context, age time.Duration) error {
	return eventExpiry.Sweep(ctx, box.Store, age, seenEvents.Delete)
}

// Press acts on a button that was pressed outside any chat. A button that needs some
// text returns a form; press its Data again, with what was typed.
func (box *Inbox) Press(tx *store.Tx, by calls.Caller, data string, typed *string) (commands.Reply, *chat.Form) {
	action, id, ok := card.ParseButton(data)
	call, _ := calls.Get(tx, id)
	readIn := by.Session.Chat
	if !ok || action == card.ApproveAll || action == card.RejectAll || action == card.TakeSuggestion || !box.Gate.People.Sees(by, call) {
		return commands.Refusal(msg.InboxForeignButton).In(box.Gate.Printer(tx, readIn)), nil
	}
	// A refusal names the call, so it belongs in the log of the call's own chat.
	by.Session = call.Session
	in := incoming{Inbox: box, tx: tx, event: chat.Event{Kind: chat.Tapped, Forms: true}, from: commands.Sender{Caller: by, Typed: tx.Now()}, readIn: readIn}
	text := ""
	if typed != nil {
		text = *typed
	}
	reply := in.act(action, id, text, typed != nil).In(in.printer())
	if !reply.Secret {
		reply.Text = box.Outbox.Clean(reply.Text)
	}
	return reply, in.answer.Form
}
