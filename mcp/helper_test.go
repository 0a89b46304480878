package mcp

import (
	"context"
	"encoding/json"
	"log/slog"
	"strings"
	"testing"
	"time"

	"nodbot/approvals/tools"
	"nodbot/cmd/nodbot/testkit/mcptest"
	"nodbot/store"
	"nodbot/store/storetest"
)

const patience = 90 * time.Second

var remoteTransports = []Transport{HTTP, SSE, WebSocket}

func settings(name string, kind Transport) Server {
	s := Defaults
	s.Name, s.Enabled, s.Transport, s.ConnectTimeout = name, true, kind, patience
	return s
}

func at(name string, kind Transport, url string) Server {
	s := settings(name, kind)
	s.URL = url
	return s
}

func scripted(name string, kind Transport, server *mcptest.Server) Server {
	return at(name, kind, map[Transport]string{HTTP: server.URL, SSE: server.SSEURL, WebSocket: server.WSURL}[kind])
}

func command(name, program string, args ...string) Server {
	s := settings(name, Stdio)
	s.Command, s.Args = program, args
	return s
}

func newStore(t *testing.T) *store.Store { return store.New(storetest.Bolt(t)) }

// testPool is a Pool with short delays, whose methods fail the test.
type testPool struct {
	*Pool
	t       testing.TB
	notices chan Notice
}

func newPool(t testing.TB, servers ...Server) testPool {
	return newPoolWith(t, Options{Servers: servers})
}

func newPoolWith(t testing.TB, options Options) testPool {
	notices := make(chan Notice, 100)
	options.OnNotice = func(n Notice) { notices <- n }
	if options.Log == nil {
		options.Log = slog.New(slog.DiscardHandler)
	}
	p := newTimed(options, timing{catalogWait: patience, firstDelay: 10 * time.Millisecond, maxDelay: time.Minute})
	t.Cleanup(p.Close)
	return testPool{p, t, notices}
}

func (p testPool) context() context.Context {
	ctx, cancel := context.WithTimeout(p.t.Context(), patience)
	p.t.Cleanup(cancel)
	return ctx
}

func (p testPool) reserve(name string) (tools.Slot, tools.Tool) {
	p.t.Helper()
	server, _, _ := strings.Cut(name, "_")
	slot, err := p.Reserve(p.context(), server, "", true, nil)
	if err != nil {
		p.t.Fatal(err)
	}
	p.t.Cleanup(slot.Release)
	tool, ok := slot.Tool(name)
	if !ok {
		p.t.Fatalf("the connection has no tool %s", name)
	}
	return slot, tool
}

func (p testPool) try(name, arguments string, opts tools.CallOptions) (tools.Result, error) {
	p.t.Helper()
	slot, tool := p.reserve(name)
	defer slot.Release()
	return slot.Call(p.context(), tool, json.RawMessage(arguments), opts)
}

func (p testPool) call(name, arguments string) tools.Result {
	p.t.Helper()
	result, err := p.try(name, arguments, tools.CallOptions{})
	if err != nil || result.IsError {
		p.t.Fatalf("%s: %v %s", name, err, result.Text())
	}
	return result
}

func (p testPool) names() string { return names(p.Catalog(p.context())) }

func names(catalog tools.Catalog) string {
	var all []string
	for _, tool := range catalog.Tools {
		all = append(all, tool.Name)
	}
	return strings.Join(all, ",")
}

func (p testPool) status(server string) tools.ServerStatus {
	return p.currentMembers()[server].status()
}

// await returns once holds does, which it asks again at each change of the server.
func (p testPool) await(server, what string, holds func() bool) {
	p.t.Helper()
	m, deadline := p.currentMembers()[server], time.After(patience)
	for {
		m.mu.Lock()
		changed := m.changed
		m.mu.Unlock()
		if holds() {
			return
		}
		select {
		case <-changed:
		case <-deadline:
			p.t.Fatalf("still waiting for %s: %+v", what, p.status(server))
		}
	}
}

func (p testPool) awaitState(server string, state tools.ServerState) {
	p.t.Helper()
	p.await(server, string(state), func() bool { return p.status(server).State == state })
}

func receive[T any](t testing.TB, from <-chan T) T {
	t.Helper()
	select {
	case value := <-from:
		return value
	case <-time.After(patience):
		t.Fatal("nothing arrived")
		panic("unreachable")
	}
}

// eventually is for what another process does, which sends no event.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	tick, deadline := time.NewTicker(20*time.Millisecond), time.After(patience)
	defer tick.Stop()
	for !holds() {
		select {
		case <-tick.C:
		case <-deadline:
			t.Fatalf("still waiting for %s", what)
		}
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s = %v, want %v", what, got, want)
	}
}

func contains(t testing.TB, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Fatalf("%q lacks %q", text, want)
		}
	}
}

func message(t testing.TB, err error) string {
	t.Helper()
	if err == nil {
		t.Fatal("there was no error")
	}
	return err.Error()
}

func onEach(t *testing.T, kinds []Transport, test func(*testing.T, Transport)) {
	t.Parallel()
	for _, kind := range kinds {
		t.Run(string(kind), func(t *testing.T) { test(t, kind) })
	}
}
