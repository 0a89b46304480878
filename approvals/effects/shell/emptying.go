package shell

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"nodbot/approvals/effects"
	"nodbot/approvals/effects/files"
	"nodbot/approvals/effects/programs"
)

// markers are files that are meant to be empty.
var markers = []string{"__init__.py", "py.typed", ".gitkeep", ".keep", ".nojekyll"}

// emptied judges a write that leaves nothing of what the file held, and puts nothing in its place.
func (w *walker) emptied(file word) effects.Part {
	if strings.HasPrefix(file.text, "/dev/") || slices.Contains(markers, path.Base(file.text)) {
		return effects.Part{}
	}
	lost := w.file(programs.Delete, file)
	if lost.Action == effects.Delete {
		lost.Action = effects.Discard
	}
	return lost
}

// empties reports whether a redirect wipes its file: nothing is printed, or the
// file is also the input, as in "sort a > a", and is cut before it is read.
func (w *walker) empties(stmt *syntax.Stmt, r *syntax.Redirect) bool {
	if r.Op == syntax.AppOut || r.Op == syntax.AppAll || r.N != nil && r.N.Value != "1" {
		return false
	}
	target := w.source(r.Word)
	return w.printsNothing(stmt) || w.takesIn(stmt, target) || w.stdin.from != nil && w.takesIn(w.stdin.from, target)
}

var blankWord = regexp.MustCompile(`^(-[ne]+|''|""|'\\n'|"\\n")$`)

func (w *walker) printsNothing(stmt *syntax.Stmt) bool {
	call, ok := stmt.Cmd.(*syntax.CallExpr)
	if !ok || len(call.Args) == 0 || !w.spend(len(call.Args)/8) {
		return ok || stmt.Cmd == nil
	}
	switch arguments := call.Args[1:]; call.Args[0].Lit() {
	case ":", "true", "false":
		return true
	case "echo", "printf":
		return !slices.ContainsFunc(arguments, func(x *syntax.Word) bool { return !blankWord.MatchString(w.source(x)) })
	case "cat", "head":
		return len(arguments) > 0 && files.IsFiller(arguments[len(arguments)-1].Lit())
	}
	return false
}

// takesIn reports whether a command names a file, spelled as given, among its inputs.
func (w *walker) takesIn(stmt *syntax.Stmt, file string) bool {
	call, ok := stmt.Cmd.(*syntax.CallExpr)
	if !ok || len(call.Args) == 0 || !w.spend((len(call.Args)+len(stmt.Redirs))/8) {
		return false
	}
	same := func(x *syntax.Word) bool {
		text := w.source(x)
		// "git show HEAD:a > a" discards the changes to a.
		if _, old, ok := strings.Cut(text, ":"); ok && call.Args[0].Lit() == "git" {
			text = old
		}
		return strings.TrimPrefix(text, "./") == strings.TrimPrefix(file, "./")
	}
	if slices.ContainsFunc(stmt.Redirs, func(r *syntax.Redirect) bool { return r.Op == syntax.RdrIn && same(r.Word) }) {
		return true
	}
	// A bare word may be a pattern or a subcommand.
	return strings.ContainsAny(file, "./$") && !slices.Contains([]string{"echo", "printf", "find"}, call.Args[0].Lit()) &&
		slices.ContainsFunc(call.Args[1:], same)
}

var sedDeletesAll = regexp.MustCompile(`^\s*(1,\$|/\^/|/\.\*/)?\s*d\s*;?\s*$|^s/\.\*//g?$`)

// writesNothing reports whether a program that writes its own files has nothing to put in them.
func (w *walker) writesNothing(in *invocation) bool {
	switch in.name {
	case "tee": // its operands are all that it writes
		from := w.stdin.from
		return !in.has("-a", "--append") && (w.stdin.filler || from != nil && (w.printsNothing(from) || w.takesIn(from, in.operands[0].text)))
	case "sed":
		scripts := in.all(programs.Sed)
		prints := slices.ContainsFunc(scripts, func(a argument) bool { return strings.ContainsAny(a.text, "pP") })
		return in.has("-n", "--quiet", "--silent") && !prints ||
			slices.ContainsFunc(scripts, func(a argument) bool { return sedDeletesAll.MatchString(a.text) })
	}
	inputs := in.all(programs.Read)
	return len(inputs) == 1 && files.IsFiller(inputs[0].text)
}
