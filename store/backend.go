// Package store keeps nodbot's state and its log, and knows nothing of approvals.
//
// Invariants:
//   - A commit applies all of its writes and log entries, or none.
//   - A commit applies only if every key it checked is unchanged.
//   - A revision is never used twice, so delete-then-create is a change.
//   - A commit that logged and returned nil is on disk, or else its loss is a LostError.
package store

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"time"
)

// FormatVersion numbers the layout of stored data. A backend refuses to open a higher one. It raises
// a lower one with its first write, so that a command that only reads leaves the way back open.
//
// Format 2 stores reasons as keyed messages. It reads format 1's strings as they are.
const FormatVersion = 2

// Revision identifies one write of a key. Zero means that the key is absent.
type Revision uint64

// Record is a key with its current value.
type Record struct {
	Key      string
	Value    []byte
	Revision Revision
}

// Range selects the keys in [From, To), in byte order.
type Range struct {
	From, To string
	Limit    int // zero means all
	Reverse  bool
}

// Prefix selects the keys that start with p. Keys are UTF-8, which has no 0xff.
func Prefix(p string) Range { return Range{From: p, To: p + "\xff"} }

// Check requires a key to be at a revision, or absent if that is zero.
type Check struct {
	Key      string
	Revision Revision
}

// Write sets a key, or deletes it if Value is nil.
type Write struct {
	Key   string
	Value []byte
}

// Commit is the one atomic primitive. One that only checks touches no disk.
type Commit struct {
	Checks []Check
	Writes []Write
	// Log entries get consecutive positions, and times that never go back.
	Log [][]byte
	// TrimLog removes the log entries up to and including this position.
	TrimLog uint64
	// Notify is delivered to every Watch, at most once, after the commit.
	Notify []string
	// Before, if set, fails the commit with ErrTooLate once the store's clock has reached it.
	Before time.Time
	// A commit that logs waits for the store's disk, and for its replicas if it has any.
	// Replicated makes it return ErrUnknown if they do not confirm.
	Replicated bool
	// Written, if set, may be given the revision of the writes when the commit returns nil.
	Written *Revision `json:"-"`
}

// LogEntry is one entry of the log. Positions start at 1 and are never reused.
type LogEntry struct {
	Seq   uint64
	Time  time.Time
	Value []byte
}

// LogRange selects log entries. Zero bounds are open. Finding the first entry
// takes no longer than a binary search, by position or by time.
type LogRange struct {
	After, Before uint64    // exclusive positions
	Since, Until  time.Time // [Since, Until)
	Limit         int       // zero means all
	Reverse       bool      // newest first
}

// Item is one piece of a snapshot: exactly one field is set.
type Item struct {
	Record *Record
	Entry  *LogEntry
	// LastSeq is the last log position ever used, which a trimmed log no longer shows.
	LastSeq *uint64
}

// Backend is a durable, ordered key-value store with a log.
type Backend interface {
	// Get returns the record, with a zero revision if the key is absent.
	Get(ctx context.Context, key string) (Record, error)
	Scan(ctx context.Context, r Range) ([]Record, error)
	// Commit returns nil, a *ConflictError, ErrTooLate, an error that wraps
	// ErrUnknown, or another error if it is certain that nothing was applied.
	Commit(ctx context.Context, c Commit) error
	ReadLog(ctx context.Context, r LogRange) ([]LogEntry, error)
	// Snapshot yields the whole store as it was at one instant, while commits go on.
	Snapshot(ctx context.Context) iter.Seq2[Item, error]
	// Restore fills an empty store. If items yields an error, or the process
	// dies, none of the items is ever served and Restore can be run again.
	Restore(ctx context.Context, items iter.Seq2[Item, error]) error
	// Watch blocks, and calls fn with each notification until ctx ends. It reconnects
	// by itself, and calls fn with "" whenever it starts or may have missed some.
	// fn must not block.
	Watch(ctx context.Context, fn func(topic string))
	// Now is the clock that all users of the store share. It does no I/O.
	Now() time.Time
	// Check reports why commits would fail now, such as a full disk.
	Check(ctx context.Context) error
	// Shared reports whether other processes may use the store at the same time.
	Shared() bool
	Close() error
}

var (
	// ErrUnknown means that a commit may or may not have been applied.
	ErrUnknown = errors.New("the store did not confirm the write")
	// ErrTooLate means that a commit missed its Before time and was not applied.
	ErrTooLate = errors.New("the write came too late")
	// ErrNotEmpty is returned by Restore.
	ErrNotEmpty = errors.New("the store is not empty")
)

// ConflictError means that a checked key had changed, and nothing was applied.
type ConflictError struct{ Key string }

func (e *ConflictError) Error() string { return fmt.Sprintf("key %q has changed", e.Key) }

// OutageError means that the store could not be reached, which says nothing about the work that needed it.
type OutageError struct{ error }

// Outage marks err as one.
func Outage(err error) error { return OutageError{err} }

// LostError means that the store no longer holds what it once confirmed, and so refuses
// all but an export or an import. Its reason names no server, so anyone may be shown it.
type LostError struct{ Reason string }

func (e *LostError) Error() string { return e.Reason }

// CheckFormat refuses data written by a later release.
func CheckFormat(version int) error {
	if version > FormatVersion {
		return fmt.Errorf("the data has format %d, but this nodbot reads only up to %d; upgrade nodbot", version, FormatVersion)
	}
	return nil
}
