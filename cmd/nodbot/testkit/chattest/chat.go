// Package chattest lets tests use nodbot as people do, through strict local servers.
//
// Invariants:
//   - The servers speak the real wire protocols, to the real client libraries.
//   - What the real service would refuse is refused. What it would accept but
//     show wrongly, such as a stray ping, fails the test.
//   - Nothing sleeps: a test awaits what it expects to see.
package chattest

import (
	"time"

	"nodbot/bot/chat"
)

// Patience is how long a test waits for something that should happen.
const Patience = 60 * time.Second

// Chat is a chat service, as its users see it. Users are named by the test.
// The server fails the test that made it when something goes wrong.
type Chat interface {
	// Name is the platform's.
	Name() string
	// Env holds the KEY=VALUE settings that point nodbot at this server.
	Env() []string
	// Group is the id of the nth group that the bot is in, from 0.
	Group(n int) string
	// User is the id of the named user, the same every time.
	User(name string) string
	// NewSession returns a thread or topic in a group that no one has used.
	NewSession(group string) chat.Place
	// DirectChat is the user's one-to-one chat with the bot.
	DirectChat(name string) chat.Place

	// Say posts a message that is addressed to the bot. Text that starts with
	// "/mcp" is typed as the platform needs it in that place.
	Say(name string, in chat.Place, text string, files ...chat.File) chat.Ref
	// Reply answers a message without mentioning the bot.
	Reply(name string, to chat.Ref, text string) chat.Ref
	// Tap presses the button whose label starts so, on the message as it was
	// seen, and returns once the bot has acknowledged it. What the bot answers
	// appears on the Board with OnlyFor set. It reports false if the tap was lost.
	Tap(name string, on Seen, label string) bool
	// Fill waits for the dialog or prompt that the bot put to the user, answers
	// it, and returns the text that it started with, if the platform shows any.
	Fill(name, text string) string

	// Board holds everything that the bot has shown.
	Board() *Board
}

// Seen is a message of the bot's, as people see it now. One that the bot has deleted is empty.
type Seen struct {
	chat.Ref
	Text    string // without markup; a mention reads "@name"
	Buttons []chat.Button
	Pinged  []string // ids of users and groups
	// OnlyFor is the id of the one user who sees an ephemeral message or a toast.
	OnlyFor string
	File    *chat.File
	Edits   int
}
