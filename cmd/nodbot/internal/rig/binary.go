// Package rig runs the built nodbot as an operator would, for tests and benchmarks.
//
// Invariants:
//   - The binary sees only the environment that the rig gives it, and only loopback.
//   - A data race or a panic in the binary fails the test.
//   - Every process is gone when its test ends.
package rig

import (
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

var (
	buildDir string
	builds   sync.Map // of func() (string, error), by flags
)

// Main is the TestMain of a package that uses the rig.
func Main(m *testing.M) {
	var err error
	if buildDir, err = os.MkdirTemp("", "nodbot-build"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(buildDir)
	m.Run()
}

// Binary builds nodbot with these flags for go build, once for all tests.
func Binary(t testing.TB, flags ...string) string {
	t.Helper()
	build, _ := builds.LoadOrStore(strings.Join(flags, " "), sync.OnceValues(func() (string, error) {
		path := filepath.Join(buildDir, rand.Text(), "nodbot")
		arguments := append(append([]string{"build", "-o", path, "-ldflags=-w"}, flags...), "nodbot/cmd/nodbot")
		if output, err := exec.Command("go", arguments...).CombinedOutput(); err != nil {
			return "", fmt.Errorf("%w\n%s", err, output)
		}
		return path, nil
	}))
	path, err := build.(func() (string, error))()
	if err != nil {
		t.Fatalf("go build: %v", err)
	}
	return path
}
