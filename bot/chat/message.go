package chat

import (
	"nodbot/approvals/rich"
)

// Message is what the bot sends. Exactly one of Text, Card and File is set.
// An adapter delivers any Text, or Card.Text, for which Fits holds.
type Message struct {
	Text rich.Text `json:"text,omitempty"`
	Card *Card     `json:"card,omitempty"`
	File *File     `json:"file,omitempty"`
	// ReplyTo is the message that this one answers, for platforms without threads.
	// If that is gone, the message is sent all the same.
	ReplyTo string `json:"reply_to,omitempty"`
	// OnlyFor is the id of the one user who may see the message: in place where
	// the platform can, else as a direct message. It cannot be edited.
	OnlyFor string `json:"only_for,omitempty"`
	// Prompt opens the reply box for the people that Text mentions.
	Prompt bool `json:"prompt,omitempty"`
	// Key is the same for each attempt to post this message, so that a Finder can find it.
	Key string `json:"-"`
}

// File is sent as an attachment.
type File = rich.File

// Tone is how a card stands, for adapters that can show it by colour.
type Tone string

// The tones of a card.
const (
	Waiting Tone = "waiting"
	Busy    Tone = "busy"
	Good    Tone = "good"
	Bad     Tone = "bad"
	Muted   Tone = "muted"
)

// Card asks for a decision, and later becomes its own receipt.
type Card struct {
	// ID names the card's call.
	ID string `json:"id"`
	// Title is one line, and also what a notification shows.
	Title    string    `json:"title"`
	Tone     Tone      `json:"tone"`
	Sections []Section `json:"sections"`
	Footer   rich.Text `json:"footer,omitempty"`
	// Buttons are in rows of at most four, and at most MaxButtons in all.
	Buttons [][]Button `json:"buttons,omitempty"`
}

// MaxButtons is the most buttons on one card.
const MaxButtons = 12

// Section is one part of a card. Its label may be empty.
type Section struct {
	Label string    `json:"label,omitempty"`
	Body  rich.Text `json:"body"`
}

// Button is an action on a card.
type Button struct {
	Label string `json:"label"`          // at most 40 characters
	Data  string `json:"data"`           // 1 to 64 ASCII characters, unique on its card
	Tone  Tone   `json:"tone,omitempty"` // Good, Bad or none
}

// Text is the card as running text, without its buttons.
func (c Card) Text() rich.Text {
	text := rich.Text{rich.Line(rich.Bold(c.Title))}
	for _, section := range c.Sections {
		if section.Label != "" {
			text = append(text, rich.Title(section.Label))
		}
		text = append(text, section.Body...)
	}
	return append(text, c.Footer...)
}
