package redisstore

import (
	"context"
	"errors"
	"net"
	"time"

	"github.com/redis/go-redis/v9"

	"nodbot/store/waits"
)

const resubscribeAfter = 250 * time.Millisecond

// Watch implements store.Backend. It returns when ctx ends or the store closes.
func (b *Backend) Watch(ctx context.Context, fn func(topic string)) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(b.life, cancel)()
	for {
		b.listen(ctx, fn)
		if !waits.Sleep(ctx, resubscribeAfter) {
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
	// Sending gets a deadline, since it may have to connect first.
	send := func(command func(context.Context, ...string) error, args ...string) error {
		ctx, cancel := context.WithTimeout(ctx, b.timeout)
		defer cancel()
		return command(ctx, args...)
	}
	receive := func(wait time.Duration) error {
		ctx, cancel := context.WithTimeout(ctx, wait+b.timeout)
		defer cancel()
		message, err := subscription.ReceiveTimeout(ctx, wait)
		switch message := message.(type) {
		case *redis.Subscription:
			fn("")
		case *redis.Message:
			fn(message.Payload)
		}
		return err
	}
	err := send(subscription.Subscribe, b.channel)
	for err == nil && receive(b.timeout) == nil {
		for err == nil {
			err = receive(pulseEvery)
		}
		if quiet, ok := errors.AsType[net.Error](err); ok && quiet.Timeout() {
			err = send(subscription.Ping)
		}
	}
}
