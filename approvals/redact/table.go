package redact

import (
	"strings"
	"unicode"
)

// Values under a telling column header: CSV, TSV, Markdown, what psql and mysql print, and SQL's INSERT and COPY.

const (
	maxColumns = 500
	gap        = "  " // between aligned columns
)

var (
	columnName = lazy("^\\d?[\\pL_#*`?%][\\pL\\pN_ .#*`/?%-]{0,40}(?:\\([\\pL*%$]{1,10}\\))?$")
	ruleLine   = lazy(`^[\s|│├┌└╞+:]*[-─═=]{2}[-─═=\s|│+:┼┬┴┤┐┘╪╡]*$`)
)

// table masks the rows below a line, if that is a header and the word at [from, to) ends one of its names.
func (s *scanner) table(from, to int) {
	after := s.skip(to, func(c rune) bool { return strings.ContainsRune(" \"*`", c) })
	if from < s.tableEnd || after-to < len(gap) && !s.is(after, ",;|\t\r\n\\") && !strings.HasPrefix(s.text[after:], "│") {
		return
	}
	l := s.layoutAt(from)
	header, next := s.line(l, l.start)
	if s.tableEnd = max(header.to, to); next < 0 {
		return
	}
	separator := separatorOf(s.at(header), l)
	names := s.cells(header, separator)
	second, _ := s.line(l, next)
	ruled := ruleLine().MatchString(s.at(second))
	if !ruled && !s.startsTable(l, header, separator, len(names)) {
		return
	}
	markdown := ruled && s.is(s.skip(second.from, blank), "|") && !strings.Contains(s.at(second), "+")
	// One name may be a heading, and a list with blanks may be source code.
	unsure := len(names) == 1 && !s.is(header.from, " |") || !ruled && (len(names) == 1 || separator == gap || strings.Contains(s.at(header), ", "))

	var secret []int
	for i, cell := range names {
		from, to := s.trim(cell.from, cell.to)
		if name := s.text[from:to]; !columnName().MatchString(name) && (name != "" || i > 0 || separator != ",") {
			return
		} else if hintOf(name) == telling {
			secret = append(secret, i)
		}
	}
	for len(secret) > 0 && next >= 0 {
		var row span
		if row, next = s.line(l, next); ruleLine().MatchString(s.at(row)) || l.diff && strings.HasPrefix(s.at(row), "@@ ") {
			continue
		}
		if !l.diff && !l.numbered && (separator == "," || separator == ";") {
			row, next = s.wholeRow(l, separator, row, next)
		}
		cells := s.cells(row, separator)
		if text := strings.TrimSpace(s.at(row)); text == "" || len(cells) == 1 && (len(names) > 1 || strings.Contains(text, " ")) {
			return
		}
		if s.tableEnd = row.to; len(cells) != len(names) {
			if unsure || max(len(cells)-len(names), len(names)-len(cells)) > 1 {
				s.tableEnd = max(header.to, row.from-1)
				return
			}
			// With a cell too few or too many, any of them may be the one.
			for _, cell := range cells {
				s.hide(cell.from, cell.to, doubtful)
			}
			continue
		}
		if from, to := s.trim(row.from, row.to); unsure && len(names) == 1 && !chosen(s.text[from:to]) {
			return
		}
		for _, i := range secret {
			place := s.columnPlace(s.at(names[i]), row, cells[i], markdown)
			if unsure || !ruled && i == 0 && len(names) == 2 && separator != "," {
				place = doubtful // two columns may also be names and values
			}
			s.hide(cells[i].from, cells[i].to, place)
		}
	}
}

// maxRowLines bounds the search for the end of a CSV's quote.
const maxRowLines = 50

// wholeRow joins to a CSV's line those that a quoted cell runs on into.
func (s *scanner) wholeRow(l layout, separator string, first span, afterFirst int) (row span, next int) {
	open := func(line span) bool { return strings.Count(s.at(line), `"`)%2 == 1 }
	if !open(first) || !strings.Contains(separator+s.at(first), separator+`"`) {
		return first, afterFirst
	}
	next = afterFirst
	for lines := 1; next >= 0 && lines < maxRowLines; lines++ {
		if row, next = s.line(l, next); open(row) {
			return span{first.from, row.to}, next
		}
	}
	return first, afterFirst
}

// startsTable reports whether a line with no rule below it is the first of its kind.
func (s *scanner) startsTable(l layout, header span, separator string, columns int) bool {
	if text := s.at(header); separator == gap {
		return text == strings.ToUpper(text)
	} else if strings.HasPrefix(text, " ") && separator != "|" && (columns == 1 || strings.Contains(text, ", ")) {
		return false // source code
	}
	breakLength := 1
	if l.escaped {
		breakLength = 2
	}
	if columns == 1 || l.start < breakLength || !s.is(l.start-1, "\nn") {
		return true
	}
	above, _ := s.line(l, s.lineStart(l, l.start-breakLength))
	return len(s.cells(above, separator)) != columns || strings.HasSuffix(s.at(above), ":")
}

// columnPlace allows for tables that describe secrets, and for other meanings of "token" and "pass".
func (s *scanner) columnPlace(name string, row, cell span, markdown bool) sureness {
	from, to := s.trim(cell.from, cell.to)
	value := s.text[from:to]
	switch {
	case len(value) < 3 || variableName().MatchString(value) || !namesPassword(name) && (markdown || len(value) < 8),
		markdown && (unicode.IsUpper(rune(value[0])) || strings.Contains(value, " ")) && !strings.ContainsAny(value, digits),
		markdown && strings.Count(value, " ") > 3:
		return doubtful
	case !strings.ContainsAny(s.at(row), " \t|;&<>`/"):
		return labelled // to a shell, all of the row is one word
	}
	return bare
}

func separatorOf(header string, l layout) string {
	for _, separator := range []string{"|", "│", "\t", `\t`, ",", ";"} {
		if strings.Contains(header, separator) && (separator != `\t` || l.escaped) {
			return separator
		}
	}
	if strings.Contains(strings.TrimSpace(header), gap) {
		return gap
	}
	return ","
}

// cells splits a line, but not within a CSV's quotes.
func (s *scanner) cells(line span, separator string) (cells []span) {
	text := s.at(line)
	if separator == "|" || separator == "│" || separator == gap {
		text = strings.TrimLeft(text, " ")
		line.from, text = line.to-len(text), strings.TrimRight(text, " ")
		if len(text) > 2*len(separator) && strings.HasPrefix(text, separator) && strings.HasSuffix(text, separator) {
			line.from, text = line.from+len(separator), text[len(separator):len(text)-len(separator)]
		}
	}
	start, quoted := 0, false
	for at := 0; at < len(text) && len(cells) < maxColumns; at++ {
		if text[at] == '"' && (separator == "," || separator == ";") {
			quoted = !quoted
		} else if !quoted && at >= start && strings.HasPrefix(text[at:], separator) {
			cells, start = append(cells, span{line.from + start, line.from + at}), at+len(separator)
			for separator == gap && text[start] == ' ' {
				start++
			}
		}
	}
	return append(cells, span{line.from + start, line.from + len(text)})
}

var (
	afterColumn  = lazy("(?i)^[\\w\\s,\"`\\[\\]]*\\)\\s*values\\s*\\(")
	beforeColumn = lazy("^\\s+[\\w.\"`\\[\\]]+\\s*\\(([\\w\\s,\"`\\[\\]]*)$")
)

// insert masks the strings that an INSERT gives the column whose name starts at that place.
func (s *scanner) insert(from int) {
	if s.into == 0 || from-s.into > maxPhrase {
		return
	}
	before, opening := beforeColumn().FindStringSubmatch(s.text[s.into:from]), afterColumn().FindString(s.ahead(from))
	if before == nil || opening == "" {
		s.into = 0
		return
	}
	wanted, column, depth := strings.Count(before[1], ","), 0, 1
	for at := from + len(opening); at < len(s.text); at++ {
		switch c := s.text[at]; {
		case c == '(':
			if depth++; depth == 1 {
				column = 0
			}
		case depth == 0 && !s.is(at, ", \t\r\n"), c == ';', (c == 'i' || c == 'I') && strings.EqualFold(s.text[at:min(at+4, len(s.text))], "into"):
			return
		case c == ')':
			depth--
		case c == ',' && depth == 1:
			column++
		case c == '\'':
			length := strings.IndexByte(s.text[at+1:], '\'')
			if length < 0 {
				return
			}
			if value := s.text[at+1 : at+1+length]; column == wanted && !strings.Contains(value, "\n") && (depth == 1 || !s.is(at+length+2, ")") || chosen(value)) {
				s.hide(at+1, at+1+length, wordOrBare(value))
			}
			at += length + 1
		}
	}
}

var copyHeader = lazy(`^COPY [\w."\\]{1,200} \(([\w ,"\\]*)\) FROM stdin;`)

// dump masks the rows that pg_dump writes below a COPY.
func (s *scanner) dump(from int) {
	header := copyHeader().FindStringSubmatch(s.text[from:min(len(s.text), from+maxColumns*16)])
	if header == nil {
		return
	}
	l, names, separator := s.layoutAt(from), strings.Split(header[1], ","), "\t"
	if l.escaped {
		separator = `\t`
	}
	var secret []int
	for i, name := range names {
		if hintOf(strings.Trim(name, ` "\`)) == telling {
			secret = append(secret, i)
		}
	}
	for _, next := s.line(l, l.start); len(secret) > 0 && next >= 0; {
		var row span
		row, next = s.line(l, next)
		cells := s.cells(row, separator)
		if len(cells) != len(names) || strings.Trim(s.at(row), `\`) == "." {
			return
		}
		s.tableEnd = row.to
		for _, i := range secret {
			if strings.TrimLeft(s.at(cells[i]), `\`) != "N" { // which is NULL
				s.hide(cells[i].from, cells[i].to, s.columnPlace(names[i], row, cells[i], false))
			}
		}
	}
}

// wordOrBare is the place of a value of which a shell could run a second word.
func wordOrBare(value string) sureness {
	if strings.ContainsFunc(value, unicode.IsSpace) {
		return bare
	}
	return labelled
}
