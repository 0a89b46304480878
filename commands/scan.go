package commands

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"

	"nodbot/approvals/args"
	"nodbot/approvals/msg"
)

const (
	doubleQuotes = `"“”„«»＂`
	singleQuotes = "'‘’‚＇"
	dashes       = "-‐‑‒–—―−－"
	// stops are what a sentence may end with.
	stops = ".,!?:。，！？："
)

// word is one piece of a command, with its quotes taken off.
type word struct {
	text string
	// quoted means that it, or what follows its first "=", was in quotes.
	quoted bool
}

// scanner reads a command a word at a time, so that a note can keep the rest as it was typed.
type scanner struct{ rest string }

func blank(r rune) bool { return unicode.IsSpace(r) || r == '\u200b' || r == '\ufeff' }

// invisible marks are what copying and right-to-left keyboards add.
func invisible(r rune) bool { return unicode.Is(unicode.Cf, r) }

func (s *scanner) more() bool {
	s.rest = strings.TrimLeftFunc(s.rest, func(r rune) bool { return blank(r) || invisible(r) })
	return s.rest != ""
}

// ended reports whether nothing is left but a closing stop.
func (s *scanner) ended() bool { return !s.more() || onlyStop(s.rest) }

func onlyStop(text string) bool {
	return strings.TrimLeftFunc(text, func(r rune) bool { return blank(r) || invisible(r) || strings.ContainsRune(stops, r) }) == ""
}

// unwrap takes off backticks around all that is left: a command is often pasted from a code block.
func (s *scanner) unwrap() {
	if whole := *s; whole.more() && strings.HasPrefix(whole.rest, "`") {
		if inner, err := whole.code(); err == nil && onlyStop(whole.rest) {
			s.rest = inner
		}
	}
}

// joins reports whether an invisible character is part of the emoji or the script that it follows.
func joins(r rune, before string) bool {
	last, _ := utf8.DecodeLastRuneInString(before)
	return (r == '\u200c' || r == '\u200d' || unicode.Is(unicode.Other_Grapheme_Extend, r)) && before != "" && last > unicode.MaxLatin1
}

// next reads a word. Quotes and JSON may begin at its start, or after an "=".
func (s *scanner) next() (word, error) {
	var w word
	var text strings.Builder
	for mayOpen := s.more(); s.rest != ""; {
		closed := true // the piece is one that marks its own end
		r, size := utf8.DecodeRuneInString(s.rest)
		if blank(r) {
			break
		}
		var piece string
		var err error
		switch {
		case mayOpen && r == '`':
			piece, err = s.code()
		case mayOpen && strings.ContainsRune(doubleQuotes, r):
			piece, err = s.quotation(doubleQuotes)
			w.quoted = true
		case mayOpen && strings.ContainsRune(singleQuotes, r):
			piece, err = s.quotation(singleQuotes)
			w.quoted = true
		case mayOpen && (r == '{' || r == '[' || r == '｛'):
			piece = s.bracketed()
		case invisible(r) && !joins(r, text.String()):
			s.rest = s.rest[size:]
			continue
		case r == '＝' && !strings.Contains(text.String(), "="):
			r, piece, s.rest, closed = '=', "=", s.rest[size:], false
		default:
			piece, s.rest, closed = s.rest[:size], s.rest[size:], false
		}
		if err != nil {
			return word{}, err
		}
		text.WriteString(piece)
		// After a bracket that closes no JSON, the stop may be a glob's, as in {a,b}?
		if closed && (narrow(r) != '[' && narrow(r) != '{' || strings.ContainsAny(piece, doubleQuotes) || piece == "{}") && onlyStop(s.rest) {
			s.rest = ""
		}
		mayOpen = r == '='
	}
	w.text = text.String()
	return w, nil
}

// quotation ends at a closing quote that ends the word, so apostrophes and JSON's own quotes stay.
func (s *scanner) quotation(quotes string) (string, error) {
	_, start := utf8.DecodeRuneInString(s.rest)
	body := s.rest[start:]
	if strings.HasPrefix(body, "{") {
		inner := scanner{body}
		piece := inner.bracketed()
		if r, size := utf8.DecodeRuneInString(inner.rest); strings.ContainsRune(quotes, r) {
			s.rest = inner.rest[size:]
			return piece, nil
		}
	}
	for i, r := range body {
		after := body[i+utf8.RuneLen(r):]
		if next, _ := utf8.DecodeRuneInString(after); strings.ContainsRune(quotes, r) && (blank(next) || invisible(next) || onlyStop(after)) {
			s.rest = after
			return body[:i], nil
		}
	}
	return "", msg.QuoteNeverClosed.With(echo(s.rest))
}

// languages are those that a pasted code block may name.
var languages = []string{"json", "text", "sh", "bash", "shell"}

func (s *scanner) code() (string, error) {
	fence := s.rest[:len(s.rest)-len(strings.TrimLeft(s.rest, "`"))]
	body, after, closed := strings.Cut(s.rest[len(fence):], fence)
	if !closed {
		return "", msg.BacktickNeverClosed.With(echo(s.rest))
	}
	s.rest = after
	if language, code, _ := strings.Cut(body, "\n"); len(fence) >= 3 && slices.Contains(languages, strings.TrimSpace(language)) {
		body = code
	}
	return strings.TrimSpace(body), nil
}

// bracketed reads to the bracket that closes the first, or else to the end.
func (s *scanner) bracketed() string {
	depth, escaped, closers := 0, false, ""
	end := len(s.rest)
	for i, r := range s.rest {
		switch {
		case escaped:
			escaped = false
		case closers != "":
			if escaped = r == '\\'; strings.ContainsRune(closers, r) {
				closers = ""
			}
		case r == '"':
			closers = `"`
		case strings.ContainsRune(doubleQuotes, r):
			closers = doubleQuotes
		case narrow(r) == '{' || narrow(r) == '[':
			depth++
		case narrow(r) == '}' || narrow(r) == ']':
			depth--
		}
		if depth == 0 {
			end = i + utf8.RuneLen(r)
			break
		}
	}
	piece := s.rest[:end]
	s.rest = s.rest[end:]
	return piece
}

// parseArguments reads a JSON object as a person types or pastes it: perhaps in
// a code block, or with a phone's curly quotes and hard spaces.
func parseArguments(text string) (args.Value, error) {
	s := scanner{text}
	s.unwrap()
	return typedJSON(strings.TrimFunc(s.rest, blank), args.Parse)
}

// typedJSON changes nothing in JSON that is valid as it stands.
func typedJSON(text string, parse func([]byte) (args.Value, error)) (args.Value, error) {
	value, err := parse([]byte(text))
	if err == nil || !utf8.ValidString(text) {
		return value, err
	}
	return parse([]byte(straighten(text)))
}

// straighten mends the quotes around JSON's strings and the spaces between them, and leaves their insides alone.
func straighten(text string) string {
	var out strings.Builder
	inString, escaped := false, false
	for i, r := range text {
		switch {
		case escaped:
			escaped = false
		case inString && r == '\\':
			escaped = true
		case strings.ContainsRune(doubleQuotes, r) && (!inString || r == '"' || endsString(text[i+utf8.RuneLen(r):])):
			inString, r = !inString, '"'
		case !inString && blank(r):
			r = ' '
		case !inString:
			r = narrow(r)
		}
		out.WriteRune(r)
	}
	return out.String()
}

func endsString(after string) bool {
	after = strings.TrimLeftFunc(after, blank)
	next, _ := utf8.DecodeRuneInString(after)
	return after == "" || strings.ContainsRune(":,}]", narrow(next))
}

// narrow is the plain form of a full-width character.
func narrow(r rune) rune { return cmp.Or(width.LookupRune(r).Folded(), r) }
