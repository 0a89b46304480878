package commands

import (
	"cmp"
	"context"
	"strings"
	"time"

	"nodbot/approvals/audit"
	"nodbot/approvals/audit/report"
	"nodbot/approvals/msg"
	"nodbot/approvals/people"
	"nodbot/approvals/policy"
	"nodbot/approvals/rich"
)

func (in *invocation) readSuggestions(ctx context.Context) (step, error) {
	f, where, err := in.logFilter("7d")
	if err != nil {
		return nil, err
	}
	var states []report.ToolState
	for _, s := range in.Gate.Permissions.Configured(time.Now()) {
		// A rule cannot help a tool that needs a card even when it is auto.
		if !s.NeverAuto.IsZero() {
			s.Risk = policy.High
		}
		states = append(states, report.ToolState{Name: s.Tool.Name, Risk: s.Risk, Level: s.Level})
	}
	// Even what is left out would tell of other chats, so they count only for someone who may see them.
	period, seesAll := f, in.Gate.People.Has(in.by.Actor, people.SeeOtherChats)
	if seesAll {
		period = audit.Filter{Since: f.Since}
	}
	suggestions, err := report.Suggest(ctx, in.Audit, f, period, states)
	start, startErr := report.Start(ctx, in.Audit)
	if err = cmp.Or(err, startErr); err != nil {
		return nil, msg.LogUnreadable.With(msg.Of(err))
	}
	span := msg.SpanLastWeek
	if start.IsZero() {
		span = msg.SpanEmptyLog
	} else if start.After(f.Since) {
		span = msg.SpanSince.With(start)
	}
	return func(in *invocation) (Reply, error) {
		if len(suggestions) == 0 {
			return in.say(msg.SuggestNothing.With(span, where, report.MinApprovals))
		}
		return Reply{Message: msg.SuggestHeading.With(span, where), Text: in.describeSuggestions(suggestions, seesAll)}, nil
	}, nil
}

func (in *invocation) describeSuggestions(suggestions []report.Suggestion, seesAll bool) (text rich.Text) {
	var unused []string
	for _, s := range suggestions {
		if s.Level == policy.Off {
			unused = append(unused, s.Config)
			continue
		}
		paste := msg.SuggestAboveItsRule
		if s.Above != "" {
			paste = msg.SuggestAbove.With(s.Above)
		}
		advice := msg.Join(msg.SuggestApproved.With(s.Approved), msg.SuggestSaves.With(s.CardsSaved),
			when(len(s.Free) > 0, msg.SuggestFree.With(msg.And(s.Free))), paste)
		text = append(text, in.title(msg.SuggestAuto.With(s.Tool)), in.printer.Line(advice), rich.Pre("yaml", s.Config))
	}
	if len(unused) > 0 {
		heading := msg.SuggestOffHere
		if seesAll {
			heading = msg.SuggestOff
		}
		text = append(text, in.title(heading.With(len(unused))), in.printer.Line(msg.SuggestOffEffect.With(len(unused))),
			rich.Pre("yaml", strings.Join(unused[:min(len(unused), mostListed)], "\n")))
		text = append(text, in.andMore(len(unused)-mostListed)...)
	}
	if !seesAll {
		text = append(text, in.footnote(msg.SuggestOneChat))
	}
	return text
}
