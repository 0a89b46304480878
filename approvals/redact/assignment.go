package redact

import "strings"

const quotes = `"'`

// assignment masks the value after the name at [from, to): NAME=value, a header,
// a line of YAML, JSON or code, a URL's parameter, or a flag.
func (s *scanner) assignment(from, to int) {
	if from < s.valuesEnd || !s.is(to, "=: \t\\"+quotes) {
		return
	}
	name := s.text[from:to]
	separator := s.skipQuote(to)
	if separator > to && s.is(separator, "]") { // conf["password"] = …
		separator++
	}
	separator = s.skip(separator, blank)
	at := separator
	switch {
	case s.is(at, ":="):
		if at++; s.is(at, "=>") && (s.is(at, ">") || s.is(separator, ":")) {
			at++
		}
	case s.is(to, " ") && (strings.HasPrefix(name, "--") || strings.EqualFold(name, "bearer")):
	default:
		return
	}
	joined := separator == to && s.is(to, "=")
	if joined && s.is(at, " \t") {
		return // to a shell, the next word is a command
	}
	h := hintOf(name)
	if strings.EqualFold(name, "value") || name == "ParameterValue" {
		if label := valueLabel().FindStringSubmatch(tail(s.text[:from], 2*maxName)); label != nil {
			h = hintOf(label[1])
		}
	}
	if h == plain && joined && s.is(from-1, "?&") && oneOf(strings.ToLower(name), "key sig signature x-amz-signature x-goog-signature code") {
		h = suspect
	}
	if h == plain {
		return
	}

	start := s.skip(at, blank)
	if h == telling && s.is(separator, ":") {
		s.block(start)
	}
	at = s.skipQuote(start)
	quoted := at > start
	inCode := !joined && s.is(separator, "=") && variableOf().MatchString(tail(s.text[:from], len(" exports.")))
	if inCode && expression().MatchString(s.ahead(start)) || strings.EqualFold(name, "pass") && (passedTests().MatchString(s.ahead(start)) || tail(s.text[:from], 4) == "--- ") {
		return
	}
	if h == cookies && s.cookies(at) {
		return
	}
	scheme := schemeLength(s.text[at:])
	if joined && !quoted {
		scheme = 0
	}
	at += scheme
	if h == telling && s.phrase(name, from, start, at, joined) {
		return
	}
	end := s.skip(at, inValue)
	if s.forModel && joined && end > at {
		end = s.skip(end, func(c rune) bool { return inValue(c) || c == '$' || c == '*' })
	}
	value := s.text[at:end]
	s.valuesEnd = end
	if !maskable(value) || s.is(end, "([") {
		return
	}

	// Where the word may be something else, such as a command's operand, it must also look like a secret.
	var certain bool
	switch {
	case quoted:
		certain = s.skipQuote(end) > end && (joined || s.startsItem(from))
	case joined:
		certain = true
	default:
		certain = s.endsItem(end) && (s.startsItem(from) || scheme > 0 && s.is(from-1, quotes))
	}
	if h == suspect && (generated(value, 16) || basicLogin(value)) || h != suspect && (generated(value, 6) || certain && (s.forModel || !s.isExpanded(name))) {
		s.mask(at, end)
	}
}

var (
	// variableOf ends before a name in source code, which only a string gives a secret.
	variableOf = lazy(`\b(?:(?:self|this|exports)\.|(?:const|let|var) )$`)
	expression = lazy(`^[A-Za-z_][\w.]*(?:[\s;(]|$)`)
	// passedTests is a count or a name in a test runner's report.
	passedTests = lazy(`^(?:\d{1,3}(?:[\s,}]|$)|tests?[_/-])`)
)

// skipQuote steps over a quote, which is escaped in JSON inside JSON.
func (s *scanner) skipQuote(at int) int {
	switch {
	case s.is(at, quotes):
		return at + 1
	case s.is(at, `\`) && s.is(at+1, quotes):
		return at + 2
	}
	return at
}

// valueLabel ends where the value of a pair such as "name: DB_PASSWORD, value: x" starts.
var valueLabel = lazy(`(?i)\b(?:name|key|ParameterKey)\\?["']? ?[:=] *\\?["']?([\w./-]+)(?:[\s,"'\\]|\\n|\n[+-]|\n *\d+\t|"?type"?: *"?\w+)+$`)

// linePrefix is what a search or a numbered listing puts before a line.
var linePrefix = lazy(`(?:^|\n)(?: *\d+[:|→]?|\S+:\d+:|\S+\.\w+:)$`)

// startsItem reports whether a name is the first thing in its line, or in a member of an object.
func (s *scanner) startsItem(at int) bool {
	const lookBack = 200
	before := strings.TrimRight(tail(s.text[:at], lookBack), quotes+`\`)
	if strings.HasSuffix(before, ".") { // the last part of a dotted name
		before = strings.TrimRightFunc(before, func(c rune) bool { return inWord(c) || c == '.' })
	}
	before = strings.TrimRight(before, " \t")
	for _, keyword := range []string{"const", "let", "var", "export"} {
		before = strings.TrimSuffix(before, keyword)
	}
	before = strings.TrimRight(before, " \t+-<>#\ufeff")
	if s.forModel && linePrefix().MatchString(before) {
		return true
	}
	if strings.HasSuffix(before, "\\\n") {
		return false
	}
	return before == "" && at <= lookBack || strings.ContainsAny(tail(before, 1), "\r\n{,") || strings.HasSuffix(before, `\n`)
}

func (s *scanner) endsItem(at int) bool {
	at = s.skip(at, blank)
	return at == len(s.text) || s.is(at, "\r\n#,;}\\"+quotes)
}

var expansion = lazy(`\$\{?(\w+)`)

// isExpanded finds the likes of "TOKEN=reboot; $TOKEN", where the value is what runs.
func (s *scanner) isExpanded(name string) bool {
	if s.expanded == nil {
		s.expanded = map[string]bool{}
		for _, match := range expansion().FindAllStringSubmatch(s.text, -1) {
			s.expanded[match[1]] = true
		}
	}
	return s.expanded[name]
}
