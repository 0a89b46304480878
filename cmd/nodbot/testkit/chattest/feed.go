package chattest

import (
	"context"
	"iter"
	"slices"
)

// Feed yields each message once, in the order of posting, until ctx ends.
// Unlike Find it never looks at one again, so it keeps up with a load.
func (b *Board) Feed(ctx context.Context) iter.Seq[Seen] {
	return func(yield func(Seen) bool) {
		for next := 0; ; {
			b.mu.Lock()
			fresh, changed := slices.Clone(b.seen[next:]), b.changed
			b.mu.Unlock()
			next += len(fresh)
			for _, seen := range fresh {
				if !yield(seen) {
					return
				}
			}
			select {
			case <-changed:
			case <-ctx.Done():
				return
			}
		}
	}
}
