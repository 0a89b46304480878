package files

import (
	"bytes"
	"context"
	"encoding/gob"
	"fmt"
	"io/fs"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"nodbot/approvals/tools"
)

// inverse is how to reverse a change. It is stored: never rename a field.
type inverse struct {
	// Path goes back to MoveTo, or else gives way to the Entries that stood there, if any did.
	Path, MoveTo string
	Entries      []entry
	// Folders were made on the way to Path, the deepest first.
	Folders []string
}

// entry is a file, a folder, or a link whose Data is where it leads.
type entry struct {
	Path        string
	Mode        fs.FileMode
	User, Group int
	Modified    time.Time
	Data        []byte
}

func (s *Server) checkSavable(lost tree) error {
	if len(lost) > tools.MaxSavedEntries {
		return tools.ErrTooLargeToSave
	}
	var total int64
	for _, t := range lost {
		mode := t.info.Mode()
		if mode.Type()&^(fs.ModeDir|fs.ModeSymlink) != 0 || mode.IsRegular() && s.access(t.path, unix.R_OK) != nil {
			return tools.ErrCannotBeSaved
		}
		if !mode.IsDir() {
			total += t.info.Size()
		}
	}
	if total > tools.MaxSavedBytes {
		return tools.ErrTooLargeToSave
	}
	return nil
}

// saveAndApply makes a change once its inverse is safe. One that has none is made all the same.
func (s *Server) saveAndApply(ctx context.Context, g *guard, c change, options *tools.FileOptions) error {
	if options.Report.Irreversible = s.checkSavable(c.lost); options.Report.Irreversible != nil {
		return c.apply()
	}
	back, err := s.inverseOf(c)
	var encoded bytes.Buffer
	if err == nil {
		err = gob.NewEncoder(&encoded).Encode(back)
	}
	if err == nil {
		err = options.Save(encoded.Bytes())
	}
	if err != nil {
		return fmt.Errorf("nothing was changed, because what an undo needs could not be saved: %w", err)
	}
	if err := c.apply(); err != nil {
		return err
	}
	options.Report.Left = s.stateOf(context.WithoutCancel(ctx), g, back)
	return nil
}

func (s *Server) inverseOf(c change) (back inverse, err error) {
	back = inverse{Path: c.path, MoveTo: c.from, Folders: s.missingFolders(c.path)}
	for _, t := range c.lost {
		e := entry{Path: t.path, Mode: t.info.Mode()}
		if stat, ok := t.info.Sys().(*syscall.Stat_t); ok {
			e.User, e.Group = int(stat.Uid), int(stat.Gid)
		}
		// A rewritten file keeps no old time, which would hide the undo from whatever watches it.
		if c.content == nil {
			e.Modified = t.info.ModTime()
		}
		var link string
		if e.Mode.IsRegular() {
			e.Data, err = s.load(t)
		} else if !e.Mode.IsDir() {
			link, err = s.readlink(s.abs(t.path))
			e.Data = []byte(link)
		}
		if err != nil {
			return back, err
		}
		back.Entries = append(back.Entries, e)
	}
	return back, nil
}
