package gateway

import (
	"bytes"
	"encoding/json"
	"slices"
)

// object is a JSON object whose values stay as they were written, and in their order.
type object []member

type member struct {
	name  string
	value json.RawMessage
}

// parseObject returns no members for anything but an object.
func parseObject(data json.RawMessage) (o object) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	if open, _ := decoder.Token(); open != json.Delim('{') {
		return nil
	}
	for decoder.More() {
		key, _ := decoder.Token()
		name, _ := key.(string)
		var value json.RawMessage
		if decoder.Decode(&value) != nil {
			return nil
		}
		o = append(o, member{name, value})
	}
	return o
}

// get returns the last value of that name, as most readers would.
func (o object) get(name string) json.RawMessage {
	for _, m := range slices.Backward(o) {
		if m.name == name {
			return m.value
		}
	}
	return nil
}

func (o object) text(name string) (text string) {
	_ = json.Unmarshal(o.get(name), &text) // anything but a string counts as none
	return text
}

// with replaces every member of that name, or adds one. It changes o.
func (o object) with(name string, value json.RawMessage) object {
	if o.get(name) == nil {
		return append(o, member{name, value})
	}
	for i := range o {
		if o[i].name == name {
			o[i].value = value
		}
	}
	return o
}

func (o object) json() json.RawMessage {
	out := []byte{'{'}
	for i, m := range o {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(append(append(out, encode(m.name)...), ':'), m.value...)
	}
	return append(out, '}')
}

func array(items []json.RawMessage) json.RawMessage {
	out := []byte{'['}
	for i, item := range items {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(out, item...)
	}
	return append(out, ']')
}

// encode is for nodbot's own values, which always have a JSON form.
func encode(value any) json.RawMessage {
	data, _ := json.Marshal(value)
	return data
}
