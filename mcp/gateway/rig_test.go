package gateway_test

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"nodbot/approvals"
	"nodbot/approvals/audit"
	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/permissions"
	"nodbot/approvals/redact"
	"nodbot/cmd/nodbot/config"
	"nodbot/cmd/nodbot/testkit/mcptest"
	"nodbot/mcp"
	"nodbot/mcp/gateway"
	"nodbot/store"
	"nodbot/store/storetest"
	"nodbot/store/work"
)

const (
	ciToken    = "ci-token-0123456789abcdef"
	otherToken = "other-token-0123456789abcdef"
	teamChat   = "slack:C0OPS"
	deadline   = time.Minute
)

var quiet = slog.New(slog.DiscardHandler)

// team is what replicas share: a tool server, a store, and people who see cards.
type team struct {
	shown  sync.Map
	t      testing.TB
	server *mcptest.Server
	open   func() store.Backend
	cards  chan calls.Call
	runs   *agent
	rules  string
	rate   string
}

func newTeam(t testing.TB, rules string, tools ...mcptest.Tool) *team {
	if tools == nil {
		tools = []mcptest.Tool{{Name: "read", ReadOnly: true}, {Name: "write"}, {Name: "hidden"}}
	}
	return &team{
		t: t, server: mcptest.New(t, tools...), rules: rules, rate: "none", cards: make(chan calls.Call, 1000), runs: &agent{started: make(chan storedRun, 100)},
		open: sync.OnceValue(func() store.Backend { return storetest.Bolt(t) }),
	}
}

const usualRules = `[{match: db_read, level: auto, limit: none}, {match: db_write, level: manual}]`

func (tm *team) onRedis() *team {
	tm.open = storetest.StartRedis(tm.t).Open
	return tm
}

func (tm *team) config() *config.Config {
	tm.t.Helper()
	c, err := config.Parse("nodbot.yaml", fmt.Appendf(nil, `
chats: [%q]
people: {lead: {role: owner, ids: ["slack:U0LEAD"]}}
mcpServers: {db: {url: %q, type: http, enabled: true, mode: trusted, concurrent_calls: 64}}
policy: {tools: %s}
clients:
  ci: {token: %s, role: member, rate: %s}
  other: {token: %s, role: member}
`, teamChat, tm.server.URL, tm.rules, ciToken, tm.rate, otherToken), tm.t.TempDir(), func(string) (string, bool) { return "", false })
	must(tm.t, err)
	return c
}

// replica is one process's worth of nodbot.
type replica struct {
	*team
	URL     string
	gate    *approvals.Gate
	gateway *gateway.Gateway
	store   *store.Store
	audit   *audit.Log
	handler http.Handler
	// touches counts reads and commits, from whatever cause.
	touches *atomic.Int64
	drain   func()
}

type counted struct {
	store.Backend
	touches *atomic.Int64
}

func (c counted) Get(ctx context.Context, key string) (store.Record, error) {
	c.touches.Add(1)
	return c.Backend.Get(ctx, key)
}

func (c counted) Commit(ctx context.Context, commit store.Commit) error {
	c.touches.Add(1)
	return c.Backend.Commit(ctx, commit)
}

func (tm *team) start(patience time.Duration) *replica {
	c, redactor := tm.config(), redact.New(ciToken, otherToken)
	r := &replica{team: tm, touches: new(atomic.Int64)}
	r.store = store.New(counted{tm.open(), r.touches})
	r.audit = audit.NewLog(r.store, []byte("key"), redactor)
	worker, pool := work.New(r.store, quiet), mcp.New(mcp.Options{Servers: c.Servers, Log: quiet})
	r.gate = approvals.New(approvals.Options{Store: r.store, Worker: worker, Tools: pool, Policy: c.Policy, Audit: r.audit, Redactor: redactor, Log: quiet})
	r.gate.Observe(onlooker{tm.cards, &tm.shown})
	r.gateway = gateway.New(gateway.Options{
		Gate: r.gate, Store: r.store, Redactor: redactor, Log: quiet, Runs: runs{tm.runs, worker}, Patience: cmp.Or(patience, deadline),
	})
	r.gateway.SetTokens(c.ClientTokens)
	mux := http.NewServeMux()
	r.gateway.Register(mux)
	server := httptest.NewServer(mux)
	r.URL, r.handler = server.URL, mux

	working, stopWork := context.WithCancel(context.Background())
	serving, stopServing := context.WithCancel(context.Background())
	var workers, gateways sync.WaitGroup
	workers.Go(func() { worker.Run(working) })
	gateways.Go(func() { r.gateway.Run(serving) })
	r.drain = func() {
		stopServing()
		gateways.Wait()
	}
	tm.t.Cleanup(func() {
		r.drain()
		server.Close()
		stopWork()
		pool.Close()
		workers.Wait()
	})
	return r
}

type onlooker struct {
	cards chan calls.Call
	// shown holds the ids of the cards so far.
	shown *sync.Map
}

func (o onlooker) CallChanged(tx *store.Tx, call calls.Call) {
	if call.State == calls.Pending && len(call.Votes) == 0 {
		shown := call
		tx.AfterCommit(func() {
			if _, before := o.shown.LoadOrStore(shown.ID, true); !before {
				o.cards <- shown
			}
		})
	}
}
func (onlooker) TurnSettled(*store.Tx, calls.Session, string)   {}
func (onlooker) Remind(*store.Tx, calls.Call)                   {}
func (onlooker) Announce(*store.Tx, calls.Session, msg.Message) {}

func (onlooker) Unposted(*store.Tx, string) bool          { return false }
func (onlooker) Members(context.Context, string) []string { return nil }

func (tm *team) card() calls.Call {
	tm.t.Helper()
	return receive(tm.t, tm.cards)
}

// expect checks how many cards nobody has looked at, and how many calls have reached the server.
func (tm *team) expect(cards, runs int) {
	tm.t.Helper()
	if len(tm.cards) != cards || len(tm.server.Calls()) != runs {
		tm.t.Fatalf("%d more cards and %d runs, want %d and %d", len(tm.cards), len(tm.server.Calls()), cards, runs)
	}
}

// lead acts in the chat, on ci's session.
func (r *replica) lead(act func(*store.Tx, calls.Caller) error) {
	r.t.Helper()
	by := calls.Caller{Actor: r.gate.Policy().Identify("slack:U0LEAD", ""), Session: calls.Session{Chat: teamChat, Client: "ci"}}
	must(r.t, r.store.Update(context.Background(), func(tx *store.Tx) error { return act(tx, by) }))
}

func (r *replica) approve(id string) {
	r.t.Helper()
	r.lead(func(tx *store.Tx, by calls.Caller) error { return second(r.gate.Approve(tx, by, id)) })
}

func (r *replica) reject(id, note string) {
	r.t.Helper()
	r.lead(func(tx *store.Tx, by calls.Caller) error { return second(r.gate.Reject(tx, by, id, note)) })
}

func (r *replica) allow(a permissions.GrantRequest) {
	r.t.Helper()
	r.lead(func(tx *store.Tx, by calls.Caller) error { return second(r.gate.Grant(tx, by, a)) })
}

func second[T any](_ T, err error) error { return err }

// exchange is one HTTP request, whose messages arrive as they are sent.
type exchange struct {
	t        testing.TB
	opened   chan *http.Response
	messages chan string
	hangUp   func()
}

func (r *replica) send(method, route, token, body string, headers ...string) *exchange {
	ctx, cancel := context.WithCancel(context.Background())
	r.t.Cleanup(cancel)
	e := &exchange{r.t, make(chan *http.Response, 1), make(chan string, 100), cancel}
	request, err := http.NewRequestWithContext(ctx, method, r.URL+route, strings.NewReader(body))
	must(r.t, err)
	request.Header.Set("Accept", "application/json, text/event-stream")
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = cmp.Or(request.Header.Get("Host"), request.Host)
	go func() {
		defer close(e.messages)
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return
		}
		defer response.Body.Close()
		e.opened <- response
		if response.Header.Get("Content-Type") != "text/event-stream" {
			all, _ := io.ReadAll(response.Body)
			e.messages <- string(all)
			return
		}
		for lines := bufio.NewScanner(response.Body); lines.Scan(); {
			if data, found := strings.CutPrefix(lines.Text(), "data: "); found {
				e.messages <- data
			}
		}
	}()
	return e
}

func (e *exchange) status() int {
	e.t.Helper()
	return receive(e.t, e.opened).StatusCode //nolint:bodyclose // the exchange closes it
}

func (e *exchange) header(name string) string {
	e.t.Helper()
	return receive(e.t, e.opened).Header.Get(name) //nolint:bodyclose // the exchange closes it
}

func (e *exchange) next() string {
	e.t.Helper()
	return receive(e.t, e.messages)
}

// answer passes over notifications.
func (e *exchange) answer() string {
	e.t.Helper()
	for {
		if message := e.next(); !strings.Contains(message, `"method":"notifications/`) {
			return message
		}
	}
}

func rpc(method, params string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":%q,"params":%s}`, method, params)
}

func (r *replica) post(token, body string, headers ...string) *exchange {
	return r.send(http.MethodPost, "/mcp", token, body, headers...)
}

func (r *replica) call(token, tool, arguments string, headers ...string) *exchange {
	return r.post(token, rpc("tools/call", fmt.Sprintf(`{"name":%q,"arguments":%s,"_meta":{"progressToken":"p"}}`, tool, arguments)), headers...)
}

// startWaiting starts a call of db_write, and returns once the gateway waits for it.
func (r *replica) startWaiting(token, arguments string, headers ...string) *exchange {
	r.t.Helper()
	e := r.call(token, "db_write", arguments, headers...)
	holds(r.t, e.next(), `"notifications/progress"`, `"progressToken":"p"`, "Waiting for approval")
	return e
}

func (r *replica) log() (entries []audit.Entry) {
	r.t.Helper()
	for entry, err := range r.audit.Read(context.Background(), audit.Filter{}) {
		must(r.t, err)
		entries = append(entries, entry)
	}
	return entries
}

func receive[T any](t testing.TB, from <-chan T) T {
	t.Helper()
	select {
	case value := <-from:
		return value
	case <-time.After(deadline):
		t.Fatal("nothing came")
		panic("unreachable")
	}
}

func holds(t testing.TB, got string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if unwanted, absent := strings.CutPrefix(want, "!"); absent == strings.Contains(got, unwanted) {
			t.Fatalf("want %s in %.2000s", want, got)
		}
	}
}

func equal[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got %v, want %v", got, want)
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
