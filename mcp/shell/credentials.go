package shell

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"nodbot/approvals/effects/files"
)

// maxEntries bounds the search in each place. Beyond it only the judgement keeps a command from a credential.
const maxEntries = 20_000

// barren folders hold other people's code, or the public certificates that every HTTPS request needs.
var barren = []string{"node_modules", ".git", "site-packages", "__pycache__", "vendor", ".cache", ".npm", "ca-trust", "ca-certificates"}

// credentials finds those in the root and in the usual places, since the kernel goes by files and not by names.
func credentials(root string) (found []string) {
	homes, _ := filepath.Glob("/home/*")
	if home, err := os.UserHomeDir(); err == nil {
		homes = append(homes, home)
	}
	for _, home := range homes {
		found = append(found, search(home, 4, func(dir string) bool { return strings.HasPrefix(dir, home+"/.") })...)
	}
	anywhere := func(dir string) bool { return dir != "/proc" && dir != "/sys" && dir != "/dev" && dir != "/usr" }
	return slices.Concat(found, search("/etc", 4, anywhere), search("/run", 1, anywhere), search(root, 8, anywhere))
}

// search goes level by level, so that what it leaves out is the deepest.
func search(top string, depth int, enters func(dir string) bool) (found []string) {
	seen := 0
	for level := []string{top}; depth > 0; depth-- {
		var next []string
		for _, dir := range level {
			entries, _ := os.ReadDir(dir) // what we cannot list, the command cannot either
			for _, entry := range entries {
				if seen++; seen > maxEntries {
					return found
				}
				switch path := filepath.Join(dir, entry.Name()); {
				case isCredential(path, entry):
					found = append(found, path)
				case entry.IsDir() && enters(path) && !slices.Contains(barren, entry.Name()):
					next = append(next, path)
				}
			}
		}
		level = next
	}
	return found
}

// isCredential takes a folder only if all in it is one. A link stands for what it leads to.
func isCredential(path string, entry fs.DirEntry) bool {
	if !files.NamesCredential(path) {
		return false
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return files.NamesCredential(filepath.Join(path, "config"))
	}
	return entry.Type().IsRegular() || entry.Type() == fs.ModeSymlink
}
