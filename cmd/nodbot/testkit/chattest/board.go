package chattest

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"nodbot/bot/chat"
)

// Board is what the bot has shown on one platform, in the order of posting.
type Board struct {
	mu      sync.Mutex
	seen    []Seen
	index   map[chat.Ref]int
	changed chan struct{}
	follow  func(Seen)
}

// NewBoard returns an empty board.
func NewBoard() *Board {
	return &Board{index: map[chat.Ref]int{}, changed: make(chan struct{})}
}

// Show adds a message, or replaces the one with its Ref. One with no message id is always added.
func (b *Board) Show(s Seen) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if i, known := b.index[s.Ref]; known && s.Message != "" {
		s.Edits = b.seen[i].Edits + 1
		b.seen[i] = s
	} else {
		b.index[s.Ref] = len(b.seen)
		b.seen = append(b.seen, s)
	}
	if b.follow != nil {
		b.follow(s)
	}
	close(b.changed)
	b.changed = make(chan struct{})
}

// Follow has fn called with each post and edit from now on, for tests with too
// many messages to search. fn must not block, nor use the board or its server.
func (b *Board) Follow(fn func(Seen)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.follow = fn
}

// All returns the messages as they are now.
func (b *Board) All() []Seen {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.seen)
}

// Find waits for the first message that matches, until ctx ends. match must not use the board.
func (b *Board) Find(ctx context.Context, match func(Seen) bool) (Seen, bool) {
	for {
		b.mu.Lock()
		changed := b.changed
		i := slices.IndexFunc(b.seen, match)
		if i >= 0 {
			defer b.mu.Unlock()
			return b.seen[i], true
		}
		b.mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
			return Seen{}, false
		}
	}
}

// Await is Find, and fails the test if no message matches within Patience.
func (b *Board) Await(t testing.TB, what string, match func(Seen) bool) Seen {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), Patience)
	defer cancel()
	seen, found := b.Find(ctx, match)
	if !found {
		t.Fatalf("the bot never showed %s; it showed:\n%s", what, b)
	}
	return seen
}

// String lists the latest messages, for a failing test.
func (b *Board) String() string {
	var out strings.Builder
	all := b.All()
	for _, s := range all[max(0, len(all)-30):] {
		fmt.Fprintf(&out, "--- %s %s #%s %s\n%s\n", s.Chat, s.Thread, s.Message, s.OnlyFor, s.Text)
		for _, button := range s.Buttons {
			fmt.Fprintf(&out, "[%s] ", button.Label)
		}
		out.WriteByte('\n')
	}
	return out.String()
}
