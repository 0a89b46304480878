package calls

import (
	"slices"
	"strings"

	"nodbot/approvals/audit"
	"nodbot/approvals/msg"
	"nodbot/approvals/policy"
)

// PlanTool is what a plan is called, by the model and in the log.
const PlanTool = audit.PlanTool

// MaxSteps is the most steps in one plan.
const MaxSteps = 20

// HasOwnCard reports whether people were asked about this very call. A step's Card only holds its preview.
func (c Call) HasOwnCard() bool { return c.Card != nil && c.Plan == "" }

// Fingerprint is equal for calls that ask for the same: for plans, the same steps.
func (c Call) Fingerprint() string {
	if c.Kind != PlanCall {
		return c.Request.Fingerprint()
	}
	all := []string{PlanTool}
	for _, step := range c.Kept() {
		all = append(all, step.Fingerprint())
	}
	return strings.Join(all, " ")
}

// Title is the model's name for a plan.
func (c Call) Title() string {
	title, _ := c.Args.Get("title")
	return title.Text
}

// Dropped reports whether an approver took the step out of its plan.
func (c Call) Dropped() bool { return c.Detail.Is(msg.StepDropped) }

// Kept returns a plan's steps, less those that were dropped.
func (c Call) Kept() []Call { return slices.DeleteFunc(slices.Clone(c.Steps), Call.Dropped) }

// MayDropStep reports whether the call is a waiting plan with a step to spare.
func (c Call) MayDropStep() bool { return c.State == Pending && !c.IsUndo() && len(c.Kept()) > 1 }

// Asked returns the tool calls that a no to this call is a no to: itself, or the steps that needed its card.
func (c Call) Asked() []Call {
	if c.Kind == ToolCall {
		return []Call{c}
	}
	return slices.DeleteFunc(c.Kept(), func(step Call) bool {
		return step.Kind != ToolCall || step.Terms.Level == policy.Auto && step.Terms.Fuse == ""
	})
}

// AskedTools names their tools, each once.
func (c Call) AskedTools() (names []string) {
	for _, asked := range c.Asked() {
		if !slices.Contains(names, asked.Tool) {
			names = append(names, asked.Tool)
		}
	}
	return names
}
