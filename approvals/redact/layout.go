package redact

import (
	"strings"
	"unicode"
)

// Secrets whose name stands apart from them: above, in another element, or in a sentence.
// Each search starts from a word, so that text without one costs nothing more.

// sureness is how surely a value is a secret by where it stands.
type sureness int

const (
	doubtful sureness = iota // it must also look like one
	bare                     // it is one, but a shell would take it for a command or an operand
	labelled                 // it is one
)

// apart masks the values that the word at [from, to) gives away.
func (s *scanner) apart(from, to int) {
	word := s.text[from:to]
	if s.is(from-1, ":") && s.is(to, ":") {
		s.pgpass(from)
	} else if s.is(from-1, "$") && s.is(from-2, `:"' =,|`) && s.is(to, "$") || word == "SHA" && s.is(from-1, "{") {
		s.passwordHash(from)
	}
	if len(word) == len("into") && strings.EqualFold(word, "into") {
		s.into = to
	} else if word == "COPY" && from >= s.tableEnd {
		s.dump(from)
	}
	if !mayTell(word) {
		return
	}
	if word == "Secret" && !s.secretsRead && secretKind().MatchString(tail(s.text[:from], 12)) {
		if s.is(from-1, `"`) && s.is(from-3, `":`) {
			s.holdsJSON = true
		} else {
			s.secretsRead = true
			s.kubernetesSecrets(s.layoutAt(from))
		}
	}
	name := word
	if strings.EqualFold(word, "key") || strings.EqualFold(word, "hash") { // "API key", "password hash"
		before := strings.TrimSuffix(tail(s.text[:from], 20), " ")
		name = before[len(strings.TrimRightFunc(before, alphanumeric)):] + " " + word
	}
	if hintOf(name) != telling {
		return
	}
	s.holdsJSON = s.holdsJSON || s.is(to, `"`) && s.is(s.skip(to+1, unicode.IsSpace), ",]}")
	s.element(from, to)
	s.sentence(name, from, to)
	s.insert(from)
	s.table(from, to)
}

// mayTell spares most words the cost of hintOf.
func mayTell(word string) bool {
	if len(word) < 3 {
		return false
	}
	var end [3]byte
	for i := range end {
		end[i] = word[len(word)-3+i] | ' ' // in lower case
	}
	switch string(end[:]) {
	case "ord", "swd", "pwd", "ase", "ass", "ode", "ret", "ken", "key", "ash":
		return true
	}
	return false
}

// namesPassword reports whether a name is one for a password, whose value may be any word.
func namesPassword(name string) bool {
	name = strings.ToLower(name)
	return strings.Contains(name, "passw") || strings.Contains(name, "passphrase") || strings.HasSuffix(name, "pwd")
}

// technical matches the words with digits that texts about passwords, and scripts, are full of.
var technical = lazy(`(?i)^(?:(?:base|sha|aes|rsa|md|utf|argon|pbkdf|hmac|ed|oauth|[ehpr]s|pkcs|iso|rfc|u?int|float|uuidv?|tlsv?|x|v|python|perl|ruby|php|lua|pip|sqlite)-?\d{1,5}(?:[a-z]{1,3}\d?)?(?:-\w+)*|\d+-?[a-z]+(?:-[a-z]+)*|[a-z]+(?:[-_][a-z]+)+[-_]?\d{0,2})$`)

// chosen reports whether a word looks like a password or a token, and like nothing else.
func chosen(word string) bool {
	if len(word) < minSecret || len(word) > maxPhrase || strings.ContainsFunc(word, unicode.IsSpace) || strings.ContainsAny(word, "([<,\"") {
		return false
	}
	marked := alphanumeric(rune(word[0])) && strings.ContainsAny(word[:len(word)-1], "@!#$%&") && !strings.ContainsAny(word, "./")
	return (marked || generated(word, minSecret) && strings.ContainsAny(word, digits)) && !technical().MatchString(word) && !variableName().MatchString(word)
}

const digits = "0123456789"

var variableName = lazy(`^[A-Z]+(?:_[A-Z0-9]+)+$`)

// hide masks what lies in [from, to), less the blanks and quotes around it, as far as its place allows.
func (s *scanner) hide(from, to int, place sureness) {
	from, to = s.trim(from, to)
	value := s.text[from:to]
	if value == "" || placeholder().MatchString(value) || strings.Contains(value, modelMaskName) || strings.Contains(value, Mask) {
		return
	}
	inert := s.forModel || s.inert
	switch looks := chosen(value); {
	case !inert && (!passphrase(value) || strings.ContainsAny(value, quotes)):
	case looks, (maskable(value) || inert && len(value) > 9) && (place == labelled || place == bare && inert):
		s.mask(from, to)
	}
}

func (s *scanner) trim(from, to int) (int, int) {
	value := strings.TrimLeftFunc(s.text[from:to], unicode.IsSpace)
	from, value = to-len(value), strings.TrimRightFunc(value, unicode.IsSpace)
	for _, quote := range []string{`"`, `'`, `\"`, "`"} {
		if len(value) >= 2*len(quote) && strings.HasPrefix(value, quote) && strings.HasSuffix(value, quote) {
			return from + len(quote), from + len(value) - len(quote)
		}
	}
	return from, from + len(value)
}

// layout is how a text's lines are written.
type layout struct {
	escaped  bool // inside a JSON string
	diff     bool
	numbered bool
	// start is that of the line which it was told from.
	start int
}

var lineNumber = lazy(`^ *\d+(?:\t|\\t|→)`)

// layoutAt tells it from the line around a place. Places are asked about in order, and once a line.
func (s *scanner) layoutAt(at int) (l layout) {
	s.lineEnd = max(s.lineEnd, at)
	for s.lineEnd < len(s.text) && s.text[s.lineEnd] != '\n' && !strings.HasPrefix(s.text[s.lineEnd:], `\n`) {
		s.lineEnd++
	}
	l.escaped, l.diff = s.is(s.lineEnd, `\`), s.isDiff()
	l.start = s.lineStart(l, at)
	l.numbered = lineNumber().MatchString(s.text[l.start:min(at, l.start+12)])
	return l
}

func (s *scanner) isDiff() bool {
	if s.diff == nil {
		s.diff = new(strings.HasPrefix(s.text, "@@ -") || strings.Contains(s.text, "\n@@ -"))
	}
	return *s.diff
}

func (s *scanner) lineStart(l layout, at int) int {
	for ; at > 0 && s.text[at-1] != '\n'; at-- {
		if l.escaped && (s.text[at-1] == '"' && !s.is(at-2, `\`) || strings.HasSuffix(s.text[:at], `\n`)) {
			break
		}
	}
	return at
}

// line returns the line that starts at a place, without its number or marker, and where the next starts, or -1.
func (s *scanner) line(l layout, at int) (line span, next int) {
	end := at
	for ; end < len(s.text) && s.text[end] != '\n' && (!l.escaped || s.text[end] != '"' && !strings.HasPrefix(s.text[end:], `\n`)); end++ {
		if l.escaped && s.text[end] == '\\' && end+1 < len(s.text) {
			end++
		}
	}
	if next = -1; l.escaped && s.is(end, `\`) {
		next = end + len(`\n`)
	} else if !l.escaped && end < len(s.text) {
		next = end + 1
	}
	text := strings.TrimSuffix(s.text[at:end], "\r")
	if l.escaped {
		text = strings.TrimSuffix(text, `\r`)
	}
	end, text = at+len(text), strings.TrimPrefix(text, "\ufeff")
	if l.numbered {
		text = text[len(lineNumber().FindString(text[:min(len(text), 12)])):]
	} else if l.diff && text != "" && strings.ContainsAny(text[:1], " +-") {
		text = text[1:]
	}
	return span{end - len(text), end}, next
}

func (s *scanner) at(part span) string { return s.text[part.from:part.to] }

// ahead is as much of the text from a place on as a pattern may look at.
func (s *scanner) ahead(at int) string { return s.text[at:min(len(s.text), at+maxPhrase)] }
