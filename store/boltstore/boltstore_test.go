package boltstore

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	bolt "go.etcd.io/bbolt"
	"golang.org/x/sync/errgroup"

	"nodbot/store"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func fails(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) || errors.Is(err, store.ErrUnknown) {
		t.Fatalf("error = %v, want a certain one with %q", err, want)
	}
}

func open(t testing.TB, dir string) *Backend {
	t.Helper()
	b, err := Open(dir)
	must(t, err)
	t.Cleanup(func() { b.Close() })
	return b
}

func claim(key string, size int) store.Commit {
	value := make([]byte, size)
	return store.Commit{Checks: []store.Check{{Key: key}}, Writes: []store.Write{{Key: key, Value: value}}, Log: [][]byte{value}}
}

// inChild runs the calling test again in another process, where childDir returns dir.
func inChild(t *testing.T, dir string) ([]byte, error) {
	cmd := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), "BOLTSTORE_TEST_DIR="+dir, "GORACE=atexit_sleep_ms=0")
	return cmd.CombinedOutput()
}

func childDir() string { return os.Getenv("BOLTSTORE_TEST_DIR") }

func TestTheFolderIsPrivateAndHasOneUser(t *testing.T) {
	if dir := childDir(); dir != "" {
		_, err := Open(dir)
		if fails(t, err, dir); !errors.Is(err, ErrInUse) {
			t.Fatal(err)
		}
		return
	}
	dir := filepath.Join(t.TempDir(), "new", "data")
	must(t, open(t, dir).Close())
	must(t, os.Chmod(filepath.Join(dir, fileName), 0o644))
	open(t, dir)
	for path, want := range map[string]os.FileMode{dir: 0o700, filepath.Join(dir, fileName): 0o600} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != want {
			t.Errorf("%s: %v, %v; want mode %o", path, info, err, want)
		}
	}
	if output, err := inChild(t, dir); err != nil {
		t.Fatalf("%s", output)
	}
}

func TestOpenRefusesWhatItCannotRead(t *testing.T) {
	for want, spoil := range map[string]func(*bolt.Tx) error{
		"upgrade nodbot":  func(tx *bolt.Tx) error { return setCounter(tx, formatKey, store.FormatVersion+1) },
		"another program": func(tx *bolt.Tx) error { return tx.DeleteBucket(metaBucket) },
	} {
		b := open(t, t.TempDir())
		must(t, errors.Join(b.db.Update(spoil), b.Close()))
		_, err := Open(b.dir)
		fails(t, err, want)
	}
	for _, size := range []int{10, 5000, 1 << 16} {
		dir := t.TempDir()
		must(t, os.WriteFile(filepath.Join(dir, fileName), []byte(strings.Repeat("x", size)), 0o600))
		_, err := Open(dir)
		fails(t, err, "import a backup")
	}
}

func TestAnEarlierFormatIsRaisedByTheFirstWrite(t *testing.T) {
	for _, write := range []func(*Backend) error{
		func(b *Backend) error { return b.Restore(t.Context(), open(t, t.TempDir()).Snapshot(t.Context())) },
		func(b *Backend) error { return b.Commit(t.Context(), claim("a", 1)) },
	} {
		b := open(t, t.TempDir())
		format := func() (n uint64) {
			must(t, b.db.View(func(tx *bolt.Tx) error { n = counter(tx, formatKey); return nil }))
			return n
		}
		must(t, errors.Join(b.db.Update(func(tx *bolt.Tx) error { return setCounter(tx, formatKey, 1) }), prepare(b.db), b.Check(t.Context())))
		before := format()
		if must(t, write(b)); before != 1 || format() != store.FormatVersion {
			t.Errorf("the format was %d once open, and %d after a write", before, format())
		}
	}
}

func TestAFullDiskRefusesThenRecovers(t *testing.T) {
	if childDir() == "" {
		if output, err := inChild(t, t.TempDir()); err != nil {
			t.Fatalf("%s", output)
		}
		return
	}
	b, ctx := open(t, childDir()), t.Context()
	var limit syscall.Rlimit
	must(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit))
	must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 4 << 20, Max: limit.Max}))
	stored, err := -1, error(nil)
	for ; err == nil; stored++ {
		err = b.Commit(ctx, claim(fmt.Sprint(stored+1), 100<<10))
	}
	fails(t, err, "free some space")
	for range 3 {
		fails(t, b.Check(ctx), "free some space")
	}
	must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit))
	must(t, b.Check(ctx))
	must(t, b.Commit(ctx, claim(fmt.Sprint(stored), 100<<10))) // the refused one left nothing
	must(t, b.Close())
	if entries, err := open(t, b.dir).ReadLog(ctx, store.LogRange{}); err != nil || stored == 0 || len(entries) != stored+1 {
		t.Errorf("%d entries after %d commits: %v", len(entries), stored+1, err)
	}
}

func TestARestoreThatWasKilledServesNothing(t *testing.T) {
	restore := func(b *Backend, n int, then func()) error {
		return b.Restore(t.Context(), func(yield func(store.Item, error) bool) {
			for i := range n {
				yield(store.Item{Record: &store.Record{Key: fmt.Sprint(i)}}, nil)
			}
			then()
		})
	}
	if dir := childDir(); dir != "" {
		must(t, restore(open(t, dir), 2500, func() { must(t, syscall.Kill(os.Getpid(), syscall.SIGKILL)); select {} }))
	}
	dir := t.TempDir()
	_, err := inChild(t, dir)
	fails(t, err, "killed")
	b := open(t, dir)
	must(t, restore(b, 1, func() {}))
	if records, err := b.Scan(t.Context(), store.Prefix("")); err != nil || len(records) != 1 {
		t.Errorf("%d records, %v", len(records), err)
	}
}

func TestAGroupSharesOneWriteAndKeepsItsRefusalsApart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := open(t, t.TempDir())
		must(t, b.Close()) // stops the writer, so that commits can queue up
		var err error
		b.db, err = bolt.Open(filepath.Join(b.dir, fileName), 0o600, nil)
		must(t, err)
		b.closing, b.stopped = make(chan struct{}), make(chan struct{})
		defer close(b.closing)
		writes := func() (id int) {
			must(t, b.db.View(func(tx *bolt.Tx) error { id = tx.ID(); return nil }))
			return id
		}
		before, results := writes(), make([]error, 4)
		for i, c := range []store.Commit{claim("a", 1), claim("a", 1), {Log: [][]byte{nil}, Before: time.Now()}, claim("b", 1)} {
			go func() { results[i] = b.Commit(t.Context(), c) }()
			synctest.Wait()
		}
		must(t, b.Commit(t.Context(), store.Commit{Checks: []store.Check{{Key: "a"}}})) // a check does not queue
		go b.write()
		synctest.Wait()
		if got := fmt.Sprint(results, writes()-before); got != `[<nil> key "a" has changed the write came too late <nil>] 1` {
			t.Errorf("results and writes: %s", got)
		}
	})
}

func TestASlowSnapshotReaderHoldsNothing(t *testing.T) {
	b := open(t, t.TempDir())
	must(t, b.Commit(t.Context(), claim("a", 1)))
	items := 0
	for _, err := range b.Snapshot(t.Context()) {
		must(t, err)
		must(t, b.Close()) // takes the lock that growing the map takes
		items++
	}
	if files, err := os.ReadDir(b.dir); err != nil || len(files) != 1 || items != 3 {
		t.Errorf("%d items, files %v, %v", items, files, err)
	}
}

// BenchmarkGroupCommit compares 64 writers with one. The target is a ratio of 8.
func BenchmarkGroupCommit(b *testing.B) {
	const each = 200
	backend, took, rounds := open(b, b.TempDir()), map[int]time.Duration{}, 0
	for b.Loop() {
		rounds++
		for _, writers := range []int{64, 1} {
			start := time.Now()
			var group errgroup.Group
			for range writers {
				group.Go(func() (err error) {
					for i := 0; i < each && err == nil; i++ {
						err = backend.Commit(b.Context(), claim(fmt.Sprint("call/", rand.Uint64()), 300))
					}
					return err
				})
			}
			must(b, group.Wait())
			took[writers] += time.Since(start)
		}
	}
	one, many := float64(rounds*each)/took[1].Seconds(), float64(64*rounds*each)/took[64].Seconds()
	b.ReportMetric(one, "alone/s")
	b.ReportMetric(many, "commits/s")
	b.ReportMetric(many/one, "ratio")
}
