package agent

import (
	"encoding/json"
	"fmt"

	"nodbot/approvals/args"
	"nodbot/approvals/calls"
)

func runPlanDefinition() Definition {
	about := fmt.Sprintf("Make up to %d tool calls in order, on one approval card. Use it for a change of several steps whose arguments you know now. "+
		"It stops at the first step that fails.", calls.MaxSteps)
	return Definition{runPlan, about,
		json.RawMessage(`{"type":"object","properties":{"title":{"type":"string","description":"What the plan achieves"},` +
			`"steps":{"type":"array","items":{"type":"object","properties":{"tool":{"type":"string"},` +
			`"arguments":{"type":"object","additionalProperties":true}},"required":["tool","arguments"]}}},"required":["title","steps"]}`)}
}

// plan reads run_plan, whose steps are held to the same rules as direct calls.
func (b Toolbox) plan(arguments args.Value) Action {
	const form = `{"tool": NAME, "arguments": {…}}`
	list, _ := arguments.Get("steps")
	if list.Kind != args.Array || len(list.Items) == 0 {
		return refuse("run_plan needs steps, a list of %s", form)
	} else if len(list.Items) > calls.MaxSteps {
		return refuse("a plan may hold %d steps, and this one has %d; split it", calls.MaxSteps, len(list.Items))
	}
	action := Action{Kind: Plan, Args: list, Text: textOf(arguments, "title"), Reason: textOf(arguments, reasonArgument)}
	for i, item := range list.Items {
		if item.Kind != args.Object || len(item.Without("tool").Without("arguments").Without(reasonArgument).Fields) > 0 {
			return refuse("step %d must be %s", i+1, form)
		}
		inner, err := args.Parse([]byte(innerArguments(item)))
		if err != nil {
			return refuse("step %d: %v", i+1, err)
		}
		step := b.run(textOf(item, "tool"), inner)
		if step.Kind != Run {
			return refuse("step %d names no tool", i+1)
		}
		action.Steps = append(action.Steps, step)
	}
	return action
}
