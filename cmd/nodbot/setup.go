package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"

	"nodbot/approvals/redact"
	"nodbot/bot/agent"
	"nodbot/bot/agent/anthropic"
	"nodbot/bot/agent/openai"
	"nodbot/bot/agent/responses"
	"nodbot/bot/chat"
	"nodbot/bot/slack"
	"nodbot/bot/telegram"
	"nodbot/cmd/nodbot/config"
	"nodbot/cmd/nodbot/internal/control"
	"nodbot/store"
	"nodbot/store/boltstore"
	"nodbot/store/redisstore"
)

const defaultConfig = "nodbot.yaml"

// ConfigFlag is shared by every command that needs the config.
type ConfigFlag struct {
	Config string `placeholder:"FILE" help:"The config, in YAML or JSON (default: nodbot.yaml). The .env beside it is read too."`
}

func (f ConfigFlag) load() (*config.Config, error) {
	path := cmp.Or(f.Config, defaultConfig)
	if err := config.LoadEnv(filepath.Dir(path)); err != nil {
		return nil, misuseError{err}
	}
	cfg, err := config.Load(path, f.Config != "")
	if err != nil {
		return nil, misuseError{err}
	}
	return cfg, nil
}

// newLogger also makes the logger the default, so that no line gets past the redactor.
func newLogger(level slog.Leveler, redactor *redact.Redactor) *slog.Logger {
	log := slog.New(redactor.Handler(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: level})))
	slog.SetDefault(log)
	return log
}

// openStore opens the store for this process alone, if it is bbolt.
func openStore(ctx context.Context, env config.Env) (store.Backend, error) {
	if env.RedisURL == "" {
		backend, err := boltstore.Open(env.DataDir)
		if err != nil {
			return nil, err
		}
		return backend, nil
	}
	backend, err := redisstore.Open(ctx, env.RedisURL)
	if err != nil {
		return nil, err
	}
	return backend, nil
}

// reachStore opens a store that exists, through the bot that has it open if there is one.
func reachStore(ctx context.Context, env config.Env) (store.Backend, error) {
	if _, err := os.Stat(env.DataDir); env.RedisURL == "" && errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no data in %s; run nodbot serve first, or set NODBOT_DATA_DIR or --config as it has them", env.DataDir)
	}
	backend, err := openStore(ctx, env)
	if errors.Is(err, boltstore.ErrInUse) {
		if remote, dialErr := control.Dial(ctx, env.DataDir); dialErr == nil {
			return remote, nil
		}
	}
	return backend, err
}

// newModel returns nil if no model is configured.
func newModel(s agent.Settings) agent.Model {
	switch {
	case s.Name == "":
		return nil
	case s.API == agent.Anthropic:
		return anthropic.New(s)
	case s.API == agent.Responses:
		return responses.New(s)
	}
	return openai.New(s)
}

// newPlatforms returns those that have a token. It does no I/O.
func newPlatforms(env config.Env, log *slog.Logger) ([]chat.Platform, error) {
	if err := env.CheckPlatforms(); err != nil {
		return nil, misuseError{err}
	}
	var platforms []chat.Platform
	if env.SlackBotToken != "" {
		platform, err := slack.New(slack.Options{
			BotToken: env.SlackBotToken, AppToken: env.SlackAppToken, SigningSecret: env.SlackSigningSecret,
			APIURL: env.SlackAPIURL, Command: env.SlackCommand, Log: log,
		})
		if err != nil {
			return nil, misuseError{err}
		}
		platforms = append(platforms, platform)
	}
	if env.TelegramBotToken != "" {
		platform, err := telegram.New(telegram.Options{
			Token: env.TelegramBotToken, APIURL: env.TelegramAPIURL,
			WebhookURL: env.TelegramWebhookURL, WebhookSecret: env.TelegramWebhookSecret, Log: log,
		})
		if err != nil {
			return nil, misuseError{err}
		}
		platforms = append(platforms, platform)
	}
	return platforms, nil
}
