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

	"nodbot/approvals/args"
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
	return drawing{Setting: s, call: call, arguments: s.argumentsOf(call), waiting: call.State == calls.Pending, squeeze: 1}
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

var riskMarks = map[policy.Risk]string{policy.Low: "🟢", policy.Medium: "🟡", policy.High: "🔴"}

var risks = map[policy.Risk]msg.Message{policy.Low: msg.CardLowRisk, policy.Medium: msg.CardMediumRisk, policy.High: msg.CardHighRisk}

// name is what the card is about.
func (d *drawing) name() msg.Message {
	switch d.call.Kind {
	case calls.AccessCall:
		return msg.CardTurningOn.With(d.word(d.call.Server, 64))
	case calls.AcceptCall:
		return msg.CardAcceptingFrom.With(d.word(d.call.Server, 64))
	default:
		return msg.Text(d.word(d.call.Tool, 200))
	}
}

// title is all that a notification shows, so it says what, on what, and why.
func (d *drawing) title() (string, chat.Tone) {
	call, tone := d.call, chat.Waiting
	var parts []string
	switch {
	case !d.waiting:
		look := d.look()
		parts, tone = []string{look.mark + " " + d.say(look.words.With(d.name()))}, look.tone
	case call.Kind == calls.AccessCall:
		parts = []string{d.say(msg.CardTurnOn.With(len(call.AskedFor()), d.word(call.Server, 64)))}
	case call.Kind == calls.AcceptCall:
		parts = []string{d.say(msg.CardAccept.With(len(call.Args.Fields), d.word(call.Server, 64)))}
	case d.Onlooker:
		parts = []string{d.say(msg.CardWaits.With(d.name())), d.say(risks[call.Terms.Risk])}
	default:
		parts = []string{riskMarks[call.Terms.Risk] + " " + d.say(msg.CardApprove.With(d.name())), d.say(risks[call.Terms.Risk])}
	}
	if d.waiting && call.Restored {
		parts = slices.Insert(parts, 0, "⚠️ "+d.say(msg.CardRestored))
	}
	if call.Card.Label != "" {
		parts = append(parts, d.word(call.Card.Label, 30))
	}
	if d.waiting && len(d.arguments) > 0 {
		parts = append(parts, "“"+d.glimpse(d.arguments[0].Value)+"”")
	}
	if call.Card.Alert.Name != "" {
		parts = append(parts, d.alertInTitle())
	}
	if words, _ := d.titleWords(); d.waiting && words != "" {
		parts = append(parts, d.say(msg.CardAskedInTitle.With(d.requester(), words)))
	} else if !d.forAlert() {
		parts = append(parts, d.say(msg.CardFor.With(d.requester())))
	}
	return strings.Join(parts, " · "), tone
}

func (d *drawing) requester() string { return d.word(d.call.Requester.String(), 40) }

// titleWords are the requester's own if they are few. Else the body has them, and their start serves the notification.
func (d *drawing) titleWords() (words string, whole bool) {
	const most = 60
	if d.forAlert() {
		return "", true
	}
	if words = d.word(d.call.Words, most); !strings.HasSuffix(words, "…") {
		return words, true
	}
	return d.word(d.call.Words, most/2), false
}

// glimpse is the start and the end of a value.
func (d *drawing) glimpse(value args.Value) string {
	text := value.Text
	if value.Kind != args.String {
		text = value.JSON()
	}
	const head, tail = 26, 18
	if runes := []rune(text); len(runes) > head+tail+1 {
		text = string(runes[:head]) + "…" + string(runes[len(runes)-tail:])
	}
	return d.word(text, 100)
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
		add(d.purpose(), d.listArguments(), d.preview(), d.notes())
	case calls.AcceptCall:
	}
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
	return rich.Text{rich.Line(rich.Italic("“" + d.word(does, 110) + "”"))}
}
