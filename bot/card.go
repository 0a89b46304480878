package bot

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"nodbot/approvals"
	"nodbot/approvals/policy"
	"nodbot/bot/chat"
)

// drawing is one attempt to fit a call on a card.
type drawing struct {
	*Bot
	call     approvals.Call
	onlooker bool
	// squeeze divides the room that each part gets.
	squeeze int
	// incomplete means that something was left out or masked.
	incomplete bool
}

// card is the call as people see it. Whatever the call holds, it fits every platform.
func (b *Bot) card(call approvals.Call, onlooker bool) chat.Card {
	for squeeze := 1; ; squeeze *= 2 {
		d := drawing{Bot: b, call: call, onlooker: onlooker, squeeze: squeeze}
		card := chat.Card{ID: call.ID, Sections: d.sections()}
		card.Title, card.Tone = d.title()
		card.Footer, card.Buttons = d.footer(), d.buttons()
		if card.Text().Fits() || squeeze > chat.MaxLength {
			return card
		}
	}
}

// line is outside text made fit for one line of the card.
func (d *drawing) line(s string, room int) string {
	room = max(room/d.squeeze, min(room, 40))
	return cut(chat.Reveal(oneLine(d.redactor.Text(cut(s, 4*room+1000)), room)), room+20)
}

// block is outside text with its start and end kept, and what is between counted.
func (d *drawing) block(s string, room int) string {
	short := chat.Abridge(s, max(room/d.squeeze, 6))
	d.incomplete = d.incomplete || short != s
	return chat.Reveal(short)
}

var riskMarks = map[policy.Risk]string{policy.Low: "🟢", policy.Medium: "🟡", policy.High: "🔴"}

// name is what the card is about.
func (d *drawing) name() string {
	switch d.call.Kind {
	case approvals.AccessCall:
		return "Turning on " + d.line(d.call.Server, 64)
	case approvals.AcceptCall:
		return "Accepting the changes to " + d.line(d.call.Server, 64)
	default:
		return d.line(d.call.Tool, 200)
	}
}

func (d *drawing) title() (string, chat.Tone) {
	call := d.call
	var parts []string
	tone := chat.Waiting
	switch {
	case call.State != approvals.Pending:
		look := receiptLooks[call.State]
		if call.State == approvals.Cancelled && call.Successor != "" {
			look = replacedLook
		}
		parts, tone = []string{look.mark + " " + d.name() + " " + look.words}, look.tone
	case call.Kind == approvals.AccessCall:
		parts = []string{"Turn on " + policy.Count(len(call.AskedFor()), "tool") + " of " + d.line(call.Server, 64) + " as manual here?"}
	case call.Kind == approvals.AcceptCall:
		parts = []string{"Accept " + policy.Count(len(call.Args.Fields), "changed tool") + " of " + d.line(call.Server, 64) + "?"}
	case d.onlooker:
		parts = []string{"⏳ " + d.name() + " waits for approval", string(call.Terms.Risk) + " risk"}
	default:
		parts = []string{riskMarks[call.Terms.Risk] + " Approve " + d.name() + "?", string(call.Terms.Risk) + " risk"}
	}
	parts = append(parts, d.line(call.Card.Label, 30))
	if call.State == approvals.Pending {
		parts = append(parts, "for "+d.line(call.Requester.String(), 60))
	}
	// The model's text comes last, and in quotes, so that it cannot pose as any of the above.
	if target := d.gate.Target(call); target != "" && call.Kind == approvals.ToolCall {
		parts = append(parts, "“"+d.line(target, 60)+"”")
	}
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), " · "), tone
}

func (d *drawing) sections() []chat.Section {
	call, waiting := d.call, d.call.State == approvals.Pending
	var sections []chat.Section
	add := func(label string, body chat.Text) {
		if len(body) > 0 {
			sections = append(sections, chat.Section{Label: label, Body: body})
		}
	}
	switch call.Kind {
	case approvals.AccessCall:
		add("", chat.Sayf("Each call will still need its own card. A no holds for this session."))
		add("Tools", chat.Text{chat.Line(chat.Code(d.block(strings.Join(call.AskedFor(), ", "), 700)))})
	case approvals.ToolCall:
		if does := firstSentence(call.Description); does != "" {
			add("", chat.Text{chat.Line(chat.Italic(d.line(does, 120)))})
		}
		add("Arguments", d.arguments())
		add("Preview", d.preview())
	case approvals.AcceptCall:
	}
	if change := call.Card.Change; change != "" {
		add("Changed definition", chat.Text{chat.Pre("diff", d.block(d.redactor.Text(change), 1200))})
	}
	add("Why", d.why())
	if waiting {
		add("What led here", d.trail())
		add("", d.warnings())
	}
	return sections
}

func firstSentence(description string) string {
	description, _, _ = strings.Cut(strings.TrimSpace(description), "\n")
	if end := strings.Index(description, ". "); end > 0 {
		return description[:end+1]
	}
	return description
}

func (d *drawing) preview() chat.Text {
	switch preview := d.call.Card.Preview; {
	case preview.Problem != "":
		return chat.Sayf("No preview: %s", d.line(preview.Problem, 250))
	case strings.TrimSpace(preview.Text) == "":
		return nil
	default:
		text := strings.TrimRight(preview.Text, "\n")
		return chat.Text{chat.Pre("diff", d.block(text, roomFor(text, 900, 18)))}
	}
}

func (d *drawing) why() chat.Text {
	call, who := d.call, d.line(d.call.Requester.String(), 60)
	quote := func(s string) chat.Block {
		return chat.Block{Kind: chat.Quoted, Spans: []chat.Span{chat.Plain(d.line(s, 240))}}
	}
	text, source := chat.Sayf("Asked for by %s.", who), "The model's reason:"
	if call.Words != "" {
		text = chat.Text{chat.Line(chat.Plain(who + " asked:")), quote(call.Words)}
	}
	if call.Runner != approvals.ByWorker {
		source = "The client's reason:"
	}
	if call.Reason != "" {
		text = append(text, chat.Line(chat.Plain(source)), quote(call.Reason))
	}
	if call.Terms.Fuse != "" && call.State == approvals.Pending {
		text = append(text, chat.Line(chat.Bold("Needs a card: "), chat.Plain(d.line(call.Terms.Reason, 240)+".")))
	}
	return text
}

// trail shows the turn's earlier calls where it is their sequence that needs a look.
func (d *drawing) trail() (text chat.Text) {
	if fuse := d.call.Terms.Fuse; fuse != policy.LongChain && fuse != policy.AfterForeign && fuse != policy.AfterRejection {
		return nil
	}
	steps := d.call.Card.Trail
	for i, step := range steps[len(steps)-min(len(steps), 1+len(steps)/d.squeeze):] {
		text = append(text, chat.Block{Kind: chat.Item, Marker: fmt.Sprintf("%d.", i+1), Spans: []chat.Span{chat.Code(d.line(step.Tool+" "+step.Target, 70))}})
	}
	return text
}

func (d *drawing) warnings() (text chat.Text) {
	warnings := d.call.Card.Warnings
	if d.gate.Policy().Rank(d.call.Requester) == policy.Guest {
		warnings = append([]string{"A guest asked for this."}, warnings...)
	}
	for _, warning := range warnings[:min(len(warnings), 6)] {
		text = append(text, chat.Line(chat.Plain("⚠️ "+d.line(warning, 160))))
	}
	if len(text) > 0 {
		text[0].Gap = true
	}
	return text
}

func (d *drawing) footer() chat.Text {
	call := d.call
	if call.State != approvals.Pending {
		return d.receipt()
	}
	var text chat.Text
	say := func(format string, args ...any) { text = append(text, chat.Line(chat.Plainf(format, args...))) }
	p, quorum := d.gate.Policy(), call.Terms.Quorum
	if quorum.Need > 1 || quorum.NoSelf || quorum.Lists != nil {
		people, groups := p.Voters(quorum, call.Requesters())
		var voted []string
		for _, vote := range call.Votes {
			voted = append(voted, vote.By.Name)
		}
		if len(voted) > 0 {
			say("%d of %d approvals, from %s.", len(voted), quorum.Need, d.line(strings.Join(voted, ", "), 150))
		} else {
			say("Needs %s.", policy.Count(quorum.Need, "approval"))
		}
		left := slices.DeleteFunc(people, func(name string) bool { return slices.Contains(voted, name) })
		for _, group := range groups {
			left = append(left, "a member of "+group)
		}
		say("Can still approve: %s.", d.line(cmp.Or(policy.Either(left), "nobody"), 200))
	}
	if d.onlooker {
		say("The card went to %s. This message follows it.", d.line(describeAudience(call.Card.Audience), 150))
	} else {
		if len(call.Extras()) > 0 {
			say("“Like this” is %s for %s in this session, with %s.", d.name(), d.line(call.Requester.String(), 60), d.line(describeLikeness(call), 120))
		}
		if mentions := d.mentions(call.Card.Notify); len(mentions) > 0 {
			text = append(text, chat.Line(append([]chat.Span{chat.Plain("Calling ")}, mentions...)...))
		}
	}
	text = append(text, chat.Line(chat.Plain("Call "), chat.Code(call.ID), chat.Plain(" · expires "+d.clock(call.Deadline))))
	text[0].Gap = true
	return text
}

// clock is relative to the call's start, so that a card does not change at midnight.
func (d *drawing) clock(t time.Time) string { return d.gate.Clock(t, d.call.Created) }

func describeAudience(audience []approvals.Destination) string {
	var places []string
	for _, to := range audience {
		if place := cmp.Or(to.Chat, "the approvers' direct messages"); !slices.Contains(places, place) {
			places = append(places, place)
		}
	}
	return strings.Join(places, " and ")
}

func describeLikeness(call approvals.Call) string {
	like := policy.Likeness(call.Args)
	if len(like.Fields) == len(call.Args.Fields) {
		return "the same arguments"
	}
	var names []string
	for _, field := range like.Fields {
		names = append(names, field.Name)
	}
	return "the same " + strings.Join(names, " and ")
}

const maxMentions = 10

// mentions pings the people, roles and user groups in a list.
func (b *Bot) mentions(list []string) (spans []chat.Span) {
	people, groups := b.gate.Policy().Named(list)
	for _, group := range groups {
		people = append(people, policy.Person{Name: group, IDs: []string{group}})
	}
	for i, person := range people[:min(len(people), maxMentions)] {
		if i > 0 {
			spans = append(spans, chat.Plain(", "))
		}
		spans = append(spans, chat.Span{Text: cut(person.Name, 30), Mention: person.IDs})
	}
	return spans
}
