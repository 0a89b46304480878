package redact

import (
	"strings"
	"unicode"
)

// maxPhrase is the longest value with spaces or punctuation that is taken for one secret.
const maxPhrase = 500

var (
	// An & before a digit is a password's, and before a word a shell's.
	runsSomething = lazy("[;|<>`\"\\\\\\r\\n]|\\$[({]|^\\$|&(?:[&\\s/.$]|\\pL+(?:\\s|$))")
	placeholder   = lazy(`^(?:\$[({]|\$[A-Z_]+$|\{|<|%[sv(]|\*+$|!(?:Ref|Sub|GetAtt|vault|secret)\b|[|>][+-]?$)`)
	codeValue     = lazy(`^[&*!]?[A-Za-z_][\w.]*(?:[(\[]|\s+(?:if|or|and|as|[|?+=])|\s*[,;)]\s*$|, |\) )|^(?:await|new|lambda|not) |^[(\[]|^[a-z_]+(?:\.[A-Za-z_]+)+$`)
)

// passphrase reports whether a value of several words or with punctuation may be hidden
// from those who approve: it has no shell operator, and no word that is a flag, a path or an address.
func passphrase(value string) bool {
	if value == "" || len(value) > maxPhrase || value != strings.TrimSpace(value) || runsSomething().MatchString(value) ||
		strings.Trim(value, "*") == "" || strings.Contains(value, modelMaskName) || placeholder().MatchString(value) {
		return false
	}
	words := strings.Fields(value)
	for _, word := range words {
		if len(words) == 1 && !maskable(word) || strings.ContainsAny(word[:1], "-/~.") && len(word) > 1 || strings.Contains(word, "://") {
			return false
		}
	}
	return true
}

// phrase masks a value that is more than a plain word, and reports whether it has dealt with it.
// The name starts at from, the value with its quote at start, and the value itself at at.
func (s *scanner) phrase(name string, from, start, at int, joined bool) bool {
	rest := s.text[at:min(len(s.text), at+maxPhrase+1)]
	if end := strings.IndexAny(rest, "\r\n"); end >= 0 {
		rest = rest[:end]
	}
	quote := s.text[start:s.skipQuote(start)]
	value, closed := valueIn(rest, quote)
	if !closed || !maskable(value) && !strings.HasPrefix(value, "#") && !strings.HasPrefix(value, "-") || placeholder().MatchString(value) {
		return false
	}
	ownLine := s.startsItem(from) && !strings.ContainsAny(tail(strings.TrimRight(tail(s.text[:from], 200), " \t\\"+quotes), 1), "{,")
	if before := tail(s.text[:from], 4); strings.HasSuffix(before, `":"`) || before == `": "` { // the first line of a JSON string
		if end := strings.IndexByte(value, '"'); quote == "" && end >= 0 {
			value = value[:end]
		}
		ownLine = value != "" && (s.forModel || s.opensQuote(from-1))
	}
	words := wordsOf(name)
	spoken := len(words) > 0 && oneOf(words[len(words)-1], "password passphrase passwd")
	setting := joined && name == strings.ToUpper(name)

	var secret bool
	switch {
	case s.forModel && quote != "":
		secret = (joined || s.startsItem(from) || spoken) && !strings.Contains(value, modelMaskName)
	case s.forModel && !setting && !generated(s.text[at:s.skip(at, inValue)], 6) && (codeValue().MatchString(value) || strings.EqualFold(value, name) || s.is(start-2, "=") && s.is(start-3, ":")):
		return true // source code, which names a secret and does not hold one
	case s.forModel:
		if !ownLine || !spoken || joined && !onlyWords(value) {
			value = value[:strings.IndexAny(value+" ", " \t")]
		}
		secret = (setting && !s.is(from-1, "?&") || ownLine && spoken) && !strings.Contains(value, modelMaskName)
	case quote != "":
		secret = (joined || s.startsItem(from) || spoken && strings.HasPrefix(name, "--")) && passphrase(value) && !strings.Contains(value, "'") && !s.isExpanded(name) && s.opensQuote(start)
	default:
		// To a shell, "password:" is a command that does not exist.
		secret = ownLine && spoken && s.is(from+len(name), ":") && !strings.Contains(s.text[max(from-3, 0):from], "\\") &&
			passphrase(value) && !strings.ContainsAny(value, "'&") && !codeValue().MatchString(value)
	}
	if secret {
		s.valuesEnd = at + len(value)
		s.mask(at, s.valuesEnd)
	}
	return secret
}

// onlyWords tells the value of a line in a .env file from "PASSWORD=x deploy --now".
func onlyWords(value string) bool {
	return !strings.ContainsFunc(value, func(c rune) bool { return c != ' ' && !unicode.IsLetter(c) })
}

// valueIn cuts the rest of a line at the closing quote, or at a comment if there is no quote.
func valueIn(rest, quote string) (value string, closed bool) {
	if quote == "" {
		value, _, _ = strings.Cut(rest, " #")
		value, _, _ = strings.Cut(value, `\n`)
		return strings.TrimSpace(strings.TrimRight(value, quotes)), len(rest) <= maxPhrase
	}
	for i := 0; i < len(rest); i++ {
		if strings.HasPrefix(rest[i:], quote) {
			return rest[:i], true
		}
		if rest[i] == '\\' && quote == `"` {
			i++
		}
	}
	return "", false
}

// opensQuote reports whether, to a shell, the quote at that place leaves what follows it quoted.
// In X="password="a reboot b"" it does not. Places must be asked about in order.
func (s *scanner) opensQuote(at int) bool {
	for ; s.quotesRead < at; s.quotesRead++ {
		switch c := s.text[s.quotesRead]; {
		case s.inQuote == '\n' && c != '\n':
		case s.inQuote != 0 && c == s.inQuote:
			s.inQuote = 0
		case c == '\\' && s.inQuote != '\'':
			s.quotesRead++
		case s.inQuote == 0 && c == '#' && (s.quotesRead == 0 || s.is(s.quotesRead-1, " \t\n")):
			s.inQuote = '\n' // a comment
		case s.inQuote == 0 && (c == '"' || c == '\''):
			s.inQuote = c
		}
	}
	if s.is(at, `\`) {
		return s.inQuote != 0
	}
	return s.inQuote != s.text[at]
}
