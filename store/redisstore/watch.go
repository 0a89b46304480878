package redisstore

import (
	"context"
	"errors"
	"net"
	"time"

	"github.com/redis/go-redis/v9"
)

const resubscribeAfter = 250 * time.Millisecond

// Watch implements store.Backend. It returns when ctx ends or the store closes.
func (b *Backend) Watch(ctx context.Context, fn func(topic string)) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(b.life, cancel)()
	for {
		b.listen(ctx, fn)
		if !sleep(ctx, resubscribeAfter) {
			return
		}
	}
}

// listen serves one subscription until it fails. A connection that has died in
// silence shows itself by not answering a ping.
func (b *Backend) listen(ctx context.Context, fn func(topic string)) {
	subscription := b.client.Subscribe(ctx)
	defer subscription.Close()
	defer context.AfterFunc(ctx, func() { subscription.Close() })()
	// Each step gets a deadline, since any of them may have to connect first.
	step := func(wait time.Duration, do func(context.Context) error) error {
		ctx, cancel := context.WithTimeout(ctx, wait)
		defer cancel()
		return do(ctx)
	}
	receive := func(ctx context.Context) error {
		message, err := subscription.Receive(ctx)
		switch message := message.(type) {
		case *redis.Subscription:
			fn("")
		case *redis.Message:
			fn(message.Payload)
		}
		return err
	}
	err := step(b.timeout, func(ctx context.Context) error { return subscription.Subscribe(ctx, b.channel) })
	for err == nil && step(b.timeout, receive) == nil {
		for err == nil {
			err = step(pulseEvery, receive)
		}
		if quiet, ok := errors.AsType[net.Error](err); ok && quiet.Timeout() {
			err = step(b.timeout, func(ctx context.Context) error { return subscription.Ping(ctx) })
		}
	}
}
