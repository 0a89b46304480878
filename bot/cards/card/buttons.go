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
	Undo        Action = "undo"
	DropStep    Action = "drop"
	More        Action = "open"
	ApproveAll  Action = "approve-all"
	RejectAll   Action = "reject-all"
	// TakeSuggestion's id is a suggestion's, not a call's.
	TakeSuggestion Action = "suggested"

	Always         = Action(calls.Always)
	MoreLikeThis   = Action(calls.MoreLikeThis)
	AWhileLikeThis = Action(calls.AWhileLikeThis)
	LowRiskAuto    = Action(calls.LowRiskAuto)
)

var actions = []Action{
	Approve, Reject, RejectNote, Edit, ShowAll, Withdraw, BreakGlass, LetAskAgain, AskAgain,
	Undo, DropStep, More, ApproveAll, RejectAll, TakeSuggestion, Always, MoreLikeThis, AWhileLikeThis, LowRiskAuto,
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
//
// A card that asks has one row. More adds rows below it, and gives its own place to a button that
// decides nothing. A chat that grows upward slides the last row to where the first was, so the
// buttons that approve come first, and a finger that was on its way meets none of them.
func (d *drawing) buttons() [][]chat.Button {
	call, can := d.call, d.Can
	offer := func(label msg.Message, a Action, offered bool) []chat.Button {
		if !offered {
			return nil
		}
		return []chat.Button{{Label: d.say(label), Data: a.On(call.ID)}}
	}
	show := offer(msg.ButtonShowAll, ShowAll, d.incomplete && can.Show)
	edit := offer(msg.ButtonEdit, Edit, d.waiting && call.Editable() && can.Edit)
	withdraw := offer(msg.ButtonWithdraw, Withdraw, d.waiting && can.Withdraw)
	if !d.waiting || d.Onlooker {
		again := offer(msg.ButtonAskAgain, AskAgain, call.MayAskAgain() && can.AskAgain)
		undo := offer(msg.ButtonUndo, Undo, call.OffersUndo() && !d.Onlooker && can.Approve)
		return rows(3, undo, offer(msg.ButtonLetAskAgain, LetAskAgain, call.TurnedOff && can.LetAskAgain), again, show, edit, withdraw)
	}

	face := d.verdicts(msg.ButtonApprove, msg.ButtonReject, Approve, Reject, call.ID)
	if !can.Approve {
		face = face[1:]
	}
	face = append(face, offer(msg.ButtonAlways, Always, d.offersAlways())...)
	if call.Kind == calls.QuestionCall && call.Question.Typed() {
		face, edit = append(face, edit...), nil
	}
	var grants []chat.Button
	for _, offered := range call.GrantOffers() {
		grants = append(grants, offer(offerLabels[offered], Action(offered), can.Grant && offered != calls.Always)...)
	}
	note := offer(msg.ButtonRejectNote, RejectNote, len(call.Asked()) > 0)
	note = append(note, offer(msg.ButtonDropStep, DropStep, call.MayDropStep())...)
	glass := offer(msg.ButtonBreakGlass, BreakGlass, call.Terms.Quorum.BreakGlass && can.BreakGlass)
	if !d.Opened {
		if d.hidesSteps() {
			face = append(face, show...)
		}
		return rows(maxFace, face, offer(msg.ButtonMore, More, len(slices.Concat(grants, note, glass, show, edit, withdraw)) > 0))
	}
	if show == nil && edit == nil {
		show = offer(msg.ButtonShowAll, ShowAll, true)
	}
	harmless := slices.Concat(show, edit)
	// A phone has room for two long labels in a row.
	return slices.Concat(rows(maxFace, face, harmless[:1]), rows(2, grants), rows(2, note, glass, harmless[1:], withdraw))
}

// maxFace is the most buttons that show before anyone taps More.
const maxFace = 4

func rows(width int, buttons ...[]chat.Button) [][]chat.Button {
	return slices.Collect(slices.Chunk(slices.Concat(buttons...), width))
}

var offerLabels = map[calls.GrantOffer]msg.Message{
	calls.MoreLikeThis:   msg.ButtonAllowMore.With(calls.MoreUses),
	calls.AWhileLikeThis: msg.ButtonAllowFor.With(permissions.DefaultTime),
	calls.LowRiskAuto:    msg.ButtonLowRiskAuto.With(permissions.DefaultTime),
}
