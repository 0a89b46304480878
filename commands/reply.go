package commands

import (
	"nodbot/approvals/msg"
	"nodbot/approvals/rich"
)

// Reply is a command's answer. The zero Reply says nothing.
type Reply struct {
	// Message is what it says while its reader is not known. In turns that into Text.
	Message msg.Message
	Text    rich.Text
	File    *rich.File
	// Secret replies are for the sender's eyes only. Quiet ones concern only the sender.
	Secret, Quiet bool
	// Problem marks a refusal or a mistake.
	Problem bool
	// To is another chat to post it in.
	To string
}

// In is the reply with all of its words in Text.
func (r Reply) In(p msg.Printer) Reply {
	r.Text, r.Message = append(p.Text(r.Message), r.Text...), msg.Message{}
	return r
}

// Refusal is the reply that tells of a refusal or a mistake.
func Refusal(err error) Reply { return Reply{Message: msg.Of(err), Quiet: true, Problem: true} }
