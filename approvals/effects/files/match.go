package files

import (
	"path"
	"slices"
	"strings"
)

type names []name

type name struct {
	segments      []segment
	rooted, below bool
}

// segment is one step of a path, which may be a glob.
type segment struct {
	text string
	glob bool
	// start and end are the plain text around a listed glob, by which most names are ruled out fast.
	start, end string
}

func parseNames(list string) (all names) {
	for word := range strings.FieldsSeq(list) {
		segments := split(word)
		for i, s := range segments {
			segments[i].start, _, _ = strings.Cut(s.text, "*")
			segments[i].end = s.text[strings.LastIndexByte(s.text, '*')+1:]
		}
		all = append(all, name{segments, word[0] == '/', strings.HasSuffix(word, "/")})
	}
	return all
}

// split folds case, as macOS does.
func split(file string) []segment {
	segments := make([]segment, 0, 8)
	for text := range strings.SplitSeq(fold(file), "/") {
		if text != "" {
			segments = append(segments, segment{text: text, glob: isGlob(text)})
		}
	}
	if len(segments) > 1 && segments[0].text == "private" && segments[1].text != "tmp" {
		return segments[1:] // where macOS keeps /etc and /var
	}
	return segments
}

func fold(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return r > '~' }) {
		text = strings.ToUpper(text) // so that a long s is an s
	}
	return strings.ToLower(text)
}

func isGlob(text string) bool { return strings.ContainsAny(text, "*?[") }

// match reports whether the path is listed or, being a glob, aims at what is.
func (all names) match(file []segment) bool {
	plain := len(file) > 0 && !file[len(file)-1].glob
	for i := range all {
		n := &all[i]
		// Most names are ruled out by their last letter.
		if end := n.segments[len(n.segments)-1].end; plain && !n.below && end != "" {
			if text := file[len(file)-1].text; text[len(text)-1] != end[len(end)-1] {
				continue
			}
		}
		first, last := 0, len(file)-len(n.segments)
		if !n.below {
			first = max(last, 0)
		}
		if n.rooted {
			last = min(last, 0)
		}
		for at := first; at <= last; at++ {
			if run(n.segments, file[at:], n.rooted) {
				return true
			}
		}
	}
	return false
}

// spell is match for a glob too taken letter by letter, so that all it stands for is listed.
func (all names) spell(file []segment) bool {
	literal := slices.Clone(file)
	for i := range literal {
		literal[i].glob = false
	}
	return all.match(literal)
}

// leadTo reports whether a folder is on the way to a listed path.
func (all names) leadTo(dir []segment) bool {
	for i := range all {
		n := &all[i]
		for length := 1; length < len(n.segments) && length <= len(dir); length++ {
			if (!n.rooted || length == len(dir)) && run(n.segments[:length], dir[len(dir)-length:], n.rooted) {
				return true
			}
		}
	}
	return false
}

// run reports whether file starts with the listed segments. Globs as vague as * and *.json
// could match almost anything, so they count only from the root or beside a more telling segment.
func run(listed, file []segment, telling bool) bool {
	for i := range listed {
		switch want, got := &listed[i], &file[i]; {
		case want.matches(got.text):
			telling = telling || len(listed) == 1 || !want.glob || !vague(want.text)
		case !got.glob || len(listed) == 1 && !telling && vague(got.text) || !aims(got.text, want.text):
			return false
		default:
			telling = telling || !vague(got.text)
		}
	}
	return telling
}

func (s *segment) matches(text string) bool {
	if !s.glob {
		return s.text == text
	}
	if !strings.HasPrefix(text, s.start) || !strings.HasSuffix(text, s.end) {
		return false
	}
	ok, _ := path.Match(s.text, text)
	return ok
}

// aims reports whether a glob matches a usual name of the listed kind.
func aims(glob, listed string) bool {
	if listed[0] == '.' && glob[0] != '.' {
		return false
	}
	glob = widen(glob)
	if extension, ok := strings.CutPrefix(listed, "*."); ok {
		ok, _ = path.Match(path.Ext(glob), "."+extension)
		return ok && path.Ext(glob) != ".*" || strings.HasSuffix(glob, "*"+extension)
	}
	if len(listed) > 1 {
		listed = strings.TrimPrefix(listed, "*") // or a* would aim at a_rsa
	}
	if !strings.Contains(listed, "*") {
		ok, _ := path.Match(glob, listed)
		return ok
	}
	for _, filler := range []string{"", "a", "local", "production", "bash"} {
		if ok, _ := path.Match(glob, strings.ReplaceAll(listed, "*", filler)); ok {
			return true
		}
	}
	return listed == "*"
}

func vague(glob string) bool {
	rest := strings.TrimLeft(glob, "*")
	return rest == "" || rest == ".*" && glob[0] == '*' || rest[0] == '.' && !isGlob(rest)
}

// widen makes a glob that matches at least as much, and that every shell reads alike.
func widen(glob string) string {
	if open, end := strings.IndexByte(glob, '['), strings.LastIndexByte(glob, ']'); open >= 0 && end > open {
		if end-open > 1 && !strings.ContainsAny(glob[open+1:end], "[]") {
			glob = glob[:open] + "?" + glob[end+1:]
		} else {
			glob = glob[:open] + "*" + glob[end+1:]
		}
	}
	return strings.ReplaceAll(strings.ReplaceAll(glob, "[", "?"), `\`, "?")
}

func isCredential(file []segment) bool {
	if credentials.match(file) {
		return !notCredentials.spell(file)
	}
	if len(file) == 0 {
		return false
	}
	last := file[len(file)-1]
	for _, suffix := range []string{".bak", ".old", ".orig", ".backup", "~", ".save", ".copy", ".tmp", ".1", ".gz", ".bz2", ".xz", ".zst", ".b64"} {
		if name, copied := strings.CutSuffix(last.text, suffix); copied && name != "" {
			original := append(slices.Clone(file[:len(file)-1]), segment{text: name, glob: last.glob})
			return credentials.match(original) && !notCredentials.spell(original)
		}
	}
	return false
}

// NamesCredential reports whether a word, taken as a path, names a credential.
func NamesCredential(word string) bool {
	if !path.IsAbs(word) {
		word = "./" + word
	}
	return len(word) <= MaxPath && isCredential(split(word))
}
