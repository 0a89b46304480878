package boltstore

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/fnv"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"syscall"
	"time"

	bolt "go.etcd.io/bbolt"
)

// errUnreadable stands for bbolt's panics and memory faults, whose own words help nobody.
var errUnreadable = errors.New("part of it cannot be read")

func damaged(path string, cause error) error {
	return fmt.Errorf("%s is damaged or is not nodbot's (%w); move it away and import a backup: nodbot store import < backup.jsonl", path, cause)
}

// guarded runs fn, which reads the mapped file, and returns errUnreadable where it would crash.
func guarded(fn func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if recover() != nil {
			err = errUnreadable
		}
	}()
	return fn()
}

// use is guarded, for the open file. After a crash bbolt may hold its locks, so it is not entered again.
func (b *Backend) use(fn func() error) error {
	if !b.broken.Load() {
		if err := guarded(fn); !errors.Is(err, errUnreadable) {
			return err
		}
		b.broken.Store(true)
	}
	return damaged(filepath.Join(b.dir, fileName), errUnreadable)
}

// create makes the file if there is none. It gets its name only once it is
// whole, so that an empty file is always a damaged one.
func create(path string) error {
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), "nodbot-new-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	db, err := bolt.Open(file.Name(), 0o600, &bolt.Options{OpenFile: func(string, int, os.FileMode) (*os.File, error) { return file, nil }})
	if err != nil {
		return err
	}
	if err := db.Close(); err != nil {
		return err
	}
	if err := os.Link(file.Name(), path); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// examine reads the whole file, and changes nothing.
func examine(path string) error {
	if info, err := os.Stat(path); err == nil && info.Size() == 0 {
		return errors.New("it is empty")
	}
	// A read-only lock ends only with its file, so a child that began now would keep it from the next opening.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return guarded(func() error {
		db, err := bolt.Open(path, 0o600, &bolt.Options{Timeout: time.Nanosecond, ReadOnly: true, PreLoadFreelist: true})
		if err != nil {
			return err
		}
		defer db.Close()
		return db.View(func(tx *bolt.Tx) error {
			if err := checkFrame(path, tx); err != nil {
				return err
			}
			// Check reads in a goroutine that is not guarded, so the pages are tried here first.
			err := tx.ForEach(func(_ []byte, bucket *bolt.Bucket) error {
				return bucket.ForEach(func(_, _ []byte) error { return nil })
			})
			for range tx.Check() {
				err = errUnreadable
			}
			return err
		})
	})
}

// checkFrame checks the file's length and both of its header pages. Where the
// newer of those is damaged, bbolt would go back one commit without a word.
func checkFrame(path string, tx *bolt.Tx) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := file.ReadAt(make([]byte, 1), tx.Size()-1); err != nil {
		return errors.New("it is cut off")
	}
	const start, length = 16, 56 // of the fields that a header page's checksum follows
	for page := range 2 {
		header := make([]byte, length+8)
		if _, err := file.ReadAt(header, int64(page*tx.DB().Info().PageSize+start)); err != nil {
			return err
		}
		sum := fnv.New64a()
		sum.Write(header[:length])
		if sum.Sum64() != binary.NativeEndian.Uint64(header[length:]) {
			return errUnreadable
		}
	}
	return nil
}
