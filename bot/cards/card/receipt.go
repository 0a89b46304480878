package card

import (
	"strings"
	"time"
	"unicode"

	"nodbot/approvals/audit"
	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/preview"
	"nodbot/approvals/rich"
	"nodbot/bot/chat"
)

type look struct {
	mark  string
	words msg.Entry1[msg.Message]
	tone  chat.Tone
}

// Approved and Running look alike, which spares the chat an edit.
var looks = map[calls.State]look{
	calls.Approved:  {"⏳", msg.ReceiptApproved, chat.Busy},
	calls.Running:   {"⏳", msg.ReceiptApproved, chat.Busy},
	calls.Succeeded: {"✅", msg.ReceiptSucceeded, chat.Good},
	calls.Released:  {"✅", msg.ReceiptReleased, chat.Good},
	calls.Failed:    {"❌", msg.ReceiptFailed, chat.Bad},
	calls.Unknown:   {"❓", msg.ReceiptUnknown, chat.Bad},
	calls.Rejected:  {"🚫", msg.ReceiptRejected, chat.Bad},
	calls.Expired:   {"⌛", msg.ReceiptExpired, chat.Muted},
	calls.Cancelled: {"✖️", msg.ReceiptCancelled, chat.Muted},
	calls.Blocked:   {"🚫", msg.ReceiptBlocked, chat.Bad},
}

func lookOf(call calls.Call) look {
	if call.State == calls.Cancelled && call.Successor != "" {
		return look{"↪️", msg.ReceiptReplaced, chat.Muted}
	}
	return looks[call.State]
}

// look gives no green tick to an answer that reads as an error.
func (d *drawing) look() look {
	if d.call.State == calls.Succeeded && preview.ReadsAsFailure(d.Answer) {
		return look{"⚠️", msg.ReceiptDoubtful, chat.Muted}
	}
	return lookOf(d.call)
}

// How much of an answer a receipt shows, and how much is searched for secrets that reach into that.
const (
	answerLines    = 5
	answerLength   = 400
	answerSearched = 32 << 10
)

// answer is the start of what a call that succeeded gave back.
func (d *drawing) answer() rich.Text {
	whole := strings.Trim(strings.TrimRightFunc(d.Answer, unicode.IsSpace), "\r\n")
	if whole == "" || d.call.State != calls.Succeeded {
		return nil
	}
	lines := strings.Count(whole, "\n") + 1
	if d.AnswerWithheld {
		d.incomplete = true
		return d.Printer.Text(msg.ReceiptAnswerWithheld.With(lines))
	}
	masked := strings.ReplaceAll(d.Redactor.Result(strings.ToValidUTF8(whole[:min(len(whole), answerSearched)], "\ufffd")), "\r\n", "\n")
	first := start(masked, max(answerLength/d.squeeze, 24), answerLines)
	label, shown := msg.ReceiptAnswer, rich.Literal(strings.TrimSuffix(first, "\n"))
	if len(first) < len(masked) || len(whole) > answerSearched {
		d.incomplete, label = true, msg.ReceiptAnswerStart.With(lines)
		if !strings.HasSuffix(first, "\n") {
			shown += "…"
		}
	}
	if strings.TrimSpace(shown) == "" {
		return nil
	}
	return rich.Text{d.Printer.Line(label), rich.Pre("", shown)}
}

// outcome says who decided and when, and then what came of it.
func (d *drawing) outcome() (text rich.Text) {
	call := d.call
	for _, vote := range call.Votes {
		if vote.BreakGlass != "" {
			text = rich.Text{d.quote(msg.ReceiptGlass.With(d.line(vote.By.Name, 40)), vote.BreakGlass, 300)}
		}
	}
	var said, label msg.Message
	detail := d.say(call.Detail)
	switch call.State {
	case calls.Approved, calls.Running:
		if label, detail = msg.ReceiptProgress, d.say(call.Progress); detail == "" && call.State == calls.Approved && call.Runner != calls.ByWorker {
			said = msg.ReceiptAwaitsClient.With(call.Deadline)
		}
	case calls.Succeeded:
		if took := call.Ended.Sub(call.Started); took >= noticeable && call.Kind == calls.ToolCall {
			said = msg.ReceiptRanIn.With(took)
		} else if call.Kind == calls.ToolCall {
			said = msg.ReceiptRan
		}
		label = msg.ReceiptNote
	case calls.Failed:
		if label = msg.ReceiptError; d.AnswerWithheld && d.Answer != "" {
			d.incomplete, said, detail = true, msg.ReceiptErrorWithheld, ""
		}
	case calls.Unknown:
		said, label = msg.ReceiptUnknownAdvice, msg.ReceiptCause
	case calls.Rejected:
		if said, label = msg.ReceiptNotRun, msg.ReceiptNote; call.TurnedOff && call.Runner == calls.ByWorker {
			said = msg.ReceiptNotRunAndOff
		}
	case calls.Expired, calls.Cancelled, calls.Blocked:
		said = msg.ReceiptNotRunBecause.With(strings.TrimRight(d.line(detail, 300), ".。"))
	case calls.Pending, calls.Released:
	}
	if !label.IsZero() && strings.TrimSpace(detail) != "" {
		text = append(text, d.quote(label, detail, 300))
	}
	return append(d.Printer.Text(msg.Join(d.decision(), said)), text...)
}

func (d *drawing) decision() msg.Message {
	by := d.names(d.call.DecidedBy, msg.AndOf)
	switch d.call.Decision {
	case audit.ApprovedByUser:
		return msg.ReceiptApprovedBy.With(by, d.call.Decided)
	case audit.ByGrant:
		return msg.ReceiptApprovedByGrant.With(by, d.call.Decided)
	case audit.RejectedByUser:
		return msg.ReceiptRejectedBy.With(by, d.call.Decided)
	default:
		return msg.Message{}
	}
}

// noticeable is the shortest run whose length is worth a mention.
const noticeable = 3 * time.Second
