package card_test

import (
	"fmt"
	"strings"
	"testing"

	"nodbot/approvals/calls"
	"nodbot/approvals/effects"
	"nodbot/approvals/msg"
	"nodbot/approvals/plan"
)

func TestAPlansCardFitsAndNamesEveryStep(t *testing.T) {
	for _, steps := range []int{1, 5, calls.MaxSteps} {
		for _, filler := range []string{"x", strings.Repeat("a line\\n", 300), strings.Repeat("😀\\u202e", 400), secret} {
			whole := waiting(t, `{"title":"`+filler+`"}`)
			whole.Kind, whole.Words, whole.Reason = calls.PlanCall, filler, filler
			for i := range steps {
				step := waiting(t, fmt.Sprintf(`{"path":"n%d-%s","content":"%[2]s"}`, i+1, filler))
				step.Effects = effects.NewReport(effects.Part{Effects: effects.Edit, Action: effects.Write, Targets: []string{step.Args.Fields[0].Value.Text}})
				step.Card.Preview = calls.Preview{Text: msg.Text("@@ -1 +1 @@\n" + strings.Repeat("+new\n", len(filler))), Diff: true, Hash: "seen"}
				step.Card.Label, step.Card.Warnings = "PROD", []msg.Message{msg.RejectedAlike}
				whole.Steps = append(whole.Steps, step)
			}
			whole.Steps[steps-1].Effects = effects.NewReport(effects.Part{Effects: effects.Destroy, Action: effects.Delete, Targets: []string{fmt.Sprint("n", steps, "-")}})
			plan.Sum(&whole)

			drawn := setting().Draw(whole, opened)
			text := drawn.Text().String()
			if !drawn.Text().Fits() || strings.Contains(text, secret) || !strings.Contains(drawn.Title, "Delete n") || !strings.Contains(labels(drawn), "Show all") {
				t.Errorf("%d steps of %.20q give\n%s\n%s", steps, filler, text, labels(drawn))
			}
			for i := range steps {
				if !strings.Contains(text, fmt.Sprint(" n", i+1, "-")) {
					t.Errorf("step %d of %d is missing from\n%s", i+1, steps, text)
				}
			}
		}
	}
}
