// Package judge works out what a tool call does from its arguments.
package judge

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"nodbot/approvals/effects/files"
	"nodbot/approvals/effects/programs"
	"nodbot/approvals/effects/shell"
)

// Judge judges calls. The zero Judge knows the built-in programs. It is safe for concurrent use.
type Judge struct {
	tables *programs.Tables
}

// Load returns a Judge that knows the tables in a folder too. Their examples must hold.
func Load(dir string) (Judge, error) {
	tables, err := programs.Load(dir)
	if err != nil {
		return Judge{}, err
	}
	j := Judge{tables}
	for _, name := range slices.Sorted(maps.Keys(tables.Own())) {
		if program := tables.Own()[name]; program.Name == name {
			err = errors.Join(err, j.checkExamples(program))
		}
	}
	if err != nil {
		return Judge{}, err
	}
	return j, nil
}

var examplePlace = files.Place{Cwd: "/home/dev/app", Project: "/home/dev/app", Home: "/home/dev"}

func (j Judge) checkExamples(program *programs.Program) (err error) {
	for _, example := range program.Examples {
		report := shell.Judge(example.Command, examplePlace, j.tables)
		if report.Effects == example.Effects {
			continue
		}
		why := ""
		for _, part := range report.Parts {
			if part.Cause.Kind != "" {
				why = fmt.Sprintf(" (%s: %s)", part.Cause.Kind, part.Cause.Subject)
			}
		}
		err = errors.Join(err, fmt.Errorf("%s: the example %q is [%s]%s, not [%s]; mend the table or the example",
			example.Where, example.Command, report.Effects, why, example.Effects))
	}
	return err
}
