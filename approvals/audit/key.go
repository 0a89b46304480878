package audit

import (
	"context"
	"errors"
	"time"

	"nodbot/store"
)

// keyRecord is signed with the key that the latest process started with. It settles which
// of two replicas is right before either has logged anything.
const keyRecord = "audit/key"

// rotationTime is how long replicas may go on signing with a key after it was replaced.
const rotationTime = time.Hour

// ErrOtherKey means that the log was last signed with a key that this Log does not have.
var ErrOtherKey = errors.New("the audit log is signed with another NODBOT_AUDIT_KEY than the one set here")

// UseKey makes this Log's key the one that every replica must have. It returns
// ErrOtherKey unless the log was under that key, one of the old ones, or none.
func (l *Log) UseKey(ctx context.Context) error {
	for {
		record, err := l.store.Get(ctx, keyRecord)
		if err != nil {
			return err
		}
		st := l.signer.check(keyKind, record.Value)
		if record.Revision == 0 {
			last, err := l.page(ctx, store.LogRange{Limit: 1, Reverse: true})
			if err != nil {
				return err
			} else if len(last) > 0 {
				st = l.signer.check(entryKind, last[0].Value)
			}
		} else if st == verified && !l.signer.retired(record.Value) {
			return nil
		}
		if st == foreign {
			return ErrOtherKey
		}
		data, err := l.signer.sign(keyKind, map[string]time.Time{"since": l.store.Now()})
		if err != nil {
			return err
		}
		err = l.store.Commit(ctx, store.Commit{
			Checks: []store.Check{{Key: keyRecord, Revision: record.Revision}}, Writes: []store.Write{{Key: keyRecord, Value: data}},
		})
		if _, lost := errors.AsType[*store.ConflictError](err); !lost {
			return err
		}
	}
}

// superseded reports whether another replica has started with a newer key.
func (l *Log) superseded(ctx context.Context) (bool, error) {
	record, err := l.store.Get(ctx, keyRecord)
	return l.signer.check(keyKind, record.Value) == foreign, err
}

// outlived reports whether an entry has an old key, though that had been replaced by then.
func (w *walker) outlived(e store.LogEntry) bool {
	end := w.start.RotatedAt.Add(rotationTime)
	return !w.start.RotatedAt.IsZero() && w.log.signer.retired(e.Value) && (e.Time.After(end) || w.lastTime.After(end))
}
