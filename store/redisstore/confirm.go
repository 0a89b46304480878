package redisstore

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/redis/go-redis/v9"
)

// syncTime is the longest that appendfsync everysec puts a sync off, and some more.
const syncTime = 3 * time.Second

// confirm waits until own's writes are on disk and on the replicas. It returns
// what is lacking, or a fault that a resend may get past.
func (b *Backend) confirm(ctx context.Context, own *redis.Conn, syncsLater bool, replicas int64) (lack, fault error) {
	deadline, _ := ctx.Deadline()
	left := func() time.Duration { return max(time.Until(deadline)*9/10, time.Millisecond) }
	if syncsLater {
		synced, err := own.Do(ctx, "waitaof", 1, 0, left().Milliseconds()).Int64Slice()
		if err != nil {
			return nil, err
		} else if len(synced) == 0 || synced[0] == 0 {
			return errors.New("it did not reach the disk in time; set appendfsync always, and check the disk"), nil
		}
	}
	if replicas == 0 {
		return nil, nil
	}
	confirmed, err := own.Wait(ctx, int(replicas), left()).Result()
	if err == nil && confirmed < replicas {
		return fmt.Errorf("%d of its %d replicas confirmed; check them", confirmed, replicas), nil
	}
	return nil, err
}
