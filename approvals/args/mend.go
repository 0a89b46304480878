package args

import (
	"slices"
	"strings"
)

// What JSON Schema wants of each keyword that MendSchema knows.
var (
	keywordsOfOneSchema = strings.Fields("items additionalItems additionalProperties unevaluatedItems unevaluatedProperties contains propertyNames not if then else")
	keywordsOfSchemas   = strings.Fields("allOf anyOf oneOf prefixItems")
	keywordsOfNamed     = strings.Fields("properties patternProperties dependentSchemas definitions $defs")
	keywordsOfKind      = map[Kind][]string{
		String: strings.Fields("$schema $id $ref $comment title description format pattern"),
		Number: strings.Fields("minimum maximum multipleOf minLength maxLength minItems maxItems minProperties maxProperties"),
		Bool:   strings.Fields("uniqueItems readOnly writeOnly deprecated"),
		Array:  strings.Fields("enum examples"),
	}
	typeNames = map[string]string{
		"string": "string", "str": "string", "integer": "integer", "int": "integer", "number": "number", "float": "number",
		"boolean": "boolean", "bool": "boolean", "array": "array", "list": "array", "object": "object", "dict": "object", "null": "null",
	}
)

// MendSchema puts right the slips that servers' schemas have, such as "required": null.
// A keyword whose meaning is plain is respelt, and any other faulty one is left out:
// the server still checks its own arguments. A valid schema comes back as it is.
func MendSchema(schema Value) Value {
	switch schema.Kind {
	case Bool:
		return schema
	case String: // a type's name in place of a schema
		return MendSchema(Value{}.With("type", schema))
	}
	var mended Value
	for _, field := range schema.Fields {
		if value, keep := mendKeyword(field.Name, field.Value); keep {
			mended.Fields = append(mended.Fields, Field{field.Name, value})
		}
	}
	// Draft 3 had "required": true in the property itself.
	properties, _ := schema.Get("properties")
	required, _ := mended.Get("required")
	stated := len(required.Items)
	for _, property := range properties.Fields {
		if flag, _ := property.Value.Get("required"); flag.Kind == Bool && flag.Text == "true" {
			required.Items = append(required.Items, Text(property.Name))
		}
	}
	if len(required.Items) > stated {
		return mended.With("required", distinctTexts(required.Items))
	}
	return mended
}

func mendKeyword(name string, v Value) (mended Value, keep bool) {
	switch {
	case name == "type":
		return mendType(v)
	case name == "required" && v.Kind == String:
		return distinctTexts([]Value{v}), v.Text != "" && v.Text != "true" && v.Text != "false"
	case name == "required":
		return distinctTexts(v.Items), v.Kind == Array
	case name == "exclusiveMinimum" || name == "exclusiveMaximum":
		return v, v.Kind == Number || v.Kind == Bool
	case slices.Contains(keywordsOfSchemas, name) || name == "items" && v.Kind == Array:
		mended.Kind = Array
		for _, item := range v.Items {
			mended.Items = append(mended.Items, MendSchema(item))
		}
		return mended, len(v.Items) > 0
	case slices.Contains(keywordsOfOneSchema, name):
		return MendSchema(v), v.Kind == Object || v.Kind == Bool || name == "items" && v.Kind == String
	case slices.Contains(keywordsOfNamed, name):
		for _, field := range v.Fields {
			mended.Fields = append(mended.Fields, Field{field.Name, MendSchema(field.Value)})
		}
		return mended, true
	}
	for kind, names := range keywordsOfKind {
		if slices.Contains(names, name) {
			return v, v.Kind == kind
		}
	}
	return v, true
}

func mendType(v Value) (Value, bool) {
	if v.Kind != Array {
		name, known := typeNames[strings.ToLower(v.Text)]
		return Text(name), known && v.Kind == String
	}
	var names []Value
	for _, item := range v.Items {
		name, known := typeNames[strings.ToLower(item.Text)]
		if !known {
			return v, false
		}
		names = append(names, Text(name))
	}
	return distinctTexts(names), len(names) > 0
}

func distinctTexts(items []Value) Value {
	texts, seen := Value{Kind: Array}, map[string]bool{}
	for _, item := range items {
		if item.Kind == String && !seen[item.Text] {
			seen[item.Text], texts.Items = true, append(texts.Items, item)
		}
	}
	return texts
}
