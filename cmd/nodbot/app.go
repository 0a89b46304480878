package main

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"nodbot/approvals"
	"nodbot/approvals/audit"
	"nodbot/approvals/redact"
	"nodbot/bot"
	"nodbot/bot/agent"
	"nodbot/bot/chat"
	"nodbot/bot/web/console"
	"nodbot/cmd/nodbot/config"
	"nodbot/cmd/nodbot/internal/metrics"
	"nodbot/mcp"
	"nodbot/mcp/files"
	"nodbot/mcp/gateway"
	"nodbot/store"
	"nodbot/store/work"
)

// app is the running product, whether for serve or for the demo.
type app struct {
	log       *slog.Logger
	redactor  *redact.Redactor
	store     *store.Store
	platforms []chat.Platform
	signals   <-chan os.Signal
	listening *net.TCPAddr // nil if serve has no port
	// load reads the config afresh, and model makes the model for its settings.
	load  func() (*config.Config, error)
	model func(agent.Settings) agent.Model

	config  atomic.Pointer[config.Config]
	worker  *work.Worker
	pool    *mcp.Pool
	audit   *audit.Log
	gate    *approvals.Gate
	bot     *bot.Bot
	gateway *gateway.Gateway
	console *console.Console

	metrics *metrics.Metrics

	reloading sync.Mutex
	ownReload atomic.Pointer[reloadRequest]
	// matched is the latest config whose rules have been held against the tools.
	matched  atomic.Pointer[config.Config]
	stopping atomic.Bool
	// unready is what the last probe found wrong.
	unready atomic.Pointer[string]
}

// wire makes the parts from the fields above them. Only the gate is given the tools.
func (a *app) wire(cfg *config.Config) {
	a.config.Store(cfg)
	a.worker = work.New(a.store, a.log)
	a.audit = keyedLog(a.store, cfg.Env, a.redactor)
	a.measure()
	wired := make(chan struct{})
	defer close(wired)
	a.pool = mcp.New(mcp.Options{
		Servers: cfg.Servers, Store: a.store, Reserved: agent.OwnTools, Version: version(), Log: a.log,
		Scrub: a.redactor.Text, OnSecret: func(secret string) { a.redactor.Add(secret) },
		Filter:   a.filter,
		OnNotice: func(n mcp.Notice) { go func() { <-wired; a.notify(n.Text, n.ForOwner) }() },
	})
	a.gate = approvals.New(approvals.Options{
		Store: a.store, Worker: a.worker, Tools: a.pool, Policy: cfg.Policy, Audit: a.audit, Redactor: a.redactor, Log: a.log,
	})
	a.bot = bot.New(bot.Options{
		Store: a.store, Worker: a.worker, Gate: a.gate, Audit: a.audit, Redactor: a.redactor, Log: a.log,
		Platforms: a.platforms, Settings: a.botSettings(cfg), Reload: a.reloadEverywhere, ConsoleLink: a.consoleLink,
	})
	a.gateway = a.newGateway(cfg.ClientTokens)
	a.console = a.newConsole(a.consoleAddress, nil)
}

// filter holds a built-in server to the policy that is in force at each call.
func (a *app) filter(server string) files.Filter {
	return func(tool string, arguments json.RawMessage) func(argument, path string) bool {
		return a.gate.MayTouch(server, tool, arguments)
	}
}

func (a *app) botSettings(cfg *config.Config) bot.Settings {
	settings := bot.Settings{
		Model: a.model(cfg.Model), Agent: cfg.Model, Limits: cfg.Context,
		Retention: bot.Retention(cfg.Retention), AuditFile: cfg.Audit.File, PaceChats: cfg.PaceChats,
	}
	for _, s := range cfg.Schedules {
		settings.Schedules = append(settings.Schedules, bot.Schedule(s))
	}
	return settings
}

func (a *app) notify(news string, forOwners bool) {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	if err := a.bot.Notify(ctx, news, forOwners); err != nil {
		a.log.Warn("the chat could not be told", "news", news, "error", err)
	}
}

// run works until ctx ends or a part fails, and then drains: intake stops,
// running calls finish, and the rest stays in the store. listener may be nil.
func (a *app) run(ctx context.Context, listener net.Listener, handler http.Handler) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	defer a.pool.Close()

	var parts sync.WaitGroup
	var failure atomic.Pointer[error]
	start := func(part func() error) {
		parts.Go(func() {
			if err := part(); err != nil && ctx.Err() == nil {
				failure.CompareAndSwap(nil, &err)
				stop(err)
			}
		})
	}
	drained := make(chan struct{})
	start(func() error { a.worker.Run(ctx); close(drained); return nil })
	start(func() error { return a.bot.Run(ctx) })
	start(func() error { a.gateway.Run(ctx); return nil })
	start(func() error { a.recheckWaiting(ctx); return nil })
	start(func() error { a.offerPairing(ctx); return nil })
	start(func() error { a.followReloads(ctx); return nil })
	start(func() error { a.followCatalog(ctx); return nil })
	start(func() error { a.followSignals(ctx); return nil })
	if listener != nil {
		start(func() error { return serveHTTP(ctx, drained, listener, handler, a.log) })
	}

	<-ctx.Done()
	a.stopping.Store(true)
	a.console.Close()
	a.log.Info("stopping once the running calls have ended")
	parts.Wait()
	if err := failure.Load(); err != nil {
		return errors.New(a.redactor.Text((*err).Error()))
	}
	return nil
}
