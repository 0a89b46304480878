package judge

import (
	"testing"

	"nodbot/approvals/effects/programs"
)

func TestExamplesOfBuiltInTables(t *testing.T) {
	all, err := programs.BuiltIn()
	if err != nil {
		t.Error(err)
	}
	for _, program := range all {
		t.Run(program.Name, func(t *testing.T) {
			if err := (Judge{}).checkExamples(program); err != nil {
				t.Error(err)
			}
		})
	}
}
