package card

import (
	"slices"
	"strings"

	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/permissions"
	"nodbot/bot/chat"
)

// Action is what a button does. Values are on cards in chats: never change one.
type Action string

// The actions.
const (
	Approve     Action = "approve"
	Reject      Action = "reject"
	RejectNote  Action = "note"
	Edit        Action = "edit"
	ShowAll     Action = "show"
	Withdraw    Action = "withdraw"
	BreakGlass  Action = "glass"
	LetAskAgain Action = "unblock"
	AskAgain    Action = "again"
	ApproveAll  Action = "approve-all"
	RejectAll   Action = "reject-all"

	MoreLikeThis   = Action(calls.MoreLikeThis)
	AWhileLikeThis = Action(calls.AWhileLikeThis)
	LowRiskAuto    = Action(calls.LowRiskAuto)
	Always         = Action(calls.Always)
)

var actions = []Action{
	Approve, Reject, RejectNote, Edit, ShowAll, Withdraw, BreakGlass, LetAskAgain, AskAgain,
	ApproveAll, RejectAll, MoreLikeThis, AWhileLikeThis, LowRiskAuto, Always,
}

// On is a button's data. It holds only an action and an id, so it can say nothing about what will run.
func (a Action) On(id string) string { return string(a) + ":" + id }

// ParseButton reads what On wrote. The data comes from a client, so it may be anything.
func ParseButton(data string) (a Action, id string, ok bool) {
	const longestID = 20
	name, id, _ := strings.Cut(data, ":")
	if !slices.Contains(actions, Action(name)) || id == "" || len(id) > longestID || strings.Trim(id, "0123456789abcdefghijklmnopqrstuvwxyz") != "" {
		return "", "", false
	}
	return Action(name), id, true
}

func (s Setting) verdicts(yes, no msg.Message, approve, reject Action, id string) []chat.Button {
	return []chat.Button{{Label: s.Printer.String(yes), Data: approve.On(id), Tone: chat.Good}, {Label: s.Printer.String(no), Data: reject.On(id), Tone: chat.Bad}}
}

// buttons comes after the card's text, which finds out whether it shows everything.
func (d *drawing) buttons() (rows [][]chat.Button) {
	call := d.call
	// A phone has room for two long labels in a row, or three short ones.
	var long, short []chat.Button
	offer := func(row *[]chat.Button, label msg.Message, a Action, offered bool) {
		if offered {
			*row = append(*row, chat.Button{Label: d.say(label), Data: a.On(call.ID)})
		}
	}
	deciding := d.waiting && !d.onlooker
	if deciding {
		rows = append(rows, d.verdicts(msg.ButtonApprove, msg.ButtonReject, Approve, Reject, call.ID))
	}
	for _, offered := range call.GrantOffers() {
		offer(&long, offerLabels[offered], Action(offered), deciding)
	}
	offer(&long, msg.ButtonBreakGlass, BreakGlass, deciding && call.Terms.Quorum.BreakGlass)
	offer(&long, msg.ButtonRejectNote, RejectNote, deciding && call.Kind == calls.ToolCall)
	offer(&long, msg.ButtonLetAskAgain, LetAskAgain, call.TurnedOff)
	offer(&long, msg.ButtonAskAgain, AskAgain, call.MayAskAgain())
	offer(&short, msg.ButtonShowAll, ShowAll, d.incomplete)
	offer(&short, msg.ButtonEdit, Edit, d.waiting && call.Editable())
	offer(&short, msg.ButtonWithdraw, Withdraw, d.waiting && call.Requester.ID != "")
	if odd := len(long) - 1; odd%2 == 0 && len(short) < 3 {
		long, short = long[:odd], slices.Concat(long[odd:], short)
	}
	return slices.AppendSeq(slices.AppendSeq(rows, slices.Chunk(long, 2)), slices.Chunk(short, 3))
}

var offerLabels = map[calls.GrantOffer]msg.Message{
	calls.MoreLikeThis:   msg.ButtonAllowMore.With(calls.MoreUses),
	calls.AWhileLikeThis: msg.ButtonAllowFor.With(permissions.DefaultTime),
	calls.Always:         msg.ButtonAlways,
	calls.LowRiskAuto:    msg.ButtonLowRiskAuto.With(permissions.DefaultTime),
}
