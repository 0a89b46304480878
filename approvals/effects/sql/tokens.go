package sql

import (
	"slices"
	"strings"
)

// is reports whether t is one of these keywords or symbols.
func (t token) is(texts ...string) bool { return t.kind <= word && slices.Contains(texts, t.lower) }

func (t token) in(keywords set) bool { return t.kind == word && keywords[t.lower] }

func (t token) isName() bool { return t.kind == word || t.kind == quoted }

// tokens is a statement or a part of one.
type tokens []token

// at returns the zero token past either end, so that looking around needs no checks.
func (ts tokens) at(i int) token {
	if i < 0 || i >= len(ts) {
		return token{}
	}
	return ts[i]
}

func (ts tokens) has(texts ...string) bool {
	return slices.ContainsFunc(ts, func(t token) bool { return t.is(texts...) })
}

// past returns the first index from i on that holds none of these keywords.
func (ts tokens) past(i int, keywords set) int {
	for ts.at(i).in(keywords) {
		i++
	}
	return i
}

// outer returns the index of the first of these keywords outside parentheses, or -1.
func (ts tokens) outer(keywords ...string) int {
	depth := 0
	for i, t := range ts {
		switch {
		case t.is("("):
			depth++
		case t.is(")"):
			depth--
		case depth == 0 && t.is(keywords...) && !ts.at(i-1).is("."):
			return i
		}
		if depth < 0 {
			break
		}
	}
	return -1
}

// names returns the dotted names that are listed from i on: "public.orders, items".
func (ts tokens) names(i int) string {
	var b strings.Builder
	for separator := ""; ; i += 2 {
		bracketed := ts.at(i).is("[") && ts.at(i+2).is("]")
		if bracketed {
			i++
		}
		if !ts.at(i).isName() && ts.at(i).kind != literal {
			return b.String()
		}
		b.WriteString(separator + ts[i].text)
		if bracketed {
			i++
		}
		switch {
		case ts.at(i + 1).is("."):
			separator = "."
		case ts.at(i + 1).is(","):
			separator = ", "
		default:
			return b.String()
		}
	}
}

// nesting returns how deep parentheses go.
func (ts tokens) nesting() int {
	depth, deepest := 0, 0
	for _, t := range ts {
		if t.is("(") {
			depth++
		} else if t.is(")") {
			depth = max(0, depth-1)
		}
		deepest = max(deepest, depth)
	}
	return deepest
}

type set map[string]bool

func setOf(words string) set {
	s := set{}
	for w := range strings.FieldsSeq(words) {
		s[w] = true
	}
	return s
}
