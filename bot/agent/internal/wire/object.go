package wire

import (
	"encoding/json"
	"slices"
)

// Object is a provider's JSON object, with the fields that nodbot does not know kept as they came.
type Object map[string]json.RawMessage

// Text is a string field, or "".
func (o Object) Text(name string) string {
	var s string
	_ = json.Unmarshal(o[name], &s) // any other type counts as absent
	return s
}

// Set replaces a field.
func (o Object) Set(name string, value any) {
	o[name], _ = json.Marshal(value) // callers pass only strings, bytes and what was decoded from JSON
}

// Arguments reads a field that should be a string of JSON, and that some servers fill with the JSON itself.
func (o Object) Arguments(name string) string {
	var s string
	if json.Unmarshal(o[name], &s) != nil {
		return string(o[name])
	}
	return s
}

// List is a field that holds a list of objects, or nil.
func (o Object) List(name string) []Object {
	var list []Object
	if json.Unmarshal(o[name], &list) != nil {
		return nil
	}
	return list
}

// OfType selects the objects whose type field is kind. They are shared with list, not copied.
func OfType(list []Object, kind string) []Object {
	return slices.DeleteFunc(slices.Clone(list), func(o Object) bool { return o.Text("type") != kind })
}
