package commands

import (
	"fmt"
	"slices"
	"time"

	"nodbot/approvals/audit"
	"nodbot/approvals/audit/report"
	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/rich"
)

// results are in the order in which a tally gives them.
var results = []audit.Result{
	audit.ApprovedByUser, audit.Auto, audit.ByGrant, audit.RejectedByUser, audit.Timeout, audit.Blocked,
	audit.Succeeded, audit.Released, audit.Failed, audit.Unknown, audit.Cancelled,
}

// nameOf is a result in the glossary's words.
func nameOf(result audit.Result) msg.Message {
	return map[audit.Result]msg.Message{
		audit.ApprovedByUser: msg.Word(calls.Approved), audit.RejectedByUser: msg.Word(calls.Rejected),
		audit.ByGrant: msg.ResultByGrant, audit.Timeout: msg.ResultTimedOut,
	}[result].Or(msg.Word(result))
}

func tally(counts map[audit.Result]int) (list msg.Message) {
	for _, result := range results {
		list = commas(list, when(counts[result] > 0, msg.ResultCount.With(counts[result], nameOf(result))))
	}
	return list
}

// briefly spells a short span of time: "0.4 s", "12 s", "3 min".
func briefly(d time.Duration) msg.Message {
	switch {
	case d < 10*time.Second:
		return msg.BriefSeconds.With(fmt.Sprintf("%.1f", d.Seconds()))
	case d < 2*time.Minute:
		return msg.BriefSeconds.With(fmt.Sprintf("%.0f", d.Seconds()))
	case d < 2*time.Hour:
		return msg.BriefMinutes.With(fmt.Sprintf("%.0f", d.Minutes()))
	}
	return msg.BriefHours.With(fmt.Sprintf("%.1f", d.Hours()))
}

// mostExamples is how many refusals, and how many failures, a summary spells out.
const mostExamples = 3

func (in *invocation) describeSummary(s report.Summary) rich.Text {
	if s.Entries == 0 {
		longer := 7
		if days := int(in.tx.Now().Sub(s.Since).Hours() / 24); days >= 6 {
			longer = min(max(30, 2*days), 3650)
		}
		return in.printer.Text(msg.AuditEmpty.With(longer))
	}
	outcomes, spent := tally(s.Outcomes), describeSpending(s)
	text := in.printer.Text(
		when(s.Calls > 0, msg.AuditDecided.With(s.Calls, tally(s.Decisions))).Or(msg.AuditNoCalls),
		when(!outcomes.IsZero(), msg.AuditOutcomes.With(outcomes)),
		when(!spent.IsZero(), msg.AuditSpent.With(spent)),
	)

	var flags, busiest, deciders, refusals, failures rich.Text
	for _, flag := range s.Flags {
		flags = append(flags, in.bullet(DescribeFlag(flag)))
	}
	// A call that was decided before the period can have ended in it.
	used := slices.DeleteFunc(slices.Clone(s.Tools), func(tool report.ToolUse) bool { return tool.Calls == 0 })
	for _, tool := range used[:min(len(used), mostRanked)] {
		busiest = append(busiest, in.bullet(msg.AuditToolRow.With(rich.OneLine(tool.Tool, 100), tally(tool.Decisions))))
	}
	for _, d := range s.Deciders[:min(len(s.Deciders), mostRanked)] {
		row := msg.AuditDeciderRow
		if d.Wait.Count == 1 {
			row = msg.AuditDeciderOnceRow
		}
		decisions := tally(map[audit.Result]int{audit.ApprovedByUser: d.Approved, audit.RejectedByUser: d.Rejected})
		deciders = append(deciders, in.bullet(row.With(d.Person, decisions, briefly(d.Wait.Median))))
	}
	for _, e := range s.LastRefusals[:min(len(s.LastRefusals), mostExamples)] {
		refusals = append(refusals, in.bullet(msg.AuditRefusalRow.With(e.By, e.Time, rich.OneLine(e.Detail, 120))))
	}
	for _, e := range slices.Concat(s.LastUnknowns, s.LastFailures[:min(len(s.LastFailures), mostExamples)]) {
		fate := when(e.Result == audit.Unknown, msg.AuditMayHaveRun).Or(nameOf(e.Result))
		if e.Detail != "" {
			fate = msg.AuditQuoted.With(fate, rich.OneLine(e.Detail, 120))
		}
		failures = append(failures, in.bullet(msg.AuditFailureRow.With(rich.OneLine(e.Tool, 100), fate, e.Call)))
	}
	return slices.Concat(text, in.section(msg.AuditFlags, flags),
		in.section(msg.AuditFailures, failures), in.andMore(s.Outcomes[audit.Failed]+s.Outcomes[audit.Unknown]-len(failures)),
		in.section(msg.AuditBusiest, busiest), in.andMore(len(used)-len(busiest)),
		in.section(msg.AuditDeciders, deciders), in.andMore(len(s.Deciders)-len(deciders)),
		in.section(msg.AuditRefusals.With(s.Refusals), refusals), in.andMore(s.Refusals-len(refusals)))
}

func describeSpending(s report.Summary) msg.Message {
	amount := func(cost float64) msg.Message {
		return when(cost < 0.005, msg.SpentNextToNothing).Or(msg.Text(fmt.Sprintf("%.2f", cost)))
	}
	return commas(when(s.Tokens > 0, msg.Tokens.With(int(s.Tokens))),
		when(s.ModelCost > 0, msg.SpentOnModel.With(amount(s.ModelCost))),
		when(s.ToolCost > 0, msg.SpentOnTools.With(amount(s.ToolCost))))
}

// DescribeFlag puts a flag in a sentence.
func DescribeFlag(f report.Flag) msg.Message {
	switch f.Kind {
	case report.FastApprovals:
		return msg.FlaggedFast.With(f.Subject, report.FastApproval, msg.Calls.With(f.Count))
	case report.RepeatedRejections:
		return msg.FlaggedRejections.With(rich.OneLine(f.Subject, 100), f.Count)
	case report.UnattendedBurst:
		return msg.FlaggedBurst.With(f.Count, f.Subject)
	}
	return msg.NamedRow.With(f.Subject, msg.Text(f.Threshold))
}

// describeRecent gives each call two short lines, so that a phone breaks none in an odd place.
func (in *invocation) describeRecent(recent []report.CallRecord) rich.Text {
	var items rich.Text
	for _, r := range recent {
		fate := nameOf(r.Decision)
		switch {
		case r.Decision == "":
			fate = msg.RecentWaiting
		case r.DecidedBy != "" && r.Decision == audit.ByGrant:
			fate = msg.RecentByGrantOf.With(r.DecidedBy)
		case r.DecidedBy != "":
			fate = msg.RecentDecidedBy.With(fate, r.DecidedBy)
		}
		target := calls.Request{Args: r.Args}.Target(in.Redactor)
		item := in.bullet(msg.AuditToolRow.With(rich.OneLine(r.Tool+" "+target, 100), commas(fate, when(r.Outcome != "", nameOf(r.Outcome)))))
		item.Spans = append(item.Spans, rich.Plain("\n"), rich.Italic(in.printer.String(msg.RecentDetails.With(r.Time, r.Requester, r.Call))))
		items = append(items, item)
	}
	return in.section(msg.RecentHeading.With(len(items)), items)
}
