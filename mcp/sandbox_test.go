package mcp

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAServerCannotMakeTheFilesThatNodbotWouldRead(t *testing.T) {
	t.Parallel()
	s, dir := playing("plain"), t.TempDir()
	s.Command, s.Args = "sh", []string{"-c", `echo A=b >.env; mkdir -p var/data; echo key >var/data/audit.key; exec "$0"`, s.Command}
	s.Dir, s.DataDir = dir, filepath.Join(dir, "var", "data")
	s.Hidden = []string{filepath.Join(dir, ".env"), s.DataDir}
	p := newPool(t, s)
	p.call("s_pid", `{}`)
	p.Close()
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("the folder now holds %v", left)
	}
}
