package standin

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"nodbot/approvals/calls"
	"nodbot/bot/agent"
)

// asPlan starts a request whose steps are to share one card.
var asPlan = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)^(?:(?:in|as) (?:one|a) plan[,:]?|plan:)\s+`) })

// respondWithPlan proposes the steps, or reports what came of them.
func respondWithPlan(r agent.Request, steps []step) agent.Message {
	if i := slices.IndexFunc(r.Turn, func(m agent.Message) bool { return m.Role == agent.Tool }); i >= 0 {
		verdict := "Done."
		if r.Turn[i].IsError {
			verdict = "The plan did not go through."
		}
		return agent.Message{Text: verdict + "\n" + block(strings.TrimSpace(fenced().ReplaceAllString(r.Turn[i].Text, "$1")))}
	}
	var list []map[string]any
	var tasks []string
	for _, s := range steps {
		if !slices.ContainsFunc(r.Tools, func(d agent.Definition) bool { return d.Name == s.tool }) {
			return agent.Message{Text: report([]step{s}, 0, false)}
		}
		list, tasks = append(list, map[string]any{"tool": s.tool, "arguments": s.arguments}), append(tasks, strings.TrimPrefix(s.tool, "fs_"))
	}
	encoded, _ := json.Marshal(map[string]any{"title": fmt.Sprint("As asked: ", strings.Join(tasks, ", ")), "steps": list}) // strings and booleans always can be
	return agent.Message{Calls: []agent.Call{{ID: "plan", Name: calls.PlanTool, Arguments: string(encoded)}}}
}
