package shell

import (
	"regexp"
	"slices"
	"strings"

	"nodbot/approvals/effects"
	"nodbot/approvals/effects/files"
)

// guessedWords is how many words into a command its verb is looked for.
const guessedWords = 5

var (
	// A verb stands alone, or among words as in delete-stream, db:drop and purge_queue.
	deletingWord = regexp.MustCompile(`^([a-z]+[:_-])*(DELETE|delete|deletion|del|destroy|remove|rm|rmi|rb|drop|purge|prune|wipe|erase|truncate|terminate|uninstall|flush|reset|undefine)([:_-][a-z]+)*$`)
	deletingFlag = regexp.MustCompile(`^--?(delete|destroy|remove|drop|purge|prune|wipe|zap)(-[a-z-]+)?$`)
	tellingWords = regexp.MustCompile(`(?i)\b(get|show|print|view|export|reveal|generate)[ :_-]([a-z]+[_-])*(token|password|secret|credential|kubeconfig)s?( |$)` +
		`|\b(token|password|secret|credential)s?[ :_-](get|show|print|view|export|reveal)( |$)|\bauth[ :]token( |$)|\benv[ :](get|pull)( |$)`)
	tellingFlag = regexp.MustCompile(`^--(show|expose|reveal|with)-?(secret|token|password|decryption)s?$`)
)

// guess adds what the words of a command that is not understood say that it does. It never lowers a verdict.
func (w *walker) guess(words []word, part *effects.Part) {
	var found effects.Set
	var verbs []string
	previous := ""
	for _, x := range words {
		x.text = strings.TrimPrefix(x.text, "if=") // dd's input
		switch {
		case x.kind == dynamic:
		case deletingFlag.MatchString(x.text):
			found |= effects.Destroy
		case tellingFlag.MatchString(x.text):
			found |= effects.Secret
		case strings.HasPrefix(x.text, "-"):
		// After a flag, as in --key-file a.pem, a credential is used rather than shown.
		case !strings.HasPrefix(previous, "-") && !strings.ContainsAny(x.text, " =:") && strings.ContainsAny(x.text, "./") && files.NamesCredential(w.path(x.text)):
			found |= effects.Secret
		case len(verbs) < guessedWords && !strings.Contains(x.text, " "):
			if deletingWord.MatchString(x.text) || previous == "cache" && (x.text == "clean" || x.text == "clear") {
				found |= effects.Destroy
			}
			verbs = append(verbs, x.text)
		}
		previous = x.text
	}
	if slices.Equal(verbs, []string{"clean"}) || slices.Equal(verbs, []string{"run", "clean"}) {
		found |= effects.Destroy
	}
	if tellingWords.MatchString(strings.Join(verbs, " ")) {
		found |= effects.Secret
	}
	if !found.Only(part.Effects) {
		part.Effects, part.Action = part.Effects|found, effects.Run
	}
}

// ownWords is the invocation's words, but for the program's name and the values of harmless flags.
func (in *invocation) ownWords() (words []word) {
	for _, x := range in.shape[1:] {
		if !x.harmless || strings.HasPrefix(x.text, "-") {
			words = append(words, x.word)
		} else {
			words = append(words, word{kind: dynamic})
		}
	}
	return words
}
