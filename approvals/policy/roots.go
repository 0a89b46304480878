package policy

import (
	"fmt"
	"slices"
	"strings"

	"nodbot/approvals/args"
)

// OutsideRoots says which argument holds a path outside the server's Roots or in its Exclude,
// or "" if none does. A path that cannot be followed counts as outside. The reason never holds the path.
func (s Subject) OutsideRoots() string {
	if len(s.Server.Roots) == 0 && len(s.Server.Exclude) == 0 {
		return ""
	}
	f := pathFence{Subject: &s}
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
	return f.walk("", s.Args)
}

type pathFence struct {
	*Subject
	roots    []string
	excluded []pathGlob // in the order of Server.Exclude
}

func (f pathFence) walk(name string, v args.Value) string {
	a := argument{f.Subject, name}
	if v.Kind == args.String && (a.isPath() || a.is(placeWords) || a.is(urlWords) && isFileURL(strings.TrimSpace(v.Text))) {
		return f.check(name, v.Text)
	}
	for _, item := range v.Items {
		if why := f.walk(name, item); why != "" {
			return why
		}
	}
	keysArePaths := len(v.Fields) > 0 && a.isPath() // files: {"a.txt": "its content"}
	for _, field := range v.Fields {
		if keysArePaths {
			if why := f.check(name, field.Name); why != "" {
				return why
			}
		}
		// Only a name's end says what it holds, and a long one must not be copied for each of its fields.
		inner := strings.TrimPrefix(name[max(0, len(name)-maxRememberedName):]+"."+field.Name[max(0, len(field.Name)-maxRememberedName):], ".")
		if why := f.walk(inner, field.Value); why != "" {
			return why
		}
	}
	return ""
}

func (f pathFence) check(name, text string) string {
	files, spelled, ok := f.readPath(text)
	if !ok {
		return fmt.Sprintf("the path in %.60q cannot be followed, so it may be outside the server's roots or excluded", name)
	}
	for _, file := range files {
		if len(f.Server.Roots) > 0 && len(relativeTo(f.roots, file)) == 0 {
			return fmt.Sprintf("the path in %.60q is outside the server's roots", name)
		}
	}
	for _, file := range slices.Compact(append(files, spelled...)) {
		for i, glob := range f.excluded {
			if glob.test(file) != No {
				return fmt.Sprintf("the path in %.60q is excluded by %q", name, f.Server.Exclude[i])
			}
			if !glob.floats && slices.ContainsFunc(glob.starts, func(start string) bool { return f.takesAlong(file, start) }) {
				return fmt.Sprintf("the path in %.60q holds what %q excludes", name, f.Server.Exclude[i])
			}
		}
	}
	return ""
}
