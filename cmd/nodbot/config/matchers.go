package config

import (
	"strings"

	"nodbot/approvals/args"
	"nodbot/approvals/policy"
)

func asConditions(into *policy.Conditions) value {
	return as(mapOf(ref("matcher")), into, (*node).conditions)
}

func (n *node) conditions() policy.Conditions {
	if n.absent() {
		return nil
	}
	conditions := policy.Conditions{}
	for _, e := range n.pairs() {
		if e.key == "" || strings.ContainsAny(e.key, "*") {
			n.failAt(e.line, "%s: %.60q is not an argument's name; write it out, such as path or edits.newText", n.name, e.key)
		}
		conditions[e.key] = e.value.matcher()
	}
	return conditions
}

func (n *node) matcher() policy.Matcher {
	switch {
	case n.says("any"):
		return policy.Any()
	case n.kind == scalar:
		if strings.Contains(n.raw, "*") {
			n.warn(`a bare value must be equal, * included; for a pattern write {glob: "…"}`)
		}
		return policy.Equals(n.json())
	case n.kind == list:
		return n.test((*node).oneOf)
	case len(n.entries) == 0:
		n.fail("this has no matcher; write a value, any, or one such as {under: docs}")
	}
	var tests []policy.Matcher
	matcherKeys(&tests).read(n)
	if len(tests) == 0 {
		return policy.Matcher{}
	}
	return policy.AllOf(tests[0], tests[1:]...)
}

// matcherKeys add to tests, all of which must hold.
func matcherKeys(tests *[]policy.Matcher) table {
	asTest := func(s shape, read func(*node) policy.Matcher) value {
		return value{s, func(n *node) { *tests = append(*tests, n.test(read)) }}
	}
	asAnyOf := func(read func(string) (policy.Matcher, error)) value {
		return asTest(textsShape, func(n *node) policy.Matcher {
			choices := each(n, func(item *node) policy.Matcher { return parse(item, policy.Matcher{}, read) })
			return policy.AnyOf(choices[0], choices[1:]...)
		})
	}
	return table{
		{"any", asTest(flagShape, func(n *node) policy.Matcher {
			if !parse(n, true, parseFlag) {
				n.fail("this can only be true; to bar an argument, leave it out of args")
			}
			return policy.Any()
		}), "Any value."},
		{"equals", value{shape{}, func(n *node) { *tests = append(*tests, policy.Equals(n.json())) }}, "Exactly this value."},
		{"one_of", asTest(shape{}, (*node).oneOf), "One of these values."},
		{"glob", asAnyOf(policy.Glob), "The whole value, with * and **."},
		{"regex", asAnyOf(policy.Regex), "The whole value, in RE2 syntax."},
		{"under", asAnyOf(policy.Under), "A folder."},
		{"host", asAnyOf(func(host string) (policy.Matcher, error) { return policy.Host(host) }), "A URL's host."},
		{"max", asTest(either(typed("number"), ref("variable")), func(n *node) policy.Matcher {
			return parse(n, policy.Matcher{}, func(text string) (policy.Matcher, error) {
				number, _ := args.ParseValue([]byte(plainNumber(text))) // Max refuses what is no number
				return policy.Max(number)
			})
		}), "A number, at most this."},
		{"not", asTest(ref("matcher"), func(n *node) policy.Matcher { return policy.Not(n.matcher()) }), "What this matcher refuses."},
	}
}

func (n *node) test(read func(*node) policy.Matcher) policy.Matcher {
	if len(n.list()) == 0 {
		n.fail("this has no value; give one")
		return policy.Matcher{}
	}
	return read(n)
}

func (n *node) oneOf() policy.Matcher { return policy.OneOf(each(n, (*node).json)...) }
