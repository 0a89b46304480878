package files

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// supposed lays changes that are not made yet over the disk, by path, so that a dry run
// sees the state that they will leave. With none, it is the disk.
type supposed map[string]node

// node is what stands at a path.
type node struct {
	// entry is set if it is not on disk yet.
	*entry
	// at is its path on disk or, with an entry, the path of the file whose place that took.
	at  string
	err error
}

var absent = node{err: syscall.ENOENT}

func (s supposed) find(path string) node {
	for dir := path; len(s) > 0 && dir != "."; dir = filepath.Dir(dir) {
		switch n, changed := s[dir]; {
		case !changed:
		case dir == path || n.err != nil:
			return n
		case n.entry == nil:
			return node{at: n.at + path[len(dir):]}
		case n.Mode.IsDir():
			return absent
		default:
			return node{err: syscall.ENOTDIR}
		}
	}
	return node{at: path}
}

func (s supposed) remove(path string) {
	maps.DeleteFunc(s, func(p string, _ node) bool { return within(p, path) })
	s[path] = absent
}

func (s supposed) move(from, to string) {
	moved := supposed{to: s.find(from)}
	for path, n := range s {
		if within(path, from) {
			moved[to+path[len(from):]] = n
		}
	}
	s.remove(from)
	s.remove(to)
	maps.Copy(s, moved)
}

func (s supposed) put(e entry) { s[e.Path] = node{entry: &e, at: s.find(e.Path).at} }

// The rest is how a change looks at the root.

func (s *Server) lstat(path string) (fs.FileInfo, error) {
	switch n := s.supposed.find(path); {
	case n.err != nil:
		return nil, n.err
	case n.entry != nil:
		return entryInfo{n.entry}, nil
	default:
		return s.root.Lstat(n.at)
	}
}

// readlink takes an absolute path, which may lie outside the root.
func (s *Server) readlink(abs string) (string, error) {
	path, _ := filepath.Rel(s.dir, abs)
	if !filepath.IsLocal(path) {
		return os.Readlink(abs)
	}
	switch n := s.supposed.find(path); {
	case n.err != nil:
		return "", n.err
	case n.entry == nil:
		return os.Readlink(s.abs(n.at))
	case n.Mode&fs.ModeSymlink == 0:
		return "", syscall.EINVAL
	default:
		return string(n.Data), nil
	}
}

func (s *Server) access(path string, mode uint32) error {
	n := s.supposed.find(path)
	if n.err != nil || n.entry != nil {
		return n.err
	}
	return unix.Access(s.abs(n.at), mode)
}

// names may include some that are gone.
func (s *Server) names(dir string) (names []string, err error) {
	if n := s.supposed.find(dir); n.entry == nil {
		folder, err := s.root.OpenFile(n.at, os.O_RDONLY|syscall.O_DIRECTORY, 0)
		if err != nil {
			return nil, err
		}
		defer folder.Close()
		if names, err = folder.Readdirnames(-1); err != nil {
			return nil, err
		}
	}
	for path := range s.supposed {
		if filepath.Dir(path) == dir {
			names = append(names, filepath.Base(path))
		}
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

// entryInfo is an entry as if it were on disk.
type entryInfo struct{ entry *entry }

func (i entryInfo) Name() string       { return filepath.Base(i.entry.Path) }
func (i entryInfo) Size() int64        { return int64(len(i.entry.Data)) }
func (i entryInfo) Mode() fs.FileMode  { return i.entry.Mode }
func (i entryInfo) ModTime() time.Time { return i.entry.Modified }
func (i entryInfo) IsDir() bool        { return i.entry.Mode.IsDir() }
func (entryInfo) Sys() any             { return nil }
