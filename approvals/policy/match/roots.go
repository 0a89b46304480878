package match

import (
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"nodbot/approvals/args"
	"nodbot/approvals/msg"
)

// OutsideRoots says which argument holds a path outside the server's Roots or in its Exclude,
// if one does. A path that cannot be followed counts as outside. The reason never holds the path.
func (s Call) OutsideRoots() msg.Message {
	if len(s.Server.Roots) == 0 && len(s.Server.Exclude) == 0 {
		return none
	}
	f := s.limits()
	for name, text := range s.paths(true) {
		if why := f.check(name, text); !why.IsZero() {
			return why
		}
	}
	return none
}

func (s *Call) limits() pathLimits {
	f := pathLimits{Call: s}
	for _, root := range s.Server.Roots {
		f.roots = append(f.roots, s.pathForms(root, s.pathBase())...)
	}
	bases := slices.Compact(append([]string{s.pathBase()}, s.Server.Roots...))
	for _, pattern := range s.Server.Exclude {
		// As in .gitignore, a bare name is excluded at any depth.
		if name := strings.TrimSuffix(pattern, "/"); !strings.Contains(name, "/") && name != "~" {
			pattern = "**/" + name
		}
		f.excluded = append(f.excluded, s.pathGlob(pattern, bases))
	}
	return f
}

var none msg.Message

// quoted is an argument's name, which a model may have chosen.
func quoted(name string) string { return fmt.Sprintf("%.60q", name) }

type pathLimits struct {
	*Call
	roots    []string
	excluded []pathGlob // in the order of Server.Exclude
}

// paths yields each path in the call, with its argument's name. places adds arguments such as `to` and `target`.
func (s *Call) paths(places bool) iter.Seq2[string, string] {
	return func(yield func(name, text string) bool) {
		given := false
		more := s.eachPath(readName(""), s.Args, places, func(name, text string) bool {
			given = true
			return yield(name, text)
		})
		// A client's own Grep searches the folder that the client is in.
		if more && !given && s.Server.Cwd != "" && Words(" grep glob ").Has(strings.ToLower(s.LocalName)) {
			yield("", ".")
		}
	}
}

// OnlyFile is the one file that the call's paths lead to, or "" if there is none or more.
func (s Call) OnlyFile() string {
	var files []string
	for _, text := range s.paths(false) {
		if files = append(files, s.readPath(text).files...); !s.readPath(text).ok {
			return ""
		}
	}
	if len(slices.Compact(files)) != 1 {
		return ""
	}
	return files[0]
}

func (s *Call) eachPath(name *argumentName, v args.Value, places bool, yield func(name, text string) bool) bool {
	a := argument{s, name}
	if v.Kind == args.String && (a.isPath() || places && a.is(placeWords) || a.is(urlWords) && isFileURL(strings.TrimSpace(v.Text))) {
		return yield(a.name, v.Text)
	}
	for _, item := range v.Items {
		if !s.eachPath(name, item, places, yield) {
			return false
		}
	}
	keysArePaths := len(v.Fields) > 0 && a.isPath() // files: {"a.txt": "its content"}
	for _, field := range v.Fields {
		if keysArePaths && !yield(a.name, field.Name) {
			return false
		}
		// Only a name's end says what it holds, and a long one must not be copied for each of its fields.
		inner := strings.TrimPrefix(a.name[max(0, len(a.name)-maxNameLength):]+"."+field.Name[max(0, len(field.Name)-maxNameLength):], ".")
		if !s.eachPath(readName(inner), field.Value, places, yield) {
			return false
		}
	}
	return true
}

func (f pathLimits) check(name, text string) msg.Message {
	reading := f.readPath(text)
	if !reading.ok {
		return msg.PathNotFollowed.With(quoted(name))
	}
	outside := func(file string) bool { return len(f.Server.Roots) > 0 && len(relativeTo(f.roots, file)) == 0 }
	if slices.ContainsFunc(reading.files, outside) {
		return msg.PathOutsideRoots.With(quoted(name))
	}
	if absolute, _ := f.absolutePath(text, unknownBase); strings.HasPrefix(absolute, unknownBase) && slices.ContainsFunc(f.servedFiles(text), outside) {
		return msg.PathMayBeOutside.With(quoted(name))
	}
	holds := func(i int) msg.Message {
		return msg.PathHoldsExcluded.With(quoted(name), strconv.Quote(f.Server.Exclude[i]))
	}
	for _, file := range slices.Compact(slices.Concat(reading.files, reading.spelled)) {
		if i := f.excludes(file); i >= 0 {
			return msg.PathExcluded.With(quoted(name), strconv.Quote(f.Server.Exclude[i]))
		}
		if i := slices.IndexFunc(f.excluded, func(glob pathGlob) bool { return f.takesAlongGlob(file, glob) }); i >= 0 {
			return holds(i)
		}
	}
	if !f.LooksInside() || !slices.ContainsFunc(f.excluded, func(glob pathGlob) bool { return glob.rest != "" && glob.rest != "**" }) {
		return none
	}
	why := none
	whole := f.WalkInside([]string{text}, func(file string) bool { return f.excludes(file) >= 0 }, func(file string) bool {
		why = holds(f.excludes(file))
		return false
	})
	if !whole {
		return msg.FolderTooLarge.With(quoted(name), maxWalkedEntries)
	}
	return why
}

// excludes is the position of the first exclude that the file may fall under, or -1.
func (f pathLimits) excludes(file string) int {
	return slices.IndexFunc(f.excluded, func(glob pathGlob) bool { return glob.test(file) != No })
}

// LeadsToRoot reports whether a reading walk has to pass through the folder to get to one of the roots.
func (s Call) LeadsToRoot(folder string) bool {
	return slices.ContainsFunc(s.Server.Roots, func(root string) bool {
		return slices.ContainsFunc(s.pathForms(root, s.pathBase()), func(form string) bool {
			return form != folder && pathWithin(folder, form) && !s.takesAlong(folder, form)
		})
	})
}
