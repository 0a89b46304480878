package inbox

import (
	"nodbot/approvals/calls"
	"nodbot/approvals/rich"
	"nodbot/bot/cards/card"
	"nodbot/bot/chat"
	"nodbot/bot/outbox"
)

// openForm asks for the text that an action needs, if the sender may take that action.
func (in *incoming) openForm(a card.Action, id string) (err error) {
	form := chat.Form{Data: a.On(id)}
	var call calls.Call
	switch a {
	case card.RejectNote:
		call, err = in.Gate.MayReject(in.tx, in.from.Caller, id)
		form.Title, form.Submit, form.Label = "Reject with a note", "Reject", "What should be different? The tool stays manual, so it can be asked for again."
	case card.BreakGlass:
		call, err = in.Gate.MayBreakGlass(in.tx, in.from.Caller, id)
		form.Title, form.Submit, form.Label = "Break the glass", "Approve alone", "Why can this not wait for the others? Your reason is announced and logged."
	default:
		editable, masked, editErr := in.Gate.Editable(in.tx, in.from.Caller, id)
		call, err = editable, editErr
		form.Title, form.Submit, form.Label = "Edit the arguments", "Make a new card", "The whole JSON, or just KEY=VALUE for what changes. Leave *** where a secret is."
		if initial := masked.Indented(); rich.Length(initial) <= chat.MaxFormText {
			form.Initial = initial
		} else {
			form.Label = "The arguments are too long to show here. Give KEY=VALUE for what changes."
		}
	}
	switch {
	case err != nil:
	case in.event.Forms:
		in.answer.Form = &form
	default:
		in.prompt(call, form)
	}
	return err
}

func (in *incoming) prompt(call calls.Call, form chat.Form) {
	text := rich.Text{rich.Line(rich.Span{Text: in.from.String(), Mention: []string{in.from.ID}},
		rich.Plainf(": %s (call %s). Reply to this message. %s", form.Title, call.ID, form.Label))}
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
