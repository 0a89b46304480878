package audit

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"nodbot/approvals/args"
	"nodbot/approvals/redact"
)

// Limits in bytes of JSON, which together keep an entry under 32 KiB.
const (
	maxName    = 256
	maxText    = 2000
	maxDetail  = 4000    // any note that the gate takes
	maxValue   = 1000    // one string in the arguments
	maxArgs    = 8 << 10 // all of them
	maxAltered = 4 << 10
)

// clean masks before it cuts, since half a secret would not be recognised.
func (l *Log) clean(e Entry) Entry {
	text := func(s string) string { return cut(l.redactor.HomePaths(l.redactor.Text(s)), maxText) }
	for _, name := range []*string{&e.Call, &e.Session, &e.Chat, &e.Requester, &e.Role, &e.Tool, &e.Server, &e.By, &e.Grant, &e.Successor, &e.LevelFrom} {
		*name = cut(l.redactor.Text(*name), maxName)
	}
	e.DecidedBy, e.Rule, e.Fuse, e.Detail = text(e.DecidedBy), text(e.Rule), text(e.Fuse), cut(l.redactor.HomePaths(l.redactor.Text(e.Detail)), maxDetail)
	if e.Context != nil {
		e.Context = &Context{Request: text(e.Context.Request), Reason: text(e.Context.Reason)}
	}
	// A part of an offer would be another offer, so it is kept whole or not at all.
	if e.Offer != nil {
		if whole := e.Offer.Project + " " + strings.Join(e.Offer.Shapes, " "); cut(l.redactor.Text(whole), maxValue) != whole {
			e.Offer = nil
		}
	}
	e.Altered = nil
	if e.Args != nil {
		masked, altered := l.redactor.ArgsForLog(*e.Args)
		c := cutter{room: maxArgs, altered: altered}
		masked = c.value(masked, "")
		e.Args, e.Altered = &masked, fitPointers(c.altered)
	}
	return e
}

// cut keeps as much of s as takes limit bytes in JSON, and says how much is gone.
func cut(s string, limit int) string {
	size := 0
	for i, c := range s {
		if size += jsonSize(c); size > limit {
			return fmt.Sprintf("%s…[%d more bytes]", s[:i], len(s)-i)
		}
	}
	return s
}

func jsonSize(c rune) int {
	switch {
	case c == '"' || c == '\\' || c == '\n' || c == '\t' || c == '\r':
		return len(`\n`)
	case c < ' ' || c == '\u2028' || c == '\u2029' || c == utf8.RuneError:
		return len(`\u0000`)
	}
	return utf8.RuneLen(c)
}

type cutter struct {
	room    int
	altered []string
}

func (c *cutter) value(v args.Value, pointer string) args.Value {
	out := args.Value{Kind: v.Kind, Text: v.Text}
	switch v.Kind {
	case args.Object:
		// Each field leaves room for those after it, so that a long list does not push out a path.
		const reserve = 150
		c.room -= len("{},")
		for i, field := range v.Fields {
			if c.room <= 0 || cut(field.Name, maxName) != field.Name {
				c.altered = append(c.altered, redact.Pointer(pointer, field.Name))
				continue
			}
			kept := min((len(v.Fields)-i-1)*reserve, c.room/2)
			c.room -= kept + len(args.Text(field.Name).JSON()) + 1
			out.Fields = append(out.Fields, args.Field{Name: field.Name, Value: c.value(field.Value, redact.Pointer(pointer, field.Name))})
			c.room += kept
		}
	case args.Array:
		c.room -= len("[],")
		for i, item := range v.Items {
			if c.room <= 0 {
				c.altered = append(c.altered, pointer)
				break
			}
			out.Items = append(out.Items, c.value(item, pointer+"/"+strconv.Itoa(i)))
		}
	default:
		if v.Kind == args.String {
			if out.Text = cut(v.Text, maxValue); out.Text != v.Text {
				c.altered = append(c.altered, pointer)
			}
		}
		c.room -= len(out.JSON()) + 1
	}
	return out
}

// fitPointers falls back on the top-level arguments, and then on "", which means all of them.
func fitPointers(pointers []string) []string {
	fits := func() bool {
		slices.Sort(pointers)
		pointers = slices.Compact(pointers)
		all := strings.Join(pointers, "   ")
		return cut(all, maxAltered) == all
	}
	if fits() {
		return pointers
	}
	for i, pointer := range pointers {
		if end := strings.IndexByte(strings.TrimPrefix(pointer, "/"), '/'); end >= 0 {
			pointers[i] = pointer[:end+1]
		}
	}
	if fits() {
		return pointers
	}
	return []string{""}
}

// Hides reports whether any of a top-level argument was masked or cut. Some servers ignore a name's case.
func (e Entry) Hides(name string) bool {
	want := strings.ToLower(redact.Pointer("", name)) + "/"
	return slices.ContainsFunc(e.Altered, func(p string) bool { return p == "" || strings.HasPrefix(strings.ToLower(p)+"/", want) })
}
