package main

import (
	"context"
	"log/slog"
	"net/http"

	"nodbot/approvals/audit"
	"nodbot/approvals/calls"
	"nodbot/cmd/nodbot/internal/metrics"
	"nodbot/store"
)

// measure has commits timed, and audit entries counted and logged. Call it before the store is used.
func (a *app) measure() {
	a.metrics = metrics.New()
	a.store.Backend = a.metrics.Timed(a.store.Backend)
	a.audit.Observe(func(e audit.Entry) {
		a.metrics.Count(e)
		if level, logged := callLogLevel(e); logged && a.log.Enabled(context.Background(), level) {
			attributes := []slog.Attr{slog.String("call", e.Call), slog.String("tool", e.Tool), slog.String("session", e.Session)}
			if e.Result != "" {
				attributes = append(attributes, slog.String("result", string(e.Result)))
			}
			a.log.LogAttrs(context.Background(), level, "call "+string(e.Event), attributes...)
		}
	})
}

// callLogLevel keeps calls that need nobody and go well out of the log, unless it is set to debug.
func callLogLevel(e audit.Entry) (level slog.Level, logged bool) {
	switch {
	case e.Event != audit.Requested && e.Event != audit.Decided && e.Event != audit.Finished:
		return 0, false
	case e.Result == audit.Unknown:
		return slog.LevelWarn, true
	case e.Result == audit.Auto, e.Result == audit.Succeeded, e.Result == audit.Released:
		return slog.LevelDebug, true
	}
	return slog.LevelInfo, true
}

// serveMetrics answers even while the store is down, which is when it is needed most.
func (a *app) serveMetrics(w http.ResponseWriter, r *http.Request) {
	if !a.monitors(r) {
		w.Header().Set("WWW-Authenticate", "Bearer")
		http.Error(w, "set NODBOT_METRICS_TOKEN, and send it as a bearer token", http.StatusUnauthorized)
		return
	}
	state := metrics.State{Version: version(), Platforms: map[string]bool{}, Servers: a.gate.Servers.Status()}
	faults := a.bot.Faults()
	for _, platform := range a.platforms {
		_, faulty := faults[platform.Name()]
		state.Platforms[platform.Name()] = !faulty
	}
	ctx, cancel := context.WithTimeout(r.Context(), storeCheckTime)
	defer cancel()
	state.StoreUp = a.store.Check(ctx) == nil && a.store.View(ctx, func(tx *store.Tx) error {
		state.Waiting, state.LongestWait = calls.Backlog(tx)
		return nil
	}) == nil
	w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	a.metrics.Write(w, state)
}
