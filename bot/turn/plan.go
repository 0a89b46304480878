package turn

import (
	"fmt"
	"slices"
	"strings"

	"nodbot/approvals/calls"
	"nodbot/approvals/tools"
	"nodbot/bot/agent"
	"nodbot/store"
)

func (s step) submitPlan(tx *store.Tx, whole calls.Request, action agent.Action) calls.Call {
	conversation := slices.Concat(s.history, s.transcript)
	steps := make([]calls.Request, len(action.Steps))
	for i, planned := range action.Steps {
		steps[i] = whole
		steps[i].Tool, steps[i].Args, steps[i].Borrowed = planned.Tool, planned.Args, borrowed(planned.Args, whole.Words, conversation)
	}
	return s.Gate.SubmitPlan(tx, whole, action.Text, steps)
}

func (r *Runner) resultOf(tx *store.Tx, call calls.Call) tools.Result {
	if call.Kind == calls.PlanCall {
		return r.planResult(tx, call)
	}
	result, _ := calls.Results.Get(tx, call.ID)
	return result
}

// planResult says how each step ended. The steps share the room of one result.
func (r *Runner) planResult(tx *store.Tx, whole calls.Call) tools.Result {
	if len(whole.Steps) == 0 {
		return tools.Result{}
	}
	const leastRoom = 300
	room := max(r.Settings().Limits.MaxResultChars/len(whole.Steps), leastRoom)
	var lines []string
	for i, step := range whole.Steps {
		outcome := "Not run: " + step.Detail.String() + "."
		if !step.Dropped() {
			result, _ := calls.Results.Get(tx, step.ID)
			outcome = r.outcome(step, result, room)
		}
		lines = append(lines, fmt.Sprintf("Step %d, %s, %s: %s", i+1, step.Tool, step.State, outcome))
	}
	return tools.Result{Texts: []string{strings.Join(lines, "\n")}, Files: stepImages(tx, whole)}
}

// stepImages are the first images that a plan's steps gave back.
func stepImages(tx *store.Tx, whole calls.Call) (images []tools.File) {
	for _, step := range whole.Steps {
		result, _ := calls.Results.Get(tx, step.ID)
		for _, file := range result.Files {
			if len(images) < agent.MaxImages && isImage(file.Data) {
				images = append(images, file)
			}
		}
	}
	return images
}
