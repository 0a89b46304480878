package main

import (
	"errors"
	"fmt"
	"net"
	"slices"

	"nodbot/approvals/platform"
	"nodbot/approvals/redact"
	"nodbot/bot/chat"
	"nodbot/cmd/nodbot/config"
	"nodbot/cmd/nodbot/internal/control"
	"nodbot/mcp"
	"nodbot/store/redisstore"
)

type serveCommand struct{ configFlag }

func (c serveCommand) Run() error {
	ctx, stop := untilStopped()
	defer stop()
	a := &app{load: c.loadForBot, model: newModel, signals: catchSignals()}
	cfg, err := a.load()
	if err != nil {
		return err
	}
	a.redactor = redact.New(cfg.Secrets...)
	a.log = newLogger(cfg.Env.LogLevel, a.redactor)
	if a.platforms, err = newPlatforms(cfg.Env, a.log); err != nil {
		return err
	}
	if len(a.platforms) == 0 {
		return misuseError{errors.New("no chat is set up: put SLACK_BOT_TOKEN with SLACK_APP_TOKEN, or TELEGRAM_BOT_TOKEN, in .env; " +
			"nodbot init shows how, and nodbot demo needs no account")}
	}

	backend, err := openStore(ctx, cfg.Env)
	if err != nil {
		return err
	}
	defer backend.Close()
	if redis, is := backend.(*redisstore.Backend); is {
		if err := redis.Unfit(); err != nil {
			return err
		}
		redis.Remember(cfg.Env.DataDir)
	}
	if err := useKey(ctx, backend, &cfg.Env); err != nil {
		return err
	}
	a.redactor.Add(cfg.Env.AuditKey)
	if !backend.Shared() {
		socket, err := control.Serve(cfg.Env.DataDir, backend)
		if err != nil {
			return err
		}
		defer socket.Close()
	}
	var listener net.Listener
	if cfg.Env.HTTPAddr != "" {
		if listener, err = net.Listen("tcp", cfg.Env.HTTPAddr); err != nil {
			return fmt.Errorf("NODBOT_HTTP_ADDR cannot be used; free that port or choose another: %w", err)
		}
		a.listening = listener.Addr().(*net.TCPAddr)
		a.log.Info("listening", "address", a.listening.String())
	}

	a.store = keyedStore(withFaults(backend), cfg.Env)
	a.wire(cfg)
	for _, warning := range slices.Concat(a.warnings(cfg), startWarnings(cfg, a.platforms)) {
		a.log.Warn(warning)
	}
	a.log.Info("started", "version", version())
	return a.run(ctx, listener, a.routes())
}

func startWarnings(cfg *config.Config, platforms []chat.Platform) (warnings []string) {
	for _, id := range cfg.Policy.Chats {
		name := chat.PlatformOf(id)
		if !slices.ContainsFunc(platforms, func(p chat.Platform) bool { return p.Name() == name }) {
			warnings = append(warnings, fmt.Sprintf("the chat %s cannot be reached, since %s is not set", id, platform.Named(name).TokenVariable))
		}
	}
	if startsPrograms(cfg.Servers) {
		if text, whole := mcp.Enforced(); !whole {
			warnings = append(warnings, text+"; use Linux 5.13 or later with Landlock turned on, or run such servers elsewhere and connect by URL")
		}
	}
	if cfg.Model.Name == "" && !cfg.WarnsOfModel() {
		warnings = append(warnings, "NODBOT_MODEL is not set, so the bot takes only commands")
	}
	return warnings
}
