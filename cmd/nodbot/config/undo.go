package config

import "nodbot/approvals/policy"

func inverseKeys(inverse *policy.Inverse) table {
	return table{
		{"tool", asText(&inverse.Tool, (*node).word), "The tool of the same server that reverses the call."},
		{"args", asArgumentNames(&inverse.Args), "For each argument of that tool, the call's argument that fills it."},
	}
}

func asArgumentNames(into *map[string]string) value {
	return value{mapOf(textShape), func(n *node) {
		for _, argument := range n.pairs() {
			if *into == nil {
				*into = map[string]string{}
			}
			(*into)[argument.key] = argument.value.word()
		}
	}}
}

func asInverses(into *map[string]policy.Inverse) value {
	return as(mapOf(inverseKeys(&policy.Inverse{}).shape()), into, (*node).inverses)
}

func (n *node) inverses() map[string]policy.Inverse {
	if n.absent() {
		return nil
	}
	inverses := map[string]policy.Inverse{}
	for _, e := range n.pairs() {
		var inverse policy.Inverse
		inverseKeys(&inverse).read(e.value)
		swaps := false
		for name, from := range inverse.Args {
			swaps = swaps || name != from
		}
		if inverse.Tool == "" {
			e.value.fail("an inverse is {tool: TOOL, args: {ITS_ARG: CALL_ARG}}")
		} else if inverse.Tool == e.key && !swaps {
			e.value.fail("this would repeat the call; name another tool, or swap arguments under args")
		}
		inverses[e.key] = inverse
	}
	return inverses
}
