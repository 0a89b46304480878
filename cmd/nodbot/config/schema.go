package config

import (
	"encoding/json"
	"maps"

	"nodbot/approvals/policy"
)

// shape is a JSON Schema.
type shape map[string]any

var (
	textShape, textsShape, flagShape     = ref("text"), ref("texts"), ref("flag")
	countShape, amountShape              = ref("count"), ref("amount")
	durationShape, limitShape, roleShape = ref("duration"), ref("limit"), ref("role")
)

func (s shape) with(key string, value any) shape {
	s = maps.Clone(s)
	s[key] = value
	return s
}

func typed(types ...string) shape { return shape{"type": types} }

func either(shapes ...shape) shape { return shape{"anyOf": shapes} }

func ref(name string) shape { return shape{"$ref": "#/definitions/" + name} }

func mapOf(value shape) shape { return typed("object", "null").with("additionalProperties", value) }

func listOf(item shape) shape { return either(typed("array", "null").with("items", item), item) }

func oneOfWords(words ...string) shape { return either(shape{"enum": words}, ref("variable")) }

// shape lets the mapping be empty, as a section is whose lines are commented out.
func (t table) shape(required ...string) shape {
	keys := map[string]shape{}
	for _, k := range t {
		keys[k.name] = k.value.shape.with("description", k.doc)
	}
	s := typed("object", "null").with("properties", keys).with("additionalProperties", false)
	if len(required) > 0 {
		s["required"] = required
	}
	return s
}

// Schema describes the config to editors, in its usual spelling. The loader takes other
// letter cases too, and checks what a schema cannot, such as whether a role exists.
func Schema() []byte {
	l := loader{Config: &Config{Policy: &policy.Policy{}}}
	root := l.topKeys().shape()
	maps.Copy(root, shape{
		"$schema": "http://json-schema.org/draft-07/schema#", "title": "nodbot.yaml",
		"patternProperties": map[string]shape{`^(x-|\$schema$)`: {}},
		"definitions": map[string]shape{
			"variable": typed("string").with("pattern", `\$\{`),
			"text":     typed("string", "number", "boolean"),
			"texts":    listOf(textShape),
			"flag":     either(typed("boolean"), ref("variable")),
			"count":    either(typed("integer").with("minimum", 0), ref("variable")),
			"amount":   either(typed("number").with("minimum", 0), ref("variable")),
			"duration": typed("string").with("examples", []string{"30s", "10m", "1h30m", "7d"}),
			"limit":    typed("string").with("examples", []string{"5/10m", "100/day", "none"}),
			"role":     typed("string").with("examples", builtInRoles),
			"matcher":  either(typed("string", "number", "boolean", "array"), matcherKeys(nil).shape()),
		},
	})
	data, _ := json.MarshalIndent(root, "", "  ") // it holds only maps, lists and plain values
	return append(data, '\n')
}
