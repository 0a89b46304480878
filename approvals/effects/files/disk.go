package files

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
)

// Disk answers what names alone cannot tell. Its paths are absolute.
type Disk interface {
	// Resolve follows a path's links. The path need not exist.
	Resolve(file string) (string, error)
	// Notable lists the matches of a glob that could change a verdict: links, credentials,
	// files that run code later, and names that start with a dash. For DIR/**/*, it lists
	// only the credentials.
	Notable(glob string) ([]string, error)
}

// Local is this machine's disk.
type Local struct{}

const (
	maxLinks = 40
	// maxEntries is how many names one glob may look at.
	maxEntries = 20_000
)

var (
	errLinks   = errors.New("too many links")
	errEntries = errors.New("too many files")
)

// Resolve implements Disk. Unlike filepath.EvalSymlinks, it follows a link to a file not yet made.
func (Local) Resolve(file string) (string, error) {
	done, rest := "/", file
	for links := 0; rest != ""; {
		var step string
		step, rest, _ = strings.Cut(rest, "/")
		next := path.Join(done, step)
		// What /proc/self holds here is not what it holds for the command.
		if next == "/proc" || next == "/dev/fd" {
			return path.Join(next, rest), nil
		}
		target, err := os.Readlink(next)
		if err != nil {
			done = next
			continue
		}
		if links++; links > maxLinks {
			return "", errLinks
		}
		if rest = target + "/" + rest; path.IsAbs(target) {
			done = "/"
		}
	}
	return done, nil
}

// Notable implements Disk.
func (Local) Notable(glob string) ([]string, error) {
	w := walk{left: maxEntries}
	w.match("", strings.Split(strings.Trim(glob, "/"), "/"), false)
	if w.left < 0 {
		return w.found, errEntries
	}
	return w.found, nil
}

type walk struct {
	found []string
	left  int
}

// vendored folders hold no credentials of the user's, and too many files to look through.
var vendored = []string{".git", "node_modules", ".venv", "venv", "site-packages", "vendor", "target", "__pycache__"}

// match keeps ".." in the paths that it finds, for Resolve to follow.
func (w *walk) match(dir string, steps []string, linked bool) {
	if len(steps) == 0 {
		if segments := split(path.Clean(dir)); linked || isDashed(dir) || credentials.spell(segments) || runLater.spell(segments) {
			w.found = append(w.found, dir)
		}
		return
	}
	step, rest := steps[0], steps[1:]
	if !isGlob(step) {
		if info, err := os.Lstat(dir + "/" + step); err == nil {
			w.match(dir+"/"+step, rest, linked || info.Mode()&fs.ModeSymlink != 0 && w.left < maxEntries)
		}
		return
	}
	if step == "**" {
		w.below(dir)
		return
	}
	for _, entry := range w.list(dir) {
		if name := entry.Name(); expandsTo(step, name) {
			w.match(dir+"/"+name, rest, linked || entry.Type()&fs.ModeSymlink != 0)
		}
	}
}

// below finds the credentials under a folder, nearest first, whatever their names match.
func (w *walk) below(top string) {
	for queue := []string{top}; len(queue) > 0; queue = queue[1:] {
		for _, entry := range w.list(queue[0]) {
			file := queue[0] + "/" + entry.Name()
			if entry.IsDir() && !slices.Contains(vendored, entry.Name()) {
				queue = append(queue, file)
			} else if !entry.IsDir() && leadsToCredential(file, entry) {
				w.found = append(w.found, file)
			}
		}
	}
}

func leadsToCredential(file string, entry fs.DirEntry) bool {
	if entry.Type()&fs.ModeSymlink != 0 {
		if end, _ := (Local{}).Resolve(file); NamesCredential(end) {
			return true
		}
	}
	return NamesCredential(path.Clean(file))
}

func (w *walk) list(dir string) []fs.DirEntry {
	if w.left < 0 {
		return nil
	}
	entries, _ := os.ReadDir(dir + "/")
	if w.left -= len(entries); w.left < 0 {
		return nil
	}
	return entries
}

// Snapshot is the answers that one call needs from a disk, so that a hook client can send them.
// What it does not hold is taken to be no link, and of no note.
type Snapshot struct {
	// Links maps a path to where it leads.
	Links   map[string]string   `json:"links,omitempty"`
	Matches map[string][]string `json:"matches,omitempty"`
	// Failed lists the paths and globs for which the disk had no whole answer.
	Failed []string `json:"failed,omitempty"`
}

// Resolve implements Disk.
func (s *Snapshot) Resolve(file string) (string, error) {
	if end, ok := s.Links[file]; ok {
		return end, nil
	}
	return path.Clean(file), s.failure(file)
}

// Notable implements Disk.
func (s *Snapshot) Notable(glob string) ([]string, error) { return s.Matches[glob], s.failure(glob) }

func (s *Snapshot) failure(question string) error {
	if slices.Contains(s.Failed, question) {
		return errors.New("the client could not follow the path")
	}
	return nil
}

// Record returns a disk that answers as the given one does, and notes the answers in s.
func (s *Snapshot) Record(disk Disk) Disk {
	s.Links, s.Matches = map[string]string{}, map[string][]string{}
	return recorder{disk, s}
}

type recorder struct {
	disk Disk
	into *Snapshot
}

func (r recorder) Resolve(file string) (string, error) {
	end, err := r.disk.Resolve(file)
	if err != nil {
		r.into.Failed = append(r.into.Failed, file)
	} else if end != path.Clean(file) {
		r.into.Links[file] = end
	}
	return end, err
}

func (r recorder) Notable(glob string) ([]string, error) {
	matches, err := r.disk.Notable(glob)
	if err != nil {
		r.into.Failed = append(r.into.Failed, glob)
	}
	if len(matches) > 0 {
		r.into.Matches[glob] = matches
	}
	return matches, err
}
