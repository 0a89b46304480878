package store

import (
	"cmp"
	"context"
	"errors"
	"hash/maphash"
	"math/rand/v2"
	"sync/atomic"
	"time"
)

// Store runs transactions on a Backend.
type Store struct {
	Backend
	// Keys encrypt secret tables. Set them before the store is used.
	Keys Keys

	onBegin atomic.Pointer[func(*Tx)]
	recent  recent
	lastNow atomic.Int64
	seed    maphash.Seed
	// queues make updates that collided on a key take turns within the process.
	queues [64]chan struct{}
}

// New wraps a backend.
func New(b Backend) *Store {
	s := &Store{Backend: b, seed: maphash.MakeSeed()}
	for i := range s.queues {
		s.queues[i] = make(chan struct{}, 1)
	}
	return s
}

// OnBegin has fn start each Update and View from now on, to read what every transaction must rest on.
func (s *Store) OnBegin(fn func(*Tx)) {
	if earlier, later := s.onBegin.Load(), fn; earlier != nil {
		fn = func(tx *Tx) { (*earlier)(tx); later(tx) }
	}
	s.onBegin.Store(&fn)
}

func (s *Store) started(tx *Tx) *Tx {
	if fn := s.onBegin.Load(); fn != nil {
		(*fn)(tx)
	}
	return tx
}

// Update runs fn and commits what it wrote, provided that nothing it read has
// changed; otherwise it runs fn again. So fn must have no side effects, and
// what it leaves in outer variables counts only if Update returns nil.
// If fn returns an error, nothing is written.
//
// The first attempt does not read again what this process has lately seen.
// That is safe for the same reason, and spares Redis most of its round trips.
func (s *Store) Update(ctx context.Context, fn func(*Tx) error) error {
	var queue chan struct{}
	leaveQueue := func() {
		if queue != nil {
			<-queue
			queue = nil
		}
	}
	defer leaveQueue()

	for attempt := 0; ; attempt++ {
		tx := s.begin(ctx)
		tx.mayGuess = attempt == 0
		refusal := s.started(tx).run(fn)
		if tx.failedOnGuess {
			continue
		} else if tx.err != nil {
			return tx.err
		}
		err := tx.finish(refusal == nil)
		conflict, conflicted := errors.AsType[*ConflictError](err)
		// A deadline that had passed when the attempt began would fail every other attempt too.
		overran := errors.Is(err, ErrTooLate) && (tx.guessed || tx.now.Before(tx.commit.Before))
		if !conflicted && !overran {
			leaveQueue()
			if err == nil && refusal == nil {
				tx.committed()
			}
			return cmp.Or(err, refusal)
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if conflicted && queue != s.queueOf(conflict.Key) {
			leaveQueue()
			select {
			case s.queueOf(conflict.Key) <- struct{}{}:
				queue = s.queueOf(conflict.Key)
			case <-ctx.Done():
				return context.Cause(ctx)
			}
		} else if s.Shared() {
			// First in this process's queue and still losing: step out of another replica's rhythm.
			time.Sleep(rand.N(time.Duration(min(attempt+1, 20)) * time.Millisecond))
		}
	}
}

// run calls fn. After a failed read it works on zero values, so a panic then is only that failure's.
func (tx *Tx) run(fn func(*Tx) error) error {
	defer func() {
		if tx.err != nil {
			_ = recover()
		}
	}()
	return fn(tx)
}

// View runs fn once, for reading only. Its reads are not checked against each
// other, so a decision belongs in Update.
func (s *Store) View(ctx context.Context, fn func(*Tx) error) error {
	return s.started(s.begin(ctx)).view(fn)
}

// ViewCached is a View whose reads may be long out of date. It is for choosing between ways that are all correct.
func (s *Store) ViewCached(ctx context.Context, fn func(*Tx) error) error {
	tx := s.begin(ctx)
	tx.mayGuess = true
	return tx.view(fn)
}

func (s *Store) queueOf(key string) chan struct{} {
	return s.queues[maphash.String(s.seed, key)%uint64(len(s.queues))]
}

// tick returns the store's time, a little later if need be, so that the times
// of this process's transactions also give their order.
func (s *Store) tick() time.Time {
	for {
		last := s.lastNow.Load()
		now := max(s.Now().UnixNano(), last+1)
		if s.lastNow.CompareAndSwap(last, now) {
			return time.Unix(0, now).UTC()
		}
	}
}
