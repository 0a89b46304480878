package audit

import (
	"bufio"
	"cmp"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf16"
)

// Format is a way to print entries.
type Format string

// The formats.
const (
	Table     Format = "table"
	JSONLines Format = "json"
	CSV       Format = "csv"
)

// Write prints entries as they come, with times in zone. What came before an error is still printed.
func Write(w io.Writer, format Format, entries iter.Seq2[Entry, error], zone *time.Location) error {
	out := bufio.NewWriter(w)
	zone = cmp.Or(zone, time.UTC)
	var err error
	switch format {
	case Table:
		err = writeTable(out, entries, zone)
	case JSONLines:
		err = Each(entries, func(e Entry) error { return writeLine(out, e, zone) })
	case CSV:
		err = writeCSV(out, entries, zone)
	default:
		err = fmt.Errorf("%q is not a format; use table, json or csv", format)
	}
	return cmp.Or(err, out.Flush())
}

// Each calls fn with every entry, up to the first error.
func Each(entries iter.Seq2[Entry, error], fn func(Entry) error) error {
	for e, err := range entries {
		if err == nil {
			err = fn(e)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func writeLine(w io.Writer, e Entry, zone *time.Location) error {
	e.Time = e.Time.In(zone)
	var line strings.Builder
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(e); err != nil {
		return err
	}
	_, err := io.WriteString(w, Visible(strings.TrimSuffix(line.String(), "\n"))+"\n")
	return err
}

// Visible spells out, in JSON's way, whatever a terminal would obey or hide.
func Visible(s string) string {
	var out strings.Builder
	for _, c := range s {
		switch {
		case unicode.IsGraphic(c):
			out.WriteRune(c)
		case c == '\n':
			out.WriteString(`\n`)
		default:
			for _, unit := range utf16.AppendRune(nil, c) {
				fmt.Fprintf(&out, `\u%04x`, unit)
			}
		}
	}
	return out.String()
}

// writeTable has fixed columns, so that it need not hold the entries to measure them.
func writeTable(w io.Writer, entries iter.Seq2[Entry, error], zone *time.Location) error {
	row := func(seq, when, event, call, tool, result, who, detail string) error {
		line := fmt.Sprintf("%6s  %-19s  %-10s  %-10s  %-20s  %-16s  %-12s  %s", seq, when, event, call, tool, result, who, detail)
		_, err := fmt.Fprintln(w, strings.TrimRight(Visible(line), " "))
		return err
	}
	empty := true
	err := Each(entries, func(e Entry) error {
		if empty {
			empty = false
			if err := row("SEQ", "TIME", "EVENT", "CALL", "TOOL", "RESULT", "WHO", "DETAIL"); err != nil {
				return err
			}
		}
		detail := e.Detail
		if e.Args != nil {
			detail += " " + e.Args.JSON()
		}
		if e.Tokens > 0 {
			detail += fmt.Sprintf(" %d tokens", e.Tokens)
		}
		return row(strconv.FormatUint(e.Seq, 10), e.Time.In(zone).Format(time.DateTime), string(e.Event), e.Call, e.Tool,
			string(e.Result), cmp.Or(e.DecidedBy, e.By, e.Requester), cut(strings.TrimSpace(detail), 160))
	})
	if err == nil && empty {
		_, err = fmt.Fprintln(w, "No audit entries match.")
	}
	return err
}

const csvHeader = "seq,time,event,call,session,chat,requester,role,tool,server,args,altered,result,decided_by,waited_ms,rule," +
	"request,reason,risk,level,level_from,fuse,by,detail,grant,successor,ran_ms,tokens,cost,turn,predecessor"

// Fields yields the name and the text of each field that is not empty.
func (e Entry) Fields(zone *time.Location) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		names := strings.Split(csvHeader, ",")
		for i, cell := range e.cells(zone) {
			if cell != "" && !yield(names[i], cell) {
				return
			}
		}
	}
}

// cells are in the order of csvHeader.
func (e Entry) cells(zone *time.Location) []string {
	var arguments, waited string
	if e.Args != nil {
		arguments = e.Args.JSON()
	}
	if e.WaitedMS != nil {
		waited = strconv.FormatInt(*e.WaitedMS, 10)
	}
	number := func(n float64) string {
		if n == 0 {
			return ""
		}
		return strconv.FormatFloat(n, 'f', -1, 64)
	}
	why := cmp.Or(e.Context, &Context{})
	return []string{
		strconv.FormatUint(e.Seq, 10), e.Time.In(zone).Format(time.RFC3339), string(e.Event), e.Call, e.Session, e.Chat, e.Requester, e.Role,
		e.Tool, e.Server, arguments, strings.Join(e.Altered, " "), string(e.Result), e.DecidedBy, waited, e.Rule,
		why.Request, why.Reason, string(e.Risk), string(e.Level), e.LevelFrom, e.Fuse, e.By, e.Detail, e.Grant, e.Successor,
		number(float64(e.RanMS)), number(float64(e.Tokens)), number(e.Cost), e.Turn, e.Predecessor,
	}
}

func writeCSV(w io.Writer, entries iter.Seq2[Entry, error], zone *time.Location) error {
	out := csv.NewWriter(w)
	if err := out.Write(strings.Split(csvHeader, ",")); err != nil {
		return err
	}
	err := Each(entries, func(e Entry) error {
		cells := e.cells(zone)
		for i, cell := range cells {
			cells[i] = Cell(cell)
		}
		return out.Write(cells)
	})
	out.Flush()
	return cmp.Or(err, out.Error())
}

// Cell makes a text safe to open in a spreadsheet.
func Cell(text string) string { return inert(Visible(text)) }

// inert puts an apostrophe where a formula could start: in front, and after
// a semicolon, at which spreadsheets of many locales split a row.
func inert(cell string) string {
	parts := strings.Split(cell, ";")
	for i, part := range parts {
		start := strings.TrimLeftFunc(part, func(c rune) bool { return unicode.IsSpace(c) || c == '"' })
		if strings.IndexAny(start, "=+-@＝＋－＠") == 0 {
			parts[i] = "'" + part
		}
	}
	return strings.Join(parts, ";")
}
