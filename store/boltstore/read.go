package boltstore

import (
	"bytes"
	"context"
	"math"
	"sort"
	"time"

	bolt "go.etcd.io/bbolt"

	"nodbot/store"
	"nodbot/store/internal/intake"
)

func (b *Backend) view(ctx context.Context, fn func(*bolt.Tx) error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return b.use(func() error { return b.db.View(fn) })
}

// Get implements store.Backend.
func (b *Backend) Get(ctx context.Context, key string) (record store.Record, err error) {
	err = b.view(ctx, func(tx *bolt.Tx) error {
		record = decodeRecord([]byte(key), tx.Bucket(recordsBucket).Get([]byte(key)))
		return nil
	})
	return record, err
}

// Scan implements store.Backend.
func (b *Backend) Scan(ctx context.Context, r store.Range) (records []store.Record, err error) {
	err = b.view(ctx, func(tx *bolt.Tx) error {
		records = collect(tx.Bucket(recordsBucket), []byte(r.From), []byte(r.To), r.Limit, r.Reverse, decodeRecord)
		return nil
	})
	return records, err
}

// ReadLog implements store.Backend.
func (b *Backend) ReadLog(ctx context.Context, r store.LogRange) (entries []store.LogEntry, err error) {
	err = b.view(ctx, func(tx *bolt.Tx) error {
		log, last := tx.Bucket(logBucket), counter(tx, lastSeqKey)
		from, to := min(r.After, last)+1, uint64(math.MaxUint64)
		if r.Before != 0 {
			to = r.Before
		}
		if !r.Since.IsZero() {
			from = max(from, firstAt(log, last, r.Since))
		}
		if !r.Until.IsZero() {
			to = min(to, firstAt(log, last, r.Until))
		}
		entries = collect(log, pack(from, nil), pack(to, nil), r.Limit, r.Reverse, decodeEntry)
		return nil
	})
	return entries, err
}

// firstAt finds the position that parts the entries before t from the rest.
func firstAt(log *bolt.Bucket, last uint64, t time.Time) uint64 {
	cursor, nanos := log.Cursor(), uint64(intake.Nanos(t))
	return uint64(sort.Search(int(last)+1, func(seq int) bool {
		key, data := cursor.Seek(pack(uint64(seq), nil))
		at, _ := unpack(data)
		return key == nil || at >= nanos
	}))
}

// collect decodes the keys in [from, to).
func collect[T any](bucket *bolt.Bucket, from, to []byte, limit int, reverse bool, decode func(key, data []byte) T) []T {
	cursor := bucket.Cursor()
	var key, data []byte
	step := cursor.Next
	if !reverse {
		key, data = cursor.Seek(from)
	} else if step = cursor.Prev; hasKey(cursor.Seek(to)) {
		key, data = cursor.Prev()
	} else {
		key, data = cursor.Last()
	}
	var found []T
	for ; key != nil && bytes.Compare(key, from) >= 0 && bytes.Compare(key, to) < 0; key, data = step() {
		if found = append(found, decode(key, data)); len(found) == limit {
			break
		}
	}
	return found
}

func hasKey(key, _ []byte) bool { return key != nil }

func decodeRecord(key, data []byte) store.Record {
	revision, value := unpack(data)
	return store.Record{Key: string(key), Value: bytes.Clone(value), Revision: store.Revision(revision)}
}

func decodeEntry(key, data []byte) store.LogEntry {
	seq, _ := unpack(key)
	at, value := unpack(data)
	return store.LogEntry{Seq: seq, Time: time.Unix(0, int64(at)).UTC(), Value: bytes.Clone(value)}
}
