package redact

import (
	"encoding/json"
	"strings"

	"nodbot/approvals/args"
)

// JSON in which a value's name is elsewhere: columns and rows, and a Kubernetes Secret.

// maxNesting is how deep JSON within a text is read.
const maxNesting = 64

// columnsHint is the hint for rows under that header: plain, or a bit for each telling column.
func columnsHint(header args.Value) (h hint) {
	for i, column := range header.Items[:min(len(header.Items), maxColumnBits)] {
		column.Fields = column.Fields[:min(len(column.Fields), 10)] // this is asked for each row
		if name, found := column.Get("name"); found {
			column = name
		}
		if column.Kind != args.String {
			return plain
		} else if mayTell(column.Text) && hintOf(column.Text) == telling && !strings.EqualFold(column.Text, "pass") {
			h |= firstColumn << i
		}
	}
	return h
}

// layoutHint is what an object's other fields say about one that holds rows or a Secret's data.
func layoutHint(object args.Value, name string) hint {
	if holdsSecretData(name) {
		if kind, _ := object.Get("kind"); kind.Text == "Secret" {
			return members
		}
	}
	switch name {
	case "rows", "data", "values", "records", "results", "result":
		for _, field := range object.Fields {
			if field.Value.Kind == args.Array && oneOf(field.Name, "columns cols fields header headers column_names columnNames") {
				return columnsHint(field.Value)
			}
		}
	}
	return plain
}

// cellHint is itemHint within rows, whose header may be the first of them.
func cellHint(array args.Value, i int, outer hint) hint {
	item := array.Items[i]
	switch {
	case outer >= firstColumn && item.Kind == args.Array:
		return outer
	case outer >= firstColumn && item.Kind != args.Object && i < maxColumnBits && outer&(firstColumn<<i) != 0:
		return telling
	case i > 0 && item.Kind == args.Array && len(item.Items) == len(array.Items[0].Items) && len(item.Items) > 1:
		return columnsHint(array.Items[0])
	}
	return plain
}

// documents masks such values in each piece of JSON that the text holds, also in one that is cut off.
func (s *scanner) documents() {
	for at := 0; ; {
		start := strings.IndexAny(s.text[at:], "{[")
		if start < 0 {
			return
		}
		at += start
		d := document{scanner: *s, start: at, Decoder: json.NewDecoder(strings.NewReader(s.text[at:]))}
		d.UseNumber()
		v, _ := d.read(0)
		d.walk(v, plain, false)
		*s, at = d.scanner, at+max(int(d.InputOffset()), 1)
	}
}

type document struct {
	scanner // a copy, which keeps the scanner of every other text off the heap
	*json.Decoder
	start int
	// scalars are where those of the value stand, in order.
	scalars []span
}

// read returns as much of the next value as there is.
func (d *document) read(depth int) (v args.Value, whole bool) {
	from := d.skip(d.start+int(d.InputOffset()), func(c rune) bool { return strings.ContainsRune(",: \t\r\n", c) })
	token, err := d.Token()
	if err != nil || depth > maxNesting {
		return v, false
	}
	opening, nested := token.(json.Delim)
	if !nested {
		d.scalars = append(d.scalars, span{from, d.start + int(d.InputOffset())})
		if text, isText := token.(string); isText {
			return args.Text(text), true
		}
		return args.Value{Kind: args.Number}, true
	}
	if opening == '[' {
		v.Kind = args.Array
	}
	for whole = true; whole && d.More(); {
		var item args.Value
		if v.Kind == args.Array {
			item, whole = d.read(depth + 1)
			v.Items = append(v.Items, item)
		} else if token, err = d.Token(); err != nil {
			return v, false
		} else {
			name, _ := token.(string)
			item, whole = d.read(depth + 1)
			v.Fields = append(v.Fields, args.Field{Name: name, Value: item})
		}
	}
	if whole {
		_, err = d.Token()
	}
	return v, whole && err == nil
}

// walk leaves to the scanner the values that stand next to their names.
func (d *document) walk(v args.Value, h hint, apart bool) {
	for i, item := range v.Items {
		d.walk(item, cellHint(v, i, h), h >= members)
	}
	seen := map[string]bool{} // a name that is given many times would be looked up as often
	for _, field := range v.Fields {
		inner := plain
		if h == members {
			inner = telling
		} else if !seen[field.Name] {
			inner, seen[field.Name] = layoutHint(v, field.Name), true
		}
		d.walk(field.Value, inner, h == members || field.Name == lastApplied)
	}
	if v.Kind == args.Array || v.Kind == args.Object {
		return
	}
	at := d.scalars[0]
	d.scalars = d.scalars[1:]
	if apart && h == telling {
		d.hide(at.from, at.to, wordOrBare(v.Text))
	} else if apart && (d.forModel || d.inert) && strings.Contains(v.Text, `"kind":"Secret"`) {
		d.mask(at.from+1, at.to-1)
	}
}

// lastApplied is where kubectl keeps a second copy of an object.
const lastApplied = "kubectl.kubernetes.io/last-applied-configuration"
