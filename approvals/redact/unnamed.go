package redact

import (
	"strings"
	"unicode"
)

// Secrets that no = or : gives away: in SQL, XML, a config's "name value" line, or a program's short flag.

// passwordFlags is the flag by which a program takes a password, or user:password.
var passwordFlags = map[string]string{
	"mysql": "-p", "mysqldump": "-p", "mysqladmin": "-p", "mariadb": "-p", "mongosh": "-p", "sshpass": "-p", "login": "-p",
	"redis-cli": "-a", "curl": "-u",
}

const shortestFlagged = 4

// flagged masks the password after the flag of the program that the current command has named.
func (s *scanner) flagged(from, to int) {
	word := s.text[from:to]
	if flag, known := passwordFlags[word]; known && (!s.is(from-1, "/") || strings.HasSuffix(s.text[:from], "bin/")) {
		s.passwordFlag = flag
	}
	if s.passwordFlag == "-u" && word == "--user" {
		from = to - len(s.passwordFlag)
	} else if s.passwordFlag == "" || !strings.HasPrefix(word, s.passwordFlag) {
		return
	}
	flagEnd := from + len(s.passwordFlag)
	at, end, _ := s.valueAt(s.skip(flagEnd, blank))
	// After "mysql -p", a word is the database. And where mysql is only a name, -pv or -print is another program's flag.
	certain := !s.is(flagEnd, " \t") && end-at >= shortestFlagged
	if oneOf(word, "-print -print0 -printf -prune -profile -project") {
		return
	}
	if s.passwordFlag == "-u" {
		user, _, found := strings.Cut(s.text[at:end], ":")
		if at, certain = at+len(user)+1, true; !found {
			at = end
		}
	}
	s.passwordFlag = ""
	if value := s.text[at:end]; maskable(value) && !placeholder().MatchString(value) && (certain || generated(value, minSecret)) {
		s.mask(at, end)
	}
}

// valueAt reads a word, or as much of a quoted value as may be hidden.
func (s *scanner) valueAt(start int) (at, end int, quoted bool) {
	at = s.skipQuote(start)
	rest := s.text[at:min(len(s.text), at+maxName)]
	if value, closed := valueIn(rest, s.text[start:at]); at > start && closed && !strings.Contains(value, "\n") &&
		(s.forModel || passphrase(value) && !strings.Contains(value, "'") && s.opensQuote(start)) {
		return at, at + len(value), true
	}
	return at, s.skip(at, func(c rune) bool { return inValue(c) || s.forModel && strings.ContainsRune("$*?", c) }), false
}

// beforeValue is what may stand between a name and its value: blanks, a tag's end, a table's bar, bold, or a comma between strings.
var beforeValue = lazy(`^(?:>|\\?["'], ?|:\*\* |：\s?| *\| *|[ \t]+)`)

// beside masks the value that follows a password's name with no assignment.
func (s *scanner) beside(from, to int) {
	name := s.text[from:to]
	identified := strings.EqualFold(name, "by") && strings.EqualFold(tail(s.text[:from], len("identified ")), "identified ")
	endsIn := func(suffix string) bool { return strings.EqualFold(tail(name, len(suffix)), suffix) }
	spoken := endsIn("password") || endsIn("passphrase") || name == "requirepass" || name == "masterauth"
	constant := strings.Contains(name, "_") && !strings.ContainsFunc(name, unicode.IsLower)
	column := strings.Contains(name, "_") && (name == "aws_secret_access_key" || s.is(s.skip(to, blank), "|") && s.is(from-1, "\n"))
	if !identified && !spoken && (!constant && !column || hintOf(name) != telling) {
		return
	}
	between := beforeValue().FindString(s.text[to:min(len(s.text), to+maxName)])
	at, end, quoted := s.valueAt(to + len(between))
	value := s.text[at:end]

	var certain bool
	switch {
	case between == "" || !maskable(value) || placeholder().MatchString(value):
		return
	case between == ">":
		certain = strings.HasPrefix(s.text[end:], "</"+name+">") && !strings.ContainsAny(value, "./")
	case strings.Contains(between, ","):
		// Else it is a list of names.
		if certain = quoted && constant && s.is(from-2, "(") && hintOf(value) == plain; !certain {
			return
		}
	case quoted:
		certain = identified || name == "PASSWORD" || strings.EqualFold(tail(s.text[:to], len("with password")), "with password")
	}
	if certain || generated(value, minSecret) && !s.is(end, "([") {
		s.valuesEnd = end
		s.mask(at, end)
	}
}

var afterChineseName = lazy(`^(?:密码|密钥|口令) ?[:：=是为] ?`)

// afterChinese masks what follows a Chinese name for a secret, which is no word to the scanner.
func (s *scanner) afterChinese(at int) {
	rest := s.text[at:min(len(s.text), at+maxName)]
	if at < s.valuesEnd || !strings.HasPrefix(rest, "密") && !strings.HasPrefix(rest, "口") {
		return
	}
	if name := afterChineseName().FindString(rest); name != "" {
		at += len(name)
		s.valuesEnd = s.skip(at, func(c rune) bool { return c < unicode.MaxASCII && inValue(c) })
		if value := s.text[at:s.valuesEnd]; maskable(value) && generated(value, minSecret) {
			s.mask(at, s.valuesEnd)
		}
	}
}

// brokenUp masks a password that holds shell operators. They stay, and so does a word after one that could be a command.
func (s *scanner) brokenUp(from int) {
	if strings.ContainsFunc(s.text[from:], unicode.IsSpace) || len(s.text) > maxPhrase || !generated(s.text[from:], minSecret) {
		return
	}
	for at := from; at < len(s.text); at++ {
		end := s.skip(at, inValue)
		if piece := s.text[at:end]; maskable(piece) && (at == from || generated(piece, 2)) {
			s.mask(at, end)
		}
		at = end
	}
}
