package boltstore

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"nodbot/store"
)

const filledRecords = 300

func filled(t *testing.T) (*Backend, string) {
	dir := t.TempDir()
	b, err := Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { b.Close() })
	var c store.Commit
	for i := range filledRecords {
		c.Writes = append(c.Writes, store.Write{Key: fmt.Sprint(i), Value: bytes.Repeat([]byte("v"), 100)})
	}
	if err := b.Commit(t.Context(), c); err != nil {
		t.Fatal(err)
	}
	return b, filepath.Join(dir, fileName)
}

func wantDamaged(t *testing.T, err error, path string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), path+" is damaged") || !strings.Contains(err.Error(), "store import") || strings.Contains(err.Error(), "\n") {
		t.Errorf("got %v, want one line with the file and the fix", err)
	}
}

func TestADamagedFileIsNamedOrNothingIsLost(t *testing.T) {
	b, path := filled(t)
	b.Close()
	whole, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	files, page, random := map[string][]byte{"cut at 100": whole[:100]}, os.Getpagesize(), rand.NewChaCha8([32]byte{})
	for at := 0; at < len(bytes.TrimRight(whole, "\x00")); at += page {
		zeroed, noisy := bytes.Clone(whole), bytes.Clone(whole)
		clear(zeroed[at : at+page])
		_, _ = random.Read(noisy[at : at+page])
		files[fmt.Sprint("cut at ", at)], files[fmt.Sprint("zeros at ", at)], files[fmt.Sprint("noise at ", at)] = whole[:at], zeroed, noisy
	}
	for name, data := range files {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), fileName)
			if err := os.WriteFile(path, data, 0o600); err != nil {
				t.Fatal(err)
			}
			b, err := Open(filepath.Dir(path))
			if err != nil {
				wantDamaged(t, err, path)
				if after, _ := os.ReadFile(path); !bytes.Equal(after, data) {
					t.Error("the file was changed")
				}
				return
			}
			defer b.Close()
			if records, err := b.Scan(t.Context(), store.Prefix("")); err != nil || len(records) != filledRecords {
				t.Errorf("it opened with %d records, %v", len(records), err)
			}
		})
	}
}

func TestAFileThatIsCutWhileOpen(t *testing.T) {
	for _, size := range []int64{0, 3 * int64(os.Getpagesize())} {
		b, path := filled(t)
		if err := os.Truncate(path, size); err != nil {
			t.Fatal(err)
		}
		_, err := b.Get(t.Context(), "1")
		wantDamaged(t, err, path)
		wantDamaged(t, b.Commit(t.Context(), store.Commit{Writes: []store.Write{{Key: "1"}}}), path)
		wantDamaged(t, b.Check(t.Context()), path)
	}
}
