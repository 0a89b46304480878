package redact

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"nodbot/approvals/args"
)

// A model reads [masked-secret-SOURCE-OFFSET] in a secret's place, or [masked-secret] where
// it cannot be put back. Unlike stars, no ordinary text holds that, so it is known when it returns.
const (
	modelMaskName = "masked-secret"
	bareModelMask = "[" + modelMaskName + "]"
)

var (
	modelMask = lazy(`\[` + modelMaskName + `-(\w+)-(\d{1,9})\]`)
	// anyModelMask also finds one that was escaped, or lost its brackets.
	anyModelMask = lazy(`(?i)(?:\[|%5B)` + modelMaskName + `|` + modelMaskName + `-\w+-\d`)
)

// ForModel masks the secrets in text that a model will read. source names the text for Unmask, and may be empty.
// Nobody approves from this text, so a mask covers the whole of a value, whatever it holds.
func (r *Redactor) ForModel(text, source string) string {
	return replace(text, r.findForModel(text, plain), func(secret span) string {
		if source == "" {
			return bareModelMask
		}
		return "[" + modelMaskName + "-" + source + "-" + strconv.Itoa(secret.from) + "]"
	})
}

// Configured masks only the values that the Redactor was given, as ForModel would.
func (r *Redactor) Configured(text string) string {
	return replace(text, merge(r.findKnown(text)), func(span) string { return bareModelMask })
}

func (r *Redactor) findForModel(text string, h hint) []span {
	found := merge(slices.Concat((&scanner{text: text, forModel: true}).scan(h), r.findKnown(text), strayKeyLines(text)))
	if !strings.Contains(text, modelMaskName) {
		return found
	}
	// Text may be masked twice, and a configured secret may be part of a mask.
	masks := wholeModelMask().FindAllStringIndex(text, -1)
	return slices.DeleteFunc(found, func(secret span) bool {
		for len(masks) > 0 && masks[0][1] < secret.to {
			masks = masks[1:]
		}
		return len(masks) > 0 && masks[0][0] <= secret.from
	})
}

// strayKeyLines finds a key that is read from its middle, before any line that says what it is.
func strayKeyLines(text string) (found []span) {
	text, _, _ = strings.Cut(text, "-----BEGIN")
	at := 0
	for line := range strings.Lines(text) {
		bare := strings.TrimSpace(line)
		if (len(bare) == 64 || len(bare) == 70) && encoded(bare) && bare != strings.ToUpper(bare) &&
			!strings.ContainsFunc(bare, func(c rune) bool { return !inBase64(c) }) {
			from := at + strings.Index(line, bare)
			found = append(found, span{from, from + len(bare)})
		}
		at += len(line)
	}
	return found
}

var wholeModelMask = lazy(`\[` + modelMaskName + `(?:-\w+-\d{1,9})?\]`)

// Source is a text that a model read through ForModel.
type Source struct {
	Text string
	// Anywhere lets its secrets go to any place in a call. Otherwise each must be on its own line, unchanged.
	Anywhere bool
}

// ErrMasked means that a call holds a mask for which no secret can be put back. Its text is for the model.
var ErrMasked = errors.New("its arguments hold a " + bareModelMask + " mark, which stands for a secret that you cannot see and would be written in its place. " +
	"To change a file, read that one file and keep each line with a mark exactly as it is, or edit only text that has no mark. " +
	"A secret cannot be copied to another place; ask a person to put it there")

// Unmask puts back the secrets that a model's call holds masks for, or fails if any mask would be left.
// source returns the text of that name, if this call may have its secrets.
func (r *Redactor) Unmask(v args.Value, source func(name string) (Source, bool)) (args.Value, error) {
	if !holdsModelMask(v) {
		return v, nil
	}
	u := unmasker{r, source, map[string]*maskedSource{}}
	restored := u.value(v, plain)
	if holdsModelMask(restored) {
		return v, ErrMasked
	}
	return restored, nil
}

func holdsModelMask(v args.Value) bool {
	holds := func(text string) bool {
		return strings.Contains(strings.ToLower(text), modelMaskName) && anyModelMask().MatchString(text)
	}
	return holds(v.Text) || slices.ContainsFunc(v.Items, holdsModelMask) ||
		slices.ContainsFunc(v.Fields, func(f args.Field) bool { return holds(f.Name) || holdsModelMask(f.Value) })
}

type unmasker struct {
	*Redactor
	load    func(name string) (Source, bool)
	sources map[string]*maskedSource
}

type maskedSource struct {
	Source
	secrets map[string]span // by offset
}

func (u unmasker) source(name string) *maskedSource {
	if u.sources[name] == nil {
		s := &maskedSource{secrets: map[string]span{}}
		if source, ok := u.load(name); ok {
			s.Source = source
			for _, secret := range u.findForModel(s.Text, plain) {
				s.secrets[strconv.Itoa(secret.from)] = secret
			}
		}
		u.sources[name] = s
	}
	return u.sources[name]
}

func (u unmasker) value(v args.Value, h hint) args.Value {
	out := v
	out.Items, out.Fields = slices.Clone(v.Items), slices.Clone(v.Fields)
	for i, item := range v.Items {
		out.Items[i] = u.value(item, itemHint(v, i, h))
	}
	for i, field := range v.Fields {
		out.Fields[i].Value = u.value(field.Value, fieldHint(v, field.Name, h))
	}
	out.Text = u.text(v.Text, h)
	return out
}

// text is left as it is unless each of its masks can be filled.
func (u unmasker) text(text string, h hint) string {
	var out strings.Builder
	var placed []span
	for line := range strings.Lines(text) {
		start, at := out.Len(), 0
		var from *maskedSource // of the line's first secret that must stay on its line
		var origin int         // where the line would start there
		for _, m := range modelMask().FindAllStringSubmatchIndex(line, -1) {
			source := u.source(line[m[2]:m[3]])
			secret, found := source.secrets[line[m[4]:m[5]]]
			if !found {
				return text
			}
			out.WriteString(line[at:m[0]])
			if !source.Anywhere {
				if from == nil {
					from, origin = source, secret.from-(out.Len()-start)
				}
				placed = append(placed, span{out.Len(), out.Len() + secret.to - secret.from})
			}
			out.WriteString(source.Text[secret.from:secret.to])
			at = m[1]
		}
		out.WriteString(line[at:])
		if from != nil && !standsAt(from.Text, out.String()[start:], origin) {
			return text
		}
	}
	// Else the model could read the secret back, once it has dropped the words that gave it away.
	if len(placed) > 0 && !covers(u.findForModel(out.String(), h), placed) {
		return text
	}
	return out.String()
}

// standsAt reports whether text has the line at that place, but for its indentation and a last comma.
func standsAt(text, line string, at int) bool {
	bare := strings.TrimLeft(line, " \t")
	at += len(line) - len(bare)
	return at >= 0 && strings.HasPrefix(text[at:], strings.TrimRight(bare, ", \t\r\n"))
}

// covers reports whether each of inner lies within one of outer. Both are in order.
func covers(outer, inner []span) bool {
	for _, s := range inner {
		for len(outer) > 0 && outer[0].to < s.to {
			outer = outer[1:]
		}
		if len(outer) == 0 || outer[0].from > s.from {
			return false
		}
	}
	return true
}
