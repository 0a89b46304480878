package boltstore

import (
	"context"
	"slices"
	"sync"
)

// watchers calls each function one notification at a time, and never after its removal.
type watchers struct {
	mu  sync.Mutex
	fns []*func(topic string)
}

// Watch implements store.Backend. It returns when ctx ends or the store closes.
func (b *Backend) Watch(ctx context.Context, fn func(topic string)) {
	b.watchers.add(&fn)
	defer b.watchers.remove(&fn)
	select {
	case <-ctx.Done():
	case <-b.closing:
	}
}

func (w *watchers) add(fn *func(string)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.fns = append(w.fns, fn)
	(*fn)("")
}

func (w *watchers) remove(fn *func(string)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.fns = slices.DeleteFunc(w.fns, func(other *func(string)) bool { return other == fn })
}

func (w *watchers) notify(topics []string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, topic := range topics {
		for _, fn := range w.fns {
			(*fn)(topic)
		}
	}
}
