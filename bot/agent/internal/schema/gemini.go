package schema

import (
	"slices"
	"strings"

	"nodbot/approvals/args"
)

const geminiKeywords = " type description nullable enum properties required items anyOf default" +
	" minimum maximum minItems maxItems minLength maxLength pattern "

// forGemini restates one schema, without its subschemas, in the OpenAPI subset that Gemini takes.
func forGemini(v args.Value) args.Value {
	if choices, ok := v.Get("oneOf"); ok {
		v = v.With("anyOf", choices)
	}
	if constant, ok := v.Get("const"); ok {
		v = v.With("enum", args.Value{Kind: args.Array, Items: []args.Value{constant}})
	}
	if kinds := field(v, "type").Items; len(kinds) > 0 {
		choices := args.Value{Kind: args.Array}
		for _, kind := range kinds {
			choices.Items = append(choices.Items, args.Value{}.With("type", kind))
		}
		if others := withoutNull(choices.Items); len(others) == 1 {
			v = v.With("type", field(others[0], "type"))
		} else {
			v = v.Without("type").With("anyOf", choices)
		}
		if len(withoutNull(choices.Items)) < len(kinds) {
			v = nullable(v)
		}
	}
	if choices := field(v, "anyOf").Items; len(withoutNull(choices)) < len(choices) {
		v = nullable(v).With("anyOf", args.Value{Kind: args.Array, Items: withoutNull(choices)})
	}
	if values := field(v, "enum"); slices.ContainsFunc(values.Items, func(item args.Value) bool { return item.Kind != args.String }) {
		v = describe(v.Without("enum"), "One of "+values.JSON())
	} else if len(values.Items) > 0 {
		v = v.With("type", args.Text("string"))
	}
	if required, ok := v.Get("required"); ok {
		required.Items = slices.DeleteFunc(slices.Clone(required.Items), func(name args.Value) bool {
			_, defined := field(v, "properties").Get(name.Text)
			return !defined
		})
		v = v.With("required", required)
	}
	if field(v, "type").Text == "array" && len(field(v, "items").Fields)+len(field(v, "items").Items) == 0 {
		v = v.With("items", args.Value{}.With("type", args.Text("string")))
	}
	v.Fields = slices.DeleteFunc(slices.Clone(v.Fields), func(f args.Field) bool { return !strings.Contains(geminiKeywords, " "+f.Name+" ") })
	return v
}

func withoutNull(choices []args.Value) []args.Value {
	return slices.DeleteFunc(slices.Clone(choices), func(choice args.Value) bool { return field(choice, "type").Text == "null" })
}

func nullable(v args.Value) args.Value {
	return v.With("nullable", args.Value{Kind: args.Bool, Text: "true"})
}
