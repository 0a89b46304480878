package commands

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"nodbot/approvals/audit"
	"nodbot/approvals/audit/report"
	"nodbot/approvals/people"
	"nodbot/approvals/policy"
	"nodbot/approvals/rich"
)

func (in *invocation) readSuggestions(ctx context.Context) error {
	f, where, err := in.logFilter("7d")
	if err != nil {
		return err
	}
	var tools []report.ToolState
	for _, s := range in.Gate.Permissions.Configured(time.Now()) {
		// A rule cannot help a tool that needs a card even when it is auto.
		if !s.NeverAuto.IsZero() {
			s.Risk = policy.High
		}
		tools = append(tools, report.ToolState{Name: s.Tool.Name, Risk: s.Risk, Level: s.Level})
	}
	// Even what is left out would tell of other chats, so they count only for someone who may see them.
	period, seesAll := f, in.Gate.People.Has(in.by.Actor, people.SeeOtherChats)
	if seesAll {
		period = audit.Filter{Since: f.Since}
	}
	suggestions, err := report.Suggest(ctx, in.Audit, f, period, tools)
	start, startErr := report.Start(ctx, in.Audit)
	if err = cmp.Or(err, startErr); err != nil {
		return problem("I could not read the log: %v. Try again in a moment.", err)
	}
	span := "the last week"
	if start.IsZero() {
		span = "the empty log"
	} else if start.After(f.Since) {
		span = "the log since " + in.Gate.Policy().Printer(time.Now()).Clock(start)
	}
	if len(suggestions) == 0 {
		in.prepared.Text = rich.Sayf("From %s in %s, I suggest no change to the policy. "+
			"I suggest auto for a tool below high risk once it has %d approvals and no objection, and off for one that nobody has used for a week.", span, where, report.MinApprovals)
		return nil
	}

	text := rich.Text{rich.Line(rich.Bold("Suggestions from " + span + " in " + where))}
	var unused, unusedRules []string
	for _, s := range suggestions {
		if s.Level == policy.Off {
			unused, unusedRules = append(unused, s.Tool), append(unusedRules, s.Config)
			continue
		}
		advice := fmt.Sprintf("It was %s. This rule would have saved %s.", s.Reason, policy.Count(s.CardsSaved, "card"))
		if len(s.Free) > 0 {
			advice += " It does not limit " + joinNames(s.Free) + "."
		}
		text = append(text, rich.Title("Auto for "+s.Tool), rich.Line(rich.Plain(advice+" Paste it into policy.tools, above "+cmp.Or(s.Above, "the tool's present rule")+":")), rich.Pre("yaml", s.Config))
	}
	if len(unused) > 0 {
		them, here := "them", ""
		if len(unused) == 1 {
			them = "it"
		}
		if !seesAll {
			here = " here"
		}
		text = append(text, rich.Title("Off for "+policy.Count(len(unused), "tool")+" that nobody used"+here),
			rich.Line(rich.Plainf("That saves no cards, but the model would no longer see %s. Paste at the top of policy.tools:", them)),
			rich.Pre("yaml", strings.Join(unusedRules[:min(len(unusedRules), mostListed)], "\n")))
		text = append(text, andMore(len(unused)-mostListed)...)
	}
	if !seesAll {
		text = append(text, rich.Block{Gap: true, Spans: []rich.Span{
			rich.Plain("I read only this chat, and a rule holds in all of them. Before pasting, have an owner check with "), rich.Code("/mcp suggest --of all"),
		}})
	}
	in.prepared.Text = text
	return nil
}
