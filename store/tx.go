package store

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"
)

// Tx is one attempt at a transaction. Its first failure sticks: later reads
// find nothing, and nothing is committed. So callers check one error, Update's.
type Tx struct {
	ctx   context.Context
	store *Store
	now   time.Time
	err   error

	reads  map[string]Record
	writes map[string][]byte
	commit Commit
	after  []func()
	// scanned is set once the attempt has read something that the commit cannot check.
	scanned bool

	// A guess is a read that did not ask the backend.
	mayGuess, guessed, failedOnGuess bool
	newIDs                           []string
}

func (s *Store) begin(ctx context.Context) *Tx {
	return &Tx{ctx: ctx, store: s, now: s.tick(), reads: map[string]Record{}, writes: map[string][]byte{}}
}

// Context is the context that the transaction runs under.
func (tx *Tx) Context() context.Context { return tx.ctx }

// Now is the store's time when the attempt began.
func (tx *Tx) Now() time.Time { return tx.now }

// Fail makes the transaction end with err, unless it has failed already.
func (tx *Tx) Fail(err error) {
	if tx.err == nil {
		tx.err, tx.failedOnGuess = err, tx.guessed
	}
}

// ExpectNew says that no key is likely to hold this id yet, which spares reading those that do.
// Should one exist, the function runs again and sees it.
func (tx *Tx) ExpectNew(id string) { tx.newIDs = append(tx.newIDs, id) }

// Append adds an entry to the log.
func (tx *Tx) Append(entry []byte) { tx.commit.Log = append(tx.commit.Log, entry) }

// TrimLog removes the log's entries up to and including seq.
func (tx *Tx) TrimLog(seq uint64) { tx.commit.TrimLog = max(tx.commit.TrimLog, seq) }

// Notify tells every process that watches the store.
func (tx *Tx) Notify(topic string) {
	if !slices.Contains(tx.commit.Notify, topic) {
		tx.commit.Notify = append(tx.commit.Notify, topic)
	}
}

// Before makes the attempt void unless it commits before t. The function then
// runs again, and has to see for itself that the time is up: if it names
// a time that is not after Now, Update returns ErrTooLate.
func (tx *Tx) Before(t time.Time) {
	if tx.commit.Before.IsZero() || t.Before(tx.commit.Before) {
		tx.commit.Before = t
	}
}

// Replicate makes the commit count only if the store's disk and its own replicas confirm it.
func (tx *Tx) Replicate() { tx.commit.Replicated = true }

// AfterCommit runs fn if this attempt is known to have committed.
func (tx *Tx) AfterCommit(fn func()) { tx.after = append(tx.after, fn) }

func (tx *Tx) get(key string) []byte {
	if value, written := tx.writes[key]; written {
		return value
	}
	record, read := tx.reads[key]
	if !read && tx.err == nil {
		if record, read = tx.guess(key); read {
			tx.guessed = true
		} else if record, tx.err = tx.store.Get(tx.ctx, key); tx.err == nil {
			record.Key = key
			tx.store.recent.put(record)
		}
		tx.reads[key] = record
	}
	return record.Value
}

func (tx *Tx) guess(key string) (Record, bool) {
	if !tx.mayGuess {
		return Record{}, false
	}
	record, seen := tx.store.recent.get(key)
	return record, seen || slices.ContainsFunc(tx.newIDs, func(id string) bool { return strings.Contains(key, id) })
}

func (tx *Tx) view(fn func(*Tx) error) error {
	err := tx.run(fn)
	return cmp.Or(tx.err, err)
}

// scan shows the attempt's own reads and writes, so that it agrees with get.
func (tx *Tx) scan(r Range) []Record {
	if tx.err != nil {
		return nil
	}
	tx.scanned = true
	own := map[string][]byte{}
	for key, record := range tx.reads {
		own[key] = record.Value
	}
	maps.Copy(own, tx.writes)
	maps.DeleteFunc(own, func(key string, _ []byte) bool { return key < r.From || key >= r.To })

	limit := r.Limit
	if limit > 0 {
		r.Limit += len(own)
	}
	var records []Record
	if records, tx.err = tx.store.Scan(tx.ctx, r); tx.err != nil || len(own) == 0 {
		return records
	}
	records = slices.DeleteFunc(records, func(r Record) bool { _, ok := own[r.Key]; return ok })
	for key, value := range own {
		if value != nil {
			records = append(records, Record{Key: key, Value: value})
		}
	}
	slices.SortFunc(records, func(a, b Record) int { return strings.Compare(a.Key, b.Key) })
	if r.Reverse {
		slices.Reverse(records)
	}
	if limit > 0 && len(records) > limit {
		records = records[:limit]
	}
	return records
}

// finish commits. A refusal, too, counts only if what it rested on still holds.
func (tx *Tx) finish(accepted bool) error {
	var commit Commit
	if accepted {
		commit = tx.commit
		for _, key := range slices.Sorted(maps.Keys(tx.writes)) {
			commit.Writes = append(commit.Writes, Write{Key: key, Value: tx.writes[key]})
		}
	}
	idle := len(commit.Writes)+len(commit.Log)+len(commit.Notify) == 0 && commit.TrimLog == 0 && commit.Before.IsZero()
	// One read alone is consistent, unless it guards a scan or was a guess.
	if idle && (len(tx.reads) == 0 || len(tx.reads) == 1 && !tx.scanned && !tx.guessed) {
		return nil
	}
	// In order, so that updates which collide on several keys name the same one and share its queue.
	for _, key := range slices.Sorted(maps.Keys(tx.reads)) {
		commit.Checks = append(commit.Checks, Check{Key: key, Revision: tx.reads[key].Revision})
	}
	commit.Written = new(Revision)
	err := tx.store.Commit(tx.ctx, commit)
	if _, conflicted := errors.AsType[*ConflictError](err); !conflicted {
		tx.store.recent.wrote(commit.Writes, *commit.Written)
	}
	return err
}

func (tx *Tx) committed() {
	for _, fn := range tx.after {
		fn()
	}
}
