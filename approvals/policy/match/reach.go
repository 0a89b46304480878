package match

import (
	"slices"
	"strings"
	"unicode/utf8"

	"nodbot/approvals/msg"
)

// anything picks every file, for a matcher that no glob stands for.
var anything = []string{"**"}

// sieve is a glob for lower-case paths, which picks at least what the wild part of a pattern matches.
func sieve(rest string) []string {
	if utf8.RuneCountInString(rest) != len(rest) { // such a name has several spellings
		return anything
	}
	return []string{"**/" + strings.ToLower(strings.TrimPrefix(rest, "**/"))}
}

// Sieves lists globs that pick, in lower case, whatever the conditions on `path` could match by a wildcard.
func (c Compiled) Sieves() (globs []string) {
	for _, c := range c {
		if c.anyPath {
			globs = append(globs, c.matcher.wild...)
		}
	}
	return globs
}

// Trees lists the call's paths, if its name or arguments say that it works through all that lies below them.
func (s *Call) Trees() (paths []string) {
	if s.use().walks || s.use().removes {
		paths, _ = s.Paths()
	}
	return paths
}

// Exposes reports whether the call gives away an entry below one of its Trees. A folder's ends in a slash.
func (s *Call) Exposes(entry string) bool { return !s.use().lists || strings.HasSuffix(entry, "/") }

// Through is WithPaths for folders that the call works through.
func (s Call) Through(folders []string) *Call {
	s.seen.use = &folderUse{walks: true}
	return s.WithPaths(folders)
}

// Unseen is Through for folders that could hold anything.
func (s Call) Unseen(folders []string) *Call {
	s.unseen = true
	return s.Through(folders)
}

// Excluded is OutsideRoots for the paths and trees of a command, which only Exclude limits.
func (s Call) Excluded(argument string, paths, trees []string) msg.Message {
	s.Server.Roots, s.seen.use = nil, &folderUse{}
	for i, list := range [][]string{paths, trees} {
		s.seen.use.walks = i > 0
		limits := s.limits()
		for _, text := range list {
			if why := limits.check(argument, text); !why.IsZero() {
				return why
			}
		}
	}
	return none
}

// ExcludedAnywhere is the first of Exclude that may hold in any folder, or "".
func (s Call) ExcludedAnywhere() string {
	if i := slices.IndexFunc(s.limits().excluded, func(glob pathGlob) bool { return glob.floats }); i >= 0 {
		return s.Server.Exclude[i]
	}
	return ""
}
