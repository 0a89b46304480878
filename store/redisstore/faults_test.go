package redisstore_test

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"nodbot/store"
	"nodbot/store/storetest"
)

func TestDownOrHungThenBack(t *testing.T) {
	t.Parallel()
	server, ctx := storetest.StartRedis(t), t.Context()
	b := open(t, server.URL()+"?timeout=300ms")
	topics := make(chan string, 100)
	go b.Watch(ctx, func(topic string) { topics <- topic })
	<-topics
	eventually(t, func() error { return b.Commit(ctx, set("before")) })

	server.Kill()
	fails(t, b.Check(ctx), server.Addr(), false)
	fails(t, b.Commit(ctx, set("down")), "check that it is running", false)
	for len(topics) > 0 {
		<-topics
	}
	server.Start() // with no script loaded
	eventually(t, func() error { return b.Commit(ctx, set("after")) })
	has(t, b, "before", true)
	has(t, b, "down", false)
	if topic := <-topics; topic != "" {
		t.Errorf("Watch came back with %q", topic)
	}

	calm := open(t, server.URL()+patient)
	server.Pause()
	short, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	if err := calm.Commit(short, set("hung")); !errors.Is(err, store.ErrUnknown) || !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("a commit that was sent and never answered gave %v", err)
	}
	fails(t, b.Commit(ctx, store.Commit{Checks: []store.Check{{Key: "k"}}}), "no answer within 300ms", false)
	server.Resume()
	eventually(t, func() error { return b.Check(ctx) })
}

func TestAQuietWatchPingsAndStaysInItsDatabase(t *testing.T) {
	t.Parallel()
	server, topics := storetest.StartRedis(t), make(chan string, 100)
	b, other := open(t, server.URL()+patient), open(t, server.URL()+"/1"+patient)
	go b.Watch(t.Context(), func(topic string) { topics <- topic })
	<-topics
	awaitInfo(t, admin(t, server.Addr()), "cmdstat_ping")
	must(t, other.Commit(t.Context(), store.Commit{Notify: []string{"theirs"}}))
	must(t, b.Commit(t.Context(), store.Commit{Notify: []string{"ours"}}))
	if topic := <-topics; topic != "ours" {
		t.Errorf("heard %q", topic)
	}
}

func TestRefusalsAreCertainAndPass(t *testing.T) {
	tests := []struct {
		want       string
		start, end []any
	}{
		{"raise maxmemory", []any{"CONFIG", "SET", "maxmemory", 1}, []any{"CONFIG", "SET", "maxmemory", 0}},
		{"READONLY", []any{"REPLICAOF", "127.0.0.1", "{self}"}, []any{"REPLICAOF", "NO", "ONE"}},
		{"NOREPLICAS", []any{"CONFIG", "SET", "min-replicas-to-write", 1}, []any{"CONFIG", "SET", "min-replicas-to-write", 0}},
	}
	for _, tt := range tests {
		t.Run(tt.want, func(t *testing.T) {
			t.Parallel()
			server := storetest.StartRedis(t)
			b, do := open(t, server.URL()+"?timeout=500ms"), admin(t, server.Addr())
			if tt.start[2] == "{self}" {
				_, tt.start[2], _ = strings.Cut(server.Addr(), ":")
			}
			do(tt.start...)
			failsWith(t, tt.want, func() error { return b.Check(t.Context()) })
			failsWith(t, tt.want, func() error { return b.Commit(t.Context(), claim("refused")) })
			do(tt.end...)
			eventually(t, func() error { return errors.Join(b.Commit(t.Context(), set("k")), b.Check(t.Context())) })
			has(t, b, "refused", false)
		})
	}
}

func TestACommitWaitsOutLoading(t *testing.T) {
	t.Parallel()
	server := storetest.StartRedis(t, "--enable-debug-command", "yes", "--key-load-delay", "1000", "--loading-process-events-interval-bytes", "1024", "--rdbcompression", "no")
	b, do := server.Open(), admin(t, server.Addr())
	do("DEBUG", "POPULATE", 400, "filler", 1024)
	reloaded := make(chan any)
	go func() { defer close(reloaded); do("DEBUG", "RELOAD") }()
	eventually(t, func() error {
		must(t, b.Commit(t.Context(), set("k")))
		if !strings.Contains(do("INFO", "errorstats").(string), "LOADING") {
			return errors.New("no commit met LOADING")
		}
		return nil
	})
	<-reloaded
}

func TestAFullRedisStillExportsAndMakesRoom(t *testing.T) {
	server := storetest.StartRedis(t)
	b, do := server.Open(), admin(t, server.Addr())
	must(t, b.Commit(t.Context(), claim("k")))
	do("CONFIG", "SET", "maxmemory", 1)
	for _, err := range b.Snapshot(t.Context()) {
		must(t, err)
	}
	must(t, b.Commit(t.Context(), store.Commit{Writes: []store.Write{{Key: "k"}}}))
	has(t, b, "k", false)
	do("CONFIG", "SET", "maxmemory", 0, "maxmemory-policy", "allkeys-lru")
	fails(t, b.Check(t.Context()), "set it to noeviction", false)
}

func TestResends(t *testing.T) {
	server, ctx := storetest.StartRedis(t), t.Context()
	wire, direct, do := newRelay(t, server.Addr()), server.Open(), admin(t, server.Addr())
	b := open(t, "redis://"+wire.Addr().String()+patient)

	t.Run("a lost answer is given again", func(t *testing.T) {
		wire.onCommit.Store(new(func(request []byte) { wire.deliver(t, request) }))
		must(t, b.Commit(ctx, claim("once")))
		if entries, err := b.ReadLog(ctx, store.LogRange{}); err != nil || len(entries) != 1 {
			t.Errorf("log = %v, %v", entries, err)
		}
	})
	t.Run("a first send that arrives after the second was refused is refused too", func(t *testing.T) {
		must(t, direct.Commit(ctx, set("taken")))
		delayed := make(chan []byte, 1)
		wire.onCommit.Store(new(func(request []byte) { delayed <- request }))
		fails(t, b.Commit(ctx, claim("taken")), "has changed", false)
		must(t, direct.Commit(ctx, store.Commit{Writes: []store.Write{{Key: "taken"}}}))
		wire.deliver(t, <-delayed)
		has(t, b, "taken", false)
	})
	t.Run("a refusal of the resend leaves the first send open", func(t *testing.T) {
		wire.onCommit.Store(new(func([]byte) { do("CONFIG", "SET", "maxmemory", 1) }))
		fails(t, b.Commit(ctx, set("open")), "OOM", true)
		do("CONFIG", "SET", "maxmemory", 0)
	})
	t.Run("old ids are forgotten", func(t *testing.T) {
		do("ZADD", "{nodbot}:commits", 1, "old")
		must(t, b.Commit(ctx, set("k")))
		if n := do("ZCOUNT", "{nodbot}:commits", 0, 1); n != int64(0) {
			t.Errorf("%v expired ids remain", n)
		}
	})
}

func TestTheServersClockRules(t *testing.T) {
	b := open(t, storetest.StartRedis(t).URL()+patient)
	for _, skew := range []time.Duration{-time.Hour, time.Hour} {
		b.Skew(skew)
		c := set("k")
		c.Before = time.Now().Add(30 * time.Minute)
		must(t, b.Commit(t.Context(), c))
		if off := time.Until(b.Now()).Abs(); off > time.Minute {
			t.Errorf("after a skew of %s the clock is still %s off", skew, off)
		}
	}
}

func TestRevisionsOutliveLostData(t *testing.T) {
	server := storetest.StartRedis(t)
	b := server.Open()
	must(t, b.Commit(t.Context(), set("k")))
	old, err := b.Get(t.Context(), "k")
	must(t, err)
	must(t, b.Close())
	admin(t, server.Addr())("FLUSHALL")
	b = server.Open()
	must(t, b.Commit(t.Context(), set("k")))
	fails(t, b.Commit(t.Context(), store.Commit{Checks: []store.Check{{Key: "k", Revision: old.Revision}}}), "has changed", false)
}

func TestChecksAndIdlingWriteNothing(t *testing.T) {
	server := storetest.StartRedis(t)
	b, do := open(t, server.URL()+patient), admin(t, server.Addr())
	must(t, b.Commit(t.Context(), claim("k")))
	size := func() string { return regexp.MustCompile(`aof_current_size:\d+`).FindString(do("INFO").(string)) }
	before := size()
	must(t, b.Commit(t.Context(), store.Commit{Checks: []store.Check{{Key: "absent"}}, Replicated: true}))
	fails(t, b.Commit(t.Context(), claim("k")), "has changed", false)
	must(t, b.Check(t.Context()))
	b.Beat()
	if after := size(); after != before || before == "" {
		t.Errorf("%s became %s", before, after)
	}
}

func TestWhatADeadProcessLeftIsCleared(t *testing.T) {
	server, ctx := storetest.StartRedis(t), t.Context()
	b, dying, do := open(t, server.URL()+patient), server.Open(), admin(t, server.Addr())
	records := func(prefix string, then func() error) func(func(store.Item, error) bool) {
		return func(yield func(store.Item, error) bool) {
			for i := 0; i < 1001 && yield(store.Item{Record: &store.Record{Key: fmt.Sprint(prefix, i), Value: []byte("v")}}, nil); i++ {
				if i == 1000 {
					must(t, then())
				}
			}
		}
	}
	fails(t, dying.Restore(ctx, records("dead/", dying.Close)), "closed", false)
	has(t, b, "dead/0", false)
	must(t, b.Restore(ctx, records("live/", func() error { return nil })))
	has(t, b, "dead/0", false)

	must(t, b.Commit(ctx, claim("k")))
	var last error
	for item, err := range b.Snapshot(ctx) {
		if last = err; item.Record != nil && item.Record.Key == "k" {
			must(t, b.Commit(ctx, store.Commit{Writes: []store.Write{{Key: "live/999"}}, TrimLog: 1}))
			do("ZADD", "{nodbot}:snapshots", 1, do("ZRANGE", "{nodbot}:snapshots", 0, 0).([]any)[0]) // its lease runs out
			b.Beat()
			if left := do("EXISTS", "{nodbot}:saved", "{nodbot}:staged").(int64) + do("XLEN", "{nodbot}:log").(int64); left != 0 {
				t.Errorf("%d leftovers", left)
			}
		}
	}
	fails(t, last, "gave up the snapshot", false)
}

func startReplica(t *testing.T, primary *storetest.RedisServer, args ...string) *storetest.RedisServer {
	host, port, _ := strings.Cut(primary.Addr(), ":")
	return storetest.StartRedis(t, append(args, "--replicaof", host, port)...)
}

func TestReplicatedCommits(t *testing.T) {
	t.Parallel()
	primary, ctx := storetest.StartRedis(t), t.Context()
	replica, do := startReplica(t, primary), admin(t, primary.Addr())
	awaitInfo(t, do, "state=online")
	b, hasty := primary.Open(), open(t, primary.URL()+"?timeout=500ms")
	must(t, b.Commit(ctx, claim("confirmed")))
	if admin(t, replica.Addr())("HEXISTS", "{nodbot}:records", "confirmed") != int64(1) {
		t.Error("the replica lacks a confirmed commit")
	}
	fails(t, open(t, replica.URL()+patient).Unfit(), "it is a replica", false)

	replica.Pause()
	fails(t, hasty.Commit(ctx, claim("unconfirmed")), "", true)
	must(t, b.Commit(ctx, set("plain")))
	eventually(t, func() error { return hasty.Commit(ctx, decision("pause")) })
	replica.Kill()
	awaitInfo(t, do, "connected_slaves:0")
	fails(t, primary.Open().Commit(ctx, claim("alone")), "too few replicas", false)
	fails(t, b.Check(ctx), "HSET '{nodbot}:meta' replicas 0", false)
	has(t, b, "alone", false)
	must(t, b.Commit(ctx, decision("reject")))
	do("HSET", "{nodbot}:meta", "replicas", 0)
	must(t, b.Commit(ctx, claim("alone")))
}

func TestSentinelFailover(t *testing.T) {
	t.Parallel()
	primary, ctx := storetest.StartRedis(t), t.Context()
	replica := startReplica(t, primary)
	awaitInfo(t, admin(t, primary.Addr()), "state=online")
	host, port, _ := strings.Cut(primary.Addr(), ":")
	sentinel, dead := storetest.StartSentinel(t, "sentinel monitor main "+host+" "+port+" 1", "sentinel down-after-milliseconds main 500",
		"sentinel failover-timeout main 2000", "requirepass s3cret"), storetest.StartRedis(t)
	dead.Kill()
	url := "redis+sentinel://" + dead.Addr() + "," + sentinel.Addr()
	failsWith(t, "check the primary's name", func() error { return openError(t, url+"/other?sentinel_password=s3cret") })
	failsWith(t, "password in REDIS_URL", func() error { return openError(t, url+"/main?sentinel_password=s3cret2") })

	b := open(t, url+"/main/2?sentinel_password=s3cret")
	eventually(t, func() error { return b.Commit(ctx, decision("before")) })
	awaitInfo(t, admin(t, replica.Addr()), "db2:")
	primary.Kill()
	eventually(t, func() error { return b.Commit(ctx, set("after")) })
	has(t, b, "before", true)
	failsWith(t, "redis-cli -n 2 HSET", func() error { return b.Commit(ctx, claim("run")) })
	startReplica(t, replica)
	eventually(t, func() error { return b.Check(ctx) })
	must(t, open(t, url+"/main/2?sentinel_password=s3cret&timeout=30s").Commit(ctx, claim("run")))
}

func TestOnlyOneOfTwoPrimariesConfirmsAClaim(t *testing.T) {
	t.Parallel()
	for _, tt := range []struct{ stay, leave int }{{0, 2}, {1, 3}} {
		old, ctx := storetest.StartRedis(t), t.Context()
		var replicas []*storetest.RedisServer
		for range tt.stay + tt.leave {
			replicas = append(replicas, startReplica(t, old))
		}
		online := func(primary *storetest.RedisServer, want int) {
			do := admin(t, primary.Addr())
			eventually(t, func() error {
				if info := do("INFO", "replication").(string); strings.Count(info, "state=online") != want {
					return errors.New(info)
				}
				return nil
			})
		}
		online(old, len(replicas))
		must(t, old.Open().Commit(ctx, claim("before")))

		promoted := replicas[0]
		host, port, _ := strings.Cut(promoted.Addr(), ":")
		admin(t, promoted.Addr())("REPLICAOF", "NO", "ONE")
		for _, follower := range replicas[1:tt.leave] {
			admin(t, follower.Addr())("REPLICAOF", host, port)
		}
		online(old, tt.stay)
		online(promoted, tt.leave-1)
		must(t, promoted.Open().Commit(ctx, claim("run")))
		// A process that starts later has never seen the replicas itself.
		fails(t, old.Open().Commit(ctx, claim("run")), "too few replicas", false)
	}
}
