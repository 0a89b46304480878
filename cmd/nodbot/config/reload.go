package config

import (
	"fmt"
	"os"
	"path/filepath"
	"time"
)

const (
	// settleTime is how long the files must have been left alone to count as saved.
	settleTime  = 250 * time.Millisecond
	settleTries = 6
)

// Reload returns what load reads once the files are at rest. A file that is being saved is
// often empty or cut short and yet valid, and taking it would cancel the calls that wait.
func (c *Config) Reload(load func() (*Config, error)) (*Config, error) {
	name, envPath := filepath.Base(c.Path), filepath.Join(c.Dir, envFile)
	for range settleTries {
		file, env := stampOf(c.Path), stampOf(envPath)
		atRest := func() bool { return stampOf(c.Path) == file && stampOf(envPath) == env }
		if time.Sleep(min(settleTime, time.Until(time.Unix(0, max(file.changed, env.changed)).Add(settleTime)))); !atRest() {
			continue
		}
		if env.changed != 0 && env.size == 0 && envFileInUse() {
			return nil, fmt.Errorf("%s is empty; save it whole and reload again, or delete it if none of its variables is needed", envFile)
		}
		next, err := load()
		switch {
		case !atRest():
		case err == nil && next.empty && (!c.empty || c.missing && !next.missing):
			return nil, fmt.Errorf("%s is missing or has no settings; save it whole and reload again, or restart to run without it", name)
		default:
			return next, err
		}
	}
	return nil, fmt.Errorf("%s or %s is still being written; reload again once it is saved", name, envFile)
}

// stamp differs once a file has been written. That of a missing file is zero.
type stamp struct{ changed, size int64 }

func stampOf(path string) stamp {
	info, err := os.Stat(path)
	if err != nil || info.IsDir() {
		return stamp{}
	}
	return stamp{info.ModTime().UnixNano(), info.Size()}
}
