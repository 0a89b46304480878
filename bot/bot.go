// Package bot wires up the packages that hold conversations, and does their upkeep.
// They import one another only in the order in which a call travels:
//
//	inbox   an event becomes a command, a vote or a request
//	runs    schedules and alerts
//	turn    the model loop's steps and history
//	cards   a call becomes a card, and stays matched
//	outbox  delivery and pacing
//	chat    what a platform must do
//
// Each owns its tables and takes the caller's transaction, so a commit stays whole.
// What one needs from a package above it is a callback, set in New.
package bot

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"nodbot/approvals"
	"nodbot/approvals/audit"
	"nodbot/approvals/calls"
	"nodbot/approvals/redact"
	"nodbot/bot/agent"
	"nodbot/bot/cards"
	"nodbot/bot/chat"
	"nodbot/bot/inbox"
	"nodbot/bot/outbox"
	"nodbot/bot/runs"
	"nodbot/bot/turn"
	"nodbot/commands"
	"nodbot/store"
	"nodbot/store/waits"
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
	ConsoleLink func(*store.Tx, calls.Caller) (string, error)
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

// Schedule is one of the config's schedules.
type Schedule = runs.Schedule

// Bot connects chat platforms, the model and the gate.
type Bot struct {
	// Runs starts turns for other programs.
	Runs *runs.Runner

	inbox  *inbox.Inbox
	turns  *turn.Runner
	cards  *cards.Cards
	outbox *outbox.Outbox

	store    *store.Store
	worker   *work.Worker
	gate     *approvals.Gate
	audit    *audit.Log
	redactor *redact.Redactor
	log      *slog.Logger

	settings     atomic.Pointer[Settings]
	reconfigured chan struct{}
	appended     chan struct{}

	mu     sync.Mutex
	faults map[string]error // by platform
}

// New returns a bot, makes it the gate's observer and gives the worker its tasks.
func New(o Options) *Bot {
	b := &Bot{
		store: o.Store, worker: o.Worker, gate: o.Gate, audit: o.Audit, redactor: o.Redactor, log: o.Log,
		faults: map[string]error{}, reconfigured: make(chan struct{}, 1), appended: make(chan struct{}, 1),
	}
	platforms := map[string]chat.Platform{}
	for _, platform := range o.Platforms {
		platforms[platform.Name()] = platform
		b.faults[platform.Name()] = errors.New("still connecting")
	}
	b.Configure(o.Settings)

	b.outbox = &outbox.Outbox{
		Store: o.Store, Worker: o.Worker, Redactor: o.Redactor, Log: o.Log, Platforms: platforms, Policy: o.Gate.Policy, Printer: o.Gate.Printer,
		Paced: func() bool { return b.settings.Load().PaceChats },
	}
	b.cards = &cards.Cards{Store: o.Store, Worker: o.Worker, Gate: o.Gate, Redactor: o.Redactor, Log: o.Log, Outbox: b.outbox}
	b.turns = &turn.Runner{
		Store: o.Store, Worker: o.Worker, Gate: o.Gate, Redactor: o.Redactor, Log: o.Log, Cards: b.cards, Outbox: b.outbox,
		Settings: func() turn.Settings {
			s := b.settings.Load()
			return turn.Settings{Model: s.Model, Agent: s.Agent, Limits: s.Limits}
		},
	}
	b.Runs = &runs.Runner{
		Store: o.Store, Worker: o.Worker, Gate: o.Gate, Redactor: o.Redactor, Turns: b.turns, Outbox: b.outbox,
		Schedules: func() []Schedule { return b.settings.Load().Schedules },
	}
	b.inbox = &inbox.Inbox{
		Store: o.Store, Worker: o.Worker, Gate: o.Gate, Log: o.Log, Turns: b.turns, Cards: b.cards, Outbox: b.outbox,
		Commands: &commands.Runner{Gate: o.Gate, Audit: o.Audit, Redactor: o.Redactor, Host: commands.Host{
			StopTurns: b.turns.Stop, ClearHistory: b.turns.ClearHistory, CardLink: cards.Link, Reload: o.Reload, ConsoleLink: o.ConsoleLink,
			Schedules: b.listSchedules, RunSchedule: b.Runs.RunNow,
		}},
	}

	// The calls that go against the order of imports.
	b.outbox.OnMove = b.cards.RefreshChat
	b.turns.OnRunEnd = b.Runs.End
	b.turns.Topic = b.Runs.Topic
	b.turns.Handled = inbox.Handled
	b.Runs.RunCommand = b.inbox.RunCommand
	b.inbox.OnConnection = b.setFault
	o.Gate.Observe(observer{b})
	o.Audit.OnAppend(func() { waits.Signal(b.appended) })

	b.inbox.Register()
	b.Runs.Register()
	b.turns.Register()
	b.cards.Register()
	b.outbox.Register()
	o.Worker.Handle(sealTask, 1, b.seal)
	o.Worker.Handle(sweepTask, 1, b.sweep)
	return b
}

func (b *Bot) listSchedules(tx *store.Tx, by calls.Caller) (all []commands.Schedule) {
	for _, s := range b.Runs.List(tx, by) {
		all = append(all, commands.Schedule(s))
	}
	return all
}

// Configure puts new settings in force.
func (b *Bot) Configure(s Settings) {
	b.settings.Store(&s)
	waits.Signal(b.reconfigured)
}

// Run takes events until ctx ends, or until a platform cannot ever work.
// What follows from them is done by the worker, which the caller runs.
func (b *Bot) Run(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, platform := range b.outbox.Platforms {
		group.Go(func() error { return platform.Run(ctx, b.inbox.Sink(platform)) })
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

func (b *Bot) setFault(platform string, fault error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if fault == nil && b.faults[platform] != nil {
		b.log.Info("connected", "platform", platform)
	}
	b.faults[platform] = fault
}
