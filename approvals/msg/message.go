// Package msg is the catalogue of all that nodbot says to people.
//
// The core returns a Message: a key with its values. Only a Printer turns one into words, so
// code and tests compare keys, and never phrases.
//
// Invariants:
//   - A value stays text: only the catalogue's own templates can style it.
//   - Keys are stored with calls and in the log: never change one.
package msg

import (
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"time"
)

// Key names an entry of the catalogue.
type Key string

// Message is something to say, in no language yet. As an error it is a refusal or a mistake, meant for a person.
type Message struct {
	// Key is empty for outside text, which Text then holds.
	Key  Key       `json:"key"`
	Args []Message `json:"args,omitempty"`
	Text string    `json:"text,omitempty"`
}

// The keys of values that a Printer spells by itself.
const (
	numberKey   Key = "#number"
	durationKey Key = "#duration"
	timeKey     Key = "#time"
	andKey      Key = "#and"
	orKey       Key = "#or"
	joinKey     Key = "#join"
	wordKey     Key = "#word"
)

// Text is outside text, which is never translated.
func Text(s string) Message { return Message{Text: s} }

// Number is a whole number.
func Number(n int) Message { return Message{Key: numberKey, Text: strconv.Itoa(n)} }

// Duration is spelled as "1 hour 30 minutes".
func Duration(d time.Duration) Message {
	return Message{Key: durationKey, Text: strconv.FormatInt(int64(d), 10)}
}

// Time is spelled in the reader's zone, with the day unless it is today.
func Time(t time.Time) Message { return Message{Key: timeKey, Text: t.Format(time.RFC3339Nano)} }

// Word is one of the glossary's, such as a level, a risk or a state.
func Word[S ~string](word S) Message { return Message{Key: wordKey, Text: string(word)} }

// And lists names as "a, b and c", and counts those past the fifteenth.
func And(names []string) Message { return AndOf(texts(names)...) }

// AndOf is And for messages.
func AndOf(parts ...Message) Message { return Message{Key: andKey, Args: parts} }

// Or lists names as "a, b or c", and counts those past the sixth.
func Or(names []string) Message { return OrOf(texts(names)...) }

// OrOf is Or for messages.
func OrOf(parts ...Message) Message { return Message{Key: orKey, Args: parts} }

// Join puts sentences one after another, and leaves out the empty ones.
func Join(sentences ...Message) Message {
	said := slices.DeleteFunc(slices.Clone(sentences), Message.IsZero)
	if len(said) == 0 {
		return Message{}
	}
	return Message{Key: joinKey, Args: said}
}

func texts(names []string) []Message {
	messages := make([]Message, len(names))
	for i, name := range names {
		messages[i] = Text(name)
	}
	return messages
}

// Of is the message in an error, or else its text.
func Of(err error) Message {
	if m, is := errors.AsType[Message](err); is && m.Error() == err.Error() {
		return m
	}
	return Text(err.Error())
}

// IsZero reports whether it says nothing.
func (m Message) IsZero() bool { return m.Key == "" && m.Text == "" }

// Or is the message, or the other if it says nothing.
func (m Message) Or(other Message) Message {
	if m.IsZero() {
		return other
	}
	return m
}

// String is the message in English, with times in UTC.
func (m Message) String() string { return Printer{}.String(m) }

func (m Message) Error() string { return m.String() }

// Is reports whether the message is that entry of the catalogue, whatever its values. It serves errors.Is.
func (m Message) Is(entry error) bool {
	keyed, ok := entry.(interface{ key() Key })
	return ok && m.Key == keyed.key()
}

// Has is Is, for the message or any within it.
func (m Message) Has(entry error) bool {
	return m.Is(entry) || slices.ContainsFunc(m.Args, func(arg Message) bool { return arg.Has(entry) })
}

func (m Message) key() Key { return m.Key }

// Map changes the outside text in a message, as masking does.
func (m Message) Map(change func(string) string) Message {
	if m.Key == "" && m.Text != "" {
		m.Text = change(m.Text)
	}
	m.Args = slices.Clone(m.Args)
	for i, arg := range m.Args {
		m.Args[i] = arg.Map(change)
	}
	return m
}

// stored is a Message without its JSON methods.
type stored Message

// MarshalJSON writes outside text as a plain string.
func (m Message) MarshalJSON() ([]byte, error) {
	if m.Key == "" {
		return json.Marshal(m.Text)
	}
	return json.Marshal(stored(m))
}

// UnmarshalJSON takes a plain string as text, which is also how format 1 stored every reason.
func (m *Message) UnmarshalJSON(data []byte) error {
	if *m = (Message{}); data[0] == '"' {
		return json.Unmarshal(data, &m.Text)
	}
	return json.Unmarshal(data, (*stored)(m))
}
