// Package sql tells what SQL text does, without running it and without knowing whether
// PostgreSQL, MySQL or SQLite will.
//
// Invariants:
//   - A statement is Read only if its verb and every function that it calls are known to be harmless.
//   - Where dialects would split the text differently, the answer includes Unknown.
//   - Time and memory are linear in the text.
//
// It sees the text alone: a view, a trigger or an overloaded function can do more than the text says.
package sql

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// Text past a limit is Unknown.
const (
	MaxBytes   = 256 << 10
	MaxNesting = 64
	// maxFindings bounds what is reported of one statement.
	maxFindings = 32
)

// Judge returns what text does, in order. The result is never empty.
func Judge(text string) []Statement {
	unknown := Statement{Effect: Unknown, Text: text}
	if len(text) > MaxBytes || !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
		return []Statement{unknown}
	}
	text = strings.TrimPrefix(text, "\uFEFF")
	found := judgeAll(text, scan(text, false))
	if len(found) == 0 {
		return []Statement{unknown}
	}
	// The text is read both ways, so that PostgreSQL's #> and #>> need no card.
	if strings.Contains(text, "#") && !sameEffects(found, judgeAll(text, scan(text, true))) {
		return append(found, unknown)
	}
	return found
}

func sameEffects(a, b []Statement) bool {
	return slices.EqualFunc(a, b, func(a, b Statement) bool { return a.Effect == b.Effect })
}

func judgeAll(text string, all tokens) []Statement {
	var found []Statement
	begun := -1 // where in found a transaction began
	// psql -c runs backticks anywhere after a command, and to the mysql client \d sets the delimiter of what follows.
	backticks, described := strings.Contains(text, "`"), false
	for _, ts := range split(all) {
		first, source := len(found), strings.TrimSpace(text[ts[0].start:ts[len(ts)-1].end])
		doubt := backticks && strings.HasPrefix(source, `\`)
		if ts[0].kind == command {
			found = append(found, judgeCommand(source))
			described = described || strings.HasPrefix(source, `\d`)
		} else {
			found = append(found, judgeStatement(ts)...)
			doubt = described || slices.ContainsFunc(ts, func(t token) bool { return t.doubt })
		}
		if doubt {
			found = append(withoutReads(found, first), Statement{Effect: Unknown})
		}
		for i := first; i < len(found); i++ {
			found[i].Text = source
		}
		// Half a transaction outlasts the call, or settles the work of another.
		switch {
		case begins(ts):
			begun = first
		case ends(ts) && begun >= 0 && found[begun].Effect == Change && found[first].Effect == Change:
			found[begun].Effect, found[first].Effect, begun = Read, Read, -1
		}
	}
	return found
}

func withoutReads(found []Statement, from int) []Statement {
	return append(found[:from], slices.DeleteFunc(found[from:], func(s Statement) bool { return s.Effect == Read })...)
}

func split(all tokens) []tokens {
	var statements []tokens
	start := 0
	cut := func(end, next int) {
		if end > start {
			statements = append(statements, all[start:end])
		}
		start = next
	}
	for i, t := range all {
		if t.kind == command {
			cut(i+1, i+1)
		} else if t.is(";") {
			cut(i, i+1)
		}
	}
	cut(len(all), len(all))
	return statements
}

func judgeStatement(ts tokens) []Statement {
	if ts.nesting() > MaxNesting {
		return []Statement{{Effect: Unknown}}
	}
	var f findings
	f.statement(ts)
	f.secrets(ts)
	if len(f) > 1 {
		return withoutReads(f, 0)
	}
	return f
}

// findings is what one statement does. At most one of them is Read.
type findings []Statement

func (f *findings) add(s Statement) {
	if len(*f) >= maxFindings {
		s = Statement{Effect: s.Effect}
	}
	if !slices.Contains(*f, s) {
		*f = append(*f, s)
	}
}
