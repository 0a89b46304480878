package files

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"

	"nodbot/approvals/tools"
)

// undo reverses a change, if all that it left is still so.
func (s *Server) undo(ctx context.Context, g *guard, options *tools.FileOptions, dry bool) (*mcp.CallToolResult, error) {
	back, err := decodeInverse(options.Undo)
	if err != nil {
		return nil, err
	}
	if changed := s.changedSince(ctx, g, back, options.Undo.Left); changed != "" {
		options.Report.Changed = printable(changed)
		return nil, fmt.Errorf("%s has changed since", options.Report.Changed)
	}
	if err := s.checkUndo(ctx, g, back); err != nil {
		return nil, err
	}
	name, done := printable(back.Path), ""
	var apply func() error
	switch {
	case back.MoveTo != "":
		done, apply = "Moved "+name+" back to "+printable(back.MoveTo)+".", func() error { return s.move(back.Path, back.MoveTo) }
	case len(back.Entries) == 0:
		done, apply = "Removed "+name+".", func() error { return s.root.Remove(back.Path) }
	default:
		done, apply = "Restored "+name+".", func() error { return s.restore(back) }
	}
	if dry {
		return mcp.NewToolResultText(done), nil
	}
	if err := apply(); err != nil {
		return nil, failure(name, err)
	}
	for _, dir := range back.Folders {
		_ = s.root.Remove(dir) // one that holds something else by now stays
	}
	return mcp.NewToolResultText(done), nil
}

func decodeInverse(saved *tools.FileUndo) (back inverse, err error) {
	if err := gob.NewDecoder(bytes.NewReader(saved.Inverse)).Decode(&back); err != nil {
		return back, errors.New("what was saved is damaged")
	}
	return back, nil
}

// stateOf is a fingerprint of all that a change has touched, or "" if that cannot be reached as it was.
func (s *Server) stateOf(ctx context.Context, g *guard, back inverse) string {
	all, err := s.treeAt(ctx, g, back.Path)
	if err != nil {
		return ""
	}
	return s.fingerprint(all, ^fs.FileMode(0))
}

// treeAt fails if a link has come into the path since it was resolved.
func (s *Server) treeAt(ctx context.Context, g *guard, path string) (tree, error) {
	top, err := s.find(g, path, false)
	if err == nil && top.path != path {
		err = fmt.Errorf("%s leads elsewhere now", printable(path))
	}
	all := tree{top}
	if err != nil || top.info == nil || !top.info.IsDir() {
		return all, err
	}
	err = s.walk(ctx, path, func(t target) error {
		if all = append(all, t); len(all) > maxTreeEntries+1 {
			return limitError(fmt.Sprint(maxTreeEntries, " entries"))
		}
		return nil
	}, func(err error) error { return err })
	return all, err
}

// changedSince names a path that is not as the change left it, if there is one.
func (s *Server) changedSince(ctx context.Context, g *guard, back inverse, left string) string {
	if now := s.stateOf(ctx, g, back); now == "" || now != left {
		return back.Path
	}
	home := back.Path
	if back.MoveTo != "" {
		home = back.MoveTo
		if there, err := s.treeAt(ctx, g, home); err != nil || there[0].info != nil {
			return home
		}
	}
	if missing := s.missingFolders(home); len(missing) > 0 {
		return missing[len(missing)-1]
	}
	return ""
}

// checkUndo holds every path that an undo touches to what is hidden or barred now.
func (s *Server) checkUndo(ctx context.Context, g *guard, back inverse) error {
	barred := func(argument, path string) bool {
		return g.covers(s.abs(path)) || g.leadsToHidden(s.abs(path)) || path != back.Path && path != back.MoveTo && !g.reaches(argument, s.abs(path))
	}
	anyBarred := slices.ContainsFunc(back.Entries, func(e entry) bool { return barred("path", e.Path) })
	if back.MoveTo != "" {
		all, err := s.treeAt(ctx, g, back.Path)
		anyBarred = err != nil || slices.ContainsFunc(all, func(t target) bool {
			return barred("destination", t.path) || barred("source", back.MoveTo+t.path[len(back.Path):])
		})
	}
	if anyBarred {
		return fmt.Errorf("%s holds something that the config now keeps from this call", printable(back.Path))
	}
	return s.checkParent(target{name: printable(back.Path), path: back.Path})
}

// restore builds the entries beside their place and renames them into it, so that all come back or none.
func (s *Server) restore(back inverse) error {
	temporary := filepath.Join(filepath.Dir(back.Path), ".nodbot-"+rand.Text())
	place := func(e entry) string { return temporary + strings.TrimPrefix(e.Path, back.Path) }
	defer s.root.RemoveAll(temporary) //nolint:errcheck // it is gone unless the undo failed

	for _, e := range back.Entries {
		if err := s.create(place(e), e); err != nil {
			return err
		}
	}
	// A folder gets its mode and its time once it is filled.
	for _, e := range slices.Backward(back.Entries) {
		_ = s.root.Lchown(place(e), e.User, e.Group) // only root may give a file away
		if e.Mode&fs.ModeSymlink != 0 {
			continue
		}
		if err := errors.Join(s.root.Chtimes(place(e), e.Modified, e.Modified), s.root.Chmod(place(e), e.Mode)); err != nil {
			return err
		}
	}
	if _, err := s.lstat(back.Path); err == nil {
		return s.root.Rename(temporary, back.Path)
	}
	return s.move(temporary, back.Path)
}

func (s *Server) create(path string, e entry) error {
	if e.Mode.IsDir() {
		return s.root.Mkdir(path, 0o700)
	} else if e.Mode&fs.ModeSymlink != 0 {
		return s.root.Symlink(string(e.Data), path)
	}
	file, err := s.root.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(fill(file, string(e.Data), nil), file.Close())
}

func (s *Server) supposeUndo(saved *tools.FileUndo) {
	back, err := decodeInverse(saved)
	if err != nil {
		return
	}
	if back.MoveTo != "" {
		s.supposed.move(back.Path, back.MoveTo)
	}
	s.supposed.remove(back.Path)
	for _, e := range back.Entries {
		s.supposed.put(e)
	}
	for _, dir := range back.Folders {
		names, err := s.names(dir)
		if err == nil && !slices.ContainsFunc(names, func(name string) bool { _, err := s.lstat(filepath.Join(dir, name)); return err == nil }) {
			s.supposed.remove(dir)
		}
	}
}
