package card

import (
	"strings"
	"time"

	"nodbot/approvals"
	"nodbot/approvals/audit"
	"nodbot/approvals/policy"
	"nodbot/approvals/policy/match"
	"nodbot/bot/chat"
)

type look struct {
	mark, words string
	tone        chat.Tone
}

// Approved and Running look alike, which spares the chat an edit.
var looks = map[approvals.State]look{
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

func lookOf(call approvals.Call) look {
	if call.State == approvals.Cancelled && call.Successor != "" {
		return look{"↪️", "was replaced", chat.Muted}
	}
	return looks[call.State]
}

// clock is relative to the call's start, so that a card does not change at midnight.
func (d *drawing) clock(t time.Time) string { return d.Clock(t, d.call.Created) }

func (d *drawing) footer() chat.Text {
	last := chat.Line(chat.Plain("Call "), chat.Code(d.call.ID))
	if !d.waiting {
		if d.call.Successor != "" {
			last.Spans = append(last.Spans, chat.Plain(" · see call "), chat.Code(d.call.Successor))
		}
		return chat.Text{last}
	}
	last.Spans = append(last.Spans, chat.Plain(" · expires "+d.clock(d.call.Deadline)))
	if len(d.call.Extras()) > 0 && !d.onlooker {
		last.Spans = append(last.Spans, chat.Plain(" · “Like this” is "+d.requester()+"'s calls here with the "+d.likeness()))
	}
	return chat.Text{last}
}

// likeness is what the calls that an extra allows must share with this one.
func (d *drawing) likeness() string {
	if match.OnlyItself(d.call.Args) {
		return "same arguments"
	}
	var names []string
	for _, field := range match.FixedArguments(d.call.Args).Fields {
		names = append(names, d.argumentName(d.Redactor.Text(field.Name)))
	}
	return "same " + titlePunctuation.Replace(d.names(names, "and"))
}

// outcome says who decided and when, and then what came of it.
func (d *drawing) outcome() (text chat.Text) {
	call := d.call
	var said []string
	say := func(parts ...string) { said = append(said, strings.Join(parts, "")+".") }
	by, when := d.names(call.DecidedBy, "and"), d.clock(call.Decided)
	switch call.Decision {
	case audit.ApprovedByUser:
		say("Approved by ", by, " at ", when)
	case audit.ByGrant:
		say("Approved by ", by, " at ", when, ", with a grant")
	case audit.RejectedByUser:
		say("Rejected by ", by, " at ", when)
	default:
	}
	for _, vote := range call.Votes {
		if vote.BreakGlass != "" {
			text = chat.Text{d.quote("🚨 "+d.line(vote.By.Name, 40)+" broke the glass:", vote.BreakGlass, 300)}
		}
	}

	label, detail := "", call.Detail
	switch call.State {
	case approvals.Approved, approvals.Running:
		if label, detail = "Progress:", call.Progress; detail == "" && call.State == approvals.Approved && call.Runner != approvals.ByWorker {
			say("It starts once its client is there, until ", d.clock(call.Deadline))
		}
	case approvals.Succeeded:
		if took := call.Ended.Sub(call.Started); took >= noticeable && call.Kind == approvals.ToolCall {
			say("It ran once, in ", policy.SpellDuration(took))
		} else if call.Kind == approvals.ToolCall {
			say("It ran once")
		}
		label = "Note:"
	case approvals.Failed:
		label = "It failed:"
	case approvals.Unknown:
		label, said = "Cause:", append(said, UnknownAdvice)
	case approvals.Rejected:
		if label = "Note:"; call.TurnedOff && call.Runner == approvals.ByWorker {
			say("It did not run, and the tool is now off in this session")
		} else {
			say("It did not run")
		}
	case approvals.Expired, approvals.Cancelled, approvals.Blocked:
		say("It did not run: ", strings.TrimRight(d.line(detail, 300), "."))
	case approvals.Pending, approvals.Released:
	}
	if label != "" && strings.TrimSpace(detail) != "" {
		text = append(text, d.quote(label, detail, 300))
	}
	if len(said) == 0 {
		return text
	}
	return append(chat.Sayf("%s", strings.Join(said, " ")), text...)
}

// noticeable is the shortest run whose length is worth a mention.
const noticeable = 3 * time.Second

// UnknownAdvice is what people are told of a call whose outcome is unknown.
const UnknownAdvice = "Its outcome is unknown. It may or may not have run, and I will not send it again. Check before you repeat it."
