// Package gateway lets other agents ask the gate: as an MCP server, through a
// hook, and by starting runs of nodbot's own agent.
//
// Invariants:
//   - It reaches tools only through the gate, and decides nothing itself.
//   - A request is a client's by its token alone, and touches only that client's calls and runs.
//   - A request that is turned away for its origin, token or size reaches neither the store nor a chat.
//   - Nothing that a later request needs is kept in the process, so any replica can answer it.
//   - A server's definitions and results are passed on as it wrote them, as far as the client's revision can take that.
package gateway

import (
	"cmp"
	"context"
	"encoding/json"
	"log/slog"
	"net/http"
	"sync/atomic"
	"time"

	"nodbot/approvals"
	"nodbot/approvals/redact"
	"nodbot/store"
)

// defaultPatience leaves room under the minute that most clients and load balancers wait.
const defaultPatience = 45 * time.Second

// Options are what a Gateway is made of.
type Options struct {
	Gate     *approvals.Gate
	Store    *store.Store
	Redactor *redact.Redactor
	Log      *slog.Logger
	// Runs starts turns of nodbot's own agent.
	Runs Runs
	// Version is nodbot's, as clients are told it.
	Version string
	// Patience is how long one request waits for people, unless its client is known to wait longer. Zero means 45 seconds.
	Patience time.Duration
}

// Gateway serves the clients' routes.
type Gateway struct {
	gate     *approvals.Gate
	store    *store.Store
	redactor *redact.Redactor
	log      *slog.Logger
	runs     Runs
	version  string
	patience time.Duration
	started  time.Time

	credentials atomic.Pointer[[]*credential]
	strangers   strangers
	calls       cancellable
	// draining is closed once nodbot is stopping.
	draining chan struct{}
}

// New returns a gateway that lets nobody in until SetTokens.
func New(o Options) *Gateway {
	g := &Gateway{
		gate: o.Gate, store: o.Store, redactor: o.Redactor, log: o.Log, runs: o.Runs,
		version: cmp.Or(o.Version, "dev"), patience: cmp.Or(o.Patience, defaultPatience),
		started: o.Store.Now(), draining: make(chan struct{}),
	}
	g.credentials.Store(new([]*credential))
	return g
}

// Register adds the routes. While there are no clients, each answers 404.
func (g *Gateway) Register(mux *http.ServeMux) {
	mux.Handle("/mcp", g.guard(g.serveMCP))
	mux.Handle("/mcp/{$}", g.guard(g.serveMCP))
	mux.Handle("/v1/hook", g.guard(only(http.MethodPost, g.serveHook)))
	mux.Handle("/v1/runs", g.guard(only(http.MethodPost, g.startRun)))
	mux.Handle("/v1/runs/{id}", g.guard(only(http.MethodGet, g.showRun)))
}

// Run hears other replicas until ctx ends. From then on new requests get 503,
// those that wait for people are told to come back, and running calls finish.
func (g *Gateway) Run(ctx context.Context) {
	defer close(g.draining)
	if g.store.Shared() {
		g.store.Watch(ctx, g.calls.cancel)
	}
	<-ctx.Done()
}

func (g *Gateway) isDraining() bool {
	select {
	case <-g.draining:
		return true
	default:
		return false
	}
}

func only(method string, next route) route {
	return func(w http.ResponseWriter, r *request) {
		if r.Method != method {
			w.Header().Set("Allow", method)
			refuse(w, http.StatusMethodNotAllowed, "this route takes only "+method)
			return
		}
		next(w, r)
	}
}

func refuse(w http.ResponseWriter, status int, cause string) {
	writeJSON(w, status, encode(struct {
		Error string `json:"error"`
	}{cause}))
}

func writeJSON(w http.ResponseWriter, status int, body json.RawMessage) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	defer limitWrite(w)()
	w.WriteHeader(status)
	_, _ = w.Write(body) // a client that has gone needs no answer
}

// limitWrite keeps a client that has stopped reading from holding a request open.
func limitWrite(w http.ResponseWriter) (lift func()) {
	control := http.NewResponseController(w)
	_ = control.SetWriteDeadline(time.Now().Add(transferTime))
	return func() { _ = control.SetWriteDeadline(time.Time{}) }
}
