package boltstore

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"time"

	bolt "go.etcd.io/bbolt"

	"nodbot/store"
	"nodbot/store/internal/intake"
)

// A group stops growing at either size, which bounds how long its first commit waits.
const (
	maxGroup      = 1024
	maxGroupBytes = 16 << 20
)

type request struct {
	commit   store.Commit
	revision store.Revision
	result   error
	done     chan struct{}
}

// Commit implements store.Backend. Once the writer has taken a commit, it
// waits for the outcome even if ctx ends, since a known outcome is worth one fsync.
func (b *Backend) Commit(ctx context.Context, c store.Commit) error {
	if err := intake.Validate(c); err != nil {
		return err
	}
	var err error
	if intake.Changes(c) {
		err = b.enqueue(ctx, c)
	} else {
		// A read sees every commit that has returned, so this need not queue.
		err = b.view(ctx, func(tx *bolt.Tx) error { return admit(tx, c, b.Now()) })
	}
	if err == nil {
		b.watchers.notify(c.Notify)
	}
	return err
}

func (b *Backend) enqueue(ctx context.Context, c store.Commit) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	r := &request{commit: c, done: make(chan struct{})}
	select {
	case b.queue <- r:
		if <-r.done; r.result == nil && c.Written != nil {
			*c.Written = r.revision
		}
		return r.result
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-b.closing:
		return errClosed
	}
}

func (b *Backend) write() {
	defer close(b.stopped)
	for {
		select {
		case first := <-b.queue:
			group := b.gather(first)
			err := b.update(func(tx *bolt.Tx) (bool, error) { return applyGroup(tx, group, b.Now()) })
			for _, r := range group {
				switch {
				case err == nil:
				case r.result != nil && errors.Is(err, store.ErrUnknown):
					// Its refusal stands either way: it wrote nothing.
				default:
					r.result = err
				}
				close(r.done)
			}
			if len(group) > 1 {
				// Let the callers just released queue again, or they split into two groups that take turns.
				runtime.Gosched()
			}
		case <-b.closing:
			return
		}
	}
}

// gather adds the commits that are already waiting.
func (b *Backend) gather(first *request) []*request {
	group, size := []*request{first}, sizeOf(first.commit)
	for len(group) < maxGroup && size < maxGroupBytes {
		select {
		case r := <-b.queue:
			group, size = append(group, r), size+sizeOf(r.commit)
		default:
			return group
		}
	}
	return group
}

func sizeOf(c store.Commit) (size int) {
	for _, w := range c.Writes {
		size += len(w.Key) + len(w.Value)
	}
	for _, entry := range c.Log {
		size += len(entry)
	}
	return size
}

// update runs fn, and commits if fn changed anything.
func (b *Backend) update(fn func(*bolt.Tx) (changed bool, err error)) error {
	return b.use(func() error { return b.transact(fn) })
}

func (b *Backend) transact(fn func(*bolt.Tx) (changed bool, err error)) error {
	tx, err := b.db.Begin(true)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // fails only after Commit
	if changed, err := fn(tx); err != nil || !changed {
		return err
	}
	b.end.fill(tx.Size())
	id := tx.ID()
	if err = tx.Commit(); err == nil {
		b.refusedBytes.Store(0)
		return nil
	}
	// A failed probe must not raise the size of the next one.
	stats := tx.Stats()
	b.refusedBytes.CompareAndSwap(0, max(1, stats.GetPageAlloc()))
	err = fmt.Errorf("cannot write to the data folder %s: %w; if its disk is full, free some space and nodbot goes on by itself", b.dir, err)
	// If only the last fsync failed, the change is visible but may not be on disk.
	visible := true
	_ = b.db.View(func(tx *bolt.Tx) error { visible = tx.ID() >= id; return nil })
	if visible {
		return fmt.Errorf("%w: %w", store.ErrUnknown, err)
	}
	return err
}

func applyGroup(tx *bolt.Tx, group []*request, now time.Time) (changed bool, err error) {
	revision := counter(tx, revisionKey)
	for _, r := range group {
		if r.result = admit(tx, r.commit, now); r.result != nil {
			continue
		}
		revision++
		r.revision = store.Revision(revision)
		if err := errors.Join(applyWrites(tx, r.commit.Writes, revision), appendLog(tx, r.commit.Log, now), trimLog(tx, r.commit.TrimLog)); err != nil {
			return false, err
		}
		changed = true
	}
	return changed, errors.Join(setCounter(tx, revisionKey, revision), setCounter(tx, formatKey, store.FormatVersion))
}

func admit(tx *bolt.Tx, c store.Commit, now time.Time) error {
	if !c.Before.IsZero() && !now.Before(c.Before) {
		return store.ErrTooLate
	}
	records := tx.Bucket(recordsBucket)
	for _, check := range c.Checks {
		if revision, _ := unpack(records.Get([]byte(check.Key))); store.Revision(revision) != check.Revision {
			return &store.ConflictError{Key: check.Key}
		}
	}
	return nil
}

func applyWrites(tx *bolt.Tx, writes []store.Write, revision uint64) error {
	records := tx.Bucket(recordsBucket)
	records.FillPercent = 0.9 // most keys are added in order, and fuller pages make a lower tree
	for _, w := range writes {
		var err error
		if w.Value == nil {
			err = records.Delete([]byte(w.Key))
		} else {
			err = records.Put([]byte(w.Key), pack(revision, w.Value))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func appendLog(tx *bolt.Tx, entries [][]byte, now time.Time) error {
	if len(entries) == 0 {
		return nil
	}
	log, seq := tx.Bucket(logBucket), counter(tx, lastSeqKey)
	log.FillPercent = 1 // nothing is ever inserted in the middle
	at := max(uint64(intake.Nanos(now)), counter(tx, lastTimeKey))
	for _, entry := range entries {
		seq++
		if err := log.Put(pack(seq, nil), pack(at, entry)); err != nil {
			return err
		}
	}
	return errors.Join(setCounter(tx, lastSeqKey, seq), setCounter(tx, lastTimeKey, at))
}

func trimLog(tx *bolt.Tx, through uint64) error {
	if through == 0 {
		return nil
	}
	cursor := tx.Bucket(logBucket).Cursor()
	// Next skips an entry after Delete, and First would cross every emptied page again.
	for key, _ := cursor.First(); key != nil; key, _ = cursor.Seek(key) {
		if seq, _ := unpack(key); seq > through {
			break
		}
		if err := cursor.Delete(); err != nil {
			return err
		}
	}
	return nil
}

// Check implements store.Backend. After a write that the disk refused, it
// tries one of the same size, so that an idle bot also sees the fault end.
func (b *Backend) Check(ctx context.Context) error {
	size := int(b.refusedBytes.Load())
	if size == 0 {
		return b.view(ctx, func(*bolt.Tx) error { return nil })
	}
	err := b.update(func(tx *bolt.Tx) (bool, error) {
		return true, tx.Bucket(metaBucket).Put(probeKey, make([]byte, size))
	})
	if err != nil {
		return err
	}
	return b.update(func(tx *bolt.Tx) (bool, error) { return true, tx.Bucket(metaBucket).Delete(probeKey) })
}
