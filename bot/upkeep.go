package bot

import (
	"context"
	"errors"
	"time"

	"nodbot/bot/cards"
	"nodbot/store"
	"nodbot/store/waits"
	"nodbot/store/work"
)

// Retention is how long records are kept, and how often old ones are removed.
type Retention struct {
	Calls, Events, Sessions time.Duration
	Audit                   time.Duration // zero is for ever
	Every                   time.Duration
}

const (
	sealTask  work.Kind = "seal"
	sweepTask work.Kind = "sweep"

	// sealDelay lets entries gather, which keeps the chain off the hot path.
	sealDelay   = time.Second
	sealedTopic = "sealed"
	// only is the id of a task of which there is one.
	only = "all"
)

// keepRecurring makes sure that the tasks which renew themselves exist, now and after each reload.
func (b *Bot) keepRecurring(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-b.reconfigured:
		}
		err := b.store.Update(ctx, func(tx *store.Tx) error {
			b.planRecurring(tx)
			return nil
		})
		if err != nil && waits.Sleep(ctx, time.Second) {
			waits.Signal(b.reconfigured)
		}
	}
}

func (b *Bot) planRecurring(tx *store.Tx) {
	settings := b.settings.Load()
	b.worker.Schedule(tx, sweepTask, only, tx.Now().Add(settings.Retention.Every))
	b.Runs.Plan(tx)
}

// followLog has the log sealed at the start, and soon after each entry.
func (b *Bot) followLog(ctx context.Context) {
	for {
		err := b.store.Update(ctx, func(tx *store.Tx) error {
			b.worker.Enqueue(tx, sealTask, only)
			return nil
		})
		if err != nil {
			waits.Signal(b.appended)
		}
		select {
		case <-ctx.Done():
			return
		case <-b.appended:
		}
		if !waits.Sleep(ctx, sealDelay) {
			return
		}
	}
}

func (b *Bot) seal(ctx context.Context, job *work.Job) (err error) {
	for more := true; more && err == nil; {
		more, err = b.audit.Seal(ctx)
	}
	if err != nil {
		return err
	}
	return job.Finish(func(tx *store.Tx) error {
		tx.Notify(sealedTopic)
		return nil
	})
}

// mirrorLog keeps this replica's copy of the log up to date.
func (b *Bot) mirrorLog(ctx context.Context) {
	sealed, stop := b.worker.Listen(sealedTopic)
	defer stop()
	for {
		if path := b.settings.Load().AuditFile; path != "" {
			if err := b.audit.Mirror(ctx, path); err != nil && ctx.Err() == nil {
				b.log.Error("the audit file is behind, and will catch up once it can be written", "error", err)
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-sealed:
		}
	}
}

// sweep removes what has outlived its retention.
func (b *Bot) sweep(ctx context.Context, job *work.Job) error {
	keep := b.settings.Load().Retention
	err := errors.Join(
		b.gate.Forget(ctx, keep.Calls, keep.Sessions, cards.Forget),
		b.inbox.Sweep(ctx, keep.Events),
		b.outbox.Sweep(ctx, keep.Events, keep.Sessions),
		b.Runs.Sweep(ctx, keep.Events, keep.Sessions),
		b.turns.Sweep(ctx, keep.Sessions, keep.Calls),
	)
	for more := keep.Audit > 0; more && err == nil; {
		more, err = b.audit.Trim(ctx, b.store.Now().Add(-keep.Audit))
	}
	if err != nil {
		return err
	}
	return job.Finish(func(tx *store.Tx) error {
		b.planRecurring(tx)
		return nil
	})
}
