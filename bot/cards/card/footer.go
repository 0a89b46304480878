package card

import (
	"nodbot/approvals/msg"
	"nodbot/approvals/policy/match"
	"nodbot/approvals/rich"
)

func (d *drawing) footer() rich.Text {
	last := d.Printer.Line(msg.CardCall.With(d.call.ID))
	add := func(m msg.Message) {
		last.Spans = append(append(last.Spans, rich.Plain(" · ")), d.Printer.Spans(m)...)
	}
	if d.waiting {
		add(msg.CardExpires.With(d.call.Deadline))
	} else if d.call.Successor != "" {
		add(msg.CardSeeCall.With(d.call.Successor))
	}
	if len(d.call.GrantOffers()) > 0 && !d.Onlooker && d.Can.Grant {
		add(d.likeThis())
	}
	return rich.Text{last}
}

// likeThis says what the calls that an Allow button covers must share with this one.
func (d *drawing) likeThis() msg.Message {
	if match.OnlyItself(d.call.LocalName, d.call.Args) {
		return msg.CardLikeThisExact.With(d.requester())
	}
	var names []string
	for _, field := range match.FixedArguments(d.call.Args).Fields {
		names = append(names, d.argumentName(d.Redactor.Text(field.Name)))
	}
	return msg.CardLikeThis.With(d.requester(), d.names(names, msg.AndOf))
}
