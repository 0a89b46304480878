// Package match tests a call's arguments: globs, paths, URLs, commands and hours.
//
// Invariants:
//   - A test answers Yes or No only if every way to read the value agrees, and otherwise Maybe.
//   - It reaches the file system only through Call.Resolve and Call.List, unless told to ReuseRulePaths.
package match

import (
	"io/fs"

	"nodbot/approvals/args"
)

// Truth is the result of a test that cannot always be sure.
type Truth int

// Maybe covers a list of which only some items match, a path that matches in
// only some of its readings, and a value that the matcher cannot read.
const (
	No Truth = iota
	Maybe
	Yes
)

// Server says how a tool server reads paths, and which it may touch. The fields are those of policy.Server.
type Server struct {
	Builtin, Remote                  bool
	Base, Cwd, Home                  string
	Served, Roots, Exclude, PathArgs []string
}

// Call is what is tested. It remembers how it read its values, so use one for one decision.
type Call struct {
	LocalName string
	Server    Server
	Args      args.Value
	// Resolve follows the symlinks in an absolute path, whose end need not exist. Nil leaves paths as they are spelled.
	Resolve func(path string) (string, error)
	// List reads a folder. It is nil where the server's files are not on this machine's disk.
	List func(folder string) ([]fs.DirEntry, error)

	// asPath, if set, is what a condition on `path` reads in place of that argument.
	asPath *args.Value
	// unseen means that those are folders, and could hold anything.
	unseen bool
	reuse  *view
	seen   readings
}

// Paths lists every path in the call. only is the argument's name, if there is just one path.
func (s *Call) Paths() (paths []string, only string) {
	for name, text := range s.paths(s.use().carries) {
		paths, only = append(paths, text), name
	}
	if len(paths) > 1 {
		only = ""
	}
	return paths, only
}

// WithPaths is the call with these as what a condition on `path` reads.
func (s Call) WithPaths(paths []string) *Call {
	s.asPath = &args.Value{Kind: args.Array}
	for _, text := range paths {
		s.asPath.Items = append(s.asPath.Items, args.Text(text))
	}
	return &s
}

// AtEntry is WithPaths for what WalkInside came upon, which stands for itself and not for what is below it.
func (s Call) AtEntry(file string) *Call {
	s.asPath = new(args.Text(file))
	s.seen.use, s.seen.paths = &folderUse{}, map[string]*pathReading{file: {files: []string{file}, folded: []string{foldText(file)}, ok: true}}
	return &s
}
