package match

import (
	"slices"
	"strings"

	"nodbot/approvals/args"
)

// MayHave reports whether a call that fits a tool's schema may have what a condition on that name reads.
// Where the schema leaves it open, it may.
func MayHave(schema args.Value, name string) bool {
	read := readName(name)
	properties, _ := schema.Get("properties")
	isPath := func(f args.Field) bool {
		return readName(f.Name).path || slices.Contains([]string{"source", "destination"}, f.Name)
	}
	return read.anyPath && slices.ContainsFunc(properties.Fields, isPath) || mayHave(schema, read.steps)
}

func mayHave(schema args.Value, steps []string) bool {
	if len(steps) == 0 {
		return true
	}
	if items, isList := schema.Get("items"); isList {
		return mayHave(items, steps)
	}
	properties, listed := schema.Get("properties")
	more, hasMore := schema.Get("additionalProperties")
	leavesOpen := func(f args.Field) bool {
		return slices.Contains([]string{"$ref", "allOf", "anyOf", "oneOf", "then", "patternProperties"}, f.Name)
	}
	if !listed || hasMore && more.Text != "false" || slices.ContainsFunc(schema.Fields, leavesOpen) {
		return true
	}
	return slices.ContainsFunc(properties.Fields, func(f args.Field) bool {
		return strings.EqualFold(f.Name, steps[0]) && mayHave(f.Value, steps[1:])
	})
}
