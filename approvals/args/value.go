// Package args holds a tool call's arguments as they were given.
//
// Invariants:
//   - Parsing and printing keep every digit, and the order of the keys.
//   - JSON that two readers could understand differently is refused: a key given
//     twice (at the top level, in any letter case), or text that is not valid Unicode.
package args

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"math/big"
	"slices"
	"strings"
)

// Kind is a JSON type.
type Kind uint8

// The kinds of value. The zero Value is the empty object.
const (
	Object Kind = iota
	Array
	String
	Number
	Bool
	Null
)

// Value is a JSON value. Treat it as immutable: copies share their slices.
type Value struct {
	Kind Kind
	// Text is a string's content, or the literal of a number, a bool or null.
	Text   string
	Items  []Value
	Fields []Field
}

// Field is one member of an object.
type Field struct {
	Name  string
	Value Value
}

// Text returns a string value.
func Text(s string) Value { return Value{Kind: String, Text: s} }

// Get returns the object's field of exactly that name.
func (v Value) Get(name string) (Value, bool) {
	for _, field := range v.Fields {
		if field.Name == name {
			return field.Value, true
		}
	}
	return Value{}, false
}

// With returns the object with the field replaced, or added at the end.
func (v Value) With(name string, value Value) Value {
	v.Fields = slices.Clone(v.Fields)
	if i := slices.IndexFunc(v.Fields, func(f Field) bool { return f.Name == name }); i >= 0 {
		v.Fields[i].Value = value
	} else {
		v.Fields = append(v.Fields, Field{name, value})
	}
	return v
}

// Without returns the object without the field.
func (v Value) Without(name string) Value {
	v.Fields = slices.DeleteFunc(slices.Clone(v.Fields), func(f Field) bool { return f.Name == name })
	return v
}

// JSON is the value's compact form: what is stored and what is sent.
func (v Value) JSON() string {
	var out bytes.Buffer
	v.write(&out, false)
	return out.String()
}

// Indented is the value's JSON, laid out for people.
func (v Value) Indented() string {
	var out bytes.Buffer
	_ = json.Indent(&out, []byte(v.JSON()), "", "  ") // JSON is always valid
	return out.String()
}

// Hash is equal for equal JSON values, whatever their key order or the spelling of their numbers.
func (v Value) Hash() string {
	var out bytes.Buffer
	v.write(&out, true)
	sum := sha256.Sum256(out.Bytes())
	return hex.EncodeToString(sum[:16])
}

// Equal compares as JSON values.
func (v Value) Equal(other Value) bool { return v.Kind == other.Kind && v.Hash() == other.Hash() }

// MarshalJSON implements json.Marshaler.
func (v Value) MarshalJSON() ([]byte, error) {
	var out bytes.Buffer
	v.write(&out, false)
	return out.Bytes(), nil
}

// UnmarshalJSON implements json.Unmarshaler, for values that nodbot wrote itself.
func (v *Value) UnmarshalJSON(data []byte) (err error) {
	*v, err = newParser(data, false).document()
	return err
}

func (v Value) write(out *bytes.Buffer, canonical bool) {
	switch v.Kind {
	case Object:
		fields := v.Fields
		if canonical {
			fields = slices.SortedFunc(slices.Values(fields), func(a, b Field) int { return strings.Compare(a.Name, b.Name) })
		}
		out.WriteByte('{')
		for i, field := range fields {
			if i > 0 {
				out.WriteByte(',')
			}
			writeString(out, field.Name)
			out.WriteByte(':')
			field.Value.write(out, canonical)
		}
		out.WriteByte('}')
	case Array:
		out.WriteByte('[')
		for i, item := range v.Items {
			if i > 0 {
				out.WriteByte(',')
			}
			item.write(out, canonical)
		}
		out.WriteByte(']')
	case String:
		writeString(out, v.Text)
	case Number, Bool, Null:
		if canonical && v.Kind == Number {
			if number, ok := v.Rat(); ok {
				v.Text = number.RatString()
			}
		}
		out.WriteString(v.Text)
	}
}

// Rat is a number's exact value.
func (v Value) Rat() (*big.Rat, bool) {
	if v.Kind != Number {
		return nil, false
	}
	return new(big.Rat).SetString(v.Text)
}

func writeString(out *bytes.Buffer, s string) {
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(s) // a string always encodes
	out.Truncate(out.Len() - 1)
}
