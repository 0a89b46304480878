package redact

import (
	"bytes"
	"encoding/base64"
	"slices"
	"strings"
	"time"

	"nodbot/approvals/args"
)

const (
	// minEncoded is the shortest base64 that is looked into.
	minEncoded = 16
	// maxRepeated is how many of a record's secrets are also looked for where nothing gives them away.
	maxRepeated = 16
)

// Stored masks the secrets in a record of the store, also those within base64, and reports whether it had any.
// Its masks are ForModel's, so that no new call can pass one on.
func (r *Redactor) Stored(record args.Value) (masked args.Value, found bool) {
	m := recordMasker{Redactor: r}
	if masked = m.value(record, plain); len(m.seen) > 0 {
		// A call's effects repeat its arguments, without their names.
		masked = (&recordMasker{Redactor: New(m.seen...), onlyKnown: true}).value(masked, plain)
	}
	return masked, m.found
}

// StoredBytes is Stored for bytes that must keep their length, and so get stars.
func (r *Redactor) StoredBytes(data []byte) (masked []byte, found bool) {
	text := string(data)
	secrets := r.findStored(text, plain)
	r.findEncoded(text, func(run span, _ []byte) { secrets = append(secrets, run) })
	if len(secrets) == 0 {
		return data, false
	}
	masked = bytes.Clone(data)
	for _, secret := range secrets {
		copy(masked[secret.from:], strings.Repeat("*", secret.to-secret.from))
	}
	return masked, true
}

// findStored leaves out what is masked already, as in a card or a log entry.
func (r *Redactor) findStored(text string, h hint) []span {
	return slices.DeleteFunc(r.findForModel(text, h), func(s span) bool { return strings.HasPrefix(text[s.from:s.to], Mask) })
}

type recordMasker struct {
	*Redactor
	onlyKnown, found bool
	seen             []string
}

func (m *recordMasker) value(v args.Value, h hint) args.Value {
	out := v
	out.Items, out.Fields = slices.Clone(v.Items), slices.Clone(v.Fields)
	for i, item := range v.Items {
		out.Items[i] = m.value(item, itemHint(v, i, h))
	}
	for i, field := range v.Fields {
		out.Fields[i] = args.Field{Name: m.text(field.Name, plain), Value: m.value(field.Value, fieldHint(v, field.Name, h))}
	}
	if v.Kind == args.String || v.Kind == args.Number && h == telling {
		if text := m.text(v.Text, h); text != v.Text {
			return args.Text(text)
		}
	}
	return out
}

func (m *recordMasker) text(text string, h hint) string {
	if m.onlyKnown {
		return m.Configured(text)
	}
	// Records keep times under tools' names, such as get_secret, and do not open without them.
	if h != plain && new(time.Time).UnmarshalText([]byte(text)) == nil {
		return text
	}
	secrets := m.findStored(text, h)
	if h == telling && len(secrets) == 0 && maskable(text) && !strings.Contains(text, Mask) && !strings.Contains(text, modelMaskName) {
		secrets = []span{{0, len(text)}}
	}
	masked := replace(text, secrets, func(at span) string {
		// A plain word could also be a state or a name, without which the record is damaged.
		if secret := text[at.from:at.to]; len(m.seen) < maxRepeated && (chosen(secret) || strings.Contains(secret, " ")) && !slices.Contains(m.seen, secret) {
			m.seen = append(m.seen, secret)
		}
		return bareModelMask
	})
	var runs []span
	var again [][]byte
	m.findEncoded(masked, func(run span, data []byte) { runs, again = append(runs, run), append(again, data) })
	masked = replace(masked, runs, func(span) string {
		data := again[0]
		again = again[1:]
		return base64.StdEncoding.EncodeToString(data) // a field of bytes must stay base64
	})
	m.found = m.found || masked != text
	return masked
}

var unwrap = strings.NewReplacer("\r", "", "\n", "", `\n`, "", "=", "")

// findEncoded yields each run of base64, on one line or wrapped, that holds a secret, and its bytes with stars in those places.
func (r *Redactor) findEncoded(text string, yield func(run span, masked []byte)) {
	s := scanner{text: text}
	digit := func(c rune) bool { return inBase64(c) && c != '=' }
	for at := 0; at < len(text); at++ {
		from := at
		for at = s.skip(at, digit); at-from >= 60; {
			next := s.skip(at, func(c rune) bool { return c == '\r' || c == '\n' })
			if strings.HasPrefix(text[at:], `\n`) {
				next += 2
			}
			end := s.skip(next, digit)
			if next == at || end == next {
				break
			}
			at = end
		}
		if at-from < minEncoded {
			if s.is(at, `\`) {
				at++ // the n of a line break starts no run
			}
			continue
		}
		end := s.skip(at, func(c rune) bool { return c == '=' })
		// What follows a wrapped run may be a word that does not belong to it.
		data, _ := base64.RawStdEncoding.DecodeString(unwrap.Replace(text[from:end]))
		secrets := r.findStored(string(data), plain)
		for _, secret := range secrets {
			copy(data[secret.from:], strings.Repeat("*", secret.to-secret.from))
		}
		if len(secrets) > 0 {
			yield(span{from, end}, data)
		}
	}
}
