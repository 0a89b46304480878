package boltstore

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestFillingTheTailSparesWhatIsUsedAndNeverGrowsTheFile(t *testing.T) {
	const size = 3 * fillAhead
	path, want := filepath.Join(t.TempDir(), "file"), bytes.Repeat([]byte{1}, size)
	if err := os.WriteFile(path, want, 0o600); err != nil {
		t.Fatal(err)
	}
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()

	end := tail{file: file}
	// The second has outgrown what was filled, as a large commit does.
	for _, used := range []int{4096, size - 4096, size} {
		end.fill(int64(used))
		clear(want[used:min(used+fillAhead, size)])
		if got, _ := os.ReadFile(path); !slices.Equal(got, want) {
			t.Fatalf("with %d bytes used, the file has %d bytes and %d zeros; want %d and %d",
				used, len(got), bytes.Count(got, []byte{0}), size, bytes.Count(want, []byte{0}))
		}
	}
}
