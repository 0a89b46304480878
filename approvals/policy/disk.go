package policy

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	maxSymlinks = 40
	// Past these, looking up each rule's path is cheaper than a listing.
	maxListedEntries = 4096
	maxListedLinks   = 64
	maxListings      = 256
	// settleTime is longer than a tick of any file system's clock, so a later change cannot get the same time.
	settleTime = 2 * time.Second
)

// OnDisk follows the symlinks in an absolute path as the kernel would: "link/.." is the
// parent of the link's target, and a dangling link leads to where its target would be made.
func OnDisk(file string) (string, error) { return follow(file, os.Readlink) }

// Snapshot returns an OnDisk that looks at each name once, so that all of a decision's tests judge the same file.
func Snapshot() func(file string) (string, error) {
	readlink := remembering(os.Readlink)
	return remembering(func(file string) (string, error) { return follow(file, readlink) })
}

func remembering(lookUp func(string) (string, error)) func(string) (string, error) {
	type answer struct {
		name string
		err  error
	}
	known := map[string]answer{}
	return func(name string) (string, error) {
		a, found := known[name]
		if !found {
			a.name, a.err = lookUp(name)
			known[name] = a
		}
		return a.name, a.err
	}
}

func follow(file string, readlink func(string) (string, error)) (string, error) {
	resolved, rest := "/", file
	for links := 0; rest != ""; {
		var step string
		step, rest, _ = strings.Cut(rest, "/")
		if step == "" || step == "." || step == ".." {
			resolved = path.Join(resolved, step)
			continue
		}
		next := strings.TrimSuffix(resolved, "/") + "/" + step
		target, err := readlink(next)
		switch {
		case errors.Is(err, syscall.EINVAL):
			resolved = next
		case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR), errors.Is(err, syscall.ENAMETOOLONG) && len(step) > 255:
			if !climbs(rest) {
				return path.Join(next, rest), nil
			}
			resolved = next
		case err != nil:
			return "", err
		case links == maxSymlinks:
			return "", &fs.PathError{Op: "resolve", Path: file, Err: syscall.ELOOP}
		default:
			links++
			rest = target + "/" + rest
			if path.IsAbs(target) {
				resolved = "/"
			}
		}
	}
	return resolved, nil
}

// folderStamp changes whenever an entry of a folder is made, removed or renamed.
type folderStamp struct {
	device, inode uint64
	changed       unix.Timespec
}

type listing struct {
	stamp folderStamp
	links []string
	whole bool
}

var listings struct {
	sync.Mutex
	byFolder map[string]listing
}

// LinksOnDisk names the symlinks in a folder, or is false if it cannot. It reads
// the folder again only once that has changed. The result is shared: do not change it.
func LinksOnDisk(folder string) ([]string, bool) {
	var stat unix.Stat_t
	if err := unix.Stat(folder, &stat); err != nil {
		return nil, errors.Is(err, fs.ErrNotExist)
	}
	stamp := folderStamp{uint64(stat.Dev), stat.Ino, stat.Ctim} //nolint:unconvert // Dev is an int32 on macOS
	listings.Lock()
	known, found := listings.byFolder[folder]
	listings.Unlock()
	if found && known.stamp == stamp {
		return known.links, known.whole
	}

	settled := time.Since(time.Unix(stat.Ctim.Unix())) > settleTime
	links, whole := readLinks(folder)
	if settled {
		listings.Lock()
		defer listings.Unlock()
		if listings.byFolder == nil || len(listings.byFolder) >= maxListings {
			listings.byFolder = map[string]listing{}
		}
		listings.byFolder[folder] = listing{stamp, links, whole}
	}
	return links, whole
}

func readLinks(folder string) (links []string, whole bool) {
	dir, err := os.OpenFile(folder, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return nil, false
	}
	defer dir.Close()
	entries, err := dir.ReadDir(maxListedEntries + 1)
	for _, entry := range entries {
		if entry.Type()&fs.ModeSymlink != 0 {
			links = append(links, entry.Name())
		}
	}
	if (err != nil && !errors.Is(err, io.EOF)) || len(entries) > maxListedEntries || len(links) > maxListedLinks {
		return nil, false
	}
	return links, true
}
