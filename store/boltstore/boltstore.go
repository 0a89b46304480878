// Package boltstore is the store of a single process: one bbolt file.
//
// Invariants:
//   - One goroutine writes. It commits whatever queued up during the last
//     fsync together, and never waits for more.
//   - A commit that is refused has no effect on the others in its group.
//   - No read holds the file for longer than it takes to copy what it returns,
//     because bbolt cannot grow its map while one does.
//   - A damaged file is an error that names it, and is left as it is.
package boltstore

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"nodbot/store"
)

const fileName = "nodbot.db"

// ErrInUse means that another process has the data folder open.
var ErrInUse = errors.New("in use by another nodbot")

var errClosed = errors.New("the store is closed")

var (
	recordsBucket = []byte("records") // key → revision, value
	logBucket     = []byte("log")     // position → time, value
	metaBucket    = []byte("meta")    // the counters below
	stagingBucket = []byte("staging") // the records and log of an unfinished restore

	formatKey   = []byte("format")
	revisionKey = []byte("revision")
	lastSeqKey  = []byte("last-seq")
	lastTimeKey = []byte("last-time")
	probeKey    = []byte("probe")
)

// Backend is a store.Backend on a bbolt file.
type Backend struct {
	db  *bolt.DB
	dir string
	end tail

	queue     chan *request
	closing   chan struct{}
	stopped   chan struct{}
	closeOnce sync.Once
	// refusedBytes is the room asked for by the write that the disk began to refuse, or zero.
	refusedBytes atomic.Int64
	restoring    atomic.Bool
	broken       atomic.Bool
	watchers     watchers
}

var _ store.Backend = (*Backend)(nil)

// Open opens the store in dir, and creates both if need be.
func Open(dir string) (*Backend, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("cannot create the data folder: %w; set NODBOT_DATA_DIR to a folder that nodbot may write to", err)
	}
	path := filepath.Join(dir, fileName)
	db, file, err := openFile(path)
	switch {
	case errors.Is(err, bolterrors.ErrTimeout):
		return nil, fmt.Errorf("the data folder %s is %w; stop that one, set another NODBOT_DATA_DIR, or set REDIS_URL to run several", dir, ErrInUse)
	case errors.As(err, new(syscall.Errno)):
		return nil, fmt.Errorf("cannot open %s: %w; check the folder's owner and free space, or set another NODBOT_DATA_DIR", path, err)
	case err != nil:
		return nil, damaged(path, err)
	}
	db.AllocSize = 1 << 20
	if err := errors.Join(prepare(db), keepPrivate(path), syncFolder(dir)); err != nil {
		db.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	b := &Backend{db: db, dir: dir, end: tail{file: file}, queue: make(chan *request), closing: make(chan struct{}), stopped: make(chan struct{})}
	go b.write()
	return b, nil
}

// openFile also returns the file that db has open, and will close.
func openFile(path string) (db *bolt.DB, file *os.File, err error) {
	if err := create(path); err != nil {
		return nil, nil, err
	}
	if err := examine(path); err != nil {
		return nil, nil, err
	}
	db, err = bolt.Open(path, 0o600, &bolt.Options{
		OpenFile: func(name string, flag int, mode os.FileMode) (*os.File, error) {
			opened, err := os.OpenFile(name, flag, mode)
			file = cmp.Or(file, opened) // a copy of the database opens more
			return opened, err
		},
		Timeout:      time.Nanosecond, // one try at the lock; zero would wait for ever
		FreelistType: bolt.FreelistMapType,
		// Address space only. Below this size, a write never waits for a read to end.
		InitialMmapSize: 1 << 30,
	})
	return db, file, err
}

// prepare checks the format of a used file, without writing, and lays out a new one.
func prepare(db *bolt.DB) error {
	var used bool
	err := db.View(func(tx *bolt.Tx) error {
		first, _ := tx.Cursor().First()
		if used = first != nil; !used {
			return nil
		}
		if tx.Bucket(metaBucket) == nil || counter(tx, formatKey) == 0 {
			return errors.New("this is another program's database; set another NODBOT_DATA_DIR")
		}
		return store.CheckFormat(int(counter(tx, formatKey)))
	})
	if used || err != nil {
		return err
	}
	return db.Update(func(tx *bolt.Tx) error {
		for _, name := range [][]byte{recordsBucket, logBucket, metaBucket} {
			if _, err := tx.CreateBucket(name); err != nil {
				return err
			}
		}
		return setCounter(tx, formatKey, store.FormatVersion)
	})
}

// keepPrivate narrows the mode of a file that was copied in. One that belongs
// to another user, as on a volume shared by group, is that user's to set.
func keepPrivate(path string) error {
	if err := os.Chmod(path, 0o600); !errors.Is(err, os.ErrPermission) {
		return err
	}
	return nil
}

// syncFolder makes a new file's name as durable as its content.
func syncFolder(dir string) error {
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	_ = folder.Sync() // Some file systems cannot sync a folder, and work all the same.
	return folder.Close()
}

// Now is this machine's time.
func (b *Backend) Now() time.Time { return time.Now().UTC() }

// Shared is false: the file is locked.
func (b *Backend) Shared() bool { return false }

// Close finishes the commits under way and unlocks the file.
func (b *Backend) Close() error {
	b.closeOnce.Do(func() { close(b.closing) })
	<-b.stopped
	return b.use(b.db.Close)
}

func counter(tx *bolt.Tx, key []byte) uint64 {
	n, _ := unpack(tx.Bucket(metaBucket).Get(key))
	return n
}

func setCounter(tx *bolt.Tx, key []byte, n uint64) error {
	return tx.Bucket(metaBucket).Put(key, pack(n, nil))
}

// pack puts a number, in an order-keeping form, before a value.
func pack(n uint64, value []byte) []byte {
	return append(binary.BigEndian.AppendUint64(make([]byte, 0, 8+len(value)), n), value...)
}

// unpack undoes pack. What is absent is zero and nil.
func unpack(data []byte) (uint64, []byte) {
	if len(data) < 8 {
		return 0, nil
	}
	return binary.BigEndian.Uint64(data), data[8:]
}
