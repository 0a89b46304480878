package shell

import (
	"slices"
	"strings"

	"nodbot/approvals/effects/programs"
)

// noteGitPaths notes what git reaches that its table does not call a file.
func (w *walker) noteGitPaths(in *invocation, destroys bool) {
	switch in.name {
	case "git grep":
		w.noteGitGrep(in.all(programs.Object))
	case "git checkout":
		if !destroys {
			return // it names a branch
		}
		fallthrough
	case "git mv", "git rm", "git clean", "git restore":
		names := in.all(programs.Name)
		for i, a := range names {
			w.note(a, destroys || in.name == "git mv" && i < len(names)-1)
		}
	}
}

// noteGitGrep notes the folders that it searches. Revisions and globs do not narrow that.
func (w *walker) noteGitGrep(objects []argument) {
	objects = slices.DeleteFunc(objects, func(a argument) bool {
		return a.kind == dynamic || strings.HasPrefix(a.text, "HEAD") || strings.IndexAny(a.text, "*:") == 0
	})
	if len(objects) == 0 {
		objects = []argument{{word: word{text: "."}}}
	}
	for _, a := range objects {
		w.note(a, true)
	}
}

// note holds a path to the limits on paths, with all that is below it if it is a tree.
func (w *walker) note(a argument, tree bool) {
	if a.kind == dynamic {
		return
	}
	for _, cwd := range w.cwds {
		w.in(cwd).Note(w.path(a.text), tree)
	}
}
