package commands

import (
	"slices"

	"nodbot/approvals/msg"
	"nodbot/approvals/rich"
)

// Reply is a command's answer. The zero Reply says nothing.
type Reply struct {
	// Message is what it says while its reader is not known. In turns that into Text.
	Message msg.Message
	Text    rich.Text
	File    *rich.File
	// Offers follow the text, each with an Always button.
	Offers []Offer
	// Secret replies are for the sender's eyes only. Quiet ones concern only the sender.
	Secret, Quiet bool
	// Problem marks a refusal or a mistake.
	Problem bool
	// To is another chat to post it in.
	To string
}

// Offer is a suggestion that a tap takes.
type Offer struct {
	ID           string
	Title, Reach msg.Message
	ProjectCode  bool
}

// In is the reply with all of its words in Text.
func (r Reply) In(p msg.Printer) Reply {
	r.Text, r.Message = append(p.Text(r.Message), r.Text...), msg.Message{}
	return r
}

// Refusal is the reply that tells of a refusal or a mistake.
func Refusal(err error) Reply { return Reply{Message: msg.Of(err), Quiet: true, Problem: true} }

// say is a reply for the whole chat, with one line for each message.
func (in *invocation) say(messages ...msg.Message) (Reply, error) {
	return Reply{Text: in.printer.Text(messages...)}, nil
}

func (in *invocation) bullet(m msg.Message) rich.Block { return rich.Bullet(in.printer.Spans(m)...) }

func (in *invocation) title(m msg.Message) rich.Block { return rich.Title(in.printer.String(m)) }

// footnote is a line that stands apart from those above it.
func (in *invocation) footnote(m msg.Message) rich.Block {
	return rich.Block{Gap: true, Spans: in.printer.Spans(m)}
}

// section is the items under a heading, or nothing if there are none.
func (in *invocation) section(heading msg.Message, items rich.Text) rich.Text {
	if len(items) == 0 {
		return nil
	}
	return append(rich.Text{in.title(heading)}, items...)
}

// andMore ends a list that was cut short.
func (in *invocation) andMore(left int) rich.Text {
	if left <= 0 {
		return nil
	}
	return rich.Text{rich.Line(rich.Italic(in.printer.String(msg.ListGoesOn.With(left))))}
}

// commas lists the facts that say something.
func commas(facts ...msg.Message) msg.Message {
	return msg.Commas(slices.DeleteFunc(facts, msg.Message.IsZero)...)
}

// when is the message if it applies, and else says nothing.
func when(applies bool, m msg.Message) msg.Message {
	if !applies {
		return msg.Message{}
	}
	return m
}

// mostLines is how many warnings or exceptions a reply spells out.
const mostLines = 15
