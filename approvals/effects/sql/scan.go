package sql

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

type kind uint8

const (
	symbol  kind = iota // one character; also the token past either end
	word                // a keyword or a bare name
	quoted              // a name in double quotes or backticks
	literal             // a string, without its quotes
	number
	command // a whole line for psql or sqlite3
)

type token struct {
	kind       kind
	doubt      bool   // some dialect splits the text differently here
	text       string // as written
	lower      string
	start, end int
}

// scanner splits SQL as the standard does, and marks each place where a dialect would not.
// A lexer library follows one dialect and does not report those places.
type scanner struct {
	src          string
	at           int
	hashComments bool // as in MySQL; elsewhere # is an operator
	inBrackets   bool // in SQLite this is a name, which ends at the first ]
	tokens       []token
}

var (
	wellFormedNumber = regexp.MustCompile(`^(0[xX][0-9a-fA-F]+|[0-9]+\.?[0-9]*([eE][0-9]*)?)$`)
	verticalEnd      = regexp.MustCompile(`^\\G[; \t\r]*(\n|$)`)
	// SQLite takes $name(...) for one variable, whatever the parentheses hold.
	plainVariable = regexp.MustCompile(`^[0-9, ]*\)`)
	// psql replaces its own :NAME variables with text that a query can choose.
	psqlVariable = regexp.MustCompile(`^[A-Z_]+$`)
)

func scan(src string, hashComments bool) []token {
	s := scanner{src: src, hashComments: hashComments, tokens: make([]token, 0, len(src)/4+1)}
	for s.at < len(src) {
		s.next()
	}
	return s.tokens
}

func (s *scanner) next() {
	rest := s.src[s.at:]
	r, size := utf8.DecodeRuneInString(rest)
	switch {
	case strings.ContainsRune(" \t\r\n", r):
		s.at++
	case strings.HasPrefix(rest, "--"):
		// MySQL wants a space after the dashes.
		after := strings.TrimLeft(line(rest), "-")
		s.lineComment(after != "" && !strings.ContainsAny(after[:1], " \t\r"))
	case r == '#' && s.hashComments:
		s.lineComment(false)
	case strings.HasPrefix(rest, "/*"):
		s.blockComment()
	case r == '\'' || r == '"' || r == '`':
		s.quote(rest[0])
	case (r == '\\' || r == '.') && s.betweenStatements():
		s.emit(command, len(line(rest)), false)
	case r == '\\' && verticalEnd.MatchString(rest):
		s.at += 2 // the mysql client's other terminator
		s.tokens = append(s.tokens, token{text: ";", lower: ";", start: s.at, end: s.at})
	case r >= '0' && r <= '9':
		n := span(rest, func(r rune) bool { return inName(r) || r == '.' })
		s.emit(number, n, !wellFormedNumber.MatchString(rest[:n])) // 1into is two tokens in MySQL
	case inName(r):
		s.word()
	default:
		s.symbol(r, size)
	}
}

func (s *scanner) emit(k kind, length int, doubt bool) {
	text := s.src[s.at : s.at+length]
	t := token{kind: k, doubt: doubt, text: text, start: s.at, end: s.at + length}
	if k == quoted || k == literal {
		t.doubt = doubt || s.inBrackets && strings.Contains(text, "]")
		t.text = strings.TrimSuffix(text[1:], text[:1])
	}
	t.lower = strings.ToLower(t.text)
	s.tokens = append(s.tokens, t)
	s.at += length
}

func (s *scanner) betweenStatements() bool {
	n := len(s.tokens)
	return n == 0 || s.tokens[n-1].kind == command || s.tokens[n-1].is(";")
}

// skip passes over a comment, and leaves a token only for a doubtful one.
func (s *scanner) skip(length int, doubt bool) {
	if doubt || s.inBrackets {
		s.emit(symbol, length, true)
		return
	}
	s.at += length
}

func (s *scanner) lineComment(doubt bool) {
	text := line(s.src[s.at:])
	// PostgreSQL alone ends a comment at a bare carriage return.
	s.skip(len(text), doubt || strings.Contains(strings.TrimRight(text, "\r"), "\r"))
}

func (s *scanner) blockComment() {
	body, _, closed := strings.Cut(s.src[s.at+2:], "*/")
	if !closed {
		s.skip(len(s.src)-s.at, true)
		return
	}
	nests := strings.Contains(body+"*", "/*")
	runs := strings.Contains(body[:min(2, len(body))], "!") // /*! and /*M!
	hint := strings.HasPrefix(body, "+") && strings.ContainsAny(body, "'\"`")
	s.skip(len(body)+4, nests || runs || hint)
}

func (s *scanner) quote(mark byte) {
	rest := s.src[s.at:]
	doubt := strings.HasPrefix(rest[1:], string([]byte{mark, mark})) // BigQuery's triple quotes
	end, closed, escaped := 1, false, false
	for ; end < len(rest) && !closed; end++ {
		if rest[end] == mark {
			doubt = doubt || escaped
			if closed = end+1 == len(rest) || rest[end+1] != mark; !closed {
				end++
			}
		}
		escaped = rest[end] == '\\' && !escaped
	}
	if mark == '\'' {
		s.emit(literal, end, doubt || !closed)
		return
	}
	// PostgreSQL does not take backticks for quotes, so it sees what is between them.
	bare := mark == '`' && (strings.ContainsAny(rest[:end], "'\";()[]$#/\\:\n") || strings.Contains(rest[:end], "--"))
	s.emit(quoted, end, doubt || !closed || bare)
}

func (s *scanner) word() {
	rest := s.src[s.at:]
	n := span(rest, inName)
	name, after, before := rest[:n], rest[n:], s.src[:s.at]
	is := func(other string) bool { return strings.EqualFold(name, other) }
	variable := name[0] == '$' || before != "" && strings.ContainsAny(before[len(before)-1:], "@:#")
	s.emit(word, n, strings.Count(name, "$") > 1 || // a dollar quote
		(is("q") || is("nq")) && strings.HasPrefix(after, "'") || // Oracle's q'[...]'
		is("u") && strings.HasPrefix(after, "&") || // a name or string in escapes
		is("go") && s.aloneOnLine(n) ||
		variable && strings.HasPrefix(after, "(") && !plainVariable.MatchString(after[1:]) ||
		strings.HasSuffix(before, ":") && !strings.HasSuffix(before, "::") && psqlVariable.MatchString(name))
}

func (s *scanner) symbol(r rune, size int) {
	rest := s.src[s.at:]
	if r == '[' || r == ']' {
		s.inBrackets = r == '['
	}
	s.emit(symbol, size, !strings.ContainsRune("()[],;.+-*/%<>=~!@#^&|?:", r) ||
		strings.HasPrefix(rest, "//") || // a comment in Snowflake
		strings.HasPrefix(rest, "]]") || // an escape in SQL Server
		strings.HasPrefix(rest, "::(") || // more of a variable in SQLite
		r == '/' && s.aloneOnLine(1))
}

// aloneOnLine reports whether at most a comment shares its line with the next token.
// The sqlite3 client ends a statement at such a "go" or "/".
func (s *scanner) aloneOnLine(length int) bool {
	before := strings.TrimRight(s.src[:s.at], " \t\r")
	after := strings.TrimLeft(s.src[s.at+length:], " \t\r")
	return strings.HasSuffix(before, "\n") && (after == "" || strings.ContainsAny(after[:1], "\n-/"))
}

func inName(r rune) bool { return r == '_' || r == '$' || unicode.IsLetter(r) || unicode.IsDigit(r) }

func span(s string, in func(rune) bool) int { return len(s) - len(strings.TrimLeftFunc(s, in)) }

func line(s string) string {
	first, _, _ := strings.Cut(s, "\n")
	return first
}
