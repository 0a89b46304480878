package main

import (
	"context"
	"iter"
	"log/slog"
	"os"
	"time"

	"nodbot/approvals"
	"nodbot/approvals/policy"
	"nodbot/approvals/redact"
	"nodbot/bot/agent"
	"nodbot/cmd/nodbot/config"
	"nodbot/mcp"
	"nodbot/store"
	"nodbot/store/work"
)

// inspection is a gate that is only asked what it would do. Its worker never runs, so no tool does.
type inspection struct {
	store *store.Store
	pool  *mcp.Pool
	gate  *approvals.Gate
}

// inspect starts no server yet. Close the pool when done.
func inspect(cfg *config.Config, servers []mcp.Server, backend store.Backend, redactor *redact.Redactor) inspection {
	quiet := slog.New(slog.DiscardHandler)
	for i, server := range servers {
		// The files server would create its root, and has the same tools on any.
		if _, err := os.Stat(server.Root); server.Transport == mcp.BuiltIn && !server.Shell && os.IsNotExist(err) {
			servers[i].Root, servers[i].Hidden = os.TempDir(), nil
		}
		servers[i].ReconnectMaxRetries = 0
	}
	in := inspection{store: keyedStore(backend, cfg.Env)}
	in.pool = mcp.New(mcp.Options{
		Servers: servers, Store: in.store, Reserved: agent.OwnTools, Version: version(), Log: quiet,
		Scrub: redactor.Text, OnSecret: func(secret string) { redactor.Add(secret) },
	})
	in.gate = approvals.New(approvals.Options{
		Store: in.store, Worker: work.New(in.store, quiet), Tools: in.pool, Policy: cfg.Policy, Redactor: redactor, Log: quiet,
	})
	return in
}

// anyoneWith is a requester who has the role and is no listed person, as a schedule is.
func anyoneWith(role string) policy.Actor {
	return policy.Actor{Name: policy.SchedulePrefix + "command line", Role: role}
}

// noStore stands in where there is no store to read: it holds nothing, and keeps nothing.
type noStore struct{}

func (noStore) Get(_ context.Context, key string) (store.Record, error) {
	return store.Record{Key: key}, nil
}
func (noStore) Scan(context.Context, store.Range) ([]store.Record, error)         { return nil, nil }
func (noStore) ReadLog(context.Context, store.LogRange) ([]store.LogEntry, error) { return nil, nil }
func (noStore) Commit(context.Context, store.Commit) error                        { return nil }
func (noStore) Restore(context.Context, iter.Seq2[store.Item, error]) error       { return errNoData }
func (noStore) Watch(ctx context.Context, _ func(string))                         { <-ctx.Done() }
func (noStore) Now() time.Time                                                    { return time.Now() }
func (noStore) Check(context.Context) error                                       { return nil }
func (noStore) Shared() bool                                                      { return false }
func (noStore) Close() error                                                      { return nil }

func (noStore) Snapshot(context.Context) iter.Seq2[store.Item, error] {
	return func(func(store.Item, error) bool) {}
}
