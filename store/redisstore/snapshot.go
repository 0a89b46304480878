package redisstore

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"iter"
	"math"
	"strings"
	"sync"
	"time"

	"nodbot/store"
	"nodbot/store/internal/intake"
)

// snapshotLease is how long Redis keeps old values for a reader that has died.
const snapshotLease = time.Minute

var errStopped = errors.New("the reader stopped")

// Snapshot implements store.Backend. While it lasts, commits set aside each
// value that they replace and leave trimmed log entries in place, so it can
// read page by page and still see one instant.
func (b *Backend) Snapshot(ctx context.Context) iter.Seq2[store.Item, error] {
	return func(yield func(store.Item, error) bool) {
		err := b.snapshot(ctx, func(item store.Item) error {
			if !yield(item, nil) {
				return errStopped
			}
			return nil
		})
		if err != nil && !errors.Is(err, errStopped) {
			yield(store.Item{}, err)
		}
	}
}

func (b *Backend) snapshot(ctx context.Context, emit func(store.Item) error) error {
	r, err := b.run(ctx, "snapshot_begin", rand.Text(), snapshotLease.Microseconds())
	if err != nil {
		return err
	}
	name, trimmed, lastSeq := r.text(), uint64(r.number()), uint64(r.number())
	renew := func(ctx context.Context) error {
		r, err := b.run(ctx, "snapshot_renew", name, snapshotLease.Microseconds())
		if err == nil && r.number() == 0 {
			return b.explain(errors.New("it gave up the snapshot, after an import or a minute out of reach; export again"))
		}
		return err
	}
	renewing, stopRenewing := context.WithCancel(ctx)
	var renewer sync.WaitGroup
	renewer.Go(func() { every(renewing, snapshotLease/4, func() { _ = renew(renewing) }) })
	defer func() {
		stopRenewing()
		renewer.Wait()
		_, _ = b.run(b.life, "snapshot_end", name) // or else its lease ends it
	}()

	if err := b.snapshotRecords(ctx, name, emit); err != nil {
		return err
	}
	for page, err := range b.readLog(ctx, true, store.LogRange{After: trimmed, Before: lastSeq + 1}) {
		for i := 0; i < len(page) && err == nil; i++ {
			err = emit(store.Item{Entry: &page[i]})
		}
		if err != nil {
			return err
		}
	}
	// What was read is one instant only if Redis kept the snapshot up throughout.
	if err := renew(ctx); err != nil {
		return err
	}
	return emit(store.Item{LastSeq: &lastSeq})
}

// snapshotRecords reads each stretch of keys twice: first the live records that
// are old enough, then those that commits have set aside.
func (b *Backend) snapshotRecords(ctx context.Context, name string, emit func(store.Item) error) error {
	revision, _, err := cutNumber(name, revisionDigits)
	if err != nil {
		return err
	}
	from, emitted := "", map[string]bool{}
	emitSaved := func(to string) error {
		for page, err := range b.scan(ctx, true, store.Range{From: name + from, To: name + to}) {
			for i := 0; i < len(page) && err == nil; i++ {
				if page[i].Key = strings.TrimPrefix(page[i].Key, name); !emitted[page[i].Key] {
					err = emit(store.Item{Record: &page[i]})
				}
			}
			if err != nil {
				return err
			}
		}
		from = to
		clear(emitted)
		return nil
	}
	everything := store.Prefix("")
	for page, err := range b.scan(ctx, false, everything) {
		for i := 0; i < len(page) && err == nil; i++ {
			if record := page[i]; record.Revision <= store.Revision(revision) {
				emitted[record.Key] = true
				err = emit(store.Item{Record: &record})
			}
		}
		if err == nil && len(page) > 0 {
			err = emitSaved(page[len(page)-1].Key + "\x00")
		}
		if err != nil {
			return err
		}
	}
	return emitSaved(everything.To)
}

// Restore implements store.Backend. It fills keys that nothing reads, and renames them into
// place in one last step. It may replace what is left after a loss, if that has no longer log.
func (b *Backend) Restore(ctx context.Context, items iter.Seq2[store.Item, error]) error {
	id, steps := rand.Text(), 0
	step := func(kind string, args ...any) error {
		steps++
		r, err := b.run(ctx, append([]any{"restore", id, steps, kind}, args...)...)
		if err != nil {
			if kind == "publish" {
				return fmt.Errorf("%w: %w", store.ErrUnknown, err)
			}
			return err
		}
		switch r.text() {
		case "published":
			b.history.advance(r.mark)
			_ = b.observe("", r.mark)
		case "behind":
			return b.explain(errors.New("it still holds more of the log than this export; export what is left and import that, or empty the database"))
		case "in use":
			return store.ErrNotEmpty
		case "overtaken":
			return b.explain(errors.New("another import took over, or Redis lost part of this one; run one import at a time"))
		}
		return nil
	}
	if err := step("begin"); err != nil {
		return err
	}
	var last intake.Batch
	err := intake.Batches(items, func(batch intake.Batch) error {
		last = batch
		return step("stage", stageArgs(batch)...)
	})
	if err == nil {
		err = step("publish", last.LastSeq, encodeTime(last.LastTime))
	}
	if err != nil {
		_, _ = b.run(b.life, "restore", id, math.MaxInt32, "abort") // What stays is never served, and is dropped later.
	}
	return err
}

func stageArgs(batch intake.Batch) []any {
	args := []any{len(batch.Records)}
	for _, record := range batch.Records {
		args = append(args, record.Key, record.Value)
	}
	args = append(args, len(batch.Entries))
	for _, entry := range batch.Entries {
		args = append(args, entry.Seq, append([]byte(encodeTime(intake.Nanos(entry.Time))), entry.Value...))
	}
	return args
}
