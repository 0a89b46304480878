package shell

import (
	"regexp"
	"slices"
	"strings"
)

var (
	awkEnvironment = regexp.MustCompile(`ENVIRON`)
	// These are looked for in strings too, so that no mistake in reading one can hide them.
	awkReaches = regexp.MustCompile(`system|getline|ARGV|ARGC|SYMTAB|extension|\\\n`)
	awkToken   = regexp.MustCompile(`^(?:[A-Za-z_]\w*|[0-9.]+|"(?:[^"\\\n]|\\.)*"|#.*|\+\+|--|\|\||>=|(?s:.))`)
)

// awkOnlyPrints reports whether an awk program neither runs a command nor opens a file of its own.
func awkOnlyPrints(program string) bool {
	if awkReaches.MatchString(program) {
		return false
	}
	var (
		previous string
		printing bool
		// opened holds the token before each open parenthesis; closed, that of the last to close.
		opened []string
		closed string
		// depth is how many were open at the print.
		depth int
	)
	for program != "" {
		token := awkToken.FindString(program)
		switch {
		case token == " " || token == "\t" || token[0] == '#':
			program = program[len(token):]
			continue
		case token == "|" || token == "@" || token == `"` || token[0] == '>' && printing && len(opened) <= depth:
			return false
		case token == "print" || token == "printf":
			printing, depth = true, len(opened)
		case token == ";" || token == "}" || token == "\n" && endsValue(previous):
			printing = false
		case token == "(":
			opened = append(opened, previous)
		case token == ")" && len(opened) > 0:
			closed, opened = opened[len(opened)-1], opened[:len(opened)-1]
		case token == "/":
			// Here some awks see a division and others a regular expression.
			if slices.Contains([]string{"++", "--", "length", "$"}, previous) || previous == ")" && slices.Contains([]string{"if", "while", "for"}, closed) {
				return false
			}
			if !endsValue(previous) {
				length := awkRegexLength(program)
				if length < 0 {
					return false
				}
				program, previous = program[length:], `""`
				continue
			}
		}
		program, previous = program[len(token):], token
	}
	return true
}

var awkKeywords = strings.Fields("print printf return case else do in delete exit")

func endsValue(token string) bool {
	if token == "" || slices.Contains(awkKeywords, token) {
		return false
	}
	return token == "++" || token == "--" || strings.IndexByte(`)]".0123456789`, token[0]) >= 0 || isName(token)
}

// awkRegexLength is -1 where awks would end the expression in different places.
func awkRegexLength(text string) int {
	for i := 1; i < len(text) && text[i] != '\n'; i++ {
		switch text[i] {
		case '/':
			return i + 1
		case '\\':
			i++
		case '[':
			length := bracketLength(text[i:])
			if length < 0 || strings.Contains(text[i:i+length], "/") || strings.Contains(text[i:i+length], `\]`) {
				return -1
			}
			i += length - 1
		}
	}
	return -1
}
