package match

import (
	"cmp"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

const (
	maxPathLength = 4096
	// unknownBase stands in for a server's folder that is not known. No argument can spell it.
	unknownBase = "/\x00"
)

func climbs(text string) bool { return strings.Contains("/"+text+"/", "/../") }

func isFileURL(text string) bool { return len(text) >= 5 && strings.EqualFold(text[:5], "file:") }

func (s *Call) pathBase() string {
	if s.Server.Base == "" {
		return unknownBase
	}
	return s.Server.Base
}

var othersHome = regexp.MustCompile(`^~[A-Za-z_]`)

// absolutePath spells out a path without cleaning it, or is false if it could be anywhere.
func (s *Call) absolutePath(text, base string) (string, bool) {
	switch {
	case len(text) > maxPathLength || strings.Contains(text, "\x00") || othersHome.MatchString(text):
		return "", false
	case isFileURL(text):
		u, err := url.Parse(text)
		if err != nil || u.Host != "" && !strings.EqualFold(u.Host, "localhost") || strings.ContainsAny(text, "?#") {
			return "", false
		}
		return u.Path, path.IsAbs(u.Path) && !strings.Contains(u.Path, "\x00")
	case text == "~" || strings.HasPrefix(text, "~/"):
		return s.Server.Home + text[1:], s.Server.Home != ""
	case path.IsAbs(text):
		return text, true
	}
	return base + "/" + text, true
}

// realPaths lists the files that a server may act on when given an absolute path: it may clean
// the path before or after it follows links, and may act on a last link or on its target.
func (s *Call) realPaths(absolute string) ([]string, bool) {
	clean := path.Clean(absolute)
	if s.Resolve == nil || strings.HasPrefix(absolute, unknownBase) {
		return []string{clean}, true
	}
	spellings := []string{clean}
	if climbs(absolute) {
		spellings = append(spellings, strings.TrimRight(absolute, "/"))
	}
	var files []string
	for _, spelling := range spellings {
		folder, name := path.Split(spelling)
		if folder != "/" {
			folder = strings.TrimSuffix(folder, "/")
		}
		target, targetErr := s.Resolve(spelling)
		parent, parentErr := s.Resolve(folder)
		if targetErr != nil || parentErr != nil {
			return nil, false
		}
		files = append(files, target, path.Join(parent, name))
	}
	return slices.Compact(files), true
}

// pathForms lists the names of a path that the config states.
func (s *Call) pathForms(text, base string) []string {
	absolute, ok := s.absolutePath(text, base)
	if !ok {
		return nil
	}
	files, _ := s.realPaths(absolute)
	return slices.Compact(append(files, path.Clean(absolute)))
}

// pathReading is the files that an argument may lead to, and its names before links are followed.
type pathReading struct {
	files, spelled []string
	folded         []string // all of those
	ok             bool
}

func (s *Call) readPath(text string) *pathReading {
	return remembered(&s.seen.paths, text, func(text string) *pathReading {
		files, spelled, ok := s.followPath(text)
		return &pathReading{files, spelled, foldAll(slices.Concat(files, spelled)), ok}
	})
}

func foldAll(names []string) []string {
	folded := make([]string, len(names))
	for i, name := range names {
		folded[i] = foldText(name)
	}
	return slices.Compact(folded)
}

func (s *Call) followPath(text string) (files, spelled []string, ok bool) {
	// Servers variously strip spaces and quotes, take \ for /, and know nothing of file: URLs.
	texts := slices.Compact([]string{text, strings.Trim(strings.TrimSpace(text), `"'`), strings.ReplaceAll(text, `\`, "/")})
	if isFileURL(text) && climbs(text) {
		texts = append(texts, "./"+text)
	}
	for _, text := range texts {
		absolute, ok := s.absolutePath(text, cmp.Or(s.Server.Cwd, s.pathBase()))
		if !ok {
			return nil, nil, false
		}
		reached, ok := s.realPaths(absolute)
		if !ok {
			return nil, nil, false
		}
		files, spelled = append(files, reached...), append(spelled, path.Clean(absolute))
		for _, file := range s.servedFiles(text) {
			if spelled = append(spelled, file); len(s.Server.Roots) > 0 {
				continue
			}
			for _, folder := range s.Server.Served {
				for _, name := range relativeTo(s.pathForms(folder, s.pathBase()), file) {
					spelled = append(spelled, path.Join(s.pathBase(), name)) // a rule may be meant from that folder too
				}
			}
		}
	}
	if s.Server.Remote && path.IsAbs(text) {
		spelled = append(spelled, path.Join(s.pathBase(), text)) // "/" may be the top of a repository or a drive
	}
	return files, spelled, true
}

// servedFiles lists where a path leads from each of the Served folders.
func (s *Call) servedFiles(text string) (files []string) {
	for _, folder := range s.Server.Served {
		for _, start := range s.pathForms(folder, s.pathBase()) {
			files = append(files, s.pathForms(text, start)...)
		}
	}
	return slices.Compact(files)
}

// testPath goes by the files that text leads to. How it is spelled can only raise a doubt.
func (s *Call) testPath(text string, test func(file string) Truth) Truth {
	reading := s.readPath(text)
	files, spelled := reading.files, reading.spelled
	if !reading.ok {
		return Maybe
	}
	if truth := agreeOn(files, test); truth != No {
		return truth
	}
	return perhaps(slices.ContainsFunc(spelled, func(name string) bool { return !slices.Contains(files, name) && test(name) != No }))
}

func pathWithin(folder, file string) bool {
	rest, ok := strings.CutPrefix(file, folder)
	return ok && (rest == "" || rest[0] == '/' || folder == "/")
}

// relativeTo is the file's name from each of the folders that hold it.
func relativeTo(folders []string, file string) []string {
	var names []string
	for _, folder := range folders {
		if pathWithin(folder, file) {
			names = append(names, strings.TrimPrefix(file[len(folder):], "/"))
		}
	}
	return names
}

// pathGlob is a glob whose leading literal part has been looked up like any other path.
type pathGlob struct {
	starts, folded []string
	rest           string // empty if the whole glob is literal
	// floats says that the glob may be meant at any depth and in any folder: "*.pem", "**/.env".
	floats bool
	// rooted says that it starts with a folder's name, and not with a wildcard.
	rooted bool
}

// splitPathGlob cuts a glob after the last folder that it names literally.
func splitPathGlob(pattern string) (start, rest string) {
	prefix := globPrefix(pattern)
	if prefix == pattern {
		return pattern, ""
	}
	cut := strings.LastIndexByte(prefix, '/') + 1
	return pattern[:cut], strings.TrimSuffix(pattern[cut:], "/")
}

func (s *Call) pathGlob(pattern string, bases []string) pathGlob {
	start, rest := splitPathGlob(pattern)
	var starts []string
	for _, base := range bases {
		starts = append(starts, s.pathForms(start, base)...)
	}
	return newPathGlob(start, rest, starts)
}

func newPathGlob(start, rest string, starts []string) pathGlob {
	return pathGlob{
		starts: starts, folded: foldAll(starts), rest: rest, rooted: start != "",
		floats: start == "" && (strings.HasPrefix(rest, "**/") || !strings.Contains(rest, "/")),
	}
}

// test is Maybe for what is inside a folder that matches, and for a match in another letter case.
func (g pathGlob) test(file string) Truth {
	if len(g.starts) == 0 {
		return Maybe
	}
	for _, name := range relativeTo(g.starts, file) {
		if name == "" && (g.rest == "" || g.rest == "**") || name != "" && doublestar.MatchUnvalidated(g.rest, name) {
			return Yes
		}
	}
	names, loose := relativeTo(g.folded, foldText(file)), foldText(g.rest)
	if g.floats {
		loose = "**/" + strings.TrimPrefix(loose, "**/")
		if len(names) == 0 {
			names = []string{foldText(file)[1:]}
		}
	}
	return perhaps(slices.ContainsFunc(names, func(name string) bool {
		return g.rest == "" || g.rest == "**" ||
			name != "" && (doublestar.MatchUnvalidated(loose, name) || doublestar.MatchUnvalidated(loose+"/**", name))
	}))
}
