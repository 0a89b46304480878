package report

import (
	"slices"
	"testing"
	"time"

	"nodbot/approvals/audit"
	"nodbot/store/storetest"
)

func TestAPlanCountsAsItsStepsAndOneDecision(t *testing.T) {
	whole := audit.Entry{Time: monday, Event: audit.Decided, Call: "p", Tool: audit.PlanTool, Result: audit.ApprovedByUser, DecidedBy: "lead", WaitedMS: new(int64(60_000))}
	step := whole
	step.Call, step.Plan, step.Tool, step.Server = "s", "p", "fs_write", "fs"
	entries := []audit.Entry{whole, step, step, step}
	for _, e := range entries {
		e.Event, e.Result = audit.Finished, audit.Succeeded
		entries = append(entries, e)
	}
	s := must(Summarize(t.Context(), past(t, storetest.Bolt(t), slices.Values(entries)), audit.Filter{Until: hour(1)}))
	same(t, "calls, successes and tools", []int{s.Calls, s.Outcomes[audit.Succeeded], len(s.Tools)}, []int{3, 3, 1})
	same(t, "deciders", s.Deciders, []Decider{{"lead", 1, 0, Wait{1, time.Minute, time.Minute, time.Minute}}})
}
