package config

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/runenames"
)

// Text that was pasted from a page or typed on a phone has characters that cannot be seen, or pass for others.
const (
	oddSpace  = `[\x{85}\x{A0}\x{1680}\x{2000}-\x{200A}\x{2028}\x{2029}\x{202F}\x{205F}\x{3000}]`
	invisible = `(?:\p{Cf}|` + oddSpace + `)`
)

var (
	anyInvisible = regexp.MustCompile(invisible)
	// inStructure is in the indentation, after a list's dash, or beside a key's colon.
	inStructure = regexp.MustCompile(`^[ \t]*-?(` + invisible + `)|^[ \t-]*[\w."]+:?(` + invisible + `)`)
	lookAlike   = regexp.MustCompile(`(` + invisible + `|[‐-―−‘-‟\x{FF01}-\x{FF5E}])|[A-Za-z]([\p{Cyrillic}\p{Greek}])|([\p{Cyrillic}\p{Greek}])[A-Za-z]`)
	// misread is a value that has swallowed a comment, or that was meant as a list.
	misread = regexp.MustCompile(`(` + oddSpace + `)#|^-(` + oddSpace + `)|^([‐-―−])\pZ|^(` + invisible + `)[\pZ\p{Cf}]*- `)
	// inWord has no part in an emoji or a script that needs joiners.
	inWord  = regexp.MustCompile(`(?:^|[!-~])(\p{Cf})`)
	comment = regexp.MustCompile(`(?:^|[ \t])#.*`)
)

// firstOf is the character that one of the pattern's groups finds, or "".
func firstOf(pattern *regexp.Regexp, text string) string {
	if groups := pattern.FindStringSubmatch(text); groups != nil {
		return cmp.Or(groups[min(1, len(groups)-1):]...)
	}
	return ""
}

func oddCharacter(line int, character string) remark {
	r, fix := []rune(character)[0], "retype it as the plain character that it looks like"
	if unicode.IsSpace(r) {
		fix = "a special or non-breaking space does not count as one, so type a plain space"
	} else if unicode.Is(unicode.Cf, r) {
		fix = "it cannot be seen, so retype the line"
	}
	return remark{line, fmt.Sprintf("this line has the character %U (%s); %s", r, strings.ToLower(runenames.Name(r)), fix)}
}

// checkCharacters refuses what would load and mean something else, such as a rule that never matches. It leaves prose alone.
func (n *node) checkCharacters() {
	if n == nil {
		return
	}
	refuse := func(line int, character string) {
		if character != "" {
			n.faults = append(n.faults, oddCharacter(line, character))
		}
	}
	if n.kind == scalar && !n.quoted {
		refuse(n.line, firstOf(misread, n.raw))
		n.raw = strings.TrimSpace(n.raw)
	}
	if !strings.ContainsAny(n.raw, " \n") {
		refuse(n.line, firstOf(inWord, n.raw))
	}
	for _, item := range n.items {
		item.checkCharacters()
	}
	for _, e := range n.entries {
		refuse(e.line, firstOf(anyInvisible, e.key))
		e.value.checkCharacters()
	}
}

// blameCharacters adds to a file's faults the odd characters that may be their cause.
func (l *loader) blameCharacters() {
	faulty := map[int]bool{}
	for _, fault := range l.faults {
		faulty[fault.line] = true
	}
	var certain, likely []remark
	number := 0
	for line := range strings.Lines(l.text) {
		number, line = number+1, comment.ReplaceAllString(line, "")
		// A parser that gives up may blame a neighbouring line.
		near := faulty[number] || l.broken && (faulty[number-1] || faulty[number+1])
		if character := firstOf(inStructure, line); character != "" && (near || l.broken) {
			certain = append(certain, oddCharacter(number, character))
		} else if near && lookAlike.MatchString(line) {
			likely = append(likely, oddCharacter(number, firstOf(lookAlike, line)))
		}
	}
	if l.broken && len(certain) > 0 {
		l.faults = nil
	}
	l.faults = slices.Concat(certain, l.faults, likely)
}
