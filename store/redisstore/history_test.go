package redisstore_test

import (
	"iter"
	"testing"

	"nodbot/store"
	"nodbot/store/storetest"
)

func decision(key string) store.Commit {
	c := set(key)
	c.Log = [][]byte{[]byte(key)}
	return c
}

func exported(t *testing.T, b store.Backend) iter.Seq2[store.Item, error] {
	var items []store.Item
	for item, err := range b.Snapshot(t.Context()) {
		must(t, err)
		items = append(items, item)
	}
	return func(yield func(store.Item, error) bool) {
		for _, item := range items {
			if !yield(item, nil) {
				return
			}
		}
	}
}

func TestLostDataStopsEveryProcessUntilAnImport(t *testing.T) {
	for _, tt := range []struct {
		name, want               string
		empty, restart, newcomer bool
	}{
		{name: "emptied", want: "came back empty", empty: true},
		{name: "emptied while the bot was down", want: "came back empty", empty: true, restart: true},
		{name: "emptied, and used by a new replica", want: "came back empty", empty: true, newcomer: true},
		{name: "older", want: "back in time"},
		{name: "older while the bot was down", want: "back in time", restart: true},
		{name: "older, and used by a new replica", want: "back in time", newcomer: true},
	} {
		t.Run(tt.name, func(t *testing.T) {
			server, dir, ctx := storetest.StartRedis(t, "--enable-debug-command", "yes"), t.TempDir(), t.Context()
			b, do := open(t, server.URL()+patient), admin(t, server.Addr())
			b.Remember(dir)
			blank := exported(t, b)
			must(t, b.Commit(ctx, decision("request")))
			do("SAVE")
			must(t, b.Commit(ctx, decision("pause")))
			if tt.restart {
				must(t, b.Close())
			}
			if tt.empty {
				do("FLUSHALL")
			} else {
				do("DEBUG", "RELOAD", "NOSAVE")
			}
			if tt.newcomer {
				newcomer := server.Open()
				for range 5 {
					must(t, newcomer.Commit(ctx, set("other")))
				}
			}
			if tt.restart {
				b = open(t, server.URL()+patient)
				b.Recall(dir)
			}

			fails(t, b.Commit(ctx, claim("run")), tt.want, false)
			command := open(t, server.URL()+patient)
			for _, b := range []store.Backend{b, command} {
				_, getErr := b.Get(ctx, "pause")
				_, scanErr := b.Scan(ctx, store.Prefix(""))
				_, logErr := b.ReadLog(ctx, store.LogRange{})
				for _, err := range []error{getErr, scanErr, logErr, b.Check(ctx), b.Commit(ctx, set("k")), b.Commit(ctx, store.Commit{})} {
					fails(t, err, tt.want, false)
				}
			}

			if !tt.empty {
				fails(t, command.Restore(ctx, blank), "more of the log", false)
			}
			must(t, command.Restore(ctx, exported(t, command)))
			fails(t, b.Check(ctx), "restart nodbot", false)
			must(t, b.Close())
			b = open(t, server.URL()+patient)
			b.Recall(dir)
			must(t, b.Commit(ctx, claim("run")))
			has(t, b, "request", !tt.empty)
		})
	}
}

func TestAFailoverMayLoseWhatDecidedNothing(t *testing.T) {
	t.Parallel()
	primary, ctx := storetest.StartRedis(t, "--enable-debug-command", "yes"), t.Context()
	replica, do := startReplica(t, primary), admin(t, primary.Addr())
	awaitInfo(t, do, "state=online")
	b := primary.Open()
	must(t, b.Commit(ctx, decision("pause")))
	if admin(t, replica.Addr())("HEXISTS", "{nodbot}:records", "pause") != int64(1) {
		t.Error("the replica lacks a decision")
	}
	awaitInfo(t, do, "rdb_bgsave_in_progress:0")
	do("SAVE")
	must(t, b.Commit(ctx, set("lease")))
	do("DEBUG", "RELOAD", "NOSAVE")
	must(t, b.Check(ctx))
}
