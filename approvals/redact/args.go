package redact

import (
	"fmt"
	"strconv"
	"strings"
	"sync"

	"nodbot/approvals/args"
)

// Args masks the secrets in a call's arguments, keys included, and lists where
// as JSON pointers into the masked form.
func (r *Redactor) Args(v args.Value) (masked args.Value, altered []string) {
	m := masker{Redactor: r, expanded: expandedIn(v)}
	masked = m.value(v, "", plain)
	return masked, m.altered
}

// ArgsForLog is Args for a record that nobody decides from. It also masks user
// names in home paths, and all of a value under a telling name, such as a
// passphrase of several words.
func (r *Redactor) ArgsForLog(v args.Value) (masked args.Value, altered []string) {
	m := masker{Redactor: r, forLog: true}
	masked = m.value(v, "", plain)
	return masked, m.altered
}

// ArgsForModel is Args with the masks of ForModel.
func (r *Redactor) ArgsForModel(v args.Value) args.Value {
	m := masker{Redactor: r, forModel: true}
	return m.value(v, "", plain)
}

type masker struct {
	*Redactor
	forLog, forModel bool
	altered          []string
	// expanded reports whether the call uses a name as $NAME.
	expanded func(name string) bool
}

func expandedIn(v args.Value) func(name string) bool {
	whole := sync.OnceValue(func() *scanner { return &scanner{text: v.JSON()} })
	return func(name string) bool { return whole().isExpanded(name) }
}

func (m *masker) fieldHint(object args.Value, name string, outer hint) hint {
	h := fieldHint(object, name, outer)
	if h == telling && m.expanded != nil && m.expanded(name) {
		return oneWord
	}
	return h
}

func (m *masker) note(pointer string) {
	if n := len(m.altered); n == 0 || m.altered[n-1] != pointer {
		m.altered = append(m.altered, pointer)
	}
}

func (m *masker) value(v args.Value, pointer string, h hint) args.Value {
	out := v
	switch v.Kind {
	case args.Object:
		out.Fields = nil
		for i, name := range m.names(v) {
			field, at := v.Fields[i], Pointer(pointer, name)
			if name != field.Name {
				m.note(at)
			}
			out.Fields = append(out.Fields, args.Field{Name: name, Value: m.value(field.Value, at, m.fieldHint(v, field.Name, h))})
		}
	case args.Array:
		out.Items = nil
		for i, item := range v.Items {
			out.Items = append(out.Items, m.value(item, pointer+"/"+strconv.Itoa(i), itemHint(v, i, h)))
		}
	case args.String, args.Number:
		if text := m.text(v.Text, h); text != v.Text {
			m.note(pointer)
			out = args.Text(text)
		}
	}
	return out
}

func (m *masker) text(s string, h hint) string {
	if m.forModel {
		return replace(s, m.findForModel(s, h), func(span) string { return bareModelMask })
	}
	if !m.forLog {
		return apply(s, m.find(s, h))
	}
	masked := apply(s, merge(append((&scanner{text: s, inert: true}).scan(h), m.findKnown(s)...)))
	if (h == telling || h == cookies) && s != "" && masked[schemeLength(masked):] != Mask {
		return Mask
	}
	return m.HomePaths(masked)
}

// names returns an object's keys as they are shown. Keys that mask alike are numbered.
func (m *masker) names(object args.Value) []string {
	names := make([]string, len(object.Fields))
	taken := map[string]bool{}
	for _, field := range object.Fields {
		taken[field.Name] = true
	}
	number := 1
	for i, field := range object.Fields {
		masked := m.text(field.Name, plain)
		names[i] = masked
		for masked != field.Name && taken[names[i]] {
			number++
			names[i] = fmt.Sprintf("%s (%d)", masked, number)
		}
		taken[names[i]] = true
	}
	return names
}

// fieldHint also knows {"name": "API_KEY", "value": …} and the members of "secrets": {…}.
func fieldHint(object args.Value, name string, outer hint) hint {
	if outer == members {
		return telling
	} else if h := layoutHint(object, name); h != plain {
		return h
	} else if outer >= firstColumn {
		outer = plain
	}
	h := hintOf(name)
	if name == "value" || name == "Value" {
		h = outer
		for _, label := range []string{"name", "Name", "key", "Key"} {
			if v, ok := object.Get(label); ok {
				h = max(h, hintOf(v.Text))
			}
		}
	}
	if outer != plain && !oneOf(strings.ToLower(name), "name id user username namespace") && !namesHost(name) {
		return max(h, suspect)
	}
	return h
}

// itemHint also knows ["--token", …].
func itemHint(array args.Value, i int, outer hint) hint {
	if h := cellHint(array, i, outer); h != plain || outer >= firstColumn {
		return h
	}
	if i > 0 {
		if flag := array.Items[i-1].Text; strings.HasPrefix(flag, "--") && !strings.Contains(flag, "=") && hintOf(flag) != plain {
			if generated(array.Items[i].Text, minSecret) {
				return telling
			}
		}
	}
	return outer
}

// Pointer extends a JSON pointer by an object's key.
func Pointer(parent, key string) string {
	return parent + "/" + strings.ReplaceAll(strings.ReplaceAll(key, "~", "~0"), "/", "~1")
}
