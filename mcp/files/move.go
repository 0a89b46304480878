package files

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"syscall"
)

// tree is a file, a link, or a folder and then all that it holds.
type tree []target

func (s *Server) readTree(ctx context.Context, g *guard, args arguments, argument string) (tree, error) {
	name := args.text(argument)
	top, err := s.locateEntry(g, name)
	if err == nil {
		err = top.checkExists()
	}
	if err != nil {
		return nil, err
	}
	all := tree{top}
	if !top.info.IsDir() {
		return all, nil
	}
	err = s.walk(ctx, top.path, func(t target) error {
		if len(all) > maxTreeEntries {
			return fmt.Errorf("%s holds more than the limit of %d entries; take its subfolders one by one", name, maxTreeEntries)
		}
		if g.hides(s.abs(t.path), t.info) {
			return errHoldsHidden(name)
		}
		if !g.reaches(argument, s.abs(t.path)) {
			return errHoldsBarred(name)
		}
		all = append(all, t)
		return nil
	}, func(err error) error { return err })
	return all, err
}

func (s *Server) planDelete(ctx context.Context, g *guard, args arguments) (change, error) {
	all, err := s.readTree(ctx, g, args, "path")
	if err != nil {
		return change{}, err
	}
	top, remove := all[0], s.root.Remove
	if len(all) > 1 {
		if !args.flag("recursive") {
			return change{}, fmt.Errorf("%s is not empty; set recursive to true to delete all that it holds", top.name)
		}
		remove = s.root.RemoveAll
	}
	// A delete that is bound to stop halfway does not start.
	for _, t := range all[1:] {
		if err := s.checkParent(t); err != nil {
			return change{}, err
		}
	}
	return change{
		preview: func() (string, string, error) {
			return "Deletes " + all.summary() + all.sample(), s.previewFingerprint(all), nil
		},
		apply: func() error { return failure(top.name, remove(top.path)) },
		done:  "Deleted " + all.summary() + ".",
		path:  top.path, lost: all,
	}, nil
}

func (s *Server) planMove(ctx context.Context, g *guard, args arguments) (change, error) {
	all, err := s.readTree(ctx, g, args, "source")
	if err != nil {
		return change{}, err
	}
	from := all[0]
	to, err := s.locateEntry(g, args.text("destination"))
	switch {
	case err != nil:
		return change{}, err
	case to.info != nil:
		return change{}, fmt.Errorf("%s exists already, and a move overwrites nothing; give the whole new path, or delete that first", to.name)
	case within(to.path, from.path):
		return change{}, fmt.Errorf("%s cannot be moved into itself; choose a destination outside it", from.name)
	case strings.HasSuffix(to.name, "/") && !from.info.IsDir():
		return change{}, fmt.Errorf("%s names a folder; add the file's name", to.name)
	}
	for _, t := range all[1:] {
		if landing := to.path + t.path[len(from.path):]; !g.reaches("destination", s.abs(landing)) {
			return change{}, fmt.Errorf("that would make %s, which the policy keeps from this call; choose another destination", printable(landing))
		}
	}
	what := all.summary() + " to " + printable(to.path)
	return change{
		preview: func() (string, string, error) {
			return "Moves " + what + all.sample(), s.previewFingerprint(append(tree{to}, all...)), nil
		},
		apply: func() error { return failure(to.name, s.move(from.path, to.path)) },
		done:  "Moved " + what + ".",
		path:  to.path, from: from.path,
	}, nil
}

func (s *Server) move(from, to string) error {
	if err := s.root.MkdirAll(filepath.Dir(to), 0o755); err != nil {
		return err
	}
	fromDir, err := s.root.Open(filepath.Dir(from))
	if err != nil {
		return err
	}
	defer fromDir.Close()
	toDir, err := s.root.Open(filepath.Dir(to))
	if err != nil {
		return err
	}
	defer toDir.Close()
	err = renameExclusive(int(fromDir.Fd()), filepath.Base(from), int(toDir.Fd()), filepath.Base(to))
	if errors.Is(err, syscall.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		// NFS and its like have no such rename. There the plan's check has to do.
		return s.root.Rename(from, to)
	}
	return err
}
