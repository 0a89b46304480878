package rank

import (
	"strings"
	"unicode"
)

const stopWords = " a about all an and any are as at be by can could do does for from has have how i if in into is it its me my of on or" +
	" our please s so some that the their them then there these this to us was we what when which will with would you your "

// terms splits text into stems: at punctuation, inside camelCase, and into
// pairs of characters for scripts that put no space between words.
func terms(text string) []string {
	var out []string
	var word []rune
	flush := func() {
		if w := string(word); w != "" && !strings.Contains(stopWords, " "+w+" ") {
			out = append(out, stem(w))
		}
		word = word[:0]
	}
	var previous rune
	for _, r := range text {
		switch {
		case unspaced(r):
			flush()
			if out = append(out, string(r)); unspaced(previous) {
				out = append(out, string([]rune{previous, r}))
			}
		case unicode.IsLetter(r) || unicode.IsDigit(r):
			if unicode.IsUpper(r) && unicode.IsLower(previous) {
				flush()
			}
			word = append(word, unicode.ToLower(r))
		default:
			flush()
		}
		previous = r
	}
	flush()
	return out
}

func unspaced(r rune) bool {
	return r > unicode.MaxLatin1 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai)
}

// stem makes the forms of an English word equal: "creates", "creating" and "creation" are "creat".
func stem(word string) string {
	cut := func(suffix, replacement string, least int) bool {
		rest, found := strings.CutSuffix(word, suffix)
		if found = found && len(rest) >= least; found {
			word = rest + replacement
		}
		return found
	}
	_ = cut("ies", "y", 2) || cut("ss", "ss", 1) || cut("us", "us", 2) || cut("s", "", 3)
	if cut("ied", "y", 2) || cut("ing", "", 3) || cut("ed", "", 3) {
		if n := len(word); n > 3 && word[n-1] == word[n-2] && !strings.ContainsRune("lsz", rune(word[n-1])) {
			word = word[:n-1]
		}
	}
	_ = cut("tion", "t", 4) || cut("sion", "s", 4) || cut("e", "", 3)
	return word
}
