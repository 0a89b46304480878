package policy

import (
	"slices"
	"strings"
	"unicode"
)

// vocabulary is a list of words, each between spaces.
type vocabulary string

func (v vocabulary) has(word string) bool {
	return word != "" && !strings.Contains(word, " ") && strings.Contains(string(v), " "+word+" ")
}

func (v vocabulary) hasAny(words []string) bool { return slices.ContainsFunc(words, v.has) }

// Words in tools' names.
const (
	removingWords vocabulary = " delete del remove rm rmdir unlink destroy purge erase wipe prune trash move mv rename "
	harmfulWords             = removingWords + "write overwrite rewrite edit modify replace upsert put drop truncate clear flush" +
		" reset revert restore revoke chmod chown exec execute eval evaluate invoke spawn kill terminate restart reboot shutdown" +
		" uninstall sudo send publish upload download submit pay "
	// These are harmful as verbs, and harmless as what a reading verb reads: run_job, but get_run.
	harmfulVerbs vocabulary = " run command cmd shell bash sh zsh powershell ssh script post reply forward email mail notify push merge" +
		" patch update set save apply deploy rollback install transfer refund copy cp sync stop "
	readingWords vocabulary = " read get list ls search find query describe show view lookup fetch stat status info count tree" +
		" inspect grep glob cat diff "
	changingWords vocabulary = " create add insert append make mkdir new start trigger toggle enable disable close cancel mark" +
		" approve assign generate "
	joiningWords vocabulary = " and or then "
	// Reading these hands over the keys to other systems.
	secretWords vocabulary = " env secret secrets credential credentials password passwords "
)

// Last words of arguments' names.
const (
	pathWords vocabulary = " path paths file files filename filenames filepath filepaths pathname dir dirs dirname directory directories" +
		" folder folders cwd workdir root roots source sources src destination destinations dest dst "
	placeWords     vocabulary = " from to target targets "
	commandWords   vocabulary = " command commands cmd cmds script commandline cmdline "
	urlWords       vocabulary = " url urls uri uris href link endpoint "
	recipientWords vocabulary = " to cc bcc recipient recipients email emails "
	decidingWords             = pathWords + placeWords + commandWords + urlWords + recipientWords +
		"query q sql statement pattern host hostname domain address channel namespace cluster environment database table bucket" +
		" repo repository branch method action operation amount account "
)

// RiskOf judges a tool by the words in its own name and by its server's hints. Hints alone never lower a risk.
func RiskOf(localName string, h Hints) Risk {
	if h.Destructive != nil && *h.Destructive {
		return High
	}
	words := nameWords(localName)
	reads := false
	for _, word := range words {
		if harmfulWords.has(word) || harmfulVerbs.has(word) && (!reads || joiningWords.hasAny(words)) {
			return High
		}
		reads = reads || readingWords.has(word)
	}
	confined := h.ReadOnly != nil && *h.ReadOnly && h.OpenWorld != nil && !*h.OpenWorld
	if reads && confined && !changingWords.hasAny(words) && !secretWords.hasAny(words) {
		return Low
	}
	return Medium
}

// Deciding reports whether an argument of that name says what a call acts on:
// a path, a command, a URL, a recipient, a query and their like.
func Deciding(argument string) bool { return decidingWords.has(argumentNoun(argument)) }

// argumentNoun is the word that says what an argument is: "path" in sourcePath2, "file" in file_name.
func argumentNoun(name string) string {
	words := nameWords(name)
	const filler vocabulary = " name names id ids list line string "
	for len(words) > 1 && filler.has(words[len(words)-1]) {
		last := words[len(words)-1]
		if strings.HasPrefix(last, "id") && pathWords.has(words[len(words)-2]) {
			return "target" // file_id decides a call, and is no path
		}
		words = words[:len(words)-1]
	}
	if len(words) == 0 {
		return ""
	}
	return words[len(words)-1]
}

// nameWords splits snake_case, kebab-case, camelCase and HTTPRequest into lower-case words.
func nameWords(name string) []string {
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
