//go:build faults

package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"nodbot/store"
	"nodbot/store/work"
)

// faultyBackend names each commit in the log, and obeys these variables:
//
//	NODBOT_FAULT_CRASH="after 2 card"  kill -9 before or after the second commit of that name
//	NODBOT_FAULT_DOUBT=started         commits of that name are applied, and reported as unknown
//	NODBOT_FAULT_AHEAD=48h             the store's clock is that far ahead
type faultyBackend struct {
	store.Backend
	crash, doubt string
	ahead        time.Duration

	mu      sync.Mutex
	applied map[string]int // by name
}

func withFaults(backend store.Backend) store.Backend {
	ahead, _ := time.ParseDuration(os.Getenv("NODBOT_FAULT_AHEAD")) // unset is zero
	return &faultyBackend{
		Backend: backend, ahead: ahead, applied: map[string]int{},
		crash: os.Getenv("NODBOT_FAULT_CRASH"), doubt: os.Getenv("NODBOT_FAULT_DOUBT"),
	}
}

func (b *faultyBackend) Now() time.Time { return b.Backend.Now().Add(b.ahead) }

// Commit takes one at a time, so that no other slips in between a commit and its crash.
func (b *faultyBackend) Commit(ctx context.Context, c store.Commit) error {
	name := nameOf(c)
	if name == "" {
		return b.Backend.Commit(ctx, c)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.crashAt("before", b.applied[name]+1, name)
	if err := b.Backend.Commit(ctx, c); err != nil {
		return err
	}
	b.applied[name]++
	slog.Info("committed", "name", name)
	b.crashAt("after", b.applied[name], name)
	if name == b.doubt {
		return store.ErrUnknown
	}
	return nil
}

func (b *faultyBackend) crashAt(side string, n int, name string) {
	if b.crash == fmt.Sprint(side, " ", n, " ", name) {
		_ = syscall.Kill(os.Getpid(), syscall.SIGKILL) // a process may always signal itself
		select {}
	}
}

// nameOf names a commit for the events that it logs, or else the tables that it writes, or else its tasks.
func nameOf(c store.Commit) string {
	var events, tables, tasks []string
	for _, data := range c.Log {
		var entry struct{ Event string }
		_ = json.Unmarshal(data, &entry) // what has no event adds nothing to the name
		events = append(events, entry.Event)
	}
	for _, w := range c.Writes {
		switch table, rest, _ := strings.Cut(strings.TrimPrefix(w.Key, work.Keys), "/"); table {
		case "due", "aged":
		case "task":
			kind, _, _ := strings.Cut(rest, "/")
			tasks = append(tasks, "task/"+kind)
		default:
			tables = append(tables, table)
		}
	}
	for _, parts := range [][]string{events, tables, tasks} {
		if len(parts) > 0 {
			return strings.Join(slices.Compact(parts), "+")
		}
	}
	return ""
}
