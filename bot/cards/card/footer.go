package card

import (
	"strings"
	"time"

	"nodbot/approvals/audit"
	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/policy/match"
	"nodbot/approvals/rich"
	"nodbot/bot/chat"
)

type look struct {
	mark, words string
	tone        chat.Tone
}

// Approved and Running look alike, which spares the chat an edit.
var looks = map[calls.State]look{
	calls.Approved:  {"⏳", "is approved", chat.Busy},
	calls.Running:   {"⏳", "is approved", chat.Busy},
	calls.Succeeded: {"✅", "succeeded", chat.Good},
	calls.Released:  {"✅", "was released to its caller", chat.Good},
	calls.Failed:    {"❌", "failed", chat.Bad},
	calls.Unknown:   {"❓", "has an unknown outcome", chat.Bad},
	calls.Rejected:  {"🚫", "was rejected", chat.Bad},
	calls.Expired:   {"⌛", "expired", chat.Muted},
	calls.Cancelled: {"✖️", "was cancelled", chat.Muted},
	calls.Blocked:   {"🚫", "was blocked", chat.Bad},
}

func lookOf(call calls.Call) look {
	if call.State == calls.Cancelled && call.Successor != "" {
		return look{"↪️", "was replaced", chat.Muted}
	}
	return looks[call.State]
}

// clock is relative to the call's start, so that a card does not change at midnight.
func (d *drawing) clock(t time.Time) string { return d.Policy.Printer(d.call.Created).Clock(t) }

func (d *drawing) footer() rich.Text {
	last := rich.Line(rich.Plain("Call "), rich.Code(d.call.ID))
	if !d.waiting {
		if d.call.Successor != "" {
			last.Spans = append(last.Spans, rich.Plain(" · see call "), rich.Code(d.call.Successor))
		}
		return rich.Text{last}
	}
	last.Spans = append(last.Spans, rich.Plain(" · expires "+d.clock(d.call.Deadline)))
	if len(d.call.GrantOffers()) > 0 && !d.onlooker {
		last.Spans = append(last.Spans, rich.Plain(" · “Like this” is "+d.requester()+"'s calls here with the "+d.likeness()))
	}
	return rich.Text{last}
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
func (d *drawing) outcome() (text rich.Text) {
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
			text = rich.Text{d.quote("🚨 "+d.line(vote.By.Name, 40)+" broke the glass:", vote.BreakGlass, 300)}
		}
	}

	label, detail := "", call.Detail.String()
	switch call.State {
	case calls.Approved, calls.Running:
		if label, detail = "Progress:", call.Progress.String(); detail == "" && call.State == calls.Approved && call.Runner != calls.ByWorker {
			say("It starts once its client is there, until ", d.clock(call.Deadline))
		}
	case calls.Succeeded:
		if took := call.Ended.Sub(call.Started); took >= noticeable && call.Kind == calls.ToolCall {
			say("It ran once, in ", msg.Duration(took).String())
		} else if call.Kind == calls.ToolCall {
			say("It ran once")
		}
		label = "Note:"
	case calls.Failed:
		label = "It failed:"
	case calls.Unknown:
		label, said = "Cause:", append(said, UnknownAdvice)
	case calls.Rejected:
		if label = "Note:"; call.TurnedOff && call.Runner == calls.ByWorker {
			say("It did not run, and the tool is now off in this session")
		} else {
			say("It did not run")
		}
	case calls.Expired, calls.Cancelled, calls.Blocked:
		say("It did not run: ", strings.TrimRight(d.line(detail, 300), "."))
	case calls.Pending, calls.Released:
	}
	if label != "" && strings.TrimSpace(detail) != "" {
		text = append(text, d.quote(label, detail, 300))
	}
	if len(said) == 0 {
		return text
	}
	return append(rich.Sayf("%s", strings.Join(said, " ")), text...)
}

// noticeable is the shortest run whose length is worth a mention.
const noticeable = 3 * time.Second

// UnknownAdvice is what people are told of a call whose outcome is unknown.
const UnknownAdvice = "Its outcome is unknown. It may or may not have run, and I will not send it again. Check before you repeat it."
