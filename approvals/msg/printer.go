package msg

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"nodbot/approvals/rich"
)

// Printer turns messages into words for one reader. The zero Printer speaks English, in UTC.
type Printer struct {
	Language Language
	Zone     *time.Location
	// Now is when it is read: a time on another day is spelled with its date.
	Now time.Time
}

// String is the message without its styles.
func (p Printer) String(m Message) string {
	if m.Key == "" {
		return m.Text
	}
	var out strings.Builder
	for _, span := range p.Spans(m) {
		out.WriteString(span.Text)
	}
	return out.String()
}

// Line is the message as a paragraph.
func (p Printer) Line(m Message) rich.Block { return rich.Line(p.Spans(m)...) }

// Text is one paragraph for each message that says something.
func (p Printer) Text(messages ...Message) (text rich.Text) {
	for _, m := range messages {
		if spans := p.Spans(m); len(spans) > 0 {
			text = append(text, rich.Line(spans...))
		}
	}
	return text
}

// Spans is the message with its styles.
func (p Printer) Spans(m Message) []rich.Span {
	w := writer{Printer: p}
	w.write(m, rich.Span{})
	return w.spans
}

type writer struct {
	Printer
	spans []rich.Span
}

// put joins text to the last span if that has the same style, since platforms limit their number.
func (w *writer) put(text string, style rich.Span) {
	if last := len(w.spans) - 1; last >= 0 && w.spans[last].Code == style.Code && w.spans[last].Bold == style.Bold {
		w.spans[last].Text += text
	} else if style.Text = text; text != "" {
		w.spans = append(w.spans, style)
	}
}

const commasKey Key = "#commas"

// Commas lists parts as "a, b, c".
func Commas(parts ...Message) Message {
	if len(parts) == 0 {
		return Message{}
	}
	return Message{Key: commasKey, Args: parts}
}

// How many names a list spells out.
const (
	mostAnd = 15
	mostOr  = 6
)

func (w *writer) write(m Message, style rich.Span) {
	switch m.Key {
	case "", numberKey:
		w.put(m.Text, style)
	case wordKey:
		w.put(cmp.Or(w.template(Message{Key: Key("word." + m.Text)}), m.Text), style)
	case durationKey:
		nanoseconds, _ := strconv.ParseInt(m.Text, 10, 64)
		w.write(spellDuration(time.Duration(nanoseconds)), style)
	case timeKey:
		t, _ := time.Parse(time.RFC3339Nano, m.Text)
		w.put(w.Clock(t), style)
	case andKey:
		w.list(m.Args, mostAnd, listComma, listAnd, style)
	case orKey:
		w.list(m.Args, mostOr, listComma, listOr, style)
	case commasKey:
		w.list(m.Args, len(m.Args), listComma, listComma, style)
	case joinKey:
		w.list(m.Args, len(m.Args), sentenceGap, sentenceGap, style)
	default:
		if english[m.Key] == nil {
			w.put(string(m.Key), style) // a later release stored it
		}
		w.fill(w.template(m), m.Args, style)
	}
}

func (w *writer) list(items []Message, most int, between, beforeLast Message, style rich.Span) {
	if len(items) > most+1 {
		items = append(slices.Clip(items[:most]), listMore.With(len(items)-most))
	}
	for i, item := range items {
		if i == len(items)-1 && i > 0 {
			w.write(beforeLast, style)
		} else if i > 0 {
			w.write(between, style)
		}
		w.write(item, style)
	}
}

func (p Printer) template(m Message) string {
	if p.Language == Chinese {
		if template, translated := chinese()[m.Key]; translated {
			return template
		}
	}
	forms := english[m.Key]
	if len(forms) == 0 {
		return ""
	}
	if i := slices.IndexFunc(m.Args, func(arg Message) bool { return arg.Key == numberKey }); i >= 0 && m.Args[i].Text != "1" {
		return forms[len(forms)-1]
	}
	return forms[0]
}

func (w *writer) fill(template string, values []Message, outer rich.Span) {
	for style := outer; template != ""; {
		length := 1
		switch place := placeAt(template); {
		case place > 0 && place <= len(values):
			w.write(values[place-1], style)
			length = len("{1}")
		case template[0] == '`':
			style.Code = outer.Code || !style.Code
		case !style.Code && strings.HasPrefix(template, "**") && !strings.HasPrefix(template, "***"):
			style.Bold, length = outer.Bold || !style.Bold, 2
		default:
			stars := len(template) - len(strings.TrimLeft(template, "*"))
			length = max(stars, 1)
			if next := strings.IndexAny(template[length:], "{`*"); next >= 0 {
				length += next
			} else {
				length = len(template)
			}
			w.put(template[:length], style)
		}
		template = template[length:]
	}
}

// placeAt is the number of the place, such as {1}, that a template starts with, or 0.
func placeAt(template string) int {
	if len(template) < 3 || template[0] != '{' || template[2] != '}' || template[1] < '1' || template[1] > '9' {
		return 0
	}
	return int(template[1] - '0')
}

// Clock spells a time, with the day unless it is today.
func (p Printer) Clock(t time.Time) string {
	zone := cmp.Or(p.Zone, time.UTC)
	t, now := t.In(zone), p.Now.In(zone)
	if t.YearDay() == now.YearDay() && t.Year() == now.Year() {
		return t.Format("15:04 MST")
	}
	return t.Format(p.String(dayLayout) + " 15:04 MST")
}

// spellDuration gives the largest unit and the one below it.
func spellDuration(d time.Duration) Message {
	if d > 0 && d < time.Second {
		return milliseconds.With(max(int(d.Milliseconds()), 1))
	}
	d = d.Round(time.Second)
	units, names := []time.Duration{24 * time.Hour, time.Hour, time.Minute, time.Second}, []Entry1[int]{days, hours, minutes, seconds}
	for i, unit := range units[:len(units)-1] {
		if whole, rest := int(d/unit), int(d%unit/units[i+1]); whole > 0 && rest > 0 {
			return twoUnits.With(names[i].With(whole), names[i+1].With(rest))
		} else if whole > 0 {
			return names[i].With(whole)
		}
	}
	return seconds.With(int(max(d, 0) / time.Second))
}
