// Package waits has the two ways in which nodbot's loops wait and are woken.
package waits

import (
	"context"
	"time"
)

// Sleep reports whether d passed before ctx ended.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

// Signal wakes the reader of a channel with a buffer of one, unless a signal already waits there.
func Signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
