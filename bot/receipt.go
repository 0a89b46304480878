package bot

import (
	"fmt"
	"slices"
	"strings"

	"nodbot/approvals"
	"nodbot/approvals/audit"
	"nodbot/approvals/policy"
	"nodbot/bot/chat"
	"nodbot/commands"
)

type look struct {
	mark, words string
	tone        chat.Tone
}

// Approved and Running look alike, which spares the chat an edit.
var receiptLooks = map[approvals.State]look{
	approvals.Approved:  {"⏳", "is approved", chat.Busy},
	approvals.Running:   {"⏳", "is approved", chat.Busy},
	approvals.Succeeded: {"✅", "succeeded", chat.Good},
	approvals.Released:  {"✅", "was released to its caller", chat.Good},
	approvals.Failed:    {"❌", "failed", chat.Bad},
	approvals.Unknown:   {"❓", "has an unknown outcome", chat.Bad},
	approvals.Rejected:  {"🚫", "was rejected", chat.Bad},
	approvals.Expired:   {"⌛", "expired", chat.Muted},
	approvals.Cancelled: {"✖️", "was cancelled", chat.Muted},
	approvals.Blocked:   {"🚫", "was blocked", chat.Bad},
}

var replacedLook = look{"↪️", "was replaced", chat.Muted}

// receipt says who decided and when, and then what came of it.
func (d *drawing) receipt() (text chat.Text) {
	call := d.call
	say := func(format string, args ...any) { text = append(text, chat.Line(chat.Plainf(format, args...))) }
	by, when, detail := d.line(strings.Join(call.DecidedBy, " and "), 150), d.clock(call.Decided), d.line(call.Detail, 300)

	switch call.Decision {
	case audit.ApprovedByUser:
		say("Approved by %s at %s.", by, when)
	case audit.ByGrant:
		say("Approved by %s at %s, with a grant.", by, when)
	case audit.RejectedByUser:
		say("Rejected by %s at %s.", by, when)
	default:
	}
	for _, vote := range call.Votes {
		if vote.BreakGlass != "" {
			say("🚨 %s broke the glass: %s", d.line(vote.By.Name, 40), d.line(vote.BreakGlass, 200))
		}
	}

	switch call.State {
	case approvals.Approved, approvals.Running:
		if call.Progress != "" {
			say("%s", d.line(call.Progress, 150))
		} else if call.State == approvals.Approved && call.Runner != approvals.ByWorker {
			say("It starts once its client is there, until %s.", d.clock(call.Deadline))
		}
	case approvals.Succeeded:
		if call.Kind == approvals.ToolCall {
			say("%s", strings.TrimSpace("It ran once, in "+commands.Briefly(call.Ended.Sub(call.Started))+". "+sentence(detail)))
		}
	case approvals.Failed:
		say("It failed: %s", detail)
	case approvals.Unknown:
		say("%s", unknownAdvice(detail))
	case approvals.Rejected:
		if detail != "" {
			say("Note: %s", detail)
		} else if call.TurnedOff && call.Runner == approvals.ByWorker {
			say("It did not run, and the tool is now off in this session.")
		} else {
			say("It did not run.")
		}
	case approvals.Expired, approvals.Cancelled, approvals.Blocked:
		say("It did not run: %s.", strings.TrimRight(detail, "."))
	case approvals.Pending, approvals.Released:
	}

	last := chat.Line(chat.Plain("Call "), chat.Code(call.ID))
	if call.Successor != "" {
		last.Spans = append(last.Spans, chat.Plain(" · see call "), chat.Code(call.Successor))
	}
	text = append(text, last)
	text[0].Gap = true
	return text
}

func unknownAdvice(cause string) string {
	return "Its outcome is unknown: " + strings.TrimRight(cause, ".") + ". It may or may not have run, and I will not send it again. Check before you repeat it."
}

// buttons comes after the card's text, which finds out whether it shows everything.
func (d *drawing) buttons() (rows [][]chat.Button) {
	call := d.call
	var rest []chat.Button
	offer := func(label string, a action, offered bool) {
		if offered {
			rest = append(rest, button(label, a, call.ID, ""))
		}
	}
	waiting := call.State == approvals.Pending
	deciding := waiting && !d.onlooker
	if deciding {
		rows = append(rows, []chat.Button{button("Approve", approve, call.ID, chat.Good), button("Reject", reject, call.ID, chat.Bad)})
		for _, extra := range call.Extras() {
			offer(extraLabel(extra), action(extra), true)
		}
		rows, rest = slices.AppendSeq(rows, slices.Chunk(rest, 2)), nil
	}
	offer("Reject with note", rejectNote, deciding && call.Kind == approvals.ToolCall)
	offer("Edit", edit, waiting && call.Editable())
	offer("Show all", showAll, d.incomplete && waiting)
	offer("Withdraw", withdraw, waiting && call.Requester.ID != "")
	offer("Break glass", breakGlass, deciding && call.Terms.Quorum.BreakGlass)
	offer("Let it ask again", letAskAgain, call.TurnedOff)
	offer("Ask again", askAgain, call.MayAskAgain())
	perRow := 3
	if len(rest) == 4 {
		perRow = 2
	}
	return slices.AppendSeq(rows, slices.Chunk(rest, perRow))
}

func extraLabel(extra approvals.Extra) string {
	span := policy.SpellDuration(approvals.DefaultPermissionTime)
	return map[approvals.Extra]string{
		approvals.MoreLikeThis:   fmt.Sprintf("Allow %d more like this", approvals.MoreUses),
		approvals.AWhileLikeThis: "Allow for " + span,
		approvals.LowRiskAuto:    "Auto low-risk for " + span,
	}[extra]
}
