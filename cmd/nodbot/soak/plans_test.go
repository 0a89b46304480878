package soak

import (
	"fmt"
	"strings"

	"nodbot/approvals/audit"
)

func planOf(steps []*call) string {
	list := make([]string, len(steps))
	for i, c := range steps {
		list[i] = fmt.Sprintf(`{"tool":%q,"arguments":{"mark":%q}}`, c.tool, c.mark)
	}
	return `call run_plan {"title":"All of it","steps":[` + strings.Join(list, ",") + `]}`
}

// notePlan counts a vote on a plan as one on each of its steps, whose courses are then judged like any call's.
func notePlan(byID map[string]*story, e audit.Entry) {
	if e.Event != audit.Voted {
		return
	}
	for _, s := range byID {
		if s.plan == e.Call {
			s.steps = append(s.steps, string(e.Event)+":"+string(e.Result))
		}
	}
}

// judgePlan demands more than a reply's order: even an auto step runs only once the one before has succeeded.
func (w *world) judgePlan(in *scene, steps []*call, stories map[string][]*story) {
	for i := 1; in.planned && i < len(steps); i++ {
		before, c := steps[i-1], steps[i]
		c.pastRefusal = before.pastRefusal || len(stories[before.mark]) == 1 && stories[before.mark][0].end == audit.Blocked
		if c.ran > 0 && len(stories[before.mark]) == 1 && (stories[before.mark][0].end != audit.Succeeded || c.arrived < before.answered) {
			w.breach(c.mark, "the step ran, though the one before had not succeeded")
		}
	}
}

// compareStep says how the receipt of a step's plan differs from the log.
func (w *world) compareStep(r *request, s *story) (wrong string) {
	receipts := 0
	for _, m := range w.find(r.room, "Call "+s.plan) {
		switch {
		case asks(m) || strings.Contains(m.Text, voidCopy):
		case strings.HasPrefix(m.Text, "⏳") || strings.HasPrefix(m.Text, "✅") && s.end != audit.Succeeded:
			return fmt.Sprintf("step %s ended as %s, and its plan's card says otherwise", s.id, s.end)
		default:
			receipts++
		}
	}
	if receipts == 0 && s.count("requested") > 0 {
		return fmt.Sprintf("plan %s has no receipt", s.plan)
	}
	return ""
}
