// Package outbox delivers messages to chats, within each chat's rate limit.
//
// Invariants:
//   - Whatever is to be said is stored first, in the caller's commit, and sent at least once.
//   - Where a platform can be searched, a message that may have arrived is not posted again.
//   - Sending never blocks on a rate limit: the task is put off.
//   - The store knows a chat by the id in the config, even once its platform has given it another.
package outbox

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/policy"
	"nodbot/approvals/redact"
	"nodbot/approvals/rich"
	"nodbot/bot/chat"
	"nodbot/store"
	"nodbot/store/work"
)

// Outbox is the way out to every platform.
type Outbox struct {
	Store     *store.Store
	Worker    *work.Worker
	Redactor  *redact.Redactor
	Log       *slog.Logger
	Platforms map[string]chat.Platform // by name
	Policy    func() *policy.Policy
	// Printer words messages for the people in a chat.
	Printer func(tx *store.Tx, chatID string) msg.Printer
	// Paced reports whether to keep to the platforms' limits on sending.
	Paced func() bool
	// OnMove follows a chat's change of id, which leaves its messages behind.
	OnMove func(tx *store.Tx, chatID string)

	pacer    pacer
	statuses statusTurns
}

const sendTask work.Kind = "send"

// Register gives the worker the outbox's tasks.
func (o *Outbox) Register() {
	o.Worker.Handle(sendTask, 3*MaxUnderWay, o.send)
	o.Worker.Handle(repeatsTask, 2, o.removeRepeats)
}

// Sweep forgets old prompts and chains.
func (o *Outbox) Sweep(ctx context.Context, promptAge, chainAge time.Duration) error {
	return errors.Join(promptExpiry.Sweep(ctx, o.Store, promptAge, prompts.Delete), chainExpiry.Sweep(ctx, o.Store, chainAge, chains.Delete))
}

// Platform returns the platform of a chat's or a user's id.
func (o *Outbox) Platform(id string) (chat.Platform, error) {
	name := chat.PlatformOf(id)
	if platform, connected := o.Platforms[name]; connected {
		return platform, nil
	}
	return nil, &chat.RefusedError{Cause: msg.PlatformHasNoToken.With(name)}
}

// Download fetches a file from a message in the chat.
func (o *Outbox) Download(ctx context.Context, chatID string, a chat.Attachment, limit int64) ([]byte, error) {
	platform, err := o.Platform(chatID)
	if err != nil {
		return nil, err
	}
	return platform.Download(ctx, a, limit)
}

// Clean masks the secrets in a text, and reveals what would be invisible in it.
func (o *Outbox) Clean(text rich.Text) rich.Text {
	return text.Map(func(s string) string { return rich.Reveal(o.Redactor.Text(s)) })
}

// PlaceOf is where a session talks.
func PlaceOf(s calls.Session) chat.Place { return chat.Place{Chat: s.Chat, Thread: s.Thread} }

// PlaceKey names a place in a table.
func PlaceKey(p chat.Place) string { return p.Chat + "/" + p.Thread }

// RefKey leaves out the thread, which a platform does not always report.
func RefKey(r chat.Ref) string { return r.Chat + "|" + r.Message }
