package chat

import (
	"strings"
	"time"

	"golang.org/x/text/width"

	"nodbot/approvals/rich"
)

// EventKind says what happened.
type EventKind string

// The kinds of event.
const (
	Said      EventKind = "said"      // a message or a command
	Tapped    EventKind = "tapped"    // a button
	Submitted EventKind = "submitted" // a Form
	Moved     EventKind = "moved"     // the chat has a new id
)

// Event is something that a person did, in no platform's terms. Adapters drop
// what bots say, and messages that are plainly not for this bot.
type Event struct {
	// ID is the same for every delivery of one event, and starts with the platform's name.
	ID   string    `json:"id"`
	Kind EventKind `json:"kind"`
	// Time is when the platform says it happened; zero if it does not say.
	Time   time.Time `json:"time,omitzero"`
	Sender Sender    `json:"sender"`

	// Ref is the message that was said, or whose button was tapped. Its Place is
	// where the answer goes: for a top-level Slack message in a channel, the
	// thread under it. Message is empty for a slash command.
	Ref Ref `json:"ref"`
	// Direct marks a one-to-one chat with the bot, which is one session, threads and all.
	Direct bool `json:"direct,omitempty"`
	// Slash marks a command that the platform ties to a chat but to no thread.
	Slash bool `json:"slash,omitempty"`
	// Aside marks a message in a thread that mentions nobody. It is for the bot
	// only if the bot is part of that thread.
	Aside bool `json:"aside,omitempty"`
	// Edited marks a message that was changed after it was sent.
	Edited bool `json:"edited,omitempty"`

	// More marks what may be one piece of a long paste or of an album, with the next on its way.
	More bool `json:"more,omitempty"`
	// Full marks a piece as long as the platform allows, which may end within a word.
	Full bool `json:"full,omitempty"`
	// Overheard marks a message that is for the bot only as a piece of one that is.
	Overheard bool `json:"overheard,omitempty"`

	// Text is plain: links unwrapped, entities decoded, a leading mention of the
	// bot and "/ask" removed. A command starts with "/mcp" or "mcp", whatever its
	// name on the platform. A mention of someone else reads "@slack:U123" where
	// the id is known. For Submitted it is what the person typed.
	Text string `json:"text,omitempty"`
	// ReplyTo is the id of the bot's message that this one answers, where the
	// platform ties a reply to one message.
	ReplyTo     string       `json:"reply_to,omitempty"`
	Quote       *Quote       `json:"quote,omitempty"` // the message that is replied to or forwarded
	Attachments []Attachment `json:"attachments,omitempty"`
	// About is the first other person whom it mentions by id, or else the one whom it replies to. Only a command needs it.
	About Sender `json:"about,omitzero"`

	// Data is the Button's or the Form's. It comes from the client, so it may be anything.
	Data string `json:"data,omitempty"`
	// Forms says that the answer to this tap may open a Form.
	Forms bool `json:"forms,omitempty"`

	MovedTo string `json:"moved_to,omitempty"`
}

// MayBeCommand spares an adapter the work that only a command needs.
func (e Event) MayBeCommand() bool {
	start := strings.TrimLeft(width.Fold.String(e.Text[:min(len(e.Text), 16)]), "`/")
	return e.Kind == Said && strings.HasPrefix(strings.ToLower(start), "mcp")
}

// Sender is the platform's word on who acted.
type Sender struct {
	ID   string `json:"id"` // "slack:U0LEAD", "telegram:1001"
	Name string `json:"name,omitempty"`
	// Handle is a Telegram username, in lower case.
	Handle string `json:"handle,omitempty"`
	// Anonymous marks an admin or a channel that speaks under the chat's name.
	Anonymous bool `json:"anonymous,omitempty"`
	// External marks someone from another organisation in a shared channel.
	External bool `json:"external,omitempty"`
}

// Quote is a message that the bot is shown but that was not addressed to it.
type Quote struct {
	// Event is the ID that the message has, or would have, as an event. Only Earlier sets it.
	Event   string `json:"event,omitempty"`
	Author  string `json:"author"`
	Text    string `json:"text"`
	FromBot bool   `json:"from_bot,omitempty"` // nodbot's own
	// Outsider is the author's id, if they are of another organisation. Only Earlier sets it.
	Outsider    string       `json:"outsider,omitempty"`
	Attachments []Attachment `json:"attachments,omitempty"`
}

// Attachment is a file on a message, not yet downloaded.
type Attachment struct {
	ID   string `json:"id"` // whatever Download needs; holds no secret
	Name string `json:"name"`
	MIME string `json:"mime"`
	Size int64  `json:"size"`
}

// Answer is shown to the sender at once, privately where the platform can, and
// without any guarantee. The zero Answer shows nothing.
type Answer struct {
	// Text is at most 200 characters for a tap.
	Text rich.Text
	// Problem marks a refusal, which must not flash by. It keeps a Form open.
	Problem bool
	Form    *Form
}

// Form asks for one piece of text in a dialog. Submitting it gives an event
// with the Form's Data and the Ref of the tap that opened it.
type Form struct {
	Title   string // at most 24 characters
	Label   string
	Initial string // at most MaxFormText characters
	Submit  string // at most 24 characters
	Data    string // as Button.Data
}

// MaxFormText is the most that a Form can hold.
const MaxFormText = 3000
