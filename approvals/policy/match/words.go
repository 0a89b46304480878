package match

import (
	"slices"
	"strings"

	"nodbot/approvals/effects/toolname"
)

// Words is a list of words, each between spaces.
type Words string

// Has reports whether the word is in the list.
func (v Words) Has(word string) bool {
	return word != "" && !strings.Contains(word, " ") && strings.Contains(string(v), " "+word+" ")
}

// HasAny reports whether one of the words is in the list.
func (v Words) HasAny(words []string) bool { return slices.ContainsFunc(words, v.Has) }

// RemovingWords say that a tool moves or deletes.
const RemovingWords Words = " delete del remove rm rmdir unlink destroy purge erase wipe prune trash move mv rename "

// Last words of arguments' names.
const (
	pathWords Words = " path paths file files filename filenames filepath filepaths pathname dir dirs dirname directory directories" +
		" folder folders cwd workdir root roots source sources src destination destinations dest dst "
	placeWords     Words = " from to target targets "
	commandWords   Words = " command commands cmd cmds script commandline cmdline "
	urlWords       Words = " url urls uri uris href link endpoint "
	recipientWords Words = " to cc bcc recipient recipients email emails "
	decidingWords        = pathWords + placeWords + commandWords + urlWords + recipientWords +
		"query q sql statement pattern host hostname domain address channel namespace cluster environment database table bucket" +
		" repo repository branch method action operation amount account "
)

// Deciding reports whether an argument of that name says what a call acts on:
// a path, a command, a URL, a recipient, a query and their like.
func Deciding(argument string) bool { return decidingWords.Has(argumentNoun(argument)) }

// argumentNoun is the word that says what an argument is: "path" in sourcePath2, "file" in file_name.
func argumentNoun(name string) string {
	words := toolname.Words(name)
	const filler Words = " name names id ids list line string "
	for len(words) > 1 && filler.Has(words[len(words)-1]) {
		last := words[len(words)-1]
		if strings.HasPrefix(last, "id") && pathWords.Has(words[len(words)-2]) {
			return "target" // file_id decides a call, and is no path
		}
		words = words[:len(words)-1]
	}
	if len(words) == 0 {
		return ""
	}
	return words[len(words)-1]
}
