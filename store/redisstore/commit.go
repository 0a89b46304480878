package redisstore

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"nodbot/store"
	"nodbot/store/internal/intake"
)

// memory is how long Redis knows a commit's id after its sender has given up.
// It refuses a commit older than that, so forgetting the id is safe.
const memory = 5 * time.Second

// Positions in the arguments of "commit" that are set for each send.
const idArg, expiresArg, resentArg = 1, 2, 3

// tracer is an argument that notices being written to a connection. Until
// then, a failure is certain to have changed nothing.
type tracer struct {
	text string
	sent bool
}

func (t *tracer) MarshalBinary() ([]byte, error) {
	t.sent = true
	return []byte(t.text), nil
}

// Commit implements store.Backend.
func (b *Backend) Commit(ctx context.Context, c store.Commit) error {
	if err := intake.Validate(c); err != nil {
		return err
	}
	if !intake.Changes(c) && len(c.Notify) == 0 {
		r, err := b.run(ctx, appendConditions([]any{"check"}, c)...)
		if err != nil {
			return err
		}
		return cmp.Or(r.loss, b.outcome(c, r.text(), r.number()))
	}

	args, server := b.commitArgs(c), b.settings.Load()
	timeLimit := b.timeLimit(args)
	if decisive(c) && server.unfit != nil {
		return server.unfit
	} else if decisive(c) && server.syncsLater {
		timeLimit += syncTime
	}
	var (
		id     = tracer{text: rand.Text()}
		open   bool // whether an earlier send may have been applied
		result error
		// revision stays zero if only a resend was answered.
		revision int64
	)
	err := b.retry(ctx, timeLimit, func(ctx context.Context) error {
		if !open {
			args[expiresArg] = b.Now().Add(timeLimit + memory).UnixMicro()
		}
		id.sent, args[idArg], args[resentArg] = false, &id, open
		var via redis.Scripter = b.client
		var own *redis.Conn
		if decisive(c) {
			own = b.client.Conn() // WAIT speaks only of its own connection's writes
			defer own.Close()
			via = own
		}
		r, err := b.send(ctx, via, args)
		if err != nil {
			_, refused := refusalOf(err)
			open = open || id.sent && !refused
			return err
		}
		status, n := r.text(), r.number()
		revision = r.number()
		switch {
		case status == "stale":
			// The reply has set the clock right, so a first send can go again.
			return errors.New("the write was delayed, or the server's clock jumped")
		case r.loss != nil && open:
			result = fmt.Errorf("%w: %w", store.ErrUnknown, r.loss)
			return nil
		case r.loss != nil:
			result = r.loss
			return nil
		case status == "ok" && decisive(c):
			open = true
			lack, err := b.confirm(ctx, own, server.syncsLater, n)
			if lack != nil && c.Replicated {
				result = fmt.Errorf("%w: %w", store.ErrUnknown, b.explain(lack))
			} else if err == nil {
				// A pause must not fail for a slow replica. Should it be lost, the mark shows that.
				b.history.advance(r.mark)
			}
			return err
		}
		result = b.outcome(c, status, n)
		return nil
	})
	switch {
	case err == nil:
		if result == nil && c.Written != nil {
			*c.Written = store.Revision(revision)
		}
		return result
	case open:
		return fmt.Errorf("%w: %w", store.ErrUnknown, err)
	}
	return err
}

// decisive reports whether a commit must outlive a crash or a failover. Every decision is logged.
func decisive(c store.Commit) bool { return c.Replicated || len(c.Log) > 0 }

func (b *Backend) outcome(c store.Commit, status string, n int64) error {
	switch {
	case status == "ok":
		return nil
	case status == "late":
		return store.ErrTooLate
	case status == "alone":
		return b.tooFewReplicas(n)
	case int(n) <= len(c.Checks):
		return &store.ConflictError{Key: c.Checks[n-1].Key}
	}
	return b.explain(errors.New("it refused an earlier send of this write; try again"))
}

// commitArgs lays out a commit in the order that lua/commit.lua reads it.
func (b *Backend) commitArgs(c store.Commit) []any {
	// What makes room has to pass when Redis is full.
	frees := c.TrimLog > 0 || len(c.Log) == 0 && !slices.ContainsFunc(c.Writes, func(w store.Write) bool { return w.Value != nil })
	args := make([]any, 0, 14+2*len(c.Checks)+3*len(c.Writes)+len(c.Log)+len(c.Notify))
	args = appendConditions(append(args, "commit", nil, nil, false, frees, decisive(c), c.Replicated), c)
	args = append(args, len(c.Writes))
	for _, w := range c.Writes {
		args = append(args, w.Key, w.Value != nil, w.Value)
	}
	args = append(args, len(c.Log))
	for _, entry := range c.Log {
		args = append(args, entry)
	}
	args = append(args, c.TrimLog, b.channel, len(c.Notify))
	for _, topic := range c.Notify {
		args = append(args, topic)
	}
	return args
}

func appendConditions(args []any, c store.Commit) []any {
	before := int64(-1)
	if !c.Before.IsZero() {
		before = intake.Nanos(c.Before) / 1000
	}
	args = append(args, before, len(c.Checks))
	for _, check := range c.Checks {
		args = append(args, check.Key, uint64(check.Revision))
	}
	return args
}
