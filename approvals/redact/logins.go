package redact

import (
	"encoding/base64"
	"strings"
	"unicode"
)

// Secrets in XML, in the files that programs keep logins in, and in sentences.

var (
	elementEnd    = lazy(`^(?:\s[^<>]*)?>(?:\s*<!\[CDATA\[(.*?)\]\]>\s*|([^<>]*))</(?:\w+:)?([\w.-]+)>`)
	valueElement  = lazy(`(?i)^(?:</(?:key|name|param-name)>|["'][^<>]*>)[\s+-]*<(?:string|value|data|param-value)>([^<>]*)</`)
	namedElement  = lazy(`^["'][^<>]*>([^<>]*)</(\w+)>`)
	nameAttribute = lazy(`(?i)\b(?:name|key)=["'][\w.:/-]*$`)
)

// element masks the text of an element that has the name at [from, to), or that goes with one which holds it.
func (s *scanner) element(from, to int) {
	hide := func(at []int, place sureness) {
		for start := to + at[0]; start < to+at[1]; {
			line, _, _ := strings.Cut(s.text[start:to+at[1]], "\n")
			s.hide(start, start+len(line), min(place, wordOrBare(s.text[to+at[0]:to+at[1]])))
			start += len(line) + 1
		}
	}
	rest := s.ahead(to)
	switch {
	case s.is(from-1, "<:.") && s.is(to, "> "):
		if m := elementEnd().FindStringSubmatchIndex(rest); m != nil && strings.HasSuffix(rest[m[6]:m[7]], s.text[from:to]) {
			hide([]int{max(m[2], m[4]), max(m[3], m[5])}, labelled)
		}
	case s.is(to, "<") || s.is(to, quotes) && s.is(to+1, "> ") && nameAttribute().MatchString(tail(s.text[:from], maxName)):
		if m := valueElement().FindStringSubmatchIndex(rest); m != nil {
			hide(m[2:], labelled)
		} else if m := namedElement().FindStringSubmatchIndex(rest); m != nil && oneOf(strings.ToLower(rest[m[4]:m[5]]), "property entry param parameter setting variable") {
			hide(m[2:], labelled)
		} else if m != nil {
			hide(m[2:], doubtful) // it may be a form's label
		}
	}
}

var (
	netrcLogin = lazy(`(?:^|[\s+-])(?:machine\s+\S+|default)[\s+-]+(?:(?:login|account|port)\s+\S+[\s+-]+)*$`)
	netrcValue = lazy(`^[ \t]+("[^"\n]*"|[^\s"\\]+)(?:[ \t]*(?:[\r\n"\\]|$)|\s+(?:login|account|machine)\s)`)
	// saidToBe runs from a secret's name to its value: "for the database is now".
	saidToBe = lazy(`(?i)^(?: +(?:for|of|on|to|in)(?: +[\w@.'/-]+){1,4}?)?(?: +(?:(?:is|was|will be|has been)(?: +(?:now|still|just))?(?: +(?:set|reset|changed) +to)?|to|(?:set|reset|changed) +to):? +|'s +|: +)` +
		"(\"[^\"\\n]+\"|'[^'\\n]+'|`[^`\\n]+`|“[^”\\n]+”|[^\\s\"'`\\\\]+)")
	allDigits = lazy(`^\d{4,}$`)
)

// sentence masks what a text says a secret is, and the password of a .netrc's login.
func (s *scanner) sentence(name string, from, to int) {
	if !s.is(to, " \t'") {
		return
	}
	rest := s.ahead(to)
	if name == "password" {
		if m := netrcValue().FindStringSubmatchIndex(rest); m != nil {
			if login := netrcLogin().FindString(tail(s.text[:from], 2*maxName)); strings.Contains(login, "login") || strings.Contains(login, "machine") && strings.Contains(login, ".") {
				s.hide(to+m[2], to+m[3], wordOrBare(rest[m[2]:m[3]]))
			}
		}
	}
	m := saidToBe().FindStringSubmatchIndex(rest)
	if m == nil {
		return
	}
	at, value, verb := to+m[2], rest[m[2]:m[3]], strings.ToLower(rest[:m[2]])
	if inner, curly := strings.CutPrefix(value, "“"); curly && strings.HasSuffix(inner, "”") {
		at, value = at+len("“"), strings.TrimSuffix(inner, "”")
	} else if !s.is(at, quotes+"`") {
		value = strings.TrimRight(value, ".,;:?)*")
		value = value[:strings.IndexFunc(value+"。", func(c rune) bool { return c > unicode.MaxASCII && unicode.IsPunct(c) })]
		at, value = at+len(value)-len(strings.TrimLeft(value, "*")), strings.TrimLeft(value, "*")
		if namesPassword(name) && allDigits().MatchString(value) && !s.is(at+len(value), " ") {
			s.mask(at, at+len(value))
		}
		s.hide(at, at+len(value), doubtful)
		return
	}
	place := doubtful
	// In code, "password is 'x'" compares, and backticks hold a name.
	if namesPassword(name) && !s.is(at, "`") && (strings.Contains(verb, " is") || strings.Contains(verb, " was")) && s.is(from-1, " ") {
		place = wordOrBare(value)
	}
	s.hide(at, at+len(value), place)
}

var pgpassLine = lazy(`^(?:\*|[56]\d{3,4}|[12]\d{4}):[\w*-]+:[\w*.@-]+:((?:[^\s:"\\]|\\[:\\])+)(?:[\r\n"]|\\[rn]|$)`)

// pgpass masks the end of host:port:database:user:password, given the first word after the host.
func (s *scanner) pgpass(from int) {
	for range 2 {
		if strings.HasSuffix(s.text[:from], ":*:") {
			from -= len("*:")
		}
	}
	if !s.is(from, "1256*") {
		return
	}
	if m := pgpassLine().FindStringSubmatchIndex(s.ahead(from)); m != nil {
		before := strings.TrimRightFunc(tail(s.text[:from-1], maxName), func(c rune) bool { return inWord(c) || strings.ContainsRune("./*", c) })
		if !strings.HasSuffix(before, ":") && !strings.HasSuffix(before, "[") { // else it is an IPv6 address
			s.hide(from+m[2], from+m[3], labelled)
		}
	}
}

var cryptHash = lazy(`^(?:(?:apr1|[1567y]|2[abxy]|argon2(?:id|i|d))\$(?:[\w./=,+]+\$){1,3}|SHA\})([\w./+]{20,}=?)`)

// passwordHash masks the digest of a hash such as those of .htpasswd and /etc/shadow.
func (s *scanner) passwordHash(at int) {
	if m := cryptHash().FindStringSubmatchIndex(s.ahead(at)); m != nil && encoded(s.text[at+m[2]:at+m[3]]) {
		s.mask(at+m[2], at+m[3])
	}
}

// basicLogin reports whether a word is user:password in base64, as Docker and npm keep it.
func basicLogin(word string) bool {
	login, err := base64.StdEncoding.DecodeString(word)
	return err == nil && len(word) >= 8 && strings.Index(string(login), ":") > 0 &&
		!strings.ContainsFunc(string(login), func(c rune) bool { return c < ' ' || c > '~' })
}
