package redisstore

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"nodbot/store"
	"nodbot/store/waits"
)

const (
	aclAdvice     = "grant the keys, channels and commands that docs/storage.md lists"
	primaryAdvice = "point REDIS_URL at the primary, or at its Sentinels"
	loginAdvice   = "check the user and password in REDIS_URL"
)

// tooFewReplicas names a fix that is made on one server, since a setting of nodbot's would hold for an old primary too.
func (b *Backend) tooFewReplicas(online int64) error {
	return b.explain(fmt.Errorf("it has too few replicas to rule out a second primary, so no call starts; bring one back or, "+
		"if the others are gone for good, run on this primary: redis-cli -n %d HSET '%s' replicas %d", b.client.Options().DB, metaKey, online))
}

// refusal is an error that Redis gives before a script has written anything.
type refusal struct {
	prefix string
	passes bool // it may be over in a moment
	advice string
}

var refusals = []refusal{
	{"LOADING", true, "wait for it to load its data"},
	{"BUSY", true, "another client's script is blocking it"},
	{"READONLY", true, primaryAdvice},
	{"MASTERDOWN", true, primaryAdvice},
	{"NOSCRIPT", true, "try again"},
	{"max number of clients", true, "raise maxclients"},
	{"NOREPLICAS", false, "bring a replica back, or lower min-replicas-to-write"},
	{"OOM", false, "raise maxmemory, or shorten retention"},
	{"MISCONF", false, "free space on its disk"},
	{"NOAUTH", false, loginAdvice},
	{"Protocol error: unauthenticated", false, loginAdvice},
	{"WRONGPASS", false, loginAdvice},
	{"NOPERM", false, aclAdvice},
	{"MOVED", false, "use a Redis that is not in cluster mode"},
	{"CLUSTERDOWN", false, "use a Redis that is not in cluster mode"},
}

func refusalOf(err error) (refusal, bool) {
	i := slices.IndexFunc(refusals, func(r refusal) bool { return redis.HasErrorPrefix(err, r.prefix) })
	if i < 0 {
		return refusal{}, false
	}
	return refusals[i], true
}

// diagnose says whether another try could help, and what a person can do.
func diagnose(err error) (passes bool, advice string) {
	if r, refused := refusalOf(err); refused {
		return r.passes, r.advice
	}
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return false, "use the name in its certificate, and for a private CA add ?ca=FILE to REDIS_URL"
	}
	if errors.Is(err, redis.Nil) {
		return false, "check the primary's name in REDIS_URL" // only a Sentinel's empty answer gets here
	}
	if _, answered := errors.AsType[redis.Error](err); answered {
		return false, "check REDIS_URL and the server's settings"
	}
	if errors.Is(err, redis.ErrClosed) {
		return false, "the store was closed"
	}
	return true, "check that it is running, and that REDIS_URL has its address and starts with rediss only if it uses TLS"
}

// retry calls try until it succeeds, fails for good or has taken timeLimit.
func (b *Backend) retry(ctx context.Context, timeLimit time.Duration, try func(context.Context) error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	deadline := time.Now().Add(timeLimit)
	limited, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	var fault error
	for pause := 2 * time.Millisecond; ; pause = min(2*pause, 100*time.Millisecond) {
		err := try(limited)
		if err == nil {
			return nil
		}
		if time.Now().Before(deadline) {
			fault = err
		} else if fault == nil {
			fault = fmt.Errorf("no answer within %s", timeLimit)
		}
		if passes, _ := diagnose(err); !passes || !waits.Sleep(limited, pause) {
			break
		}
	}
	if ctx.Err() != nil {
		return b.explain(context.Cause(ctx))
	}
	passes, advice := diagnose(fault)
	// Redis quotes the arguments of a command that it does not know, and those of AUTH are secret.
	text, _, _ := strings.Cut(fault.Error(), ", with args")
	err := b.explain(fmt.Errorf("%s; %s", strings.TrimRight(text, ". "), advice))
	if passes {
		return store.Outage(err)
	}
	return err
}

func (b *Backend) explain(err error) error { return fmt.Errorf("%s: %w", b.where, err) }
