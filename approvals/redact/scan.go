package redact

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// scanner finds secrets by their shape and surroundings, in one pass over the words of a text.
type scanner struct {
	text  string
	found []span
	// valuesEnd is how far values have been read, so that none is read twice.
	valuesEnd int
	// expanded holds the names that the text uses as $NAME. It is filled at first need.
	expanded map[string]bool
	// forModel means that nobody approves from the text, so that a mask may hide anything.
	forModel bool
	// inQuote is the quote that is open at quotesRead, as a shell would see it.
	inQuote    byte
	quotesRead int
	// passwordFlag is that of the program in the command being read, if it has one.
	passwordFlag string
	// inert means that nothing runs from the text, so that a value is masked also where it could be a command.
	inert bool
	// These are how far a block scalar, a table and a line have been read.
	blockEnd, tableEnd, lineEnd int
	// into is where the latest INTO ends, or 0.
	into int
	// secretsRead is set once the text was searched for Kubernetes Secrets, and holdsJSON if its JSON has to be read.
	secretsRead, holdsJSON bool
	diff                   *bool
}

func (s *scanner) scan(h hint) []span {
	text := s.text
	s.whole(h)
	s.privateKeys()
	for at := 0; at < len(text); {
		end := s.skip(at, inWord)
		switch {
		case end > at:
			s.shape(at, end)
			s.address(end)
			unread, found := at >= s.valuesEnd, len(s.found)
			if s.assignment(at, end); unread && len(s.found) == found {
				s.beside(at, end)
			}
			s.flagged(at, end)
			s.apart(at, end)
			at = end
		case text[at] == '\\' && s.is(at+1, "nrt"):
			at += 2
		case s.is(at, ";|&\n") && !s.is(at-1, `\`):
			s.passwordFlag = ""
			at++
		default:
			s.afterChinese(at)
			at++
		}
	}
	if s.holdsJSON {
		s.documents()
	}
	return s.found
}

func alphanumeric(c rune) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9'
}
func inWord(c rune) bool   { return alphanumeric(c) || c == '_' || c == '-' }
func inBase64(c rune) bool { return alphanumeric(c) || c == '+' || c == '/' || c == '=' }
func blank(c rune) bool    { return c == ' ' || c == '\t' }

// inValue admits nothing that a shell would split, expand or redirect at.
func inValue(c rune) bool {
	return inWord(c) || strings.ContainsRune("+/=.~%@:!#^", c) || unicode.IsLetter(c)
}

func (s *scanner) skip(at int, in func(rune) bool) int {
	for at < len(s.text) {
		c, size := utf8.DecodeRuneInString(s.text[at:])
		if !in(c) {
			break
		}
		at += size
	}
	return at
}

func (s *scanner) is(at int, set string) bool {
	return at >= 0 && at < len(s.text) && strings.IndexByte(set, s.text[at]) >= 0
}

func (s *scanner) mask(from, to int) { s.found = append(s.found, span{from, to}) }

// whole handles a text that is all of a named value.
func (s *scanner) whole(h hint) {
	if h == plain || h >= members || h == cookies && s.cookies(0) {
		return
	}
	from := s.skip(0, unicode.IsSpace)
	from += schemeLength(s.text[from:])
	to := s.skip(from, func(c rune) bool { return inValue(c) || c == ',' })
	word := s.text[from:to]
	if s.skip(to, unicode.IsSpace) == len(s.text) && maskable(word) && (h != suspect || generated(word, 12) || basicLogin(word)) {
		s.mask(from, to)
	} else if phrase := strings.TrimSpace(s.text[from:]); h == telling && passphrase(phrase) {
		s.mask(from, from+len(phrase))
	} else if h == telling {
		s.brokenUp(from)
	}
}

// cookies masks the values of "a=1; b=2", and reports whether there were any.
func (s *scanner) cookies(at int) bool {
	for first := true; ; first = false {
		equals := s.skip(at, func(c rune) bool { return inWord(c) || c == '.' })
		if equals == at || !s.is(equals, "=") {
			return !first
		}
		s.valuesEnd = s.skip(equals+1, inValue)
		if value := s.text[equals+1 : s.valuesEnd]; maskable(value) && (generated(value, 6) || !s.isExpanded(s.text[at:equals])) {
			s.mask(equals+1, s.valuesEnd)
		}
		if !s.is(s.valuesEnd, ";") {
			return true
		}
		at = s.skip(s.valuesEnd+1, blank)
	}
}

var tokenShape = lazy(`^(?:(?:gh[pousr]_|github_pat_|glpat-|sk-|[sr]k_(?:live|test)_|whsec_|npm_|pypi-|hf_|ntn_|gsk_|xai-|dop_v1_|shpat_|glsa_|glc_|dckr_pat_|lin_api_|ATATT|AIza|GOCSPX-)[\w-]{16,}|(?:xox[a-z]|xapp)-[\w-]{10,}|A[KS]IA[A-Z0-9]{16})$`)

// shape masks a word that is a well-known kind of token.
func (s *scanner) shape(from, to int) {
	from = s.skip(from, func(c rune) bool { return c == '-' }) // a diff's marker
	word, before := s.text[from:to], s.text[:from]
	switch {
	case strings.HasPrefix(word, "eyJ") && len(word) >= 10 && s.is(to, "."): // a JSON Web Token
		if claims := s.skip(to+1, inWord); s.is(claims, ".") {
			if end := s.skip(claims+1, inWord); end-claims > 8 && strings.HasPrefix(s.text[to+1:], "ey") {
				s.mask(from, end)
			}
		}
	case len(word) < 15:
	case tokenShape().MatchString(word) && strings.ContainsFunc(word, func(c rune) bool { return unicode.IsDigit(c) || unicode.IsUpper(c) }),
		tokenShape().MatchString(word) && strings.Count(word, "-") < 2,
		len(word) >= 30 && len(word) <= 45 && encoded(word) && botID().MatchString(tail(before, 7)),
		s.is(from-1, "/") && webhook().MatchString(tail(before, 80)):
		s.mask(from, to)
	case strings.HasSuffix(before, "ya29."), encoded(word) && dottedToken().MatchString(tail(before, 30)):
		s.mask(from, to)
	}
}

var (
	// dottedToken is the start of Vault's or SendGrid's.
	dottedToken = lazy(`\b(?:hv[sb]|SG(?:\.[\w-]{22})?)\.$`)
	botID       = lazy(`^\d{6}:$`)
	webhook     = lazy(`(?:hooks\.slack\.com/services/\w+/\w+|discord\.com/api/webhooks/\d+)/$`)
)

func tail(s string, n int) string { return s[max(0, len(s)-n):] }

var slashedLogin = lazy(`^[\w.-]*:\d*[A-Za-z+][\w+=.~-]*/[\w+=.~/-]*@`)

// address masks the credentials of a URL whose scheme ends at the given place. The host stays readable.
func (s *scanner) address(at int) {
	if !strings.HasPrefix(s.text[at:], "://") {
		return
	}
	from := at + len("://")
	authority := s.text[from:s.skip(from, func(c rune) bool {
		return inValue(c) && c != '/' && c != '#' || s.forModel && strings.ContainsRune("$&*()", c)
	})]
	end := strings.LastIndexByte(authority, '@')
	if end < 0 && s.forModel {
		// With no port after its colon it is no host, but a login whose password holds a slash.
		authority = slashedLogin().FindString(s.ahead(from))
		end = len(authority) - 1
	}
	if end < 0 {
		return
	}
	user, password, _ := strings.Cut(authority[:end], ":")
	if password != "" {
		s.mask(from+len(user)+1, from+end)
	}
	if generated(user, 20) {
		s.mask(from, from+len(user))
	}
}

var keyMarker = lazy(`-----(BEGIN|END) [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----`)

// privateKeys masks a key's body line by line, so that a command among the lines stays readable.
func (s *scanner) privateKeys() {
	if !strings.Contains(s.text, "PRIVATE KEY") {
		return
	}
	markers := keyMarker().FindAllStringSubmatchIndex(s.text, -1)
	for i, marker := range markers {
		if s.text[marker[2]:marker[3]] != "BEGIN" {
			continue
		}
		end := len(s.text)
		if i+1 < len(markers) {
			end = markers[i+1][0]
		}
		for at := marker[1]; at < end; at++ {
			if s.is(at-1, `\`) || s.is(at, "+") { // an escaped line break, or a diff's marker
				continue
			}
			to := s.skip(at, inBase64)
			if line := s.text[at:to]; len(line) >= 16 && encoded(line) || len(line) >= 4 && len(line)%4 == 0 && s.is(to-1, "=") && !s.is(at, "/") {
				s.mask(at, to)
			}
			at = to
		}
	}
}
