package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"nodbot/approvals/platform"
)

const (
	storeCheckTime = 2 * time.Second
	// shutdownTime is how long a request may go on once the last call has ended.
	shutdownTime = 30 * time.Second
)

// routes is what NODBOT_HTTP_ADDR serves.
func (a *app) routes() *http.ServeMux {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", a.serveReadiness)
	a.gateway.Register(mux)
	mux.HandleFunc("GET /metrics", a.serveMetrics)
	mux.Handle("/console", a.console)
	mux.Handle("/console/", a.console)
	for _, p := range a.platforms {
		if receiver, is := p.(interface{ Handler() http.Handler }); is && platform.Named(p.Name()).WebhookPath != "" {
			mux.Handle(platform.Named(p.Name()).WebhookPath, receiver.Handler())
		}
	}
	return mux
}

// serveHTTP serves until ctx ends, and then lets the requests under way finish. Those that wait
// for a running call have until drained is closed, and shutdownTime more.
func serveHTTP(ctx context.Context, drained <-chan struct{}, listener net.Listener, handler http.Handler, log *slog.Logger) error {
	server := &http.Server{
		Handler: handler, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute,
		ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelDebug),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	go func() {
		<-drained
		time.AfterFunc(shutdownTime, cancel)
	}()
	return errors.Join(server.Shutdown(ctx), server.Close())
}
