// Package plan says what follows for a plan from its steps: its terms, its route and its end.
//
// Invariants:
//   - A plan asks for no less than any of its steps would alone.
//   - It succeeds only if every step that was not dropped does.
package plan

import (
	"cmp"
	"slices"
	"strings"

	"nodbot/approvals/calls"
	"nodbot/approvals/effects"
	"nodbot/approvals/msg"
	"nodbot/approvals/policy"
)

var risks = []policy.Risk{policy.Low, policy.Medium, policy.High}

// Sum gives a plan the effects and the strictest terms of its steps.
func Sum(whole *calls.Call) {
	var terms calls.Terms
	var parts []effects.Part
	whole.StepIDs = nil
	for _, step := range whole.Steps {
		whole.StepIDs = append(whole.StepIDs, step.ID)
	}
	for _, step := range whole.Kept() {
		t := step.Terms
		terms.Quorum, terms.Timeout = policy.Strictest(terms.Quorum, t.Quorum), min(cmp.Or(terms.Timeout, t.Timeout), t.Timeout)
		if slices.Index(risks, t.Risk) > slices.Index(risks, terms.Risk) {
			terms.Risk = t.Risk
		}
		if t.Fuse != "" && (terms.Fuse == "" || t.Alarm && !terms.Alarm) {
			terms.Fuse, terms.Alarm, terms.Reason = t.Fuse, t.Alarm, t.Reason
		}
		parts = append(parts, step.Effects.Parts...)
	}
	whole.Terms, whole.Effects = terms, effects.NewReport(parts...).Brief()
}

// Label joins those of the steps' servers, so that a plan which starts on staging does not pass for one that stays there.
func Label(whole calls.Call) string {
	var labels []string
	for _, step := range whole.Kept() {
		if label := step.Card.Label; label != "" && !slices.Contains(labels, label) {
			labels = append(labels, label)
		}
	}
	return strings.Join(labels, " + ")
}

// Rule says where a plan's card goes and whom it calls. It is refused if no place is on every step's route.
func Rule(steps []policy.Decision) (rule policy.Rule, refusal msg.Message) {
	for _, d := range steps {
		rule.Notify, rule.Escalate = union(rule.Notify, d.Rule.Notify), union(rule.Escalate, d.Rule.Escalate)
		rule.RemindBefore = max(rule.RemindBefore, d.Rule.RemindBefore)
		if route := d.Rule.Route; len(rule.Route) == 0 {
			rule.Route = slices.Clone(route)
		} else if len(route) > 0 {
			if rule.Route = slices.DeleteFunc(rule.Route, func(place string) bool { return !slices.Contains(route, place) }); len(rule.Route) == 0 {
				return rule, msg.NoCommonRoute
			}
		}
	}
	return rule, refusal
}

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

// Ending is how a plan ends, given that no further step will run.
func Ending(whole calls.Call) (calls.State, msg.Message) {
	i := slices.IndexFunc(whole.Steps, func(step calls.Call) bool {
		return !step.State.Open() && step.State != calls.Succeeded && !step.Dropped()
	})
	if i < 0 {
		return calls.Succeeded, msg.Message{}
	}
	why := msg.StoppedAtStep.With(i+1, whole.Steps[i].Detail.Or(msg.StepFailed))
	if slices.ContainsFunc(whole.Steps, func(step calls.Call) bool { return !step.Started.IsZero() }) {
		return calls.Failed, why
	}
	return calls.Cancelled, why
}
