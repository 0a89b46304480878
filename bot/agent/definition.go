package agent

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"nodbot/approvals/args"
	"nodbot/approvals/rich"
	"nodbot/approvals/tools"
)

const (
	reasonArgument = "_reason"
	reasonSchema   = `{"type":"string","description":"Why this call is needed, in one sentence for the person who approves it"}`

	maxDescriptionChars = 4000
	maxBriefChars       = 160
)

// define is the tool as the model sees it.
func define(tool tools.Tool, brief bool) Definition {
	description, schema := rich.Cut(tool.Description, maxDescriptionChars), schemaOf(tool)
	if brief {
		description, schema = firstSentence(description), briefSchema(schema)
	}
	return Definition{tool.Alias, description, json.RawMessage(withReason(schema, reasonKey(tool)).JSON())}
}

func schemaOf(tool tools.Tool) args.Value {
	var schema args.Value
	if json.Unmarshal(tool.InputSchema, &schema) != nil || schema.Kind != args.Object {
		return args.Value{}.With("type", args.Text("object"))
	}
	return args.MendSchema(schema)
}

// reasonKey is _reason, with more underscores if the tool has a use for that name.
func reasonKey(tool tools.Tool) string {
	key, schema := reasonArgument, strings.ToLower(schemaOf(tool).JSON())
	for strings.Contains(schema, `"`+key+`"`) {
		key = "_" + key
	}
	return key
}

// withReason declares the reason as a property, which "additionalProperties":
// false allows. It comes first, so that a model writes it before long content.
func withReason(schema args.Value, key string) args.Value {
	reason, _ := args.ParseValue([]byte(reasonSchema)) // a constant
	properties, _ := schema.Get("properties")
	required, _ := schema.Get("required")
	return schema.
		With("properties", args.Value{Fields: slices.Concat([]args.Field{{Name: key, Value: reason}}, properties.Fields)}).
		With("required", args.Value{Kind: args.Array, Items: slices.Concat([]args.Value{args.Text(key)}, required.Items)})
}

// briefSchema cuts each description in a schema to its first sentence.
func briefSchema(v args.Value) args.Value {
	v.Items, v.Fields = slices.Clone(v.Items), slices.Clone(v.Fields)
	for i, item := range v.Items {
		v.Items[i] = briefSchema(item)
	}
	for i, field := range v.Fields {
		_, isSchema := field.Value.Get("type")
		switch {
		case field.Name == "description" && field.Value.Kind == args.String:
			v.Fields[i].Value = args.Text(firstSentence(field.Value.Text))
		case isSchema || !slices.Contains([]string{"const", "default", "enum"}, field.Name): // those hold data
			v.Fields[i].Value = briefSchema(field.Value)
		}
	}
	return v
}

func firstSentence(s string) string {
	s, _, _ = strings.Cut(strings.TrimSpace(s), "\n\n")
	s = rich.OneLine(s, maxBriefChars)
	for i, r := range s {
		switch {
		case r == '。':
			return s[:i] + "。"
		case strings.HasPrefix(s[i:], ". ") && !strings.HasSuffix(s[:i], "e.g") && !strings.HasSuffix(s[:i], "i.e"):
			return s[:i+1]
		}
	}
	return s
}

func listDefinitions(definitions []Definition) string {
	var out strings.Builder
	out.WriteString("Use these with call_tool.")
	for _, d := range definitions {
		fmt.Fprintf(&out, "\n\n%s: %s\nArguments: %s", d.Name, d.Description, d.Schema)
	}
	return out.String()
}
