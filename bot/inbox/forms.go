package inbox

import (
	"nodbot/approvals/args"
	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/rich"
	"nodbot/bot/cards/card"
	"nodbot/bot/chat"
	"nodbot/bot/outbox"
)

// openForm asks for the text that an action needs, if the sender may take that action.
func (in *incoming) openForm(a card.Action, id string) (err error) {
	var call calls.Call
	var title, submit, label msg.Message
	initial := ""
	switch a {
	case card.RejectNote:
		call, err = in.Gate.MayReject(in.tx, in.from.Caller, id)
		title, submit, label = msg.FormNoteTitle, msg.ButtonReject, msg.FormNoteLabel
	case card.BreakGlass:
		call, err = in.Gate.MayBreakGlass(in.tx, in.from.Caller, id)
		title, submit, label = msg.FormGlassTitle, msg.FormGlassSubmit, msg.FormGlassLabel
	case card.DropStep:
		call, err = in.Gate.MayDropStep(in.tx, in.from.Caller, id)
		title, submit, label = msg.PlanDropTitle, msg.PlanDropSubmit, msg.PlanDropLabel
	default:
		var masked args.Value
		call, masked, err = in.Gate.Editable(in.tx, in.from.Caller, id)
		title, submit, label = msg.FormEditTitle, msg.FormEditSubmit, msg.FormEditLabel
		if initial = masked.Indented(); rich.Length(initial) > chat.MaxFormText {
			initial, label = "", msg.FormEditTooLong
		}
	}
	if err != nil {
		return err
	}
	say := in.printer().String
	label = msg.FormAbout.With(in.Cards.Setting(in.tx, in.readIn).Brief(call), call.ID, label)
	form := chat.Form{Data: a.On(id), Title: say(title), Submit: say(submit), Label: say(label), Initial: initial}
	if in.event.Forms {
		in.answer.Form = &form
	} else {
		in.prompt(title, form)
	}
	return nil
}

func (in *incoming) prompt(title msg.Message, form chat.Form) {
	mention := []rich.Span{{Text: in.from.String(), Mention: []string{in.from.ID}}}
	text := rich.Text{rich.Line(append(mention, in.printer().Spans(msg.FormPrompt.With(title, form.Label))...)...)}
	if withArguments := (rich.Text{text[0], rich.Pre("json", rich.Reveal(form.Initial))}); form.Initial != "" && withArguments.Fits() {
		text = withArguments
	}
	message := chat.Message{Text: text, Prompt: true, ReplyTo: in.event.Ref.Message}
	in.Outbox.EnqueuePrompt(in.tx, outbox.PlaceOf(in.from.Session), message, outbox.Prompt{Data: form.Data, User: in.from.ID})
}

// answersPrompt acts on a reply to a question that was put to its sender.
func (in *incoming) answersPrompt() bool {
	if in.event.ReplyTo == "" {
		return false
	}
	q, asked := outbox.PromptAt(in.tx, chat.Ref{Place: in.event.Ref.Place, Message: in.event.ReplyTo})
	if asked && q.User == in.from.ID {
		in.routeButton(q.Data, in.event.Text, true)
	}
	return asked && q.User == in.from.ID
}
