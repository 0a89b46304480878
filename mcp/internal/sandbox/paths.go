package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const maxLinks = 40

// follow returns where a path leads, and each folder and link on the way there.
// Whoever can replace one of those can put another file in the path's place.
func follow(path string) (end string, way []string) {
	end = "/"
	for rest, links := strings.Split(path, "/"), 0; len(rest) > 0; {
		next := filepath.Join(end, rest[0])
		if rest = rest[1:]; next != "/" && !slices.Contains(way, next) {
			way = append(way, next)
		}
		target, err := os.Readlink(next)
		if err != nil || links == maxLinks {
			end = next
			continue
		}
		if links++; filepath.IsAbs(target) {
			end = "/"
		}
		rest = append(strings.Split(target, "/"), rest...)
	}
	return end, way
}

func ends(paths []string) (all []string) {
	for _, path := range paths {
		end, _ := follow(path)
		all = append(all, end)
	}
	return all
}

// ways lists parents before what is in them.
func ways(paths []string) (all []string) {
	for _, path := range paths {
		_, way := follow(path)
		all = append(all, way...)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// Within reports whether path is folder or lies below it, by their names alone.
func Within(path, folder string) bool {
	return path == folder || strings.HasPrefix(path, strings.TrimSuffix(folder, "/")+"/")
}

func withinAny(path string, folders []string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return Within(path, folder) })
}

func isFolder(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}
