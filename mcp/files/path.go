package files

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

const maxLinks = 40

// target is a path that lies in the root and is not hidden.
type target struct {
	name string      // as the caller wrote it, for messages
	path string      // relative to the root, with no link on the way to it
	info fs.FileInfo // nil if nothing is there
}

// locate finds what name leads to, through a last link too.
func (s *Server) locate(g *guard, name string) (target, error) { return s.find(g, name, true) }

// locateEntry is locate for a move or a delete, which take a link itself and
// all that a folder holds.
func (s *Server) locateEntry(g *guard, name string) (target, error) {
	t, err := s.find(g, name, false)
	switch {
	case err != nil:
		return t, err
	case t.path == ".":
		return t, errors.New("that is the root itself; name a file or folder in it")
	case g.leadsToHidden(s.abs(t.path)):
		return t, errHoldsHidden(name)
	}
	return t, s.checkParent(t)
}

func (s *Server) find(g *guard, name string, follow bool) (target, error) {
	if len(name) > maxPathBytes {
		return target{}, fmt.Errorf("the path is %d bytes long; the limit is %d", len(name), maxPathBytes)
	}
	if strings.ContainsRune(name, 0) {
		return target{}, errors.New("the path holds a NUL character; remove it")
	}
	for part := range strings.SplitSeq(name, "/") {
		if len(part) > maxNameBytes {
			return target{}, fmt.Errorf("a name in the path is too long; the limit is %d bytes", maxNameBytes)
		}
	}
	// ".." is taken as it reads, so that the path means what a person sees.
	abs := filepath.Clean(name)
	if !filepath.IsAbs(abs) {
		abs = s.abs(abs)
	}
	last := ""
	if !follow {
		abs, last = filepath.Split(abs)
	}
	abs, _, err := resolveWith(s.readlink, abs)
	abs = filepath.Join(abs, last)

	path, _ := filepath.Rel(s.dir, abs)
	switch {
	case !filepath.IsLocal(path):
		return target{}, fmt.Errorf("%s is outside the root; use a path inside it, such as notes.txt", name)
	case g.covers(abs):
		return target{}, errHidden(name)
	case err != nil:
		return target{}, failure(name, err)
	}
	t := target{name: name, path: path}
	if name == "" {
		t.name = "."
	}
	if t.info, err = s.lstat(path); errors.Is(err, fs.ErrNotExist) {
		return t, nil
	} else if err != nil {
		return t, failure(name, err)
	}
	if g.hides(abs, t.info) {
		return t, errHidden(name)
	}
	return t, nil
}

func (s *Server) abs(path string) string { return filepath.Join(s.dir, path) }

// resolve follows the links in an absolute path, which need not exist, and also
// returns where each link was. With an error it returns how far it got.
func resolve(path string) (resolved string, links []string, err error) {
	return resolveWith(os.Readlink, path)
}

func resolveWith(readlink func(string) (string, error), path string) (resolved string, links []string, err error) {
	resolved = "/"
	for rest := path; rest != ""; {
		var part string
		part, rest, _ = strings.Cut(rest, "/")
		next := filepath.Join(resolved, part)
		link, err := readlink(next)
		switch {
		case errors.Is(err, syscall.EINVAL), errors.Is(err, fs.ErrNotExist): // not a link
			resolved = next
			continue
		case err != nil:
			return next, links, err
		case len(links) == maxLinks:
			return next, links, syscall.ELOOP
		case filepath.IsAbs(link):
			resolved = "/"
		}
		links, rest = append(links, next), link+"/"+rest
	}
	return resolved, links, nil
}

// checkParent lets a dry run meet the refusal that the system would give the real one.
func (s *Server) checkParent(t target) error {
	for dir := filepath.Dir(t.path); ; dir = filepath.Dir(dir) {
		err := s.access(dir, unix.W_OK|unix.X_OK)
		if dir == "." || !errors.Is(err, fs.ErrNotExist) {
			return failure(t.name, err)
		}
	}
}

// open opens a regular file.
func (s *Server) open(t target) (*os.File, error) {
	if err := t.checkRegular(); err != nil {
		return nil, err
	}
	// A FIFO that took the file's place meanwhile must not block the open.
	file, err := s.root.OpenFile(s.supposed.find(t.path).at, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, failure(t.name, err)
	}
	if info, err := file.Stat(); err != nil || !os.SameFile(info, t.info) {
		file.Close()
		return nil, fmt.Errorf("%s was replaced while it was being opened; try again", t.name)
	}
	return file, nil
}

func (t target) checkExists() error {
	switch {
	case t.info == nil:
		return fmt.Errorf("%s does not exist; list its folder to see what does", t.name)
	case t.info.Mode().Type()&^(fs.ModeDir|fs.ModeSymlink) != 0:
		return fmt.Errorf("%s is a pipe, socket or device; only files and folders are served", t.name)
	}
	return nil
}

func (t target) checkRegular() error {
	if t.info != nil && t.info.IsDir() {
		return fmt.Errorf("%s is a folder; name a file", t.name)
	}
	return t.checkExists()
}

// failure words a system error without the root's own path. It passes nil on.
func failure(name string, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, syscall.ENOTDIR):
		return fmt.Errorf("%s: a part of that path is a file, not a folder", name)
	}
	return fmt.Errorf("%s: %w", name, cause(err))
}

func cause(err error) error {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno
	}
	return err
}
