// Package bot holds conversations: an event becomes a turn, and cards and replies go out.
//
// Invariants:
//   - An event's id is stored with its effect, so a repeat does nothing.
//   - A model's reply, its calls and the turn's position are one commit. A turn
//     that is taken over never asks the model again for calls that were made.
//   - A turn that waits for a person holds no goroutine and blocks nobody.
//     Commands and taps never queue behind a turn.
//   - Whatever is to be said is stored first, and sent at least once.
package bot

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"nodbot/approvals"
	"nodbot/approvals/audit"
	"nodbot/approvals/redact"
	"nodbot/bot/agent"
	"nodbot/bot/chat"
	"nodbot/commands"
	"nodbot/store"
	"nodbot/store/work"
)

// Options are what a Bot is made of. All are required.
type Options struct {
	Store     *store.Store
	Worker    *work.Worker
	Gate      *approvals.Gate
	Audit     *audit.Log
	Redactor  *redact.Redactor
	Platforms []chat.Platform
	Settings  Settings
	Log       *slog.Logger

	// Reload and ConsoleLink are as in commands.Host.
	Reload      func(ctx context.Context, by string) ([]string, error)
	ConsoleLink func(*store.Tx, approvals.Caller) (string, error)
}

// Settings can change while the bot runs.
type Settings struct {
	// Model is nil if there is none.
	Model     agent.Model
	Agent     agent.Settings
	Limits    agent.Limits
	Schedules []Schedule
	Retention Retention
	// AuditFile, if set, gets a copy of the log.
	AuditFile string
	// PaceChats keeps to the platforms' limits on sending.
	PaceChats bool
}

// Bot connects chat platforms, the model and the gate.
type Bot struct {
	store     *store.Store
	worker    *work.Worker
	gate      *approvals.Gate
	audit     *audit.Log
	redactor  *redact.Redactor
	log       *slog.Logger
	platforms map[string]chat.Platform
	commands  *commands.Runner

	settings     atomic.Pointer[Settings]
	reconfigured chan struct{}
	appended     chan struct{}

	pacer   pacer
	outage  outage
	groups  groupCache
	working indicators

	mu     sync.Mutex
	faults map[string]error // by platform
}

const (
	converseTask work.Kind = "converse"
	commandTask  work.Kind = "command"
	sendTask     work.Kind = "send"
	cardTask     work.Kind = "card"
	piecesTask   work.Kind = "pieces"
	redrawTask   work.Kind = "redraw"
	scheduleTask work.Kind = "schedule"
	openRunTask  work.Kind = "open-run"
	sealTask     work.Kind = "seal"
	sweepTask    work.Kind = "sweep"
)

// New returns a bot, makes it the gate's observer and gives the worker its tasks.
func New(o Options) *Bot {
	b := &Bot{
		store: o.Store, worker: o.Worker, gate: o.Gate, audit: o.Audit, redactor: o.Redactor, log: o.Log,
		platforms: map[string]chat.Platform{}, faults: map[string]error{},
		reconfigured: make(chan struct{}, 1), appended: make(chan struct{}, 1),
	}
	for _, platform := range o.Platforms {
		b.platforms[platform.Name()] = platform
		b.faults[platform.Name()] = errors.New("still connecting")
	}
	b.commands = &commands.Runner{Gate: o.Gate, Audit: o.Audit, Redactor: o.Redactor, Host: commands.Host{
		StopTurns: b.stopTurns, ClearHistory: b.clearHistory, CardLink: cardLink, Reload: o.Reload, ConsoleLink: o.ConsoleLink,
	}}
	b.Configure(o.Settings)
	o.Gate.Observe(observer{b})
	o.Audit.OnAppend(func() { signal(b.appended) })

	o.Worker.Handle(converseTask, 128, b.converse)
	o.Worker.Handle(commandTask, 16, b.runSlowCommand)
	o.Worker.Handle(sendTask, 3*maxUnderWay, b.send)
	o.Worker.Handle(cardTask, 3*maxUnderWay, b.deliverCard)
	o.Worker.Handle(piecesTask, 16, b.finishPieces)
	o.Worker.Handle(redrawTask, 16, b.redraw)
	o.Worker.Handle(scheduleTask, 4, b.fireSchedule)
	o.Worker.Handle(openRunTask, 8, b.openRun)
	o.Worker.Handle(sealTask, 1, b.seal)
	o.Worker.Handle(sweepTask, 1, b.sweep)
	o.Worker.OnGiveUp(converseTask, b.giveUpTurn)
	o.Worker.OnGiveUp(commandTask, b.giveUpCommand)
	o.Worker.OnGiveUp(cardTask, func(tx *store.Tx, id string) error {
		id, _, _ = strings.Cut(id, "@")
		o.Gate.Abandon(tx, id, "drawing it kept crashing nodbot")
		return nil
	})
	return b
}

// Configure puts new settings in force.
func (b *Bot) Configure(s Settings) {
	b.settings.Store(&s)
	signal(b.reconfigured)
}

// Run takes events until ctx ends, or until a platform cannot ever work.
// What follows from them is done by the worker, which the caller runs.
func (b *Bot) Run(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, platform := range b.platforms {
		group.Go(func() error { return platform.Run(ctx, sink{b, platform}) })
	}
	group.Go(func() error { b.keepRecurring(ctx); return nil })
	group.Go(func() error { b.followLog(ctx); return nil })
	group.Go(func() error { b.mirrorLog(ctx); return nil })
	return group.Wait()
}

// Faults says, by platform, why it cannot receive events now.
func (b *Bot) Faults() map[string]string {
	b.mu.Lock()
	defer b.mu.Unlock()
	faults := map[string]string{}
	for name, err := range b.faults {
		if err != nil {
			faults[name] = b.redactor.Text(err.Error())
		}
	}
	return faults
}

// platformOf returns the platform of a chat's or a user's id.
func (b *Bot) platformOf(id string) (chat.Platform, error) {
	name := chat.PlatformOf(id)
	if platform, connected := b.platforms[name]; connected {
		return platform, nil
	}
	return nil, &chat.RefusedError{Cause: fmt.Sprintf("nodbot has no token for %s; set it in .env", name)}
}

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
