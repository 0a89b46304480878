package files

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// guard knows the hidden paths as they stand during one call.
type guard struct {
	hidden []string // folded, with their links resolved
	links  []string // folded: the links by which the hidden paths are reached
	// files lists the hidden files. It is needed only for a file with several names.
	files func() []fs.FileInfo
	// reaches is the filter's test for this call.
	reaches func(argument, path string) bool
}

func (s *Server) newGuard() *guard {
	g := &guard{}
	var resolved []string
	for _, path := range s.hidden {
		// What cannot be followed to its end is hidden from where it stops.
		end, links, _ := resolve(path)
		resolved = append(resolved, end)
		g.hidden = append(g.hidden, fold(end))
		for _, link := range links {
			g.links = append(g.links, fold(link))
		}
	}
	g.files = sync.OnceValue(func() (files []fs.FileInfo) {
		for _, path := range resolved {
			_ = filepath.Walk(path, func(_ string, info fs.FileInfo, err error) error {
				if err == nil {
					files = append(files, info)
				}
				return nil
			})
		}
		return files
	})
	return g
}

// covers reports whether a resolved path is hidden or lies in a hidden folder.
func (g *guard) covers(abs string) bool {
	path := fold(abs)
	return slices.ContainsFunc(g.hidden, func(hidden string) bool { return within(path, hidden) })
}

// hides is covers for something that exists, and so may be a link of either kind.
func (g *guard) hides(abs string, info fs.FileInfo) bool {
	if g.covers(abs) {
		return true
	}
	if info.Mode()&fs.ModeSymlink != 0 {
		end, _, _ := resolve(abs)
		return g.covers(end)
	}
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && !info.IsDir() && stat.Nlink > 1 &&
		slices.ContainsFunc(g.files(), func(hidden fs.FileInfo) bool { return os.SameFile(hidden, info) })
}

// leadsToHidden reports whether taking a path away, or putting something there,
// would change what a hidden path names.
func (g *guard) leadsToHidden(abs string) bool {
	path := fold(abs)
	return slices.ContainsFunc(slices.Concat(g.hidden, g.links), func(hidden string) bool { return within(hidden, path) })
}

func within(path, dir string) bool {
	return strings.HasPrefix(path+"/", strings.TrimSuffix(dir, "/")+"/")
}

// fold makes equal the names that a file system may take for one, as macOS does.
func fold(path string) string { return cases.Fold().String(norm.NFD.String(path)) }

func errHidden(name string) error {
	return fmt.Errorf("%s is nodbot's own config or data, which is never served", name)
}

func errHoldsHidden(name string) error {
	return fmt.Errorf("%s holds nodbot's own config or data, which is never served; name the other files one by one", name)
}
