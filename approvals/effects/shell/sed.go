package shell

import (
	"regexp"
	"strings"

	"nodbot/approvals/effects"
)

var mayReachFile = regexp.MustCompile(`(^|[^a-zA-Z]|/[gpiI]+)[wr](\s|[./~])|[;{\n]|^w.*\.\.`)

// readAsBSD allows for the sed of macOS, which takes the word after -i for a suffix and the next for its script.
func (in *invocation) readAsBSD() {
	switch {
	case len(in.operands) > 0 && in.operands[0].word == (word{}):
		in.operands = in.operands[1:]
	case len(in.operands) > 2 && !in.skipFirst && mayReachFile.MatchString(in.operands[1].text):
		in.doubt(effects.BadArgument, in.operands[1].text)
	}
}

// sedOnlyPrints reports whether a sed script has only commands that edit its stream:
// none that reads, writes or runs (r, w, e, and the flags w and e of s).
func sedOnlyPrints(script string) bool {
	s := sedScript(script)
	for {
		if s.skip(" \t\n;}"); s == "" {
			return true
		}
		if !s.address() || s.take(',') && !s.address() {
			return false
		}
		if s.skip(" \t!"); s == "" {
			return false
		}
		command := s[0]
		s = s[1:]
		switch {
		case command == '{':
			continue
		case command == '#' || command == 'a' || command == 'i' || command == 'c':
			if !s.text(command != '#') {
				return false
			}
			continue
		case command == 's' || command == 'y':
			if s == "" {
				return false
			}
			delimiter := s[0]
			if s = s[1:]; !s.until(delimiter, command == 's') || !s.until(delimiter, false) {
				return false
			}
			s.skip("gpiImM0123456789")
		case strings.IndexByte(":btT", command) >= 0:
			s.skip(" ")
			s.skip("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_")
		case strings.IndexByte("pPdDnNgGhHxz=lqQF", command) >= 0:
			s.skip(" 0123456789")
		default:
			return false
		}
		if s.skip(" \t"); s != "" && !strings.ContainsRune(";\n}", rune(s[0])) {
			return false
		}
	}
}

// sedScript is what is left to read.
type sedScript string

func (s *sedScript) skip(set string) { *s = sedScript(strings.TrimLeft(string(*s), set)) }

func (s *sedScript) take(c byte) bool {
	if *s == "" || (*s)[0] != c {
		return false
	}
	*s = (*s)[1:]
	return true
}

func (s *sedScript) address() bool {
	if s.skip(" \t0123456789$+~"); !s.take('/') {
		return true
	}
	ok := s.until('/', true)
	s.skip("IM ")
	return ok
}

// text reads to the end of the line, and on if a backslash ends it.
func (s *sedScript) text(continues bool) bool {
	for i := 0; i < len(*s); i++ {
		if (*s)[i] == '\\' && continues {
			// At the end, it would take the next -e for text.
			if i++; i == len(*s) {
				return false
			}
		} else if (*s)[i] == '\n' {
			*s = (*s)[i:]
			return true
		}
	}
	*s = ""
	return true
}

// until reads past a delimiter. Seds differ on one inside brackets, so there it gives up.
func (s *sedScript) until(delimiter byte, regex bool) bool {
	if strings.IndexByte("\\\n[]", delimiter) >= 0 || delimiter > '~' {
		return false
	}
	text := string(*s)
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == delimiter:
			*s = (*s)[i+1:]
			return true
		case c == '\\':
			i++
		case c == '\n':
			return false
		case c == '[' && regex:
			length := bracketLength(text[i:])
			if length < 0 {
				return false
			}
			// Read either way, s/[^/]*// only prints, if nothing after it could be a command that does more.
			if strings.IndexByte(text[i:i+length], delimiter) >= 0 && (len(text) > maxSource || strings.ContainsAny(text[i:], "wWerR")) {
				return false
			}
			i += length - 1
		}
	}
	return false
}

// bracketLength measures a bracket expression such as [^][:alpha:]], or is -1.
func bracketLength(text string) int {
	i := 1
	if strings.HasPrefix(text[i:], "^") {
		i++
	}
	if strings.HasPrefix(text[i:], "]") {
		i++
	}
	for ; i < len(text) && text[i] != '\n'; i++ {
		if text[i] == ']' {
			return i + 1
		}
		if text[i] == '[' && i+1 < len(text) && strings.IndexByte(":.=", text[i+1]) >= 0 {
			end := strings.Index(text[i+2:], text[i+1:i+2]+"]")
			if end < 0 {
				return -1
			}
			i += end + 3
		}
	}
	return -1
}
