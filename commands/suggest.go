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
	"nodbot/approvals/permissions"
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
	// A tap counts in the chat where it is made, so only this chat's habits are offered.
	var habits []report.Habit
	var habitsErr error
	if f.Chat == in.by.Session.Chat && in.to == "" {
		habits, habitsErr = report.Habits(ctx, in.Audit, f)
	}
	if err = cmp.Or(err, startErr, habitsErr); err != nil {
		return nil, msg.LogUnreadable.With(msg.Of(err))
	}
	span := msg.SpanLastWeek
	if start.IsZero() {
		span = msg.SpanEmptyLog
	} else if start.After(f.Since) {
		span = msg.SpanSince.With(start)
	}
	return func(in *invocation) (Reply, error) {
		offers := in.offer(habits)
		if len(suggestions)+len(offers) == 0 {
			return in.say(msg.SuggestNothing.With(span, where, report.MinApprovals))
		}
		return Reply{Message: msg.SuggestHeading.With(span, where), Text: in.describeSuggestions(suggestions, seesAll), Offers: offers}, nil
	}, nil
}

func (in *invocation) offer(habits []report.Habit) (offers []Offer) {
	chat := in.by.Session.Chat
	for _, s := range in.Gate.Permissions.SuggestAlways(in.tx, chat, habits) {
		reach := permissions.DescribeAlways(s.Call(chat).Session, s.Project, s.Shapes)
		offers = append(offers, Offer{s.ID, msg.SuggestAlways.With(s.Approved), msg.SuggestAlwaysReach.With(reach), s.ProjectCode})
	}
	return offers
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
