package inbox

import (
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/width"

	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/bot/cards"
	"nodbot/bot/cards/card"
	"nodbot/bot/chat"
	"nodbot/commands"
)

var saidByCard = []error{msg.DecidedApproved, msg.DecidedRejected, msg.DecidedRejectedAndOff, msg.DecidedRejectedWithNote, msg.DecidedWithdrawn}

// routeButton acts on a button or, once filled in, on the form that it opened.
func (in *incoming) routeButton(data, typed string, filled bool) {
	a, id, ok := card.ParseButton(data)
	onCard, isCard := cards.At(in.tx, in.event.Ref)
	if !ok || (isCard && onCard != id) {
		in.reply(commands.Refusal(msg.InboxForeignButton))
		return
	}
	if a == card.TakeSuggestion {
		in.reply(in.takeSuggestion(id))
		return
	}
	// The card itself says that it was decided, unless its edit has to wait for a busy chat.
	reply := in.act(a, id, typed, filled)
	leftToCard := slices.ContainsFunc(saidByCard, reply.Message.Is) && !in.Outbox.Busy(in.event.Ref.Chat)
	if !leftToCard {
		in.reply(reply)
	}
	if in.event.Kind == chat.Tapped {
		in.Cards.Tapped(in.tx, id, cards.Tap{Ref: in.event.Ref, By: in.from.Caller, Known: isCard, Refused: in.answer.Problem})
	}
	// A quick tap can come before its card is on record, and has then put it there.
	if _, isCard = cards.At(in.tx, in.event.Ref); leftToCard && !isCard {
		in.reply(reply)
	}
}

func (in *incoming) act(a card.Action, id, typed string, filled bool) commands.Reply {
	tx, by, gate := in.tx, in.from.Caller, in.Gate
	switch {
	case a == card.Approve:
		return decided(gate.Approve(tx, by, id))
	case a == card.Reject:
		return decided(gate.Reject(tx, by, id, ""))
	case a == card.Withdraw:
		return decided(gate.Withdraw(tx, by, id))
	case a == card.Undo:
		return decided(gate.Undo(tx, by, id))
	case a == card.AskAgain:
		return decided(gate.AskAgain(tx, by, id))
	case a == card.More:
		if err := in.Cards.Open(tx, by, id, in.event.Ref); err != nil {
			return commands.Refusal(err)
		}
		return commands.Reply{}
	case a == card.ShowAll:
		return in.Commands.Show(tx, by, id)
	case a == card.ApproveAll, a == card.RejectAll:
		return in.decideBatch(a == card.ApproveAll, id)
	case a == card.LetAskAgain:
		call, err := gate.LetAskAgain(tx, by, id)
		if err != nil {
			return commands.Refusal(err)
		}
		in.Outbox.Announce(tx, call.Session, msg.InboxLetsAskAgain.With(by.String(), strings.Join(call.AskedTools(), ", ")))
		return commands.Reply{}
	case a == card.Always, a == card.MoreLikeThis, a == card.AWhileLikeThis, a == card.LowRiskAuto:
		return decided(gate.ApproveWith(tx, by, id, calls.GrantOffer(a)))

	// The rest need some text.
	case !filled:
		if err := in.openForm(a, id); err != nil {
			return commands.Refusal(err)
		}
		return commands.Reply{}
	case strings.TrimSpace(typed) == "":
		return commands.Refusal(msg.InboxEmptyForm)
	case a == card.RejectNote:
		return decided(gate.Reject(tx, by, id, typed))
	case a == card.DropStep:
		number, _ := strconv.Atoi(strings.Trim(width.Narrow.String(typed), " \t\r\n.#")) // zero is no step
		return decided(gate.DropStep(tx, by, id, number))
	case a == card.BreakGlass:
		return decided(gate.BreakGlass(tx, by, id, typed))
	}
	return in.Commands.Edit(tx, in.from, id, typed)
}

func decided(call calls.Call, err error) commands.Reply {
	if err != nil {
		return commands.Refusal(err)
	}
	return commands.Decided(call)
}
