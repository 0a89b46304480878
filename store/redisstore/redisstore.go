// Package redisstore is the store that several processes share: one Redis.
//
// Invariants:
//   - Every change is one run of one script, on keys that share a hash tag.
//   - A commit that is sent twice is applied at most once, and reports the first result.
//   - Commit returns store.ErrUnknown only if the commit may have reached Redis,
//     or if a replica did not confirm it.
//   - Of two primaries, at most one confirms a Replicated commit.
//   - No call waits for Redis longer than the URL's timeout and a sync of its disk, and none needs a restart to recover.
//   - Once any process finds that Redis has lost data, none reads or commits until an import.
//   - No error shows a password.
package redisstore

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"

	"nodbot/store"
	"nodbot/store/waits"
)

const pulseEvery = 5 * time.Second

// needed lists the commands that the user must be allowed, each with a valid number of arguments.
var needed = map[string]int{
	"eval": 2, "evalsha": 2, "exists": 1, "hdel": 2, "hget": 2, "hincrby": 3, "hmget": 2, "hset": 3,
	"info": 0, "ping": 0, "publish": 2, "rename": 2, "subscribe": 1, "time": 0, "unlink": 1, "wait": 2,
	"xadd": 4, "xrange": 3, "xrevrange": 3, "xtrim": 3, "zadd": 3, "zcount": 3, "zmscore": 2, "zrange": 3,
	"zrangebylex": 3, "zrem": 2, "zremrangebyrank": 3, "zremrangebyscore": 3, "zrevrangebylex": 3, "zscore": 2,
}

// go-redis would print every failed dial. Its errors reach our callers anyway.
var silenceLibrary = sync.OnceFunc(logging.Disable)

// Backend is a store.Backend on Redis.
type Backend struct {
	client   *redis.Client
	where    string // the server, without credentials
	channel  string
	timeout  time.Duration
	clock    clock
	history  history
	settings atomic.Pointer[settings]
	// statedSync is the URL's word for an appendfsync that the server does not show.
	statedSync string
	// watched means that Sentinels may promote a replica, even one that nodbot has not seen yet.
	watched bool

	life  context.Context
	stop  context.CancelFunc
	pulse sync.WaitGroup
	close func() error
}

var _ store.Backend = (*Backend)(nil)

// Open connects to the Redis that url names, and checks its version and permissions;
// see also Unfit. docs/storage.md lists the forms of url. ctx bounds only Open itself.
func Open(ctx context.Context, url string) (*Backend, error) {
	target, err := parseURL(url)
	if err != nil {
		return nil, fmt.Errorf("REDIS_URL %w", err)
	}
	silenceLibrary()
	b := &Backend{
		client: target.connect(), where: target.String(), timeout: target.timeout, watched: target.master != "",
		channel: keyPrefix + "notify:" + strconv.Itoa(target.db), // channels span databases
	}
	b.statedSync = target.options.Get("appendfsync")
	b.settings.Store(&settings{syncsLater: true})
	b.clock.start = time.Now()
	b.life, b.stop = context.WithCancel(context.Background())
	b.close = sync.OnceValue(b.client.Close)
	if err := b.inspect(ctx); err != nil {
		b.Close()
		return nil, err
	}
	b.pulse.Go(func() {
		every(b.life, pulseEvery, func() {
			_ = b.readSettings(b.life) // the last ones stand
			b.beat()
		})
	})
	b.pulse.Go(func() { every(b.life, time.Second, b.history.save) })
	return b, nil
}

func (b *Backend) inspect(ctx context.Context) error {
	args := []any{"open", b.channel, len(needed)}
	for _, command := range slices.Sorted(maps.Keys(needed)) {
		args = append(args, command, needed[command])
	}
	r, err := b.run(ctx, args...)
	if err != nil {
		return err
	}
	format := r.number()
	var denied []string
	for r.more() {
		denied = append(denied, r.text())
	}
	if len(denied) > 0 {
		return b.explain(fmt.Errorf("the user may not run %s; %s", strings.Join(denied, ", "), aclAdvice))
	}
	if err := store.CheckFormat(int(format)); err != nil {
		return b.explain(err)
	}
	if err := b.readSettings(ctx); err != nil {
		return err
	}
	b.beat()
	return nil
}

// Check implements store.Backend. It writes nothing.
func (b *Backend) Check(ctx context.Context) error {
	r, err := b.run(ctx, "probe")
	if err != nil {
		return err
	}
	if r.loss != nil {
		return r.loss
	}
	if r.text() == "alone" {
		return b.tooFewReplicas(r.number())
	}
	if err := b.readSettings(ctx); err != nil {
		return err
	}
	return b.Unfit()
}

// beat also keeps an idle process's clock right. If it fails, the next one does its work.
func (b *Backend) beat() { _, _ = b.run(b.life, "pulse", b.watched) }

// Now is the server's time, as of its last reply.
func (b *Backend) Now() time.Time { return b.clock.now() }

// Shared is true.
func (b *Backend) Shared() bool { return true }

// Close ends every Watch and closes the connections.
func (b *Backend) Close() error {
	b.stop()
	err := b.close()
	b.pulse.Wait()
	b.history.save()
	return err
}

func every(ctx context.Context, period time.Duration, fn func()) {
	for waits.Sleep(ctx, period) {
		fn()
	}
}
