package config

import (
	"errors"
	"fmt"
	"strings"

	"github.com/tailscale/hujson"
)

// jsonTree reads JSON, with the comments and trailing commas that editors allow.
type jsonTree struct {
	*loader
	text         string
	offset, line int // how far lines have been counted
}

func (t *jsonTree) build(v hujson.Value, name string) *node {
	t.line += strings.Count(t.text[t.offset:v.StartOffset], "\n")
	t.offset = v.StartOffset
	n := &node{name: name, line: t.line}
	switch value := v.Value.(type) {
	case *hujson.Object:
		n.kind = mapping
		for _, member := range value.Members {
			key := t.build(member.Name, name)
			n.entries = append(n.entries, entry{key.raw, key.line, t.build(member.Value, key.raw)})
		}
	case *hujson.Array:
		n.kind = list
		for _, item := range value.Elements {
			n.items = append(n.items, t.build(item, name))
		}
	case hujson.Literal:
		if value.Kind() != 'n' {
			n.kind, n.raw, n.quoted = scalar, value.String(), value.Kind() == '"'
		}
	}
	return t.measured(n)
}

func (l *loader) badJSON(err error, text string) *node {
	switch start := strings.TrimSpace(text); {
	case start == "":
		return l.giveUp(1, "the file is empty; check that it is the right one, and saved")
	case strings.HasPrefix(start, "```"):
		return l.giveUp(1, "not valid JSON; remove the lines of backticks that came along from a page")
	case start[0] == '"':
		return l.giveUp(1, "not valid JSON; put { before all of it, and } after")
	}
	line, column := 1, 1
	_, _ = fmt.Sscanf(err.Error(), "hujson: line %d, column %d", &line, &column) // the library gives the place only as text
	if inner := errors.Unwrap(err); inner != nil {
		err = inner
	}
	cause, _, _ := strings.Cut(err.Error(), ":") // a value may follow
	return l.giveUp(line, `not valid JSON at column %d: %s; check the commas, brackets and straight double quotes, and write \ as \\`, column, cause)
}
