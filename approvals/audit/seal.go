package audit

import (
	"context"
	"log/slog"
	"time"

	"nodbot/store"
)

// Seal chains one batch of the entries that are not chained yet, and reports whether
// to call it again. Any number may run at once. Call it at start-up too: that is what
// puts a log under a new key.
//
// An entry with a bad signature is chained like any other, and stays bad to Verify.
func (l *Log) Seal(ctx context.Context) (more bool, err error) {
	x, err := l.extent(ctx)
	if err != nil {
		return false, err
	}
	newest, found, err := l.newestSeal(ctx, x)
	if err != nil {
		return false, err
	}
	var c store.Commit
	if l.needsCheckpoint(x, newest, found) {
		start := x.start
		if x.rotating {
			start.RotatedAt = l.store.Now().UTC()
		} else if l.signer.keyed() && (x.startRevision != 0 || found || l.signer.check(entryKind, x.first.Value) == unkeyed) {
			start.UnkeyedThrough, start.KeyedAt = max(x.last.Seq, start.Seq), l.store.Now().UTC()
		}
		data, err := l.signer.sign(checkpointKind, start)
		if err != nil {
			return false, err
		}
		c.Writes, x.start = append(c.Writes, store.Write{Key: checkpointKey, Value: data}), start
	}

	next := seal{From: x.start.link}
	if found {
		next.From = newest.linkAt(newest.last())
	}
	entries, err := l.page(ctx, store.LogRange{After: next.From.Seq, Limit: batchSize})
	if err != nil {
		return false, err
	}
	var suspect []uint64
	if len(entries) > 0 {
		next.From.Seq = entries[0].Seq - 1 // a gap stays a gap between two seals
		for _, e := range entries {
			if e.Seq != next.last()+1 {
				more = true
				break
			}
			if st := l.signer.check(entryKind, e.Value); !l.signer.trusts(st) && (st != unkeyed || e.Seq > x.start.UnkeyedThrough) {
				suspect = append(suspect, e.Seq)
			}
			next.Marks = append(next.Marks, markOf(e)...)
		}
		data, err := l.signer.sign(sealKind, next)
		if err != nil {
			return false, err
		}
		c.Writes = append(c.Writes, store.Write{Key: sealKey(next.last()), Value: data})
	}
	if len(c.Writes) == 0 {
		return false, nil
	}
	if applied, err := l.commit(ctx, x, c); !applied {
		return err == nil, err
	}
	if len(entries) > 0 {
		l.lastHead.Store(new(next.linkAt(next.last()).head()))
	}
	if len(suspect) > 0 {
		slog.WarnContext(ctx, "audit entries are not signed with this NODBOT_AUDIT_KEY; run nodbot audit verify", "first", suspect[0], "count", len(suspect))
	}
	return more || len(entries) == batchSize, nil
}

// needsCheckpoint is true of a new log, and of one that meets a new key. Once
// there is any sign of keyed sealing, a checkpoint that lacks the key is left for Verify to find.
func (l *Log) needsCheckpoint(x extent, newest seal, found bool) bool {
	switch {
	case x.rotating:
		return true
	case l.lastHead.Load() != nil, found && newest.signature != unkeyed:
		return false
	case x.startRevision == 0:
		return x.last.Seq > 0 && !found
	}
	return l.signer.keyed() && x.startSignature == unkeyed
}

// Trim removes one batch of the oldest sealed entries from before that time, and reports
// whether to call it again. It checks them first. A fault among them goes into the
// signed checkpoint, and Verify reports it until the time of finding it is trimmed too.
func (l *Log) Trim(ctx context.Context, before time.Time) (more bool, err error) {
	x, err := l.extent(ctx)
	if err != nil {
		return false, err
	}
	// Without the newest key, what that has signed would be recorded as a fault.
	if superseded, err := l.superseded(ctx); superseded || err != nil {
		return false, err
	}
	newest, found, err := l.newestSeal(ctx, x)
	if err != nil {
		return false, err
	}
	if x.startRevision != 0 && l.needsCheckpoint(x, newest, found) {
		_, err := l.Seal(ctx)
		return err == nil, err
	}

	w := l.newWalker(ctx, x)
	w.trimBefore = &before
	for range batchSize {
		if more = w.step(); !more {
			break
		}
	}
	w.checkSawAhead()
	if w.overtaken || w.err != nil {
		return w.err == nil, w.err
	}
	next := w.start
	if next.Fault != nil && next.Fault.FoundAt.Before(before) {
		next.Fault = nil
	}
	if w.at.Seq == x.start.Seq && (next.Fault == w.start.Fault || len(w.report.Faults) > 0) {
		return false, nil
	}
	if next.Fault == nil && len(w.report.Faults) > 0 {
		next.Fault = &w.report.Faults[0]
	}
	if len(w.report.Faults) > 0 {
		next.Fault.FoundAt = l.store.Now().UTC()
	}
	next.link, next.Time = w.at, w.lastTime
	data, err := l.signer.sign(checkpointKind, next)
	if err != nil {
		return false, err
	}
	c := store.Commit{TrimLog: w.at.Seq, Writes: []store.Write{{Key: checkpointKey, Value: data}}}
	spent, err := l.store.Scan(ctx, store.Range{From: sealPrefix, To: sealKey(w.at.Seq + 1), Limit: 2 * batchSize})
	if err != nil {
		return false, err
	}
	for _, record := range spent {
		c.Writes = append(c.Writes, store.Write{Key: record.Key})
	}
	applied, err := l.commit(ctx, x, c)
	return err == nil && (more || !applied), err
}
