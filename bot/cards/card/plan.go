package card

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/policy"
	"nodbot/approvals/rich"
)

// oneLineSteps is the squeeze from which a step gets one line.
const oneLineSteps = 16

// planEffect is that of the most dangerous step.
func (d *drawing) planEffect() string {
	steps := d.call.Kept()
	if len(steps) == 0 || d.call.IsUndo() {
		return ""
	}
	order := []policy.Risk{policy.Low, policy.Medium, policy.High}
	gravest := slices.MaxFunc(steps, func(a, b calls.Call) int {
		return cmp.Or(cmp.Compare(a.Effects.Effects.Gravest(), b.Effects.Effects.Gravest()), slices.Index(order, a.Terms.Risk)-slices.Index(order, b.Terms.Risk))
	})
	return d.say(gravest.Headline(d.Redactor).Map(func(s string) string { return d.word(s, 100) }))
}

func (d *drawing) planName() msg.Message {
	switch steps := len(d.call.Kept()); {
	case d.call.IsUndo():
		return msg.UndoPlanName.With(steps)
	case steps == 0:
		return msg.PlanReplaced
	default:
		return msg.PlanName.With(steps)
	}
}

// hidesSteps reports whether the card asks about a plan whose arguments and previews it has no room for.
func (d *drawing) hidesSteps() bool {
	return d.waiting && d.call.Kind == calls.PlanCall && d.squeeze >= oneLineSteps
}

// steps lists a plan's steps: what each will do and then, as the plan goes on, how each stands.
func (d *drawing) steps() (text rich.Text) {
	if d.hidesSteps() {
		text = append(text, rich.Line(rich.Plain("⚠️ "), rich.Bold(d.say(msg.PlanCardTooShort))))
	}
	if title := d.call.Title(); title != "" && !d.call.IsUndo() {
		text = append(text, d.quote(msg.PlanTitle, title, 200))
	}
	for i, step := range d.call.Steps {
		part := d.begin(step)
		part.squeeze = d.squeeze
		text = append(text, part.stepLine(i+1))
		if d.squeeze < oneLineSteps && !step.Dropped() {
			text = slices.Concat(text, part.stepDetails())
		}
		d.incomplete = d.incomplete || part.incomplete
	}
	d.incomplete = d.incomplete || d.squeeze >= oneLineSteps
	if d.waiting {
		text = append(text, d.Printer.Line(msg.PlanOrder))
	}
	return text
}

func (d *drawing) stepLine(number int) rich.Block {
	step := d.call
	mark, state := d.stepState()
	notes := []string{d.say(state)}
	if step.Card != nil {
		notes = append(notes, d.word(step.Card.Label, 30))
	}
	name := d.word(step.Tool, 60)
	if effect := d.effect(); effect != "" {
		name = effect + " · " + name
	}
	if d.squeeze >= oneLineSteps {
		if !step.Undoes.Saved {
			name = d.Brief(step)
		}
		name = rich.Cut(name, max(110*oneLineSteps/d.squeeze, 30))
		if shown := step.Card.Preview; d.waiting && shown.Diff && d.squeeze == oneLineSteps {
			notes = append(notes, d.say(summarize(strings.Split(shown.Text.Text, "\n"))))
		}
		if d.waiting && (len(d.warnings()) > 0 || !step.Card.Preview.Problem.IsZero()) {
			mark += "⚠️"
		}
	}
	spans := []rich.Span{rich.Plainf("%s %d. ", mark, number), rich.Code(name)}
	for _, note := range notes {
		if note != "" {
			spans = append(spans, rich.Plain(fmt.Sprint(" · ", note)))
		}
	}
	return rich.Line(spans...)
}

func (d *drawing) stepState() (mark string, state msg.Message) {
	switch step := d.call; {
	case step.State == calls.Pending:
		return riskMarks[step.Terms.Risk], state
	case step.Undo.Done:
		return "↩️", msg.StepUndone
	case step.State == calls.Succeeded:
		return "✅", msg.StepDone
	case step.State == calls.Running, step.State == calls.Approved && step.Order.WaitsFor.ID == "":
		return "▶️", msg.StepRunning
	case step.State == calls.Approved:
		return "⏳", msg.StepWaiting
	case step.State == calls.Failed:
		return "❌", msg.StepFailed
	case step.State == calls.Unknown:
		return "❓", msg.StepUnknown
	case step.Dropped():
		return "✖️", msg.StepIsDropped
	default:
		return "✖️", msg.StepNotRun
	}
}

// stepDetails leaves out the arguments that the step's line has named, and everything once the plan is decided.
func (d *drawing) stepDetails() rich.Text {
	if !d.waiting {
		d.incomplete = true
		return nil
	}
	if d.effectNamesTarget() && d.call.Previewed() {
		d.arguments = slices.DeleteFunc(d.arguments, func(a argument) bool {
			return a.deciding && a.secrets == 0 && a.Value.Text != "" && strings.Contains(d.effect()+" ", " "+a.Value.Text+" ")
		})
	}
	var listed rich.Text
	if len(d.arguments) > 0 {
		listed = d.listArguments()
	}
	return slices.Concat(listed, d.preview(), d.notes(), d.warnings())
}
