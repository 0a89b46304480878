package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"nodbot/approvals/policy"
	"nodbot/approvals/redact"
)

const maxFaultsShown = 50

// loader builds one Config, and goes on past a fault to find the others.
type loader struct {
	*Config
	file, text string
	getenv     func(string) (string, bool)

	faults, cautions []remark
	// broken means that the file's structure could not be read.
	broken bool
	// dormant is set within a disabled server, whose variables need not be set.
	dormant bool
	secrets redact.Set
	// rules and schedules are read last, since they refer to all the rest.
	rules, schedules *node
	tokenHolders     map[string]string
}

type remark struct {
	line int
	text string
}

func (l *loader) source(line int) policy.Source { return policy.Source{File: l.file, Line: line} }

// failAt says nothing once the loader has given up: what it would find then is not in the file.
func (l *loader) failAt(line int, format string, a ...any) {
	if !l.broken {
		l.faults = append(l.faults, remark{line, fmt.Sprintf(format, a...)})
	}
}

// warnAt warns of a section, which may be absent.
func (l *loader) warnAt(section *node, text string) {
	caution := remark{text: text}
	if section != nil {
		caution.line = section.line
	}
	l.cautions = append(l.cautions, caution)
}

func (l *loader) render(remarks []remark) []string {
	slices.SortStableFunc(remarks, func(a, b remark) int { return cmp.Compare(a.line, b.line) })
	var lines []string
	seen := map[remark]bool{}
	for _, r := range remarks {
		if !seen[r] {
			seen[r] = true
			lines = append(lines, l.source(r.line).String()+": "+r.text)
		}
	}
	return lines
}

func (l *loader) failure() error {
	if len(l.faults) == 0 {
		return nil
	}
	l.blameCharacters()
	lines := l.render(l.faults)
	if more := len(lines) - maxFaultsShown; more > 0 {
		lines = append(lines[:maxFaultsShown], fmt.Sprintf("%s: and %d more faults", l.file, more))
	}
	return errors.New(strings.Join(lines, "\n"))
}

// suggest is the fix for a word that is none of the choices.
func suggest(word string, choices []string) string {
	if nearest := policy.Nearest(word, choices); nearest != "" {
		return "did you mean " + nearest + "?"
	}
	const most = 24
	if len(choices) > most {
		choices = append(slices.Clone(choices[:most]), "…")
	}
	return "use one of: " + strings.Join(choices, ", ")
}
