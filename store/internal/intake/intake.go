// Package intake holds the checks on what enters a backend, so that every
// backend accepts and refuses the same things.
package intake

import (
	"errors"
	"fmt"
	"iter"
	"math"
	"time"
	"unicode/utf8"

	"nodbot/store"
)

const (
	// MaxKey is the longest key in bytes, which is bbolt's own limit.
	MaxKey = 32 << 10
	// MaxValue is the longest value or log entry in bytes.
	MaxValue = 64 << 20
	// maxSeq keeps log positions exact in Lua, whose numbers are floats.
	maxSeq = 1 << 52

	batchItems = 1000
	batchBytes = 1 << 20
)

// Validate refuses a commit that no backend could store.
func Validate(c store.Commit) error {
	for _, w := range c.Writes {
		if w.Value == nil {
			continue
		}
		if err := errors.Join(validKey(w.Key), validValue(w.Value)); err != nil {
			return err
		}
	}
	for _, entry := range c.Log {
		if err := validValue(entry); err != nil {
			return err
		}
	}
	return nil
}

// Changes reports whether a commit has anything to store.
func Changes(c store.Commit) bool { return len(c.Writes)+len(c.Log) > 0 || c.TrimLog > 0 }

// Nanos is t in Unix nanoseconds, held to the range from 1970 to 2262.
func Nanos(t time.Time) int64 {
	return int64(max(0, t.Sub(time.Unix(0, 0)))) // Sub saturates where UnixNano would wrap.
}

func validKey(key string) error {
	switch {
	case key == "" || len(key) > MaxKey:
		return fmt.Errorf("a key has %d bytes; the store takes 1 to %d", len(key), MaxKey)
	case !utf8.ValidString(key):
		return fmt.Errorf("key %.80q is not UTF-8", key)
	}
	return nil
}

func validValue(value []byte) error {
	if len(value) > MaxValue {
		return fmt.Errorf("a value has %d bytes; the store takes up to %d MiB", len(value), MaxValue>>20)
	}
	return nil
}

// Batch is a part of a restore that is small enough for one write.
type Batch struct {
	Records []store.Record
	Entries []store.LogEntry
	// LastSeq and LastTime are the end of the log, in this batch and all before it.
	LastSeq  uint64
	LastTime int64
}

// Batches checks the items of a restore and passes them to write in batches,
// at least one. It stops at the first error.
func Batches(items iter.Seq2[store.Item, error], write func(Batch) error) error {
	var (
		batch     Batch
		size      int
		lastEntry uint64
	)
	for item, err := range items {
		switch {
		case err != nil:
		case item.Record != nil:
			err = errors.Join(validKey(item.Record.Key), validValue(item.Record.Value))
			batch.Records = append(batch.Records, *item.Record)
			size += len(item.Record.Key) + len(item.Record.Value)
		case item.Entry != nil:
			entry := *item.Entry
			err = validEntry(entry, lastEntry, batch.LastTime)
			lastEntry, batch.LastTime = entry.Seq, Nanos(entry.Time)
			batch.LastSeq = max(batch.LastSeq, entry.Seq)
			batch.Entries = append(batch.Entries, entry)
			size += len(entry.Value)
		case item.LastSeq != nil:
			batch.LastSeq = max(batch.LastSeq, *item.LastSeq)
		default:
			err = errors.New("an item holds neither a record nor a log entry")
		}
		if err != nil {
			return err
		}
		if batch.LastSeq > maxSeq {
			return fmt.Errorf("log position %d is too high; the store takes up to %d", batch.LastSeq, uint64(maxSeq))
		}
		if len(batch.Records)+len(batch.Entries) >= batchItems || size >= batchBytes {
			if err := write(batch); err != nil {
				return err
			}
			batch.Records, batch.Entries, size = nil, nil, 0
		}
	}
	return write(batch)
}

// validEntry keeps the log in the order that finding an entry relies on.
func validEntry(entry store.LogEntry, lastSeq uint64, lastTime int64) error {
	switch nanos := Nanos(entry.Time); {
	case entry.Seq <= lastSeq:
		return fmt.Errorf("log entry %d follows entry %d; positions must rise", entry.Seq, lastSeq)
	case nanos < lastTime:
		return fmt.Errorf("log entry %d is older than the one before it; times must not go back", entry.Seq)
	case nanos == math.MaxInt64:
		return fmt.Errorf("log entry %d is dated after the year 2262", entry.Seq)
	}
	return validValue(entry.Value)
}
