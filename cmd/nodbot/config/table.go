package config

import (
	"strings"
	"time"

	"nodbot/approvals/policy"
)

// table lists the keys of one mapping in the order in which they are read.
// Reading, the hints for an unknown key and the schema all come from it.
type table []key

type key struct {
	name  string
	value value
	doc   string // one line, which editors show
}

// value is a key's kind, and how it is set. The functions named as… make one, and set
// its default at once: read is called only for a key that the file has.
type value struct {
	shape shape
	read  func(*node)
}

// fields are a mapping's values by their known keys. One that was left out is nil.
type fields map[string]*node

// read sets what the mapping has. It returns the values, for checks that span several keys.
func (t table) read(n *node) fields {
	return t.set(n.fields(t.names(), func(entry) bool { return false }))
}

func (t table) set(f fields) fields {
	for _, k := range t {
		if f[k.name] != nil && k.value.read != nil {
			k.value.read(f[k.name])
		}
	}
	return f
}

func (t table) names() (names []string) {
	for _, k := range t {
		names = append(names, k.name)
	}
	return names
}

// fields offers each unknown key to other, and fails if that does not take it.
func (n *node) fields(names []string, other func(entry) bool) fields {
	found := fields{}
	for _, e := range n.pairs() {
		name := spelling(e.key, names)
		switch first := found[name]; {
		case name == "" && other(e):
		case name == "" && strings.ContainsAny(e.key, ":="):
			n.failAt(e.line, "the key %.60q runs into its value; write `key: value`, with a space after the colon", e.key[:strings.IndexAny(e.key, ":=")])
		case name == "":
			n.failAt(e.line, "unknown key %.60q; %s", e.key, suggest(e.key, names))
		case first != nil && first.name != e.key:
			n.failAt(e.line, "the key %q is given twice, first on line %d; keep one", name, first.line)
		default:
			found[name] = e.value
		}
	}
	return found
}

func as[T any](s shape, into *T, read func(*node) T) value {
	return value{s, func(n *node) { *into = read(n) }}
}

func asText(into *string, read func(*node) string) value { return as(textShape, into, read) }

func asList[T any](into *[]T, read func(*node) T) value {
	return value{textsShape, func(n *node) { *into = each(n, read) }}
}

// asParsed is for kinds that hold no secret: a reload logs the value.
func asParsed[T any](s shape, into *T, otherwise T, read func(string) (T, error)) value {
	*into = otherwise
	return value{s, func(n *node) { *into = parse(n.shownInChanges(), otherwise, read) }}
}

func asFlag(into *bool, otherwise bool) value { return asParsed(flagShape, into, otherwise, parseFlag) }

func asCount[T int | int64](into *T, otherwise, least, most T) value {
	return asParsed(countShape, into, otherwise, func(text string) (T, error) { return parseCount(text, least, most) })
}

func asDuration(into *time.Duration, otherwise time.Duration) value {
	return asParsed(durationShape, into, otherwise, policy.ParseDuration)
}

func asLimit(into *policy.Limit, otherwise policy.Limit) value {
	return asParsed(limitShape, into, otherwise, policy.ParseLimit)
}

func asWord[T ~string](into *T, words ...string) value {
	return value{oneOfWords(words...), func(n *node) { *into = T(n.choice(words...)) }}
}

// asEither is a choice of two words, of which the first is the default.
func asEither(isSecond *bool, first, second string) value {
	return value{oneOfWords(first, second), func(n *node) { *isSecond = n.choice(first, second) == second }}
}

func asSection(t table) value { return value{t.shape(), func(n *node) { t.read(n) }} }
