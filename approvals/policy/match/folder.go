package match

import (
	"path"
	"slices"
	"strings"

	"nodbot/approvals/args"
	"nodbot/approvals/effects/toolname"
)

// maxWalkedEntries is how much of a folder is looked through for what a wildcard protects.
const maxWalkedEntries = 50_000

// Words in the names of tools that work through a whole folder.
const (
	movingWords  Words = " move mv rename "
	copyingWords Words = " copy cp sync rsync zip tar archive compress pack bundle backup upload "
	listingWords Words = " tree glob list ls "
	walkingWords       = copyingWords + "search find grep rg ripgrep glob tree walk scan index du recursive recursively "
)

// folderUse is what a call does with what lies below a folder that it names.
type folderUse struct {
	walks, removes bool
	// carries means that it takes files from one place to another.
	carries bool
	// moves and lists mean that it neither reads nor destroys a file.
	moves, lists bool
}

func (s *Call) use() *folderUse {
	if s.seen.use == nil {
		words := toolname.Words(s.LocalName)
		s.seen.use = &folderUse{
			walks:   walkingWords.HasAny(words) || slices.ContainsFunc(s.Args.Fields, asksForDepth),
			removes: RemovingWords.HasAny(words),
			carries: (movingWords + copyingWords).HasAny(words),
			moves:   movingWords.HasAny(words),
			// The reference filesystem server's search_files matches names only.
			lists: listingWords.HasAny(words) && !(RemovingWords+copyingWords+"grep ").HasAny(words) ||
				s.LocalName == "search_files" && !slices.ContainsFunc(s.Args.Fields, func(f args.Field) bool {
					return !Words(" path pattern excludePatterns ").Has(f.Name)
				}),
		}
	}
	return s.seen.use
}

func asksForDepth(f args.Field) bool {
	words := toolname.Words(f.Name)
	if Words(" depth ").HasAny(words) {
		return f.Value.Text != "1"
	}
	return Words(" recursive recursively recurse deep subfolders subdirectories subdirs ").HasAny(words) && f.Value.Text != "false"
}

// takesAlong reports whether the call moves, deletes or works through a folder that holds inner.
// The built-in server may walk one, since it leaves out what is protected.
func (s *Call) takesAlong(folder, inner string) bool {
	return pathWithin(foldText(folder), foldText(inner)) && (s.use().removes || s.use().walks && !s.Server.Builtin)
}

func (s *Call) takesAlongGlob(folder string, glob pathGlob) bool {
	// With no disk to look at, "*/secrets" may be anywhere below its start.
	return (glob.rooted || !glob.floats && !s.LooksInside()) &&
		slices.ContainsFunc(glob.starts, func(start string) bool { return s.takesAlong(folder, start) })
}

// LooksInside reports whether the folders that the call names can and must be checked on disk.
func (s *Call) LooksInside() bool {
	return s.List != nil && !s.Server.Builtin && (s.use().walks || s.use().removes)
}

// WalkInside gives found each protected entry below the paths that the call would expose,
// until found is false. It is false itself if there is too much below them to tell.
func (s *Call) WalkInside(paths []string, protected, found func(file string) bool) (whole bool) {
	use, left := s.use(), maxWalkedEntries
	// A listing shows no more of a file than a plain one of its folder does, and a file
	// that is protected by its name, wherever it lies, is still so after a move.
	spared := func(file string) bool {
		return use.moves && protected(path.Join(s.pathBase(), "\x01", path.Base(file)))
	}
	var folders []string
	for _, text := range paths {
		folders = append(folders, s.readPath(text).files...)
		folders = append(folders, slices.DeleteFunc(s.servedFiles(text), func(file string) bool { return slices.Contains(s.readPath(text).files, file) })...)
	}
	for ; len(folders) > 0; folders = folders[1:] {
		entries, _ := s.List(folders[0]) // what nodbot cannot list, a server that it started cannot either
		if left -= len(entries); left < 0 {
			return false
		}
		for _, entry := range entries {
			file := strings.TrimSuffix(folders[0], "/") + "/" + entry.Name()
			if entry.IsDir() {
				folders = append(folders, file)
			}
			if (entry.IsDir() || !use.lists) && protected(file) && (entry.IsDir() || !spared(file)) && !found(file) {
				return true
			}
		}
	}
	return true
}
