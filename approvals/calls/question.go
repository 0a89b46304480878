package calls

import (
	"encoding/json"
	"slices"

	"nodbot/approvals/args"
)

// Question is what a server asked in the middle of a call. The Args of its own call are the answer so far.
type Question struct {
	// Call is the running call that waits for the answer, and Tool that call's.
	Call   string          `json:"call"`
	Tool   string          `json:"tool"`
	Text   string          `json:"text"`
	Schema json.RawMessage `json:"schema"`
}

// QuestionField is one value that a question asks for.
type QuestionField struct {
	Name, Type, Format string
	// Title and Description are the server's words.
	Title, Description string
	Required           bool
	Choices            []string
	Default            *args.Value
}

// Fields lists what is asked for, in the server's order.
func (q Question) Fields() (fields []QuestionField) {
	schema, _ := args.Parse(q.Schema) // it was checked on arrival
	get := func(v args.Value, name string) args.Value { inner, _ := v.Get(name); return inner }
	for _, property := range get(schema, "properties").Fields {
		v := property.Value
		f := QuestionField{
			Name: property.Name, Type: get(v, "type").Text, Format: get(v, "format").Text, Title: get(v, "title").Text, Description: get(v, "description").Text,
			Required: slices.ContainsFunc(get(schema, "required").Items, func(name args.Value) bool { return name.Text == property.Name }),
		}
		if value, stated := v.Get("default"); stated {
			f.Default = &value
		}
		if f.Type == "array" {
			v = get(v, "items")
		}
		for _, choice := range slices.Concat(get(v, "enum").Items, get(v, "oneOf").Items, get(v, "anyOf").Items) {
			if constant, titled := choice.Get("const"); titled {
				choice = constant
			}
			if choice.Kind != args.Object {
				f.Choices = append(f.Choices, choice.Text)
			}
		}
		fields = append(fields, f)
	}
	return fields
}

// Typed reports whether the question asks for more than a yes or no.
func (q Question) Typed() bool {
	fields := q.Fields()
	return len(fields) > 1 || len(fields) == 1 && fields[0].Type != "boolean"
}

// FirstAnswer holds the server's defaults, and a blank for each other field. A lone yes-or-no starts as yes, which Approve then means.
func (q Question) FirstAnswer() (answer args.Value) {
	for _, f := range q.Fields() {
		value := args.Value{Kind: args.Null, Text: "null"}
		switch {
		case !q.Typed():
			value = args.Value{Kind: args.Bool, Text: "true"}
		case f.Default != nil:
			value = *f.Default
		case f.Type == "string":
			value = args.Text("")
		}
		answer = answer.With(f.Name, value)
	}
	return answer
}

// Answer is what a yes to a QuestionCall sends: its arguments without the blanks.
func (c Call) Answer() args.Value {
	return args.Value{Fields: slices.DeleteFunc(slices.Clone(c.Args.Fields), func(f args.Field) bool {
		return f.Value.Kind == args.Null || f.Value.Kind == args.String && f.Value.Text == ""
	})}
}

// Missing names what a QuestionCall's answer still lacks.
func (c Call) Missing() (names []string) {
	answer := c.Answer()
	for _, f := range c.Question.Fields() {
		if _, given := answer.Get(f.Name); f.Required && !given {
			names = append(names, f.Name)
		}
	}
	return names
}
