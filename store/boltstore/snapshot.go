package boltstore

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"os"

	bolt "go.etcd.io/bbolt"

	"nodbot/store"
	"nodbot/store/internal/intake"
)

// Snapshot implements store.Backend. It reads from a private copy of the file:
// a slow reader of the file itself would keep bbolt from reusing pages, and
// then stall every writer when the map has to grow.
func (b *Backend) Snapshot(ctx context.Context) iter.Seq2[store.Item, error] {
	return func(yield func(store.Item, error) bool) {
		db, err := b.copyTo(ctx, b.dir)
		if err != nil {
			// A full data disk is a good time for a backup.
			db, err = b.copyTo(ctx, os.TempDir())
		}
		if err != nil {
			yield(store.Item{}, fmt.Errorf("cannot copy the store for a snapshot: %w", err))
			return
		}
		defer db.Close()
		err = db.View(func(tx *bolt.Tx) error {
			for item := range itemsOf(tx) {
				if ctx.Err() != nil {
					return context.Cause(ctx)
				}
				if !yield(item, nil) {
					break
				}
			}
			return nil
		})
		if err != nil {
			yield(store.Item{}, err)
		}
	}
}

// copyTo makes a copy that has no name, so that not even a crash leaves it behind.
func (b *Backend) copyTo(ctx context.Context, dir string) (*bolt.DB, error) {
	file, err := os.CreateTemp(dir, "nodbot-snapshot-")
	if err != nil {
		return nil, err
	}
	err = errors.Join(os.Remove(file.Name()), b.view(ctx, func(tx *bolt.Tx) error {
		_, err := tx.WriteTo(file)
		return err
	}))
	if err != nil {
		file.Close()
		return nil, err
	}
	return bolt.Open(file.Name(), 0o600, &bolt.Options{
		ReadOnly: true,
		OpenFile: func(string, int, os.FileMode) (*os.File, error) { return file, nil },
	})
}

func itemsOf(tx *bolt.Tx) iter.Seq[store.Item] {
	return func(yield func(store.Item) bool) {
		records, log := tx.Bucket(recordsBucket).Cursor(), tx.Bucket(logBucket).Cursor()
		for key, data := records.First(); key != nil; key, data = records.Next() {
			if !yield(store.Item{Record: new(decodeRecord(key, data))}) {
				return
			}
		}
		for key, data := log.First(); key != nil; key, data = log.Next() {
			if !yield(store.Item{Entry: new(decodeEntry(key, data))}) {
				return
			}
		}
		yield(store.Item{LastSeq: new(counter(tx, lastSeqKey))})
	}
}

// Restore implements store.Backend. It fills buckets that nothing reads, and
// moves them into place in one last commit.
func (b *Backend) Restore(ctx context.Context, items iter.Seq2[store.Item, error]) error {
	if !b.restoring.CompareAndSwap(false, true) {
		return errors.New("another import is under way; wait for it to end")
	}
	defer b.restoring.Store(false)
	step := func(fn func(*bolt.Tx) error) error {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		return b.update(func(tx *bolt.Tx) (bool, error) {
			if hasKey(tx.Bucket(recordsBucket).Cursor().First()) || counter(tx, lastSeqKey) > 0 {
				return false, store.ErrNotEmpty
			}
			return true, fn(tx)
		})
	}
	if err := step(startStaging); err != nil {
		return err
	}
	var last intake.Batch
	err := intake.Batches(items, func(batch intake.Batch) error {
		last = batch
		return step(func(tx *bolt.Tx) error { return stage(tx, batch) })
	})
	if err == nil {
		err = step(func(tx *bolt.Tx) error { return publishStaging(tx, last) })
	}
	if err != nil {
		// What stays is never served, and the next Restore drops it.
		_ = b.use(func() error { return b.db.Update(dropStaging) })
	}
	return err
}

func dropStaging(tx *bolt.Tx) error {
	if tx.Bucket(stagingBucket) == nil {
		return nil
	}
	return tx.DeleteBucket(stagingBucket)
}

func startStaging(tx *bolt.Tx) error {
	if err := dropStaging(tx); err != nil {
		return err
	}
	staging, err := tx.CreateBucket(stagingBucket)
	if err != nil {
		return err
	}
	if _, err = staging.CreateBucket(recordsBucket); err == nil {
		_, err = staging.CreateBucket(logBucket)
	}
	return err
}

func stage(tx *bolt.Tx, batch intake.Batch) error {
	staging, revision := tx.Bucket(stagingBucket), counter(tx, revisionKey)+1
	records, log := staging.Bucket(recordsBucket), staging.Bucket(logBucket)
	log.FillPercent = 1
	for _, record := range batch.Records {
		if err := records.Put([]byte(record.Key), pack(revision, record.Value)); err != nil {
			return err
		}
	}
	for _, entry := range batch.Entries {
		if err := log.Put(pack(entry.Seq, nil), pack(uint64(intake.Nanos(entry.Time)), entry.Value)); err != nil {
			return err
		}
	}
	return setCounter(tx, revisionKey, revision)
}

func publishStaging(tx *bolt.Tx, last intake.Batch) error {
	for _, name := range [][]byte{recordsBucket, logBucket} {
		if err := errors.Join(tx.DeleteBucket(name), tx.MoveBucket(name, tx.Bucket(stagingBucket), nil)); err != nil {
			return err
		}
	}
	return errors.Join(
		dropStaging(tx), setCounter(tx, formatKey, store.FormatVersion),
		setCounter(tx, lastSeqKey, last.LastSeq), setCounter(tx, lastTimeKey, uint64(last.LastTime)),
	)
}
