package policy

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"unicode"
)

// A clue is a key under which an index files a matcher. A value that leads to
// none of a matcher's clues is surely No for it.
type clue struct {
	kind clueKind
	// folder, for a pathClue, is where the entry named key lies, as the config spells it.
	folder string
	key    string
}

type clueKind int

const (
	textClue    clueKind = iota // how the folded text starts
	commandClue                 // how a command's first word starts
	hostClue                    // a host, or ".example.com" for its subdomains
	pathClue                    // the folded name of an entry of a folder
)

// allClues is the clues of every one of several alternatives, or nil if one has none.
func allClues[T any](alternatives []T, of func(T) []clue) []clue {
	var all []clue
	for _, alternative := range alternatives {
		clues := of(alternative)
		if clues == nil {
			return nil
		}
		all = append(all, clues...)
	}
	return all
}

func (m Matcher) cluesAt(a argument) []clue {
	if m.clues == nil {
		return nil
	}
	return m.clues(a)
}

func keyed(kind clueKind, key string) []clue {
	if key == "" {
		return nil
	}
	return []clue{{kind: kind, key: key}}
}

// equalsClues follows the cases of argument.equals.
func (a argument) equalsClues(want string) []clue {
	switch {
	case a.is(commandWords):
		return commandClues(want)
	case isWebURL(want):
		address, ok := parseAddress(want)
		if !ok {
			return nil
		}
		return keyed(hostClue, address.host)
	case a.isPath():
		return pathClues(want)
	}
	return keyed(textClue, foldText(want))
}

// globClues follows the cases of Glob.
func (a argument) globClues(pattern string) []clue {
	prefix := globPrefix(pattern)
	switch {
	case a.is(commandWords):
		return commandClues(prefix)
	case isWebURL(pattern):
		_, rest, _ := strings.Cut(pattern, "://")
		authority, _, _ := strings.Cut(rest, "/")
		host, _ := splitHostPattern(authority)
		return hostClues(host)
	case a.isPath() || isFileURL(pattern):
		start, _ := splitPathGlob(pattern)
		return pathClues(start)
	case a.is(urlWords):
		return nil
	}
	return textClues(prefix)
}

// regexClues follows the cases of Regex, given what every match starts with.
func (a argument) regexClues(prefix string) []clue {
	switch {
	case a.is(commandWords):
		return commandClues(prefix)
	case a.isPath():
		return nil
	}
	return textClues(prefix)
}

func textClues(prefix string) []clue {
	// Folding treats a text and its start alike only in plain ASCII.
	if i := strings.IndexFunc(prefix, func(r rune) bool { return r <= ' ' || r > unicode.MaxASCII }); i >= 0 {
		prefix = prefix[:max(i-1, 0)]
	}
	return keyed(textClue, strings.ToLower(prefix))
}

func commandClues(prefix string) []clue {
	program, _, _ := strings.Cut(prefix, " ")
	return keyed(commandClue, program)
}

func hostClues(pattern string) []clue {
	if strings.HasPrefix(pattern, "*.") {
		pattern = pattern[1:]
	}
	if strings.ContainsAny(pattern, globMeta) {
		return nil
	}
	return keyed(hostClue, pattern)
}

func pathClues(text string) []clue {
	folder, name := path.Split(strings.TrimRight(text, "/"))
	if name == "." || name == ".." || foldText(name) == "" || strings.HasPrefix(name, "~") ||
		len(text) > maxPathLength || strings.Contains(text, "\x00") || isFileURL(text) {
		return nil
	}
	return []clue{{pathClue, folder, foldText(name)}}
}

// The leads of a value are the keys that it may have. A function below is false
// where the value could be read so many ways that no matcher is ruled out.

func (a argument) textLeads(text string) ([]string, bool) {
	// Rules are filed with no server at hand, and its path_args may make this argument a path.
	if len(a.Server.PathArgs) > 0 && a.isPath() {
		return nil, false
	}
	leads := a.textReadings(text, "/")
	if isWebURL(text) {
		address, ok := parseAddress(text)
		if !ok {
			return nil, false
		}
		leads = append(leads, address.String())
	}
	for i, reading := range leads {
		leads[i] = foldText(reading)
		if lower := strings.ToLower(strings.TrimSpace(reading)); lower != leads[i] {
			leads = append(leads, lower)
		}
	}
	return leads, true
}

func commandLeads(line string) ([]string, bool) {
	calls, _, ok := parseCommands(line)
	leads := []string{line, strings.TrimSpace(line)}
	for _, call := range calls {
		program := readShellWord(call.Args[0])
		name := path.Base(program.text)
		if program.fixed >= 0 || wrapperPrograms.has(name) {
			return nil, false
		}
		leads = append(leads, program.text, strings.ToLower(name), line[call.Args[0].Pos().Offset():])
	}
	return leads, ok
}

func hostLeads(text string) ([]string, bool) {
	address, ok := parseAddress(text)
	leads := []string{address.host}
	for i, r := range address.host {
		if r == '.' {
			leads = append(leads, address.host[i:])
		}
	}
	return leads, ok
}

// pathLeads names the entries of the folder that the path may go through, and
// all of its symlinks, since one of those may lead anywhere.
func (s *Subject) pathLeads(text, folder string) (leads []string, ok bool) {
	files, spelled, ok := s.readPath(text)
	forms := s.pathForms(cmp.Or(folder, "."), s.pathBase())
	if !ok || len(forms) == 0 || s.Server.Cwd != "" || (s.Resolve != nil && s.Links == nil) {
		return nil, false
	}
	files = slices.Compact(append(files, spelled...))
	for _, form := range forms {
		inside := foldText(strings.TrimSuffix(form, "/") + "/")
		for _, file := range files {
			if s.takesAlong(file, inside) {
				return nil, false
			}
			if rest, within := strings.CutPrefix(foldText(file), inside); within {
				name, _, _ := strings.Cut(rest, "/")
				leads = append(leads, strings.TrimSpace(name))
			}
		}
		if s.Links != nil && !strings.HasPrefix(form, unknownBase) {
			links, ok := s.Links(form)
			if !ok {
				return nil, false
			}
			for _, link := range links {
				leads = append(leads, foldText(link))
			}
		}
	}
	return leads, true
}
