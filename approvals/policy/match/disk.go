package match

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"strings"
	"syscall"
)

const maxSymlinks = 40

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

// ListOnDisk lists a folder, in no order. It stops one past the most that a walk looks at.
func ListOnDisk(folder string) ([]fs.DirEntry, error) {
	dir, err := os.OpenFile(folder, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return dir.ReadDir(maxWalkedEntries + 1)
}
