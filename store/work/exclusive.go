package work

import (
	"context"
	"errors"
	"time"

	"nodbot/store"
)

// seatTime is short enough for another replica to step in within ten seconds.
const seatTime = 6 * time.Second

type seat struct {
	Holder string    `json:"holder"`
	Until  time.Time `json:"until"`
}

const seats store.Table[seat] = "seat/"

var errSeatTaken = errors.New("another replica has taken over")

// RunExclusive waits until no other replica holds the name, then runs fn and returns
// its error. fn's context ends once another replica is seen to hold the name.
// While the store is out of reach, fn runs on, so it must be harmless for two
// to overlap then.
func (w *Worker) RunExclusive(ctx context.Context, name string, fn func(context.Context) error) error {
	if !w.store.Shared() {
		return fn(ctx)
	}
	if err := w.awaitSeat(ctx, name); err != nil {
		return err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	kept := make(chan struct{})
	go func() {
		defer close(kept)
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(seatTime / 3):
			}
			if taken, err := w.takeSeat(ctx, name); err == nil && taken > 0 {
				cancel(errSeatTaken)
			}
		}
	}()
	defer func() {
		cancel(nil)
		<-kept
		w.leaveSeat(name)
	}()
	return fn(ctx)
}

func (w *Worker) awaitSeat(ctx context.Context, name string) error {
	freed, stop := w.Listen(string(seats) + name)
	defer stop()
	for {
		wait, err := w.takeSeat(ctx, name)
		if err != nil {
			wait = time.Second
		} else if wait == 0 {
			return nil
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-freed:
		case <-time.After(wait):
		}
	}
}

// takeSeat takes or keeps the seat, or says for how long another has it.
func (w *Worker) takeSeat(ctx context.Context, name string) (takenFor time.Duration, err error) {
	err = w.store.Update(ctx, func(tx *store.Tx) error {
		takenFor = 0
		if s, _ := seats.Get(tx, name); s.Holder != w.id && s.Until.After(tx.Now()) {
			takenFor = s.Until.Sub(tx.Now())
		} else {
			seats.Put(tx, name, seat{w.id, tx.Now().Add(seatTime)})
		}
		return nil
	})
	return takenFor, err
}

func (w *Worker) leaveSeat(name string) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	err := w.store.Update(ctx, func(tx *store.Tx) error {
		if s, _ := seats.Get(tx, name); s.Holder == w.id {
			seats.Delete(tx, name)
			tx.Notify(string(seats) + name)
		}
		return nil
	})
	if err != nil {
		w.log.Debug("a seat stays taken until it lapses", "seat", name, "error", err)
	}
}
