package redisstore

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"strconv"
	"time"

	"nodbot/store"
	"nodbot/store/internal/intake"
)

const (
	// pageSize bounds how long one read holds the server.
	pageSize       = 1000
	revisionDigits = 16
	timeDigits     = 19
)

// Get implements store.Backend.
func (b *Backend) Get(ctx context.Context, key string) (store.Record, error) {
	var data string
	err := b.retry(ctx, b.timeout, func(ctx context.Context) (err error) {
		// HMGET, because HGET reports a missing key as a Sentinel reports a missing primary.
		values, err := b.client.HMGet(ctx, recordsKey, key).Result()
		data = (&reply{values: values}).text()
		return err
	})
	if err = b.unlessLost(err); err != nil || data == "" {
		return store.Record{Key: key}, err
	}
	return decodeRecord(key, data)
}

// Scan implements store.Backend. Past a thousand records or a megabyte it takes
// several reads, between which commits go on.
func (b *Backend) Scan(ctx context.Context, r store.Range) ([]store.Record, error) {
	records, err := collect(b.scan(ctx, false, r))
	return records, b.unlessLost(err)
}

// scan yields pages of the live records, or of those saved for snapshots.
func (b *Backend) scan(ctx context.Context, saved bool, r store.Range) iter.Seq2[[]store.Record, error] {
	return func(yield func([]store.Record, error) bool) {
		from, to := "["+r.From, "("+r.To
		for left := limitOf(r.Limit); left > 0; {
			answer, err := b.run(ctx, "scan", saved, from, to, min(left, pageSize), r.Reverse)
			if err != nil {
				yield(nil, err)
				return
			}
			more := answer.number() == 1
			var page []store.Record
			for answer.more() && err == nil {
				var record store.Record
				record, err = decodeRecord(answer.text(), answer.text())
				page = append(page, record)
			}
			if !yield(page, err) || err != nil || !more {
				return
			}
			left -= len(page)
			if last := "(" + page[len(page)-1].Key; r.Reverse {
				to = last
			} else {
				from = last
			}
		}
	}
}

// ReadLog implements store.Backend.
func (b *Backend) ReadLog(ctx context.Context, r store.LogRange) ([]store.LogEntry, error) {
	entries, err := collect(b.readLog(ctx, false, r))
	return entries, b.unlessLost(err)
}

func (b *Backend) readLog(ctx context.Context, withTrimmed bool, r store.LogRange) iter.Seq2[[]store.LogEntry, error] {
	return func(yield func([]store.LogEntry, error) bool) {
		const end = 1 << 53
		from, to := int64(min(r.After, end))+1, int64(min(r.Before, end))
		if to == 0 {
			to = end
		}
		since, until := timeBound(r.Since), timeBound(r.Until)
		for left := limitOf(r.Limit); left > 0 && from < to; since, until = "", "" {
			answer, err := b.run(ctx, "log", from, to, since, until, min(left, pageSize), r.Reverse, withTrimmed)
			if err != nil {
				yield(nil, err)
				return
			}
			from, to = answer.number(), answer.number()
			var page []store.LogEntry
			for answer.more() && err == nil {
				var entry store.LogEntry
				entry, err = decodeEntry(uint64(answer.number()), answer.text())
				page = append(page, entry)
			}
			if !yield(page, err) || err != nil {
				return
			}
			left -= len(page)
		}
	}
}

func limitOf(limit int) int {
	if limit <= 0 {
		return math.MaxInt
	}
	return limit
}

func collect[T any](pages iter.Seq2[[]T, error]) ([]T, error) {
	var all []T
	for page, err := range pages {
		if err != nil {
			return nil, err
		}
		all = append(all, page...)
	}
	return all, nil
}

func timeBound(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return encodeTime(intake.Nanos(t))
}

func encodeTime(nanos int64) string { return fmt.Sprintf("%0*d", timeDigits, nanos) }

func decodeRecord(key, data string) (store.Record, error) {
	revision, value, err := cutNumber(data, revisionDigits)
	if err != nil {
		return store.Record{}, fmt.Errorf("the record %q in Redis is damaged: %w", key, err)
	}
	return store.Record{Key: key, Value: value, Revision: store.Revision(revision)}, nil
}

func decodeEntry(seq uint64, data string) (store.LogEntry, error) {
	nanos, value, err := cutNumber(data, timeDigits)
	if err != nil {
		return store.LogEntry{}, fmt.Errorf("log entry %d in Redis is damaged: %w", seq, err)
	}
	return store.LogEntry{Seq: seq, Time: time.Unix(0, nanos).UTC(), Value: value}, nil
}

func cutNumber(data string, digits int) (int64, []byte, error) {
	if len(data) >= digits {
		if n, err := strconv.ParseInt(data[:digits], 10, 64); err == nil {
			return n, []byte(data[digits:]), nil
		}
	}
	return 0, nil, errors.New("nodbot did not write it; import a backup into an empty database")
}
