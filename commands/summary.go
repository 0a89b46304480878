package commands

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"nodbot/approvals"
	"nodbot/approvals/audit"
	"nodbot/approvals/policy"
	"nodbot/bot/chat"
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

// Briefly spells a short span of time: "0.4 s", "12 s", "3 min".
func Briefly(d time.Duration) string {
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

func (in *invocation) describeSummary(s audit.Summary, now time.Time) chat.Text {
	if s.Entries == 0 {
		return chat.Sayf("Nothing happened in that period. For a longer one, add --since 7d.")
	}
	text := chat.Sayf("No call was decided.")
	if s.Calls > 0 {
		text = chat.Text{chat.Line(chat.Bold(policy.Count(s.Calls, "call")), chat.Plain(": "+tally(s.Decisions)))}
	}
	if outcomes := tally(s.Outcomes); outcomes != "" {
		text = append(text, chat.Line(chat.Plain("Of those allowed: "+outcomes)))
	}
	if cost := s.ModelCost + s.ToolCost; cost > 0 {
		text = append(text, chat.Line(chat.Plainf("Spent: %d tokens, at a cost of %.2f (model %.2f, tools %.2f)", s.Tokens, cost, s.ModelCost, s.ToolCost)))
	} else if s.Tokens > 0 {
		text = append(text, chat.Line(chat.Plainf("Spent: %d tokens", s.Tokens)))
	}

	var flags, tools, deciders, refusals, failures chat.Text
	for _, flag := range s.Flags[:min(len(s.Flags), mostNames)] {
		flags = append(flags, chat.Bullet(chat.Plain(describeFlag(flag))))
	}
	for _, tool := range s.Tools[:min(len(s.Tools), mostRanked)] {
		tools = append(tools, chat.Bullet(chat.Code(tool.Tool), chat.Plain(" "+tally(tool.Decisions))))
	}
	for _, d := range s.Deciders[:min(len(s.Deciders), mostRanked)] {
		deciders = append(deciders, chat.Bullet(chat.Plainf("%s: %d approved, %d rejected, typically in %s", d.Person, d.Approved, d.Rejected, Briefly(d.Wait.Median))))
	}
	for _, e := range s.LastRefusals[:min(len(s.LastRefusals), 3)] {
		refusals = append(refusals, chat.Bullet(chat.Plainf("%s %s: %s", in.Gate.Clock(e.Time, now), e.By, oneLine(e.Detail, 100))))
	}
	for _, e := range slices.Concat(s.LastUnknowns, s.LastFailures[:min(len(s.LastFailures), 3)]) {
		failures = append(failures, chat.Bullet(chat.Code(e.Call), chat.Plain(" "), chat.Code(e.Tool), chat.Plainf(" %s: %s", e.Result, oneLine(e.Detail, 100))))
	}
	return slices.Concat(text, section("⚠️ Worth a look", flags), section("Busiest tools", tools), section("Who decided", deciders),
		section("Failures and unknowns", failures), section(fmt.Sprintf("Refused attempts: %d", s.Refusals), refusals))
}

func describeFlag(f audit.Flag) string {
	switch f.Kind {
	case audit.FastApprovals:
		return fmt.Sprintf("%s gave %s too fast to have read the card (%s).", f.Subject, policy.Count(f.Count, "approval"), f.Threshold)
	case audit.RepeatedRejections:
		return fmt.Sprintf("%s was rejected again and again: %s. Consider turning it off.", f.Subject, policy.Count(f.Count, "time"))
	case audit.UnattendedBurst:
		return fmt.Sprintf("A burst of %s ran unattended within a minute, in %s.", policy.Count(f.Count, "call"), f.Subject)
	}
	return f.Subject + ": " + f.Threshold
}

func (in *invocation) describeRecent(recent []audit.CallRecord, now time.Time) (items chat.Text) {
	for _, r := range recent {
		fate := cmp.Or(nameOf(r.Decision), "waiting")
		if r.Decision == audit.ByGrant {
			fate += " of " + r.DecidedBy
		} else if r.DecidedBy != "" {
			fate += " by " + r.DecidedBy
		}
		if r.Outcome != "" {
			fate += ", " + nameOf(r.Outcome)
		}
		target := in.Gate.Target(approvals.Call{Request: approvals.Request{Args: r.Args}})
		items = append(items, chat.Bullet(chat.Plain(in.Gate.Clock(r.Time, now)+" "), chat.Code(oneLine(r.Tool+" "+target, 100)),
			chat.Plainf(" for %s: %s (%s)", r.Requester, fate, r.Call)))
	}
	return items
}

// oneLine keeps outside text from posing as further lines of a reply.
func oneLine(s string, limit int) string {
	return chat.Abridge(strings.Join(strings.Fields(s), " "), limit)
}
