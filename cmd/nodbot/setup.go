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
	"time"

	"github.com/cenkalti/backoff/v5"

	"nodbot/approvals/redact"
	"nodbot/bot/agent"
	"nodbot/bot/agent/provider"
	"nodbot/bot/chat"
	"nodbot/bot/slack"
	"nodbot/bot/telegram"
	"nodbot/cmd/nodbot/config"
	"nodbot/cmd/nodbot/internal/control"
	"nodbot/store"
	"nodbot/store/boltstore"
	"nodbot/store/redisstore"
)

const (
	defaultConfig = "nodbot.yaml"
	// storeTimeout is how long a command waits for another to let go of the data folder.
	storeTimeout = 10 * time.Second
)

// configFlag is shared by every command that needs the config.
type configFlag struct {
	Config string
}

// dir is the config's folder, where .env lies and relative paths start.
func (f configFlag) dir() string { return filepath.Dir(cmp.Or(f.Config, defaultConfig)) }

// load is the config as the bot has it, with the people and chats that were added in the chat.
func (f configFlag) load() (*config.Config, error) {
	cfg, err := f.loadForBot()
	if err == nil {
		addTeam(cfg)
	}
	return cfg, err
}

// loadForBot leaves those to the gate, which follows their changes.
func (f configFlag) loadForBot() (*config.Config, error) {
	cfg, err := f.loadFile()
	if err == nil {
		cfg.GuessModel()
	}
	return cfg, err
}

func (f configFlag) loadFile() (*config.Config, error) {
	if err := config.LoadEnv(f.dir()); err != nil {
		return nil, misuseError{err}
	}
	cfg, err := config.Load(cmp.Or(f.Config, defaultConfig), f.Config != "")
	if err != nil {
		return nil, misuseError{err}
	}
	return cfg, nil
}

// env is for commands that need only the variables, and so work while the config is broken.
func (f configFlag) env() (config.Env, error) {
	path, err := filepath.Abs(cmp.Or(f.Config, defaultConfig))
	if err == nil && f.Config != "" {
		_, err = os.Stat(path)
	}
	if err != nil {
		return config.Env{}, misuseError{fmt.Errorf("cannot find the config; check the path: %w", err)}
	}
	if err := config.LoadEnv(filepath.Dir(path)); err != nil {
		return config.Env{}, misuseError{err}
	}
	env, err := config.ReadEnv(filepath.Dir(path), os.LookupEnv)
	if err != nil {
		return env, misuseError{err}
	}
	return env, nil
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
	backend.Recall(env.DataDir)
	return backend, nil
}

// errNoData means that no bot has run on the data folder yet.
var errNoData = errors.New("there is no data")

// reachStore opens a store that exists, through the bot that has it open if there is one.
func reachStore(ctx context.Context, env config.Env) (store.Backend, error) {
	if env.RedisURL == "" && !hasData(env.DataDir) {
		return nil, fmt.Errorf("%w in %s; run nodbot serve first, or set NODBOT_DATA_DIR or --config as it has them", errNoData, env.DataDir)
	}
	// A holder with no socket is another command, or a bot that is starting or stopping.
	return backoff.Retry(ctx, func() (store.Backend, error) {
		backend, err := openStore(ctx, env)
		if !errors.Is(err, boltstore.ErrInUse) {
			return backend, backoff.Permanent(err)
		}
		if remote, dialErr := control.Dial(ctx, env.DataDir); dialErr == nil {
			return remote, nil
		}
		return nil, fmt.Errorf("the data folder %s is %w, which does not answer; let that command end, or run this one as the bot's user", env.DataDir, boltstore.ErrInUse)
	}, backoff.WithBackOff(backoff.NewConstantBackOff(50*time.Millisecond)), backoff.WithMaxElapsedTime(storeTimeout))
}

// hasData is false only where there surely is none, so that opening the store reports any other fault.
func hasData(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, "nodbot.db"))
	return !errors.Is(err, fs.ErrNotExist)
}

// newModel returns nil if no model is configured.
func newModel(s agent.Settings) agent.Model { return provider.New(s) }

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
