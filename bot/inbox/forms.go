package bot

import (
	"errors"
	"strings"

	"nodbot/approvals"
	"nodbot/bot/chat"
	"nodbot/bot/internal/card"
	"nodbot/commands"
	"nodbot/store"
)

var errForeignButton = errors.New("that button is not one of mine, or not this card's; /mcp pending lists what waits")

// pressed acts on a button or, once filled in, on the form that it opened.
func (in *arrival) pressed(data, typed string, filled bool) {
	a, id, ok := card.ParseButton(data)
	onCard, isCard := cardsAt.Get(in.tx, refKey(in.event.Ref))
	if !ok || (isCard && onCard != id) {
		in.reply(commands.Refusal(errForeignButton))
		return
	}
	in.reply(in.act(a, id, typed, filled))
	if in.event.Kind == chat.Tapped {
		in.refreshTapped(id, isCard)
	}
}

func (in *arrival) act(a card.Action, id, typed string, filled bool) commands.Reply {
	tx, by, gate := in.tx, in.from.Caller, in.gate
	switch {
	case a == card.Approve:
		return decided(gate.Approve(tx, by, id))
	case a == card.Reject:
		return decided(gate.Reject(tx, by, id, ""))
	case a == card.Withdraw:
		return decided(gate.Withdraw(tx, by, id))
	case a == card.AskAgain:
		return decided(gate.AskAgain(tx, by, id))
	case a == card.ShowAll:
		return in.commands.Show(tx, by, id)
	case a == card.ApproveAll, a == card.RejectAll:
		return in.decideBatch(a == card.ApproveAll, id)
	case a == card.LetAskAgain:
		call, err := gate.LetAskAgain(tx, by, id)
		if err != nil {
			return commands.Refusal(err)
		}
		in.announce(tx, call.Session, by.String()+" lets "+call.Tool+" ask again: it is manual in this session.")
		return commands.Reply{}
	case a == card.MoreLikeThis, a == card.AWhileLikeThis, a == card.LowRiskAuto:
		return decided(gate.ApproveWith(tx, by, id, approvals.Extra(a)))

	// The rest need some text.
	case !filled:
		if err := in.openForm(a, id); err != nil {
			return commands.Refusal(err)
		}
		return commands.Reply{}
	case strings.TrimSpace(typed) == "":
		return commands.Refusal(errors.New("that was empty, so the card is unchanged"))
	case a == card.RejectNote:
		return decided(gate.Reject(tx, by, id, typed))
	case a == card.BreakGlass:
		return decided(gate.BreakGlass(tx, by, id, typed))
	}
	return in.commands.Edit(tx, in.from, id, typed)
}

func decided(call approvals.Call, err error) commands.Reply {
	if err != nil {
		return commands.Refusal(err)
	}
	return commands.Decided(call)
}

// openForm asks for the text that an action needs, if the sender may take that action.
func (in *arrival) openForm(a card.Action, id string) (err error) {
	form := chat.Form{Data: a.On(id)}
	var call approvals.Call
	switch a {
	case card.RejectNote:
		call, err = in.gate.MayReject(in.tx, in.from.Caller, id)
		form.Title, form.Submit, form.Label = "Reject with a note", "Reject", "What should be different? The tool stays manual, so it can be asked for again."
	case card.BreakGlass:
		call, err = in.gate.MayBreakGlass(in.tx, in.from.Caller, id)
		form.Title, form.Submit, form.Label = "Break the glass", "Approve alone", "Why can this not wait for the others? Your reason is announced and logged."
	default:
		editable, masked, editErr := in.gate.Editable(in.tx, in.from.Caller, id)
		call, err = editable, editErr
		form.Title, form.Submit, form.Label = "Edit the arguments", "Make a new card", "The whole JSON, or just KEY=VALUE for what changes. Leave *** where a secret is."
		if initial := masked.Indented(); chat.Length(initial) <= chat.MaxFormText {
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

// question is a form, put as a message to be answered.
type question struct {
	Data string `json:"data"`
	User string `json:"user"`
}

// questions is by the message that asks.
const questions store.Table[question] = "question/"

func (in *arrival) prompt(call approvals.Call, form chat.Form) {
	text := chat.Text{chat.Line(chat.Span{Text: in.from.String(), Mention: []string{in.from.ID}},
		chat.Plainf(": %s (call %s). Reply to this message. %s", form.Title, call.ID, form.Label))}
	if withArguments := (chat.Text{text[0], chat.Pre("json", chat.Reveal(form.Initial))}); form.Initial != "" && withArguments.Fits() {
		text = withArguments
	}
	in.enqueueMessages(in.tx, placeOf(in.from.Session), letter{
		Message:  chat.Message{Text: text, Prompt: true, ReplyTo: in.event.Ref.Message},
		Question: &question{form.Data, in.from.ID},
	})
}

// answersPrompt acts on a reply to a question that was put to its sender.
func (in *arrival) answersPrompt() bool {
	if in.event.ReplyTo == "" {
		return false
	}
	q, asked := questions.Get(in.tx, refKey(chat.Ref{Place: in.event.Ref.Place, Message: in.event.ReplyTo}))
	if asked && q.User == in.from.ID {
		in.pressed(q.Data, in.event.Text, true)
	}
	return asked && q.User == in.from.ID
}
