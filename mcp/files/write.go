package files

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

func (s *Server) planWrite(_ context.Context, g *guard, args arguments) (change, error) {
	t, err := s.locateWritable(g, args.text("path"))
	if err != nil {
		return change{}, err
	}
	content, verb := args.text("content"), "Replaced"
	if t.info == nil {
		verb = "Created"
	}
	return s.planContent(t, content, verb)
}

func (s *Server) planEdit(_ context.Context, g *guard, args arguments) (change, error) {
	t, err := s.locateWritable(g, args.text("path"))
	if err != nil {
		return change{}, err
	}
	before, err := s.load(t)
	if err != nil {
		return change{}, err
	}
	if isBinary(before) {
		return change{}, fmt.Errorf("%s is a binary file of %s; only text can be edited", t.name, size(t.info.Size()))
	}
	after, err := replaceOnce(string(before), args.text("old_text"), args.text("new_text"))
	if err != nil {
		return change{}, failure(t.name, err)
	}
	return s.planContent(t, after, "Edited")
}

func (s *Server) locateWritable(g *guard, name string) (target, error) {
	t, err := s.locate(g, name)
	switch {
	case err != nil:
		return t, err
	case strings.HasSuffix(name, "/"):
		return t, fmt.Errorf("%s names a folder; add the file's name", name)
	case t.info == nil && g.leadsToHidden(s.abs(t.path)):
		return t, errHoldsHidden(name)
	case t.info != nil:
		if err := t.checkRegular(); err != nil {
			return t, err
		}
		// A rename would replace a file that is marked read-only.
		if err := s.access(t.path, unix.W_OK); err != nil {
			return t, failure(name, err)
		}
	}
	return t, s.checkParent(t)
}

func (s *Server) planContent(t target, content, verb string) (change, error) {
	if len(content) > maxFileBytes {
		return change{}, fmt.Errorf("%s would be over the limit of %s; split it into several files", t.name, size(maxFileBytes))
	}
	var lost tree
	if t.info != nil {
		lost = tree{t}
	}
	return change{
		preview: func() (string, string, error) { return s.previewContent(t, content) },
		apply:   func() error { return failure(t.name, s.replace(t, content)) },
		done:    fmt.Sprintf("%s %s (%s).", verb, printable(t.path), size(int64(len(content)))),
		path:    t.path, lost: lost, content: &content,
	}, nil
}

// replaceOnce matches whatever the line endings are. The new text gets those
// that most of the file has, and the rest of the file stays as it is.
func replaceOnce(content, oldText, newText string) (string, error) {
	if oldText == "" {
		return "", errors.New("old_text is empty; give the text to replace, or write the whole file")
	}
	plain, oldText := unixLines(content), unixLines(oldText)
	at := strings.Index(plain, oldText)
	if at < 0 {
		return "", errors.New("old_text is not in the file; read it and copy the text exactly")
	}
	if strings.Contains(plain[at+1:], oldText) {
		return "", fmt.Errorf("old_text occurs %d times; add some of the text around it, so that it occurs once", max(2, strings.Count(plain, oldText)))
	}
	if mostlyCRLF(content) {
		newText = strings.ReplaceAll(unixLines(newText), "\n", "\r\n")
	}
	start := skip(content, at)
	end := start + skip(content[start:], len(oldText))
	return content[:start] + newText + content[end:], nil
}

// skip returns the offset in s after n bytes, where CRLF counts as one.
func skip(s string, n int) (offset int) {
	for ; n > 0; n-- {
		if strings.HasPrefix(s[offset:], "\r\n") {
			offset++
		}
		offset++
	}
	return offset
}

func unixLines(s string) string { return strings.ReplaceAll(s, "\r\n", "\n") }

func mostlyCRLF(s string) bool { return 2*strings.Count(s, "\r\n") > strings.Count(s, "\n") }

// replace writes a file beside the target and renames it into place.
func (s *Server) replace(t target, content string) error {
	dir := filepath.Dir(t.path)
	if err := s.root.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	mode := fs.FileMode(0o644)
	if t.info != nil {
		mode = 0o600 // until it has the old file's owner and mode
	}
	temporary := filepath.Join(dir, ".nodbot-"+rand.Text())
	file, err := s.root.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	if err = errors.Join(fill(file, content, t.info), file.Close()); err == nil {
		err = s.root.Rename(temporary, t.path)
	}
	if err != nil {
		_ = s.root.Remove(temporary)
	}
	return err
}

func fill(file *os.File, content string, old fs.FileInfo) error {
	if _, err := file.WriteString(content); err != nil {
		return err
	}
	if old != nil {
		if stat, ok := old.Sys().(*syscall.Stat_t); ok {
			_ = file.Chown(int(stat.Uid), int(stat.Gid)) // only root may give a file away
		}
		if err := file.Chmod(old.Mode()); err != nil {
			return err
		}
	}
	return file.Sync()
}
