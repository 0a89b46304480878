package storetest

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/Shopify/toxiproxy/v2"
	"github.com/anishathalye/porcupine"
	"github.com/rs/zerolog"

	"nodbot/store"
	"nodbot/store/redisstore"
)

// state holds each key's value. Values are unique, so they stand in for revisions.
type state [3]string

type operation struct {
	get            int // the key to read, or -1 to scan, or -2 to commit
	checks, writes map[int]string
}

type result struct {
	seen              state
	conflict, unknown bool
}

func step(s state, op operation, r result) []any {
	holds, after := true, s
	for key, value := range op.checks {
		holds = holds && s[key] == value
	}
	for key, value := range op.writes {
		after[key] = value
	}
	switch {
	case op.get >= 0 && r.seen[op.get] == s[op.get], op.get == -1 && r.seen == s:
		return []any{s}
	case op.get != -2:
		return nil
	case r.unknown && holds:
		return []any{s, after}
	case r.unknown, r.conflict && !holds:
		return []any{s}
	case !r.conflict && holds:
		return []any{after}
	}
	return nil
}

func check(history []porcupine.Operation) porcupine.CheckResult {
	model := porcupine.NondeterministicModel{
		Init: func() []any { return []any{state{}} },
		Step: func(s, op, r any) []any { return step(s.(state), op.(operation), r.(result)) },
	}
	return porcupine.CheckOperationsTimeout(model.ToModel(), history, 2*time.Minute)
}

// client does random operations on what it last saw, and records them.
type client struct {
	backend store.Backend
	random  *rand.Rand
	known   [3]store.Record
	// applied says of each commit's log entry whether it must be there or must not.
	applied map[string]bool
}

func (c *client) do(t *testing.T, name string) (op operation, r result, err error) {
	switch op.get = c.random.IntN(7) - 4; {
	case op.get >= 0:
		var record store.Record
		if record, err = c.backend.Get(t.Context(), fmt.Sprint(op.get)); err == nil {
			c.known[op.get], r.seen[op.get] = record, string(record.Value)
		}
	case op.get == -1:
		var records []store.Record
		records, err = c.backend.Scan(t.Context(), store.Prefix(""))
		for _, record := range records {
			key := record.Key[0] - '0'
			c.known[key], r.seen[key] = record, string(record.Value)
		}
	default:
		op = operation{get: -2, checks: map[int]string{}, writes: map[int]string{}}
		var commit store.Commit
		for key, record := range c.known {
			if c.random.IntN(4) == 0 {
				op.checks[key] = string(record.Value)
				commit.Checks = append(commit.Checks, store.Check{Key: fmt.Sprint(key), Revision: record.Revision})
			}
			if value := [][]byte{[]byte(name), []byte(name), nil}[c.random.IntN(3)]; c.random.IntN(3) == 0 {
				op.writes[key] = string(value)
				commit.Writes, commit.Log = append(commit.Writes, store.Write{Key: fmt.Sprint(key), Value: value}), [][]byte{[]byte(name)}
			}
		}
		err = c.backend.Commit(t.Context(), commit)
		_, r.conflict = errors.AsType[*store.ConflictError](err)
		if r.unknown = errors.Is(err, store.ErrUnknown); !r.unknown && len(commit.Log) > 0 {
			c.applied[name] = err == nil
		}
		if r.conflict || r.unknown {
			err = nil
		}
	}
	return op, r, err
}

// race runs clients at once. before is called ahead of each operation, with their number so far.
func race(t *testing.T, b store.Backend, before func(n int64)) []porcupine.Operation {
	const operations = 100
	var clock, count atomic.Int64
	clients, histories := make([]client, 6), make([][]porcupine.Operation, 6)
	together(t, len(clients), func(id int) error {
		clients[id] = client{backend: b, random: rand.New(rand.NewPCG(3, uint64(id))), applied: map[string]bool{}}
		for i := range operations {
			before(count.Add(1))
			call := clock.Add(1)
			op, r, err := clients[id].do(t, fmt.Sprint(id, "/", i))
			end := clock.Add(1)
			if r.unknown {
				end = math.MaxInt64
			}
			if err == nil { // any other failure claims to have had no effect
				histories[id] = append(histories[id], porcupine.Operation{ClientId: id, Input: op, Output: r, Call: call, Return: end})
			}
		}
		return nil
	})
	logged := map[string]int{}
	for _, entry := range readLog(t, b, store.LogRange{}) {
		logged[string(entry.Value)]++
	}
	for _, c := range clients {
		for name, applied := range c.applied {
			if n := logged[name]; n > 1 || applied != (n == 1) {
				t.Errorf("commit %s reported applied=%v, and was applied %d times", name, applied, n)
			}
		}
	}
	history := slices.Concat(histories...)
	if len(history) < len(clients)*operations/2 {
		t.Fatalf("only %d operations got an answer", len(history))
	}
	return history
}

func TestHistoriesAreLinearizable(t *testing.T) {
	Each(t, func(t *testing.T, b store.Backend) {
		same(t, "verdict", check(race(t, b, func(int64) {})), porcupine.Ok)
	})
}

func TestTheCheckerCatchesAStoreThatIgnoresChecks(t *testing.T) {
	same(t, "verdict", check(race(t, unchecked{Bolt(t)}, func(int64) {})), porcupine.Illegal)
}

type unchecked struct{ store.Backend }

func (u unchecked) Commit(ctx context.Context, c store.Commit) error {
	c.Checks = nil
	return u.Backend.Commit(ctx, c)
}

func TestRedisIsLinearizableWhileConnectionsAreCut(t *testing.T) {
	proxy := toxiproxy.NewProxy(toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop()), "redis", "127.0.0.1:0", StartRedis(t).Addr())
	must(t, proxy.Start())
	t.Cleanup(proxy.Stop)
	// Replies linger in the proxy, so that a cut often loses the answer to an applied commit.
	_, err := proxy.Toxics.AddToxicJson(strings.NewReader(`{"type":"latency","stream":"downstream","attributes":{"latency":2,"jitter":2}}`))
	must(t, err)
	b, err := redisstore.Open(t.Context(), "redis://"+proxy.Listen+"?timeout=20s")
	must(t, err)
	t.Cleanup(func() { b.Close() })
	var cutting sync.Mutex
	same(t, "verdict", check(race(t, b, func(n int64) {
		if n%20 == 0 {
			cutting.Lock()
			defer cutting.Unlock()
			proxy.Stop()
			if err := proxy.Start(); err != nil {
				t.Error(err)
			}
		}
	})), porcupine.Ok)
}
