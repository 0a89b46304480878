package msg

import "time"

// english holds each key's template, or its singular and its plural. In a template {1} is the
// first value, `this` is code, and **this** is bold.
var english = map[Key][]string{}

func register(key Key, forms []string) entry {
	if english[key] != nil {
		panic("two messages have the key " + key)
	}
	english[key] = forms
	return entry{key}
}

// Value is what can fill a place in a template.
type Value interface {
	string | int | time.Duration | time.Time | Message
}

func value[V Value](v V) Message {
	switch v := any(v).(type) { // a type switch needs an interface
	case string:
		return Text(v)
	case int:
		return Number(v)
	case time.Duration:
		return Duration(v)
	case time.Time:
		return Time(v)
	case Message:
		return v
	}
	return Message{}
}

// entry is a message that still needs its values. It is an error only to be a target of errors.Is.
type entry struct{ Key Key }

func (e entry) key() Key      { return e.Key }
func (e entry) Error() string { return string(e.Key) }

// Entries by how many values they take. One with two forms goes by its first number.
type (
	// Entry1 takes one value.
	Entry1[A Value] struct{ entry }
	// Entry2 takes two values.
	Entry2[A, B Value] struct{ entry }
	// Entry3 takes three values.
	Entry3[A, B, C Value] struct{ entry }
	// Entry4 takes four values.
	Entry4[A, B, C, D Value] struct{ entry }
)

func define(key Key, template string) Message {
	return Message{Key: register(key, []string{template}).Key}
}

func define1[A Value](key Key, forms ...string) Entry1[A] { return Entry1[A]{register(key, forms)} }

func define2[A, B Value](key Key, forms ...string) Entry2[A, B] {
	return Entry2[A, B]{register(key, forms)}
}

func define3[A, B, C Value](key Key, forms ...string) Entry3[A, B, C] {
	return Entry3[A, B, C]{register(key, forms)}
}

func define4[A, B, C, D Value](key Key, forms ...string) Entry4[A, B, C, D] {
	return Entry4[A, B, C, D]{register(key, forms)}
}

// With fills in the value.
func (e Entry1[A]) With(a A) Message { return Message{Key: e.Key, Args: []Message{value(a)}} }

// With fills in the values.
func (e Entry2[A, B]) With(a A, b B) Message {
	return Message{Key: e.Key, Args: []Message{value(a), value(b)}}
}

// With fills in the values.
func (e Entry3[A, B, C]) With(a A, b B, c C) Message {
	return Message{Key: e.Key, Args: []Message{value(a), value(b), value(c)}}
}

// With fills in the values.
func (e Entry4[A, B, C, D]) With(a A, b B, c C, d D) Message {
	return Message{Key: e.Key, Args: []Message{value(a), value(b), value(c), value(d)}}
}
