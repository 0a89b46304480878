package files

import (
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Limits of one Find.
const (
	maxLookedAt = 200_000
	maxFound    = 1000
)

// Reach is the paths that a call touches. Each may be a glob.
type Reach struct {
	Paths []string `json:"paths,omitempty"`
	// Trees are those that it works through, with all that lies below them.
	Trees []string `json:"trees,omitempty"`
}

// Note adds a path to the place's Reach, if it has one.
func (p Place) Note(file string, tree bool) {
	if p.Reach == nil || file == "" || IsFiller(file) {
		return
	}
	if strings.HasPrefix(p.Cwd, Somewhere) {
		file = p.Show(file)
	} else if abs := p.Abs(file); abs != "" {
		file = abs
	}
	switch {
	case strings.Contains(file, "**"):
		p.Reach.Trees = append(p.Reach.Trees, folderOf(file))
	case tree:
		p.Reach.Trees = append(p.Reach.Trees, file)
	default:
		p.Reach.Paths = append(p.Reach.Paths, file)
	}
}

// folderOf is the folder that holds all of a glob's matches. A plain path is its own.
func folderOf(glob string) string {
	if i := strings.IndexAny(glob, "*?["); i >= 0 {
		return path.Dir(glob[:i] + "x")
	}
	return glob
}

// Folders lists those below which only the disk can tell what is reached.
func (r Reach) Folders() (folders []string) {
	for _, file := range slices.Concat(r.Trees, slices.DeleteFunc(slices.Clone(r.Paths), func(file string) bool { return !isGlob(file) })) {
		folders = append(folders, folderOf(file))
	}
	return folders
}

// Look asks a disk what a Reach comes to.
type Look struct {
	Reach
	// Globs, in lower case, pick the files and folders to report from below the trees.
	Globs []string `json:"globs,omitempty"`
}

// Found answers a Look.
type Found struct {
	// Reach holds the matches of those paths that are globs.
	Reach
	// Below holds real paths. A folder's ends in a slash.
	Below []string `json:"below,omitempty"`
	// Whole is false if there was too much to look through or to report.
	Whole bool `json:"whole"`
}

// Find looks on this machine's disk.
func (l Look) Find() *Found {
	f := finder{left: maxLookedAt, Found: Found{Whole: true}}
	f.Paths, f.Trees = f.expandAll(l.Paths), f.expandAll(l.Trees)
	if len(l.Globs) > 0 {
		for _, tree := range slices.Concat(l.Trees, f.Trees) {
			top, err := Local{}.Resolve(tree)
			f.Whole = f.Whole && err == nil
			f.below(top, l.Globs)
		}
	}
	return &f.Found
}

type finder struct {
	Found
	left, kept int
}

func (f *finder) keep(list *[]string, file string) {
	if f.kept++; f.kept > maxFound {
		f.Whole, f.left = false, -1
		return
	}
	*list = append(*list, file)
}

func (f *finder) list(dir string) (entries []fs.DirEntry) {
	if f.left >= 0 {
		entries, _ = os.ReadDir(dir + "/") // what cannot be listed here, the call cannot list either
	}
	if f.left -= len(entries); f.left < 0 {
		f.Whole = false
		return nil
	}
	return entries
}

func (f *finder) expandAll(paths []string) (matches []string) {
	for _, file := range paths {
		if f.Whole = f.Whole && path.IsAbs(file); path.IsAbs(file) && isGlob(file) {
			f.expand(&matches, "", strings.Split(strings.Trim(file, "/"), "/"))
		}
	}
	return matches
}

func (f *finder) expand(into *[]string, dir string, steps []string) {
	switch {
	case len(steps) == 0:
		if _, err := os.Lstat(dir); err == nil {
			f.keep(into, dir)
		}
	case !isGlob(steps[0]):
		f.expand(into, dir+"/"+steps[0], steps[1:])
	default:
		for _, entry := range f.list(dir) {
			if expandsTo(steps[0], entry.Name()) {
				f.expand(into, dir+"/"+entry.Name(), steps[1:])
			}
		}
	}
}

// expandsTo reports whether a shell may put the name in place of one step of a glob.
func expandsTo(step, name string) bool {
	ok, _ := path.Match(widen(step), name)
	return name == step || ok && (name[0] != '.' || step[0] == '.')
}

func (f *finder) below(top string, globs []string) {
	for queue := []string{strings.TrimSuffix(top, "/")}; len(queue) > 0 && f.left >= 0; queue = queue[1:] {
		for _, entry := range f.list(queue[0]) {
			file, mark := queue[0]+"/"+entry.Name(), ""
			if entry.IsDir() {
				queue, mark = append(queue, file), "/"
			}
			lower := strings.ToLower(file[1:])
			if slices.ContainsFunc(globs, func(glob string) bool { return doublestar.MatchUnvalidated(glob, lower) }) {
				f.keep(&f.Below, file+mark)
			}
		}
	}
}
