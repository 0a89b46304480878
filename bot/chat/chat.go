// Package chat is the vocabulary between the bot and a chat platform.
//
// Invariants:
//   - Nothing here is markup. An adapter shows every string literally, and
//     pings nobody but the people in Span.Mention.
//   - An adapter acknowledges an event only after Sink.Handle returned nil.
//   - An adapter decides nothing: who may do what is not its business.
package chat

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"nodbot/approvals/msg"
)

// Place is where people talk: a chat, or a thread or topic in it.
type Place struct {
	Chat   string `json:"chat"`             // "slack:C0OPS", "telegram:-100123"
	Thread string `json:"thread,omitempty"` // Slack thread_ts, Telegram topic id
}

// PlatformOf returns the platform's name in a chat's or a user's id.
func PlatformOf(id string) string {
	name, _, _ := strings.Cut(id, ":")
	return name
}

// Ref points to a message.
type Ref struct {
	Place
	Message string `json:"message"`
}

// Platform is one chat service. Its methods are safe for concurrent use, give
// up after a bounded time, and never retry a send: the bot does that.
type Platform interface {
	// Name is the prefix of the platform's ids, such as "slack".
	Name() string
	// Run delivers events until ctx ends, and reconnects by itself. It returns
	// an error only if it cannot ever work, as with a refused token.
	Run(ctx context.Context, sink Sink) error
	// Pace is the platform's rate limit for sends and edits in one chat.
	Pace(chat string) Pace

	Post(ctx context.Context, to Place, m Message) (Ref, error)
	// Edit replaces a message that the bot posted, buttons included.
	Edit(ctx context.Context, ref Ref, m Message) error
	// Working returns at once, and shows that the bot is busy with a message until ctx ends.
	Working(ctx context.Context, on Ref)

	// DirectChat returns the place of the bot's direct messages with a user.
	DirectChat(ctx context.Context, user string) (Place, error)
	// Link returns a URL that opens the message, or "" if there is none.
	Link(ctx context.Context, ref Ref) string
	// Earlier returns up to limit messages that precede ref in its thread,
	// oldest first, or nothing if the platform does not tell.
	Earlier(ctx context.Context, ref Ref, limit int) ([]Quote, error)
	// Download returns an attached file, or ErrTooLarge past limit bytes.
	Download(ctx context.Context, a Attachment, limit int64) ([]byte, error)
	// Members returns the user ids in a user group, such as "slack:S0ONCALL".
	Members(ctx context.Context, group string) ([]string, error)
}

// Pace allows one message Every so often, after a first Burst.
type Pace struct {
	Every time.Duration
	Burst int
}

// Sink is the bot, as an adapter sees it.
type Sink interface {
	// Handle stores the event with its effect, within two seconds. A repeated
	// ID is harmless. After an error the event must stay unacknowledged, so that
	// it comes again. The Answer is to be shown in either case.
	Handle(ctx context.Context, e Event) (Answer, error)
	// Postpone stands in for Handle for events that must wait behind one that failed.
	Postpone(e Event) Answer
	// RunExclusive waits until no other replica is running its fn under this name,
	// runs fn, and returns fn's error. fn's context ends if another took over.
	RunExclusive(ctx context.Context, name string, fn func(context.Context) error) error
	// Report says why the platform cannot receive events, or nil once it can.
	Report(fault error)
	// Printer speaks a chat's language, for the few words that an adapter adds.
	Printer(ctx context.Context, chat string) msg.Printer
}

// Finding is one result of checking a platform's set-up.
type Finding struct {
	Subject string // "bot token", "scopes", "privacy mode"
	Detail  string
	Fix     string // empty if all is well
	Fatal   bool   // the bot cannot work like this
}

var (
	// ErrGone means that the message to edit no longer exists or cannot be edited.
	ErrGone = errors.New("the message is gone")
	// ErrTooLarge is returned by Download.
	ErrTooLarge = errors.New("the file is too large")
)

// RefusedError means that sending the same again would fail the same way.
// Any other error from Post or Edit is worth a retry.
type RefusedError struct {
	Cause msg.Message // with the fix
}

func (e *RefusedError) Error() string { return e.Cause.String() }

// RateLimitError asks to send nothing to the chat for a while.
type RateLimitError struct{ RetryAfter time.Duration }

func (e *RateLimitError) Error() string { return fmt.Sprintf("rate limited for %s", e.RetryAfter) }

// MovedError means that the chat has a new id.
type MovedError struct{ To string }

func (e *MovedError) Error() string { return "the chat has moved to " + e.To }

// Threader is a Platform on which any message can start a thread.
type Threader interface {
	ThreadUnder(ref Ref) Place
}

// Skimmer is a Platform that can read the end of a long thread without the rest.
type Skimmer interface {
	// EarlierSince is Earlier, for only the messages after that event's.
	EarlierSince(ctx context.Context, ref Ref, event string, limit int) ([]Quote, error)
}

// Finder is a Platform that can tell whether a message arrived.
type Finder interface {
	// FindPosted returns the first message that the bot posted with that Key,
	// at about that time or later, and deletes any repeats of it.
	FindPosted(ctx context.Context, in Place, key string, since time.Time) (ref Ref, found bool, err error)
}

// Historyless is a Platform on which a message whose id was lost can never be found again.
type Historyless interface {
	KeepsNoHistory()
}
