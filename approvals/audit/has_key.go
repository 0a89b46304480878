package audit

import (
	"context"

	"nodbot/store"
)

// HasKey reports whether this Log has the key that the store was last signed with, if any. It writes nothing.
func (l *Log) HasKey(ctx context.Context) (bool, error) {
	if other, err := l.superseded(ctx); other || err != nil {
		return false, err
	}
	last, err := l.page(ctx, store.LogRange{Limit: 1, Reverse: true})
	return err == nil && (len(last) == 0 || l.signer.check(entryKind, last[0].Value) != foreign), err
}
