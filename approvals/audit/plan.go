package audit

import "strings"

// PlanTool is what a plan is called, by the model and in the log.
const PlanTool = "run_plan"

// IsPlan reports whether the entry is about a whole plan, or a plan's undo.
// People decide the plan, once, and its steps are the calls.
func (e Entry) IsPlan() bool {
	return e.Server == "" && e.Plan == "" && strings.TrimPrefix(e.Tool, "undo:") == PlanTool
}
