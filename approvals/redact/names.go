package redact

import (
	"slices"
	"strings"
	"unicode"
)

// hint is what a name says about the value that follows it.
type hint int64

const (
	plain   hint = iota
	suspect      // a secret if it looks generated
	oneWord      // a secret if it is one word, since the call may run it
	telling      // a secret
	cookies      // name=value pairs, each a secret
	members      // an object of secrets, whatever their names
)

// The hint for rows has a bit for each column that holds secrets.
const (
	firstColumn   hint = 1 << 3
	maxColumnBits      = 60
)

// maxName is the longest name that is looked at.
const maxName = 100

func oneOf(word, list string) bool {
	if !strings.Contains(list, word) { // the usual answer, at a fraction of the cost
		return false
	}
	for item := range strings.SplitSeq(list, " ") {
		if item == word {
			return true
		}
	}
	return false
}

// hintOf goes by a name's last word, so that token_url and max_tokens say nothing.
func hintOf(name string) hint {
	if len(name) > maxName {
		return plain
	}
	words := wordsOf(name)
	for len(words) > 1 && oneOf(words[len(words)-1], "value data base prod production staging dev test old new b hash confirm confirmation") {
		words = words[:len(words)-1]
	}
	if len(words) == 0 {
		return plain
	}
	last, before := words[len(words)-1], ""
	if len(words) > 1 {
		before = words[len(words)-2]
	}
	endsIn := func(suffixes ...string) bool {
		return slices.ContainsFunc(suffixes, func(s string) bool { return strings.HasSuffix(last, s) })
	}
	switch {
	case oneOf(last, "cookie cookies"):
		return cookies
	case last == "token" && oneOf(before, "page next continuation pagination sync cursor max stop start end eos bos pad per"):
		return plain
	case endsIn("password", "passwords", "passwd", "passphrase", "secret", "token", "apikey", "secretkey", "accesskey", "privatekey"),
		oneOf(last, "authorization credential credentials pass pw passcode jwt bearer otp 密码 密钥"),
		last == "pwd" && name != "PWD",
		oneOf(last, "key keys") && oneOf(before, "api secret private access signing encryption license master client auth audit account app subscription session"):
		return telling
	case oneOf(last, "auth secrets pat"), last == "tokens" && oneOf(before, "api access auth"),
		last == "key" && before != "" && before != "public" && name == strings.ToUpper(name):
		return suspect
	}
	return plain
}

// wordsOf splits at punctuation, digits and camel humps, in lower case.
func wordsOf(name string) []string {
	var spaced strings.Builder
	var previous rune
	for _, c := range name {
		if !unicode.IsLetter(c) || unicode.IsUpper(c) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		if unicode.IsLetter(c) {
			spaced.WriteRune(unicode.ToLower(c))
		}
		previous = c
	}
	return strings.Fields(spaced.String())
}

// schemeLength is the length of a leading "Bearer " or the like, which stays readable.
func schemeLength(s string) int {
	for _, scheme := range []string{"bearer ", "basic ", "token ", "bot ", "apikey "} {
		if len(s) > len(scheme) && strings.EqualFold(s[:len(scheme)], scheme) {
			return len(scheme)
		}
	}
	return 0
}

// maskable reports whether a word may be hidden: it is no path, address, flag or switch.
func maskable(word string) bool {
	switch {
	case word == "", strings.Contains(word, "://"), strings.Contains(word, "../"):
		return false
	case strings.IndexByte("/.~-#=", word[0]) >= 0:
		return encoded(word) && len(word) >= 32
	}
	return len(word) > 9 || !oneOf(strings.ToLower(word), "true false null nil none yes no on off string str required optional include omit read write undefined")
}

// generated reports whether a word looks made by a machine or chosen as a password, unlike a command's name.
func generated(word string, minLength int) bool {
	return len(word) >= minLength && (encoded(word) && len(word) >= 20 ||
		strings.ContainsFunc(word, unicode.IsDigit) && strings.ContainsFunc(word, unicode.IsLetter) && !strings.ContainsAny(word, "/."))
}

// encoded tells base64 from a path, which has far fewer capitals or far more slashes.
func encoded(word string) bool {
	capitals := 0
	for i := range len(word) {
		if 'A' <= word[i] && word[i] <= 'Z' {
			capitals++
		}
	}
	return capitals*6 >= len(word) && strings.Count(word, "/")*7 <= len(word)
}
