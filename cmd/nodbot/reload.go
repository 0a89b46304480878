package main

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"time"

	"nodbot/cmd/nodbot/config"
	"nodbot/store"
)

// reloadRequest is the latest /mcp reload, which every replica follows.
type reloadRequest struct {
	ID string `json:"id"`
	By string `json:"by"`
}

const reloadRequests store.Table[reloadRequest] = "reload"

const reloadTopic = "reload"

// reload puts the config as it is now in force on this replica. After an error the old one stays.
func (a *app) reload(ctx context.Context, by string) ([]string, error) {
	a.reloading.Lock()
	defer a.reloading.Unlock()
	cfg, err := a.config.Load().Reload(a.load)
	if err != nil {
		return nil, err
	}
	a.redactor.Add(cfg.Secrets...)
	old := a.config.Swap(cfg)
	changes := cfg.Changes(old)
	if len(changes) == 0 {
		changes = []string{"no setting changed"}
	}
	// The policy first: a call bound to the old server must not get past the claim on the new one.
	if err := a.gate.SetPolicy(ctx, cfg.Policy, by, changes...); err != nil {
		a.log.Warn("the reload is in force, but could not be logged; waiting calls are checked when tapped", "error", err)
	}
	a.pool.Reload(cfg.Servers)
	a.gateway.SetTokens(cfg.ClientTokens)
	a.bot.Configure(a.botSettings(cfg))
	if len(old.Policy.People) > 0 {
		_ = a.logCode(ctx) // if this fails, offerPairing logs the next
	}

	warnings := a.warnings(cfg)
	if connections(old.Env) != connections(cfg.Env) {
		warnings = append(warnings, "Chat tokens, the store, the HTTP address, proxies, the log level and the audit key change only with a restart.")
	}
	a.log.Info("reloaded the config", "by", by, "changes", strings.Join(changes, "; "))
	for _, warning := range warnings {
		a.log.Warn(warning)
	}
	return warnings, nil
}

// recheckWaiting treats a start as a reload, since the config may have changed while the bot was down.
func (a *app) recheckWaiting(ctx context.Context) {
	if err := a.gate.RecheckWaiting(ctx); err != nil && ctx.Err() == nil {
		a.log.Warn("waiting calls are checked against the config only when tapped", "error", err)
	}
}

// connections is the part of the environment that is read only at the start.
func connections(env config.Env) config.Env {
	env.Model, env.OpenAIBaseURL, env.OpenAIKey, env.URL, env.Token = "", "", "", "", ""
	env.AnthropicBaseURL, env.AnthropicKey = "", ""
	return env
}

// warnings adds to the config's own what only the tools can show, if they are known yet.
func (a *app) warnings(cfg *config.Config) []string {
	return slices.Concat(cfg.Warnings, a.unmatched(cfg))
}

// unmatched warns of rules that match no tool: once for each config, when all tools are known.
func (a *app) unmatched(cfg *config.Config) []string {
	if a.matched.Load() == cfg {
		return nil
	}
	catalog := a.gate.Servers.Known()
	if !catalog.Complete || len(catalog.Problems) > 0 {
		return nil
	}
	a.matched.Store(cfg)
	return cfg.Unmatched(catalog, clientTools(cfg.Policy))
}

// followCatalog gives the warnings that had to wait for a server's first listing.
func (a *app) followCatalog(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-a.pool.Changes():
		}
		a.reloading.Lock()
		for _, warning := range a.unmatched(a.config.Load()) {
			a.log.Warn(warning)
		}
		a.reloading.Unlock()
	}
}

func (a *app) reloadAndReport(ctx context.Context, by string) {
	if _, err := a.reload(ctx, by); err != nil {
		a.log.Error("the config was not reloaded, so the old one stays", "error", err)
		a.notify("The config was not reloaded, so the old one stays:\n"+err.Error(), true)
	}
}

// reloadEverywhere reloads here, and then has the other replicas do the same.
func (a *app) reloadEverywhere(ctx context.Context, by string) ([]string, error) {
	warnings, err := a.reload(ctx, by)
	if err != nil || !a.store.Shared() {
		return warnings, err
	}
	request := reloadRequest{rand.Text(), by}
	a.ownReload.Store(&request)
	err = a.store.Update(ctx, func(tx *store.Tx) error {
		reloadRequests.Put(tx, "", request)
		tx.Notify(reloadTopic)
		return nil
	})
	if err != nil {
		warnings = append(warnings, "The other replicas could not be told. Type /mcp reload again.")
	}
	return warnings, nil
}

func (a *app) followReloads(ctx context.Context) {
	if !a.store.Shared() {
		return
	}
	requested, stop := a.worker.Listen(reloadTopic)
	defer stop()
	var followed *reloadRequest
	for {
		var latest reloadRequest
		err := a.store.View(ctx, func(tx *store.Tx) error {
			latest, _ = reloadRequests.Get(tx, "")
			return nil
		})
		var retry <-chan time.Time
		if err != nil {
			retry = time.After(time.Second)
		} else {
			if own := a.ownReload.Load(); followed != nil && latest != *followed && (own == nil || latest != *own) {
				a.reloadAndReport(ctx, latest.By)
			}
			followed = &latest
		}
		select {
		case <-ctx.Done():
			return
		case <-requested:
		case <-retry:
		}
	}
}
