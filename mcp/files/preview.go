package files

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"nodbot/approvals/redact"
)

const (
	maxSampled     = 20       // entries that a folder's preview names
	maxHashedBytes = 64 << 20 // past it, a fingerprint rests on sizes and times
)

func (s *Server) previewContent(t target, after string) (text, fingerprint string, err error) {
	// Taken first: a change in between then makes the preview stale, not wrong.
	fingerprint = s.previewFingerprint(tree{t})
	var before []byte
	if t.info != nil && t.info.Size() <= maxDiffBytes {
		if before, err = s.load(t); err != nil {
			return "", "", err
		}
	}
	name, newSize := printable(t.path), size(int64(len(after)))
	switch {
	case t.info == nil && (after == "" || !diffable(after)):
		text = fmt.Sprintf("Creates %s (%s)", name, newSize)
	case t.info != nil && (t.info.Size() > maxDiffBytes || !diffable(string(before)) || !diffable(after)):
		text = fmt.Sprintf("Replaces %s with %s; no diff for what is binary or over %s", t, newSize, size(maxDiffBytes))
	case t.info == nil:
		text = "\\ New file\n" + diff("", after)
	case string(before) == after:
		text = fmt.Sprintf("No change: %s holds this text already", name)
	default:
		text = diff(string(before), after)
	}
	if named := filepath.Clean(t.name); named != t.path && named != s.abs(t.path) {
		text = fmt.Sprintf("\\ %s leads to %s\n%s", printable(t.name), name, text)
	}
	return text, fingerprint, nil
}

func diffable(s string) bool {
	return len(s) <= maxDiffBytes && utf8.ValidString(s) && !strings.ContainsRune(s, 0)
}

// diff takes linear time, since go-udiff gives up the shortest diff for a
// correct one after a fixed number of steps.
func diff(before, after string) string {
	_, hunks, _ := strings.Cut(udiff.Unified("a", "b", before, after), "+++ b\n")
	hunks = redact.Hunks(strings.TrimSuffix(unixLines(hunks), "\n"), before, after)
	if was := mostlyCRLF(before); was != mostlyCRLF(after) && strings.Contains(before, "\n") && strings.Contains(after, "\n") {
		if was {
			return "\\ Line endings change from CRLF to LF\n" + hunks
		}
		return "\\ Line endings change from LF to CRLF\n" + hunks
	}
	return hunks
}

// previewFingerprint leaves out, in a plan, the bits of a mode that the system chooses for what an earlier step creates.
func (s *Server) previewFingerprint(all tree) string {
	if s.supposed != nil {
		return s.fingerprint(all, fs.ModeType|0o700)
	}
	return s.fingerprint(all, ^fs.FileMode(0))
}

func (s *Server) fingerprint(all tree, modeBits fs.FileMode) string {
	sum, budget := sha256.New(), maxHashedBytes
	for _, t := range all {
		fmt.Fprintf(sum, "%q\n", t.path)
		if t.info == nil {
			continue
		}
		fmt.Fprintln(sum, t.info.Mode()&modeBits)
		if t.info.Mode()&fs.ModeSymlink != 0 {
			link, _ := s.readlink(s.abs(t.path))
			fmt.Fprintf(sum, "%q\n", link)
		}
		if !t.info.Mode().IsRegular() {
			continue
		}
		if t.info.Size() <= int64(budget) {
			if data, err := s.load(t); err == nil {
				budget -= len(data)
				fmt.Fprintf(sum, "%x\n", sha256.Sum256(data))
				continue
			}
		}
		fmt.Fprintln(sum, t.info.Size(), t.info.ModTime().UnixNano())
	}
	return hex.EncodeToString(sum.Sum(nil))
}

// summary names the top of a tree, and counts what is under it.
func (all tree) summary() string {
	if !all[0].info.IsDir() {
		return all[0].String()
	}
	if len(all) == 1 {
		return all[0].String() + " (empty)"
	}
	files, folders, bytes := 0, 0, int64(0)
	for _, t := range all[1:] {
		if t.info.IsDir() {
			folders++
		} else {
			files, bytes = files+1, bytes+t.info.Size()
		}
	}
	counts := count(files, "file")
	if folders > 0 {
		counts += ", " + count(folders, "folder")
	}
	return fmt.Sprintf("%s (%s, %s)", all[0], counts, size(bytes))
}

// sample gives a line to each of the first entries under the top.
func (all tree) sample() string {
	var out strings.Builder
	for i, t := range all[1:] {
		if i == maxSampled {
			fmt.Fprintf(&out, "\n  and %d more", len(all)-1-i)
			break
		}
		out.WriteString("\n  " + t.String())
	}
	return out.String()
}
