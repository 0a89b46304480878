package config

import (
	"strings"

	"nodbot/approvals/args"
	"nodbot/approvals/policy/match"
)

func asConditions(into *match.Conditions) value {
	return as(mapOf(ref("matcher")), into, (*node).conditions)
}

func (n *node) conditions() match.Conditions {
	if n.absent() {
		return nil
	}
	conditions := match.Conditions{}
	for _, e := range n.pairs() {
		if e.key == "" || strings.ContainsAny(e.key, "*") {
			n.failAt(e.line, "%s: %.60q is not an argument's name; write it out, such as path or edits.newText", n.name, e.key)
		}
		conditions[e.key] = e.value.matcher()
	}
	return conditions
}

func (n *node) matcher() match.Matcher {
	switch {
	case n.says("any"):
		return match.Any()
	case n.kind == scalar:
		if strings.Contains(n.raw, "*") {
			n.warn(`a bare value must be equal, * included; for a pattern write {glob: "…"}`)
		}
		return match.Equals(n.json())
	case n.kind == list:
		return n.test((*node).oneOf)
	case len(n.entries) == 0:
		n.fail("this has no matcher; write a value, any, or one such as {under: docs}")
	}
	var tests []match.Matcher
	matcherKeys(&tests).read(n)
	if len(tests) == 0 {
		return match.Matcher{}
	}
	return match.AllOf(tests[0], tests[1:]...)
}

// matcherKeys add to tests, all of which must hold.
func matcherKeys(tests *[]match.Matcher) table {
	asTest := func(s shape, read func(*node) match.Matcher) value {
		return value{s, func(n *node) { *tests = append(*tests, n.test(read)) }}
	}
	asAnyOf := func(read func(string) (match.Matcher, error)) value {
		return asTest(textsShape, func(n *node) match.Matcher {
			choices := each(n, func(item *node) match.Matcher { return parse(item, match.Matcher{}, read) })
			return match.AnyOf(choices[0], choices[1:]...)
		})
	}
	return table{
		{"any", asTest(flagShape, func(n *node) match.Matcher {
			if !parse(n, true, parseFlag) {
				n.fail("this can only be true; to bar an argument, leave it out of args")
			}
			return match.Any()
		}), "Any value."},
		{"equals", value{shape{}, func(n *node) { *tests = append(*tests, match.Equals(n.json())) }}, "Exactly this value."},
		{"one_of", asTest(shape{}, (*node).oneOf), "One of these values."},
		{"glob", asAnyOf(match.Glob), "The whole value, with * and **."},
		{"regex", asAnyOf(match.Regex), "The whole value, in RE2 syntax."},
		{"under", asAnyOf(match.Under), "A folder."},
		{"host", asAnyOf(func(host string) (match.Matcher, error) { return match.Host(host) }), "A URL's host."},
		{"max", asTest(either(typed("number"), ref("variable")), func(n *node) match.Matcher {
			return parse(n, match.Matcher{}, func(text string) (match.Matcher, error) {
				number, _ := args.ParseValue([]byte(plainNumber(text))) // Max refuses what is no number
				return match.Max(number)
			})
		}), "A number, at most this."},
		{"not", asTest(ref("matcher"), func(n *node) match.Matcher { return match.Not(n.matcher()) }), "What this matcher refuses."},
	}
}

func (n *node) test(read func(*node) match.Matcher) match.Matcher {
	if len(n.list()) == 0 {
		n.fail("this has no value; give one")
		return match.Matcher{}
	}
	return read(n)
}

func (n *node) oneOf() match.Matcher { return match.OneOf(each(n, (*node).json)...) }
