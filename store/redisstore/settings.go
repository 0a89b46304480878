package redisstore

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"
)

// settings is what the server's set-up means for a write.
type settings struct {
	// unfit says why an acknowledged write could be lost, whatever nodbot waits for.
	unfit error
	// syncsLater means that a write is on disk only after WAITAOF.
	syncsLater bool
	replicas   int
}

// keepsAll reports whether all that the server has answered outlives it.
func (s *settings) keepsAll() bool { return s.unfit == nil && !s.syncsLater && s.replicas == 0 }

// Unfit names the server's setting under which a call could run twice, if there is one.
// While there is, nothing can be logged, so nothing is decided or run; an export works.
func (b *Backend) Unfit() error { return b.settings.Load().unfit }

// readSettings is repeated with each pulse, since a restart or a failover can bring other ones.
func (b *Backend) readSettings(ctx context.Context) error {
	return b.retry(ctx, b.timeout, func(ctx context.Context) error {
		// Hosted servers allow INFO where they refuse CONFIG.
		info := b.client.InfoMap(ctx)
		if info.Err() != nil {
			return info.Err()
		}
		var s settings
		s.replicas, _ = strconv.Atoi(info.Item("Replication", "connected_slaves"))
		unfit, err := b.judge(ctx, info, &s)
		if err != nil {
			return err
		}
		if unfit != "" {
			s.unfit = b.explain(errors.New(unfit))
		}
		b.settings.Store(&s)
		return nil
	})
}

func (b *Backend) judge(ctx context.Context, info *redis.InfoCmd, s *settings) (unfit string, fault error) {
	const risk = "so a crash could lose the record that a call ran, and it could run twice"
	// The volatile policies evict only keys that expire, and none of nodbot's does.
	switch policy := info.Item("Memory", "maxmemory_policy"); {
	case info.Item("Replication", "role") != "master":
		return "it is a replica; " + primaryAdvice, nil
	case policy != "noeviction" && !strings.HasPrefix(policy, "volatile-"):
		return fmt.Sprintf("maxmemory-policy is %q, which may drop waiting calls; set it to noeviction", policy), nil
	case info.Item("Persistence", "aof_enabled") != "1":
		return "appendonly is off, " + risk + "; set appendonly yes and appendfsync always", nil
	}
	// refused tells a command that this server or user lacks from one that did not get through.
	refused := func(err error) bool {
		if passes, _ := diagnose(err); err != nil && passes {
			fault = err
		}
		return err != nil
	}
	config, err := b.client.ConfigGet(ctx, "*appendfsync*").Result()
	mode := config["appendfsync"]
	if refused(err) || mode == "" {
		mode = b.statedSync
	}
	s.syncsLater = mode != "always"
	switch {
	case config["no-appendfsync-on-rewrite"] == "yes":
		unfit = "no-appendfsync-on-rewrite is yes, " + risk + "; set it to no"
	case s.replicas > 0 && refused(b.client.Wait(ctx, 0, 0).Err()):
		unfit = "it has replicas but refuses WAIT, so a call could run twice after a failover; allow WAIT"
	case mode == "no":
		unfit = "appendfsync is no, " + risk + "; set appendfsync always"
	case mode == "always" || !refused(b.client.Do(ctx, "waitaof", 0, 0, 1).Err()):
	case mode == "":
		unfit = "it shows no appendfsync and refuses WAITAOF, " + risk +
			"; allow CONFIG GET or WAITAOF (Redis 7.2), or if you know it to be so, add ?appendfsync=always to REDIS_URL"
	default:
		unfit = "appendfsync is " + mode + ", " + risk + "; set appendfsync always, or use Redis 7.2 or later and allow WAITAOF"
	}
	return unfit, fault
}
