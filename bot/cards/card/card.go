// Package card draws a call as people see it: a question while it waits, then its receipt.
//
// Invariants:
//   - Drawing is pure: the same call and config give the same card.
//   - Whatever a call holds, its card fits every platform and keeps its buttons.
//   - At most four buttons show, until someone taps More.
//   - Arguments that are cut, left out or masked are counted, and the card then offers Show all.
//   - Text from a model or a tool stands in quotes, code or a quotation, and can
//     start no line and imitate no mark of the card's own.
package card

import (
	"slices"
	"strings"

	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/people"
	"nodbot/approvals/policy"
	"nodbot/approvals/redact"
	"nodbot/approvals/rich"
	"nodbot/bot/chat"
)

// Setting is what a card needs beside its call.
type Setting struct {
	Policy   *policy.Policy
	Redactor *redact.Redactor
	// Printer speaks to the chat that will read the card.
	Printer msg.Printer
}

// View is how one copy of a card differs from another.
type View struct {
	// Onlooker marks a copy that follows a card which is decided elsewhere.
	Onlooker bool
	// Opened shows the buttons behind More. It changes nothing else, so that no button moves.
	Opened bool
	// Can is what the copy's readers could do with it.
	Can people.Options
	// Answer is the text that the call gave back, unmasked. AnswerWithheld means that some reader may not see it.
	Answer         string
	AnswerWithheld bool
}

// lastResort is the squeeze from which even deciding arguments give way.
const lastResort = 256

// drawing is one attempt to fit a call on a card.
type drawing struct {
	Setting
	View
	call      calls.Call
	arguments []argument
	headline  msg.Message
	waiting   bool
	// squeeze divides the room that each part gets.
	squeeze int

	// incomplete means that something was left out, and the rest are counts for the card's notes.
	incomplete        bool
	omitted, secrets  int
	literalMaskInView bool
}

func (s Setting) begin(call calls.Call) drawing {
	s.Printer.Now = call.Created // so that a card does not change at midnight
	return drawing{Setting: s, call: call, arguments: s.argumentsOf(call), headline: call.Headline(s.Redactor),
		waiting: call.State == calls.Pending, squeeze: 1}
}

// Draw returns the card of a call that people were asked about.
func (s Setting) Draw(call calls.Call, view View) chat.Card {
	blank := s.begin(call)
	blank.View = view
	for ; ; blank.squeeze *= 2 {
		d := blank
		card := chat.Card{ID: call.ID, Sections: d.sections()}
		card.Title, card.Tone = d.title()
		card.Footer = d.footer()
		card.Buttons = d.buttons()
		if card.Text().Fits() || d.squeeze >= lastResort {
			return card
		}
	}
}

func (d *drawing) sections() (sections []chat.Section) {
	call := d.call
	add := func(body ...rich.Text) {
		if text := slices.Concat(body...); len(text) > 0 {
			sections = append(sections, chat.Section{Body: text})
		}
	}
	switch call.Kind {
	case calls.AccessCall:
		add(d.Printer.Text(msg.CardTools.With(d.inline(strings.Join(call.AskedFor(), ", "), 700))))
		if d.waiting {
			add(d.Printer.Text(msg.CardEachNeedsCard))
		}
	case calls.ToolCall:
		add(d.decisive())
		add(d.purpose(), d.listArguments(), d.preview(), d.notes())
	case calls.QuestionCall:
		add(d.question())
		return sections
	case calls.PlanCall:
		add(d.steps())
	case calls.UndoCall:
		if !call.Undoes.Saved {
			add(d.listArguments(), d.notes())
		}
	case calls.AcceptCall:
	}
	add(d.undoNote())
	if !d.waiting {
		add(d.outcome(), d.answer(), d.order())
		return sections
	}
	if change := call.Card.Change; change != "" {
		add(rich.Text{d.Printer.Line(msg.CardChangedTool), rich.Pre("diff", d.block(d.Redactor.Text(change), 1200, 24))})
	}
	add(d.alert(), d.why(), d.trail(), d.order())
	add(d.warnings())
	add(d.quorum())
	add(d.always())
	return sections
}

// purpose is the first sentence of the tool's description.
func (d *drawing) purpose() rich.Text {
	does, _, _ := strings.Cut(strings.TrimSpace(d.call.Description), "\n")
	if end := strings.Index(does, ". "); end > 0 {
		does = does[:end+1]
	}
	if does == "" || !d.waiting {
		return nil
	}
	return rich.Text{rich.Line(rich.Italic("“" + d.word(d.say(msg.Purpose(does)), 110) + "”"))}
}
