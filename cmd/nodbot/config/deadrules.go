package config

import (
	"fmt"
	"maps"
	"slices"

	"nodbot/approvals/args"
	"nodbot/approvals/msg"
	"nodbot/approvals/policy"
	"nodbot/approvals/policy/match"
	"nodbot/approvals/tools"
)

// ruleChat only warns of a chat that is not listed, since one can be added from the chat.
func (n *node) ruleChat() string {
	id := n.chat()
	if id != "" && !slices.Contains(n.Policy.Chats, id) {
		n.warn("%s is not in chats, so this rule never matches there; mend the id, or add it to chats", id)
	}
	return id
}

// unknownArguments warns of each `when` on an argument that none of its rule's tools has.
func unknownArguments(rules []policy.Rule, catalog tools.Catalog) (warnings []string) {
	schemas := schemasByPattern(rules, catalog)
	for _, rule := range rules {
		matched := schemas[rule.Match]
		for _, name := range slices.Sorted(maps.Keys(rule.When)) {
			if len(matched) > 0 && !slices.ContainsFunc(matched, func(schema args.Value) bool { return match.MayHave(schema, name) }) {
				warnings = append(warnings, fmt.Sprintf("%s: the rule for %s can never match as meant, because none of its tools has the argument %q that `when` tests; %s",
					rule.Source, rule.Match, name, adviseArgument(name, matched)))
			}
		}
	}
	return warnings
}

// schemasByPattern gives each pattern that has a rule with `when` the schemas of its tools.
func schemasByPattern(rules []policy.Rule, catalog tools.Catalog) map[match.Pattern][]args.Value {
	schemas := map[match.Pattern][]args.Value{}
	var oneEach []policy.Rule
	for _, rule := range rules {
		if _, seen := schemas[rule.Match]; !seen && len(rule.When) > 0 {
			schemas[rule.Match], oneEach = nil, append(oneEach, rule)
		}
	}
	index := policy.NewRules(oneEach)
	for _, tool := range catalog.Tools {
		schema, _ := args.Parse(tool.InputSchema) // one that cannot be read may have anything
		for _, rule := range index.For(tool.Name) {
			schemas[rule.Match] = append(schemas[rule.Match], schema)
		}
	}
	return schemas
}

func adviseArgument(name string, schemas []args.Value) string {
	var names []string
	for _, schema := range schemas {
		properties, _ := schema.Get("properties")
		for _, property := range properties.Fields {
			names = append(names, property.Name)
		}
	}
	if nearest := policy.Nearest(name, names); nearest != "" {
		return "did you mean " + nearest + "?"
	} else if len(names) == 0 {
		return "they take none"
	}
	slices.Sort(names)
	return "they take " + msg.And(slices.Compact(names)).String()
}
