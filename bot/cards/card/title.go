package card

import (
	"slices"
	"strings"

	"nodbot/approvals/args"
	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/policy"
	"nodbot/approvals/rich"
	"nodbot/bot/chat"
)

var (
	riskMarks = map[policy.Risk]string{policy.Low: "🟢", policy.Medium: "🟡", policy.High: "🔴"}
	risks     = map[policy.Risk]msg.Message{policy.Low: msg.CardLowRisk, policy.Medium: msg.CardMediumRisk, policy.High: msg.CardHighRisk}
)

// name is what the card is about.
func (d *drawing) name() msg.Message {
	switch d.call.Kind {
	case calls.AccessCall:
		return msg.CardTurningOn.With(d.word(d.call.Server, 64))
	case calls.AcceptCall:
		return msg.CardAcceptingFrom.With(d.word(d.call.Server, 64))
	case calls.QuestionCall:
		return msg.QuestionName.With(d.word(d.call.Question.Tool, 200))
	case calls.PlanCall:
		return d.planName()
	case calls.UndoCall:
		return msg.UndoName.With(d.word(d.call.Undoes.Tool, 200))
	default:
		return msg.Text(d.word(d.call.Tool, 200))
	}
}

// effect is what the call does, or nothing where no more is known than its tool.
func (d *drawing) effect() string {
	headline := d.headline.Map(func(s string) string { return d.word(s, 100) })
	switch kind := d.call.Kind; {
	case kind == calls.PlanCall:
		return d.planEffect()
	case d.call.Undoes.Saved:
		return d.say(msg.UndoHeadline.With(headline))
	case kind != calls.ToolCall && kind != calls.UndoCall || headline.Is(msg.DoCall):
		return ""
	}
	return d.say(headline)
}

// effectNamesTarget is false where the effect is only what the tool's name says, or is not known.
func (d *drawing) effectNamesTarget() bool {
	return d.effect() != "" && !d.headline.Has(msg.DoObject)
}

// title is all that a notification shows, so it says what, on what, and why.
func (d *drawing) title() (string, chat.Tone) {
	if d.call.Kind == calls.QuestionCall {
		return d.questionTitle()
	}
	call, effect := d.call, d.effect()
	mark, tone, risk := riskMarks[call.Terms.Risk], chat.Waiting, d.say(risks[call.Terms.Risk])
	var parts []string
	switch {
	case !d.waiting:
		look := d.look()
		mark, tone, parts = look.mark, look.tone, []string{effect, d.say(look.words.With(d.name()))}
	case call.Kind == calls.AccessCall:
		mark, parts = "", []string{d.say(msg.CardTurnOn.With(len(call.AskedFor()), d.word(call.Server, 64)))}
	case call.Kind == calls.AcceptCall:
		mark, parts = "", []string{d.say(msg.CardAccept.With(len(call.Args.Fields), d.word(call.Server, 64)))}
	case d.Onlooker:
		mark, parts = "⏳", []string{effect, d.say(msg.CardWaits.With(d.name())), risk}
	case effect == "" && call.Kind != calls.PlanCall:
		parts = []string{d.say(msg.DoCall.With(d.name())), risk}
	default:
		parts = []string{effect, d.say(d.name()), risk}
	}
	if d.waiting && len(d.arguments) > 0 && !d.effectNamesTarget() {
		parts = slices.Insert(parts, len(parts)-1, "“"+d.glimpse(d.arguments[0].Value)+"”")
	}
	parts = slices.DeleteFunc(append(parts, d.word(call.Card.Label, 30)), func(part string) bool { return part == "" })
	if parts[0] = strings.TrimSpace(mark + " " + parts[0]); d.waiting && call.Restored {
		parts = slices.Insert(parts, 0, "⚠️ "+d.say(msg.CardRestored))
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

// Brief names a call in one short line, for where its card is not in view.
func (s Setting) Brief(call calls.Call) string {
	d := s.begin(call)
	if d.effectNamesTarget() {
		return rich.Cut(d.effect(), 80) + " · " + d.word(call.Tool, 40)
	}
	name := []string{d.word(call.Tool, 60)}
	for i, a := range d.arguments[:min(len(d.arguments), 2)] {
		if i == 0 || a.deciding {
			name = append(name, d.glimpse(a.Value))
		}
	}
	return rich.Cut(strings.Join(name, " "), 110)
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
