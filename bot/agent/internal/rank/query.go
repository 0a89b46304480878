package rank

import (
	_ "embed"
	"maps"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// relatedWeight is what a word of like meaning counts for, against the word itself.
const relatedWeight = 0.7

//go:embed thesaurus.txt
var thesaurusText string

// thesaurus gives, for a term, the terms that a tool might use instead.
var thesaurus = sync.OnceValue(func() map[string][]string {
	related := map[string][]string{}
	for line := range strings.Lines(thesaurusText) {
		if strings.HasPrefix(line, "#") {
			continue
		}
		from, to, directed := strings.Cut(line, ">")
		if !directed {
			to = from
		}
		for _, term := range terms(from) {
			related[term] = append(related[term], terms(to)...)
		}
	}
	return related
})

// queryTerms are a query's distinct terms, with those for the kinds of value in it.
func queryTerms(query string) []string {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(query) {
		for _, term := range terms(word + " " + kindOf(strings.Trim(word, `.,;:!?"'()`))) {
			set[term] = true
		}
	}
	return slices.Sorted(maps.Keys(set))
}

// kindOf names a literal value as a tool's description would.
func kindOf(word string) string {
	dot := strings.LastIndex(word, ".")
	ending := strings.ToLower(word[dot+1:])
	switch {
	case word != "" && strings.TrimFunc(word, unicode.IsDigit) == "":
		return "number"
	case strings.Contains(word, "@") && dot > 0:
		return "email"
	case strings.Contains(word, "://") || dot > 0 && slices.Contains([]string{"com", "org", "net", "io", "dev"}, ending):
		return "url"
	case dot > 0 && len(ending) >= 2 && len(ending) <= 4:
		return "file"
	case strings.Contains(word, "/"):
		return "path"
	default:
		return ""
	}
}

// questionWords leaves out "can" and "would", which start a polite order.
const questionWords = " what which where when who how why is are was were does did has have any anything "

func isQuestion(query string) bool {
	words := strings.FieldsFunc(strings.ToLower(query), func(r rune) bool { return !unicode.IsLetter(r) })
	return len(words) > 0 && strings.Contains(questionWords, " "+words[0]+" ")
}
