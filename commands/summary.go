package commands

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"nodbot/approvals/audit"
	"nodbot/approvals/audit/report"
	"nodbot/approvals/calls"
	"nodbot/approvals/policy"
	"nodbot/approvals/rich"
)

type resultName struct {
	result audit.Result
	words  string
}

var resultNames = []resultName{
	{audit.ApprovedByUser, "approved"}, {audit.Auto, "auto"}, {audit.ByGrant, "by grant"}, {audit.RejectedByUser, "rejected"},
	{audit.Timeout, "timed out"}, {audit.Blocked, "blocked"},
	{audit.Succeeded, "succeeded"}, {audit.Released, "released"}, {audit.Failed, "failed"}, {audit.Unknown, "unknown"},
	{audit.Cancelled, "cancelled"},
}

func nameOf(result audit.Result) string {
	if i := slices.IndexFunc(resultNames, func(n resultName) bool { return n.result == result }); i >= 0 {
		return resultNames[i].words
	}
	return string(result)
}

func tally(counts map[audit.Result]int) string {
	var parts []string
	for _, name := range resultNames {
		if n := counts[name.result]; n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, name.words))
		}
	}
	return strings.Join(parts, ", ")
}

// briefly spells a short span of time: "0.4 s", "12 s", "3 min".
func briefly(d time.Duration) string {
	switch {
	case d < 10*time.Second:
		return fmt.Sprintf("%.1f s", d.Seconds())
	case d < 2*time.Minute:
		return fmt.Sprintf("%.0f s", d.Seconds())
	case d < 2*time.Hour:
		return fmt.Sprintf("%.0f min", d.Minutes())
	}
	return fmt.Sprintf("%.1f h", d.Hours())
}

// mostExamples is how many refusals, and how many failures, a summary spells out.
const mostExamples = 3

func (in *invocation) describeSummary(s report.Summary, now time.Time) rich.Text {
	if s.Entries == 0 {
		longer := "7d"
		if days := int(now.Sub(s.Since).Hours() / 24); days >= 6 {
			longer = fmt.Sprintf("%dd", min(max(30, 2*days), 3650))
		}
		return rich.Text{rich.Line(rich.Plain("Nothing happened in that period. To look further back, add "), rich.Code("--since "+longer))}
	}
	text := rich.Sayf("No call was decided.")
	if s.Calls > 0 {
		text = rich.Text{rich.Line(rich.Bold(policy.Count(s.Calls, "call")), rich.Plain(" decided: "+tally(s.Decisions)))}
	}
	if outcomes := tally(s.Outcomes); outcomes != "" {
		text = append(text, rich.Line(rich.Plain("Outcomes: "+outcomes)))
	}
	if spent := describeSpending(s); spent != "" {
		text = append(text, rich.Line(rich.Plain("Spent: "+spent)))
	}

	var flags, tools, deciders, refusals, failures rich.Text
	for _, flag := range s.Flags {
		flags = append(flags, rich.Bullet(rich.Plain(DescribeFlag(flag))))
	}
	// A call that was decided before the period can have ended in it.
	used := slices.DeleteFunc(slices.Clone(s.Tools), func(tool report.ToolUse) bool { return tool.Calls == 0 })
	for _, tool := range used[:min(len(used), mostRanked)] {
		tools = append(tools, rich.Bullet(rich.Code(oneLine(tool.Tool, 100)), rich.Plain(" "+tally(tool.Decisions))))
	}
	for _, d := range s.Deciders[:min(len(s.Deciders), mostRanked)] {
		pace := "typically in"
		if d.Wait.Count == 1 {
			pace = "in"
		}
		decisions := tally(map[audit.Result]int{audit.ApprovedByUser: d.Approved, audit.RejectedByUser: d.Rejected})
		deciders = append(deciders, rich.Bullet(rich.Plainf("%s: %s, %s %s", d.Person, decisions, pace, briefly(d.Wait.Median))))
	}
	for _, e := range s.LastRefusals[:min(len(s.LastRefusals), mostExamples)] {
		refusals = append(refusals, rich.Bullet(rich.Plainf("%s, %s: “%s”", e.By, in.Gate.Policy().Printer(now).Clock(e.Time), oneLine(e.Detail, 100))))
	}
	for _, e := range slices.Concat(s.LastUnknowns, s.LastFailures[:min(len(s.LastFailures), mostExamples)]) {
		fate := map[audit.Result]string{audit.Failed: "failed", audit.Unknown: "may or may not have run"}[e.Result]
		if e.Detail != "" {
			fate += ": “" + oneLine(e.Detail, 100) + "”"
		}
		failures = append(failures, rich.Bullet(rich.Code(oneLine(e.Tool, 100)), rich.Plainf(" %s (%s)", fate, e.Call)))
	}
	return slices.Concat(text, section("⚠️ Worth a look", flags),
		section("Failures and unknowns", failures), andMore(s.Outcomes[audit.Failed]+s.Outcomes[audit.Unknown]-len(failures)),
		section("Busiest tools", tools), andMore(len(used)-len(tools)),
		section("Who decided", deciders), andMore(len(s.Deciders)-len(deciders)),
		section(policy.Count(s.Refusals, "refused attempt"), refusals), andMore(s.Refusals-len(refusals)))
}

// andMore ends a list that was cut short.
func andMore(left int) rich.Text {
	if left <= 0 {
		return nil
	}
	return rich.Text{rich.Line(rich.Italic(fmt.Sprintf("and %d more", left)))}
}

func describeSpending(s report.Summary) string {
	var parts []string
	if s.Tokens > 0 {
		parts = append(parts, policy.Count(int(s.Tokens), "token"))
	}
	for _, spent := range []struct {
		cost float64
		on   string
	}{{s.ModelCost, "the model"}, {s.ToolCost, "tools"}} {
		if spent.cost >= 0.005 {
			parts = append(parts, fmt.Sprintf("%.2f on %s", spent.cost, spent.on))
		} else if spent.cost > 0 {
			parts = append(parts, "under 0.01 on "+spent.on)
		}
	}
	return strings.Join(parts, ", ")
}

// DescribeFlag puts a flag in a sentence.
func DescribeFlag(f report.Flag) string {
	switch f.Kind {
	case report.FastApprovals:
		return fmt.Sprintf("%s %s, too fast to have read the card: %s.", f.Subject, f.Threshold, policy.Count(f.Count, "call"))
	case report.RepeatedRejections:
		return fmt.Sprintf("%s was rejected %d times. Consider turning it off.", oneLine(f.Subject, 100), f.Count)
	case report.UnattendedBurst:
		return fmt.Sprintf("%d calls ran with no card within one minute, in %s.", f.Count, f.Subject)
	}
	return f.Subject + ": " + f.Threshold
}

// describeRecent gives each call two short lines, so that a phone breaks none in an odd place.
func (in *invocation) describeRecent(recent []report.CallRecord, now time.Time) rich.Text {
	var items rich.Text
	for _, r := range recent {
		fate := cmp.Or(nameOf(r.Decision), "waiting")
		if r.Decision == audit.ByGrant && r.DecidedBy != "" {
			fate += " of " + r.DecidedBy
		} else if r.DecidedBy != "" {
			fate += " by " + r.DecidedBy
		}
		if r.Outcome != "" {
			fate += ", " + nameOf(r.Outcome)
		}
		target := calls.Request{Args: r.Args}.Target(in.Redactor)
		items = append(items, rich.Bullet(rich.Code(oneLine(r.Tool+" "+target, 100)), rich.Plain(" "+fate+"\n"),
			rich.Italic(fmt.Sprintf("%s · for %s · %s", in.Gate.Policy().Printer(now).Clock(r.Time), r.Requester, r.Call))))
	}
	if len(items) == 1 {
		return section("Latest call", items)
	}
	return section(fmt.Sprintf("Latest %d calls", len(items)), items)
}

// oneLine keeps outside text from posing as further lines of a reply.
func oneLine(s string, limit int) string {
	return rich.Abridge(strings.Join(strings.Fields(s), " "), limit)
}
