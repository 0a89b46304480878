package toolname

import (
	"strings"
	"unicode"
)

// Words splits snake_case, kebab-case, camelCase and HTTPRequest into lower-case words.
func Words(name string) []string {
	var words []string
	for _, run := range strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) }) {
		letters, start := []rune(run), 0
		for i := 1; i < len(letters); i++ {
			endsAcronym := i+1 < len(letters) && unicode.IsLower(letters[i+1]) && (i+2 < len(letters) || letters[i+1] != 's')
			if unicode.IsUpper(letters[i]) && (unicode.IsLower(letters[i-1]) || endsAcronym) {
				words = append(words, strings.ToLower(string(letters[start:i])))
				start = i
			}
		}
		words = append(words, strings.ToLower(string(letters[start:])))
	}
	return words
}
