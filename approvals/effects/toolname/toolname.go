// Package toolname tells what an MCP tool does from its name.
//
// A tool is Read only when its name and its readOnlyHint both say so. The hint is the
// server's claim, so it never outweighs a word of the name.
package toolname

import (
	"slices"
	"strings"
)

// Effect is what a tool does. The values are the names that rules use.
type Effect string

// The effects that a name can show.
const (
	Read    Effect = "read"
	Change  Effect = "change"
	Destroy Effect = "destroy"
	Secret  Effect = "secret"
	Unknown Effect = "unknown"
)

// Meaning is what a name says.
type Meaning struct {
	// Effects is never empty.
	Effects []Effect
	// Verb is empty if the name has no known verb.
	Verb Verb
	// Object is the rest of the name in words: "pull request" for merge_pull_request.
	Object string
}

// Judge reads a tool's own name, without its server's prefix.
func Judge(name string, readOnlyHint bool) Meaning {
	words := Words(name)
	at, effect := decidingWord(words)
	m := Meaning{Object: strings.Join(words, " ")}
	if at >= 0 {
		m.Verb = verbs[words[at]].verb
		m.Object = strings.Join(slices.Delete(slices.Clone(words), at, at+1), " ")
	}
	secret := namesSecret(words)
	switch {
	case secret && effect == Read:
		m.Effects = []Effect{Secret}
	case secret && (effect == Unknown || m.Verb == Create): // a new token is in the result
		m.Effects = []Effect{effect, Secret}
	case effect == Read && (!readOnlyHint || visitsAddress(words)):
		m.Effects = []Effect{Unknown}
	default:
		m.Effects = []Effect{effect}
	}
	return m
}

// decidingWord returns the place of the verb that says the most, or -1, and its effect.
func decidingWord(words []string) (int, Effect) {
	reader := slices.IndexFunc(words, func(w string) bool { return verbs[w].effect == Read && verbs[w].use != alsoNoun })
	plainReader := reader >= 0
	if !plainReader {
		reader = slices.IndexFunc(words, func(w string) bool { return verbs[w].effect == Read })
	}
	at, effect := -1, Unknown
	for i, word := range words {
		v, known := verbs[word]
		joined := i > 0 && joiners[words[i-1]]
		switch {
		case !known && joined && at < 0: // find_and_frobnicate
			reader = -1
		case !known, v.effect == Read:
		case !joined && plainReader && (v.use == alsoNoun || v.use == nounAfterReader && i > reader):
		case at < 0, v.effect == Destroy && effect != Destroy,
			verbs[words[at]].use == alsoNoun && v.use != alsoNoun && effect != Destroy: // issue_write
			at, effect = i, v.effect
		}
	}
	// In save_to_list and flag_as_read, the reading word is not the verb.
	if at < 0 && reader >= 0 && !slices.ContainsFunc(words[:reader], func(w string) bool { return prepositions[w] }) {
		return reader, Read
	}
	return at, effect
}

func namesSecret(words []string) bool {
	for i, word := range words {
		var before, after string
		if i > 0 {
			before = words[i-1]
		}
		if i+1 < len(words) {
			after = words[i+1]
		}
		pair := strings.TrimSuffix(before+" "+word, "s")
		if secretWords[word] && !aboutSecrets[after] || secretPairs[pair] || word == "environment" && after == "" {
			return true
		}
	}
	return false
}

// visitsAddress reports whether the tool goes where its arguments say, which can carry data out.
func visitsAddress(words []string) bool {
	return slices.Equal(words, []string{"fetch"}) ||
		!slices.Contains(words, "search") && slices.ContainsFunc(words, func(w string) bool { return addressWords[w] })
}
