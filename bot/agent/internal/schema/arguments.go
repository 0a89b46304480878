package schema

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"nodbot/approvals/args"
)

// Two dialects change the arguments' own form: Claude takes only some property
// names, and Gemini no object without properties, which it gets as a string of JSON.

const maxPropertyName = 64

var illegalInName = regexp.MustCompile(`[^a-zA-Z0-9_.-]`)

// propertyName is the name itself, or a stand-in whose digest keeps it apart from every other.
func (c *cleaner) propertyName(name string) string {
	legal := illegalInName.ReplaceAllString(name, "_")
	if c.dialect != Claude || legal == name && name != "" && len(name) <= maxPropertyName {
		return name
	}
	sum := sha256.Sum256([]byte(name))
	c.standIns[name] = fmt.Sprintf("%.57s_%x", legal, sum[:3])
	return c.standIns[name]
}

func isOpenObject(v args.Value) bool {
	return field(v, "type").Text == "object" && len(field(v, "properties").Fields) == 0
}

func describe(v args.Value, more string) args.Value {
	return v.With("description", args.Text(strings.TrimSpace(field(v, "description").Text+" "+more)))
}

// FromModel restores arguments that were written for Clean's schema to the form of the tool's own.
func FromModel(raw json.RawMessage, dialect Dialect, arguments string) string {
	return translate(raw, dialect, arguments, false)
}

// ToModel is the reverse of FromModel, for replaying a call.
func ToModel(raw json.RawMessage, dialect Dialect, arguments string) string {
	return translate(raw, dialect, arguments, true)
}

func translate(raw json.RawMessage, dialect Dialect, arguments string, toModel bool) string {
	if dialect == Common {
		return arguments
	}
	before, err := args.Parse([]byte(arguments))
	if err != nil {
		return arguments // the model is told so later
	}
	c := cleaner{dialect: dialect, keepObjects: true}
	cleaned := c.run(raw)
	var after args.Value
	if dialect == Gemini {
		after = recode(before, []args.Value{cleaned}, toModel, true)
	} else {
		names := map[string]string{}
		for name, standIn := range c.standIns {
			if toModel {
				names[name] = standIn
			} else {
				names[standIn] = name
			}
		}
		after = rename(before, names)
	}
	if after.Equal(before) {
		return arguments
	}
	return after.JSON()
}

func rename(v args.Value, names map[string]string) args.Value {
	v.Items, v.Fields = slices.Clone(v.Items), slices.Clone(v.Fields)
	for i, item := range v.Items {
		v.Items[i] = rename(item, names)
	}
	for i, f := range v.Fields {
		if name, found := names[f.Name]; found {
			f.Name = name
		}
		v.Fields[i] = args.Field{Name: f.Name, Value: rename(f.Value, names)}
	}
	return v
}

// recode turns the objects that have no properties in schemas into strings, or back. Where a string is allowed too, a string stays one.
func recode(v args.Value, schemas []args.Value, toModel, root bool) args.Value {
	for i := 0; i < len(schemas); i++ {
		schemas = append(schemas, field(schemas[i], "anyOf").Items...)
	}
	if !root && slices.ContainsFunc(schemas, isOpenObject) {
		takesString := slices.ContainsFunc(schemas, func(s args.Value) bool { return field(s, "type").Text == "string" })
		if toModel && v.Kind == args.Object {
			return args.Text(v.JSON())
		}
		if !toModel && v.Kind == args.String && !takesString {
			if object, err := args.Parse([]byte(v.Text)); err == nil {
				return object
			}
		}
	}
	v.Items, v.Fields = slices.Clone(v.Items), slices.Clone(v.Fields)
	for i, item := range v.Items {
		v.Items[i] = recode(item, children(schemas, "items"), toModel, false)
	}
	for i, f := range v.Fields {
		v.Fields[i].Value = recode(f.Value, children(children(schemas, "properties"), f.Name), toModel, false)
	}
	return v
}

func children(parents []args.Value, name string) (found []args.Value) {
	for _, parent := range parents {
		if child, ok := parent.Get(name); ok {
			found = append(found, child)
		}
	}
	return found
}
