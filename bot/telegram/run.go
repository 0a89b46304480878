package telegram

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"

	"nodbot/approvals/msg"
	"nodbot/bot/chat"
	"nodbot/store/waits"
)

// The longest pauses between tries. A conflict and a failed store get the short
// one, because taps that come meanwhile expire within seconds.
const (
	shortPause = 1500 * time.Millisecond
	longPause  = 5 * time.Second
)

// wantedUpdates is always sent, since Telegram keeps the list of whichever program asked last.
func wantedUpdates() []string {
	return []string{"message", "edited_message", "callback_query", "my_chat_member"}
}

// Run delivers events until ctx ends. It returns an error only if Telegram refuses the token.
func (p *Platform) Run(ctx context.Context, sink chat.Sink) error {
	defer p.transport.CloseIdleConnections()
	defer p.answers.wait()
	var menu sync.WaitGroup
	defer menu.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	if err := p.retry(ctx, sink, p.identify); err != nil || ctx.Err() != nil {
		return err
	}
	r := &receiver{Platform: p, reader: reader{p.self.Load()}, sink: sink}
	if hint := p.Hint(); !hint.IsZero() {
		p.log.Warn(hint.String())
	}
	menu.Go(func() { p.setMenu(ctx, sink.Printer(ctx, "")) })
	if p.webhookURL != "" {
		return r.serveWebhook(ctx)
	}
	return r.poll(ctx)
}

// retry tries step until it works or ctx ends, and fails only for a refused token.
func (p *Platform) retry(ctx context.Context, sink chat.Sink, step func(context.Context) error) error {
	delays := newDelays(longPause)
	for {
		err := step(ctx)
		if err == nil || ctx.Err() != nil {
			return nil
		}
		fault := p.explain(err)
		sink.Report(fault)
		if tokenRefused(err) {
			return fault
		}
		waits.Sleep(ctx, delayAfter(fault, delays))
	}
}

func (p *Platform) identify(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	self, err := p.api.GetMe(ctx)
	if err == nil {
		p.self.Store(self)
	}
	return err
}

// setMenu lists the commands that the apps offer after a slash. They work without it.
func (p *Platform) setMenu(ctx context.Context, printer msg.Printer) {
	_, err := call(ctx, p.api.SetMyCommands, &bot.SetMyCommandsParams{Commands: []models.BotCommand{
		{Command: "ask", Description: printer.String(msg.TelegramMenuAsk)},
		{Command: "mcp", Description: printer.String(msg.TelegramMenuCommands)},
		{Command: "help", Description: printer.String(msg.TelegramMenuHelp)},
	}})
	if err != nil && ctx.Err() == nil {
		p.log.Warn("the command menu was not set; commands work when typed", "error", p.explain(err))
	}
}

func newDelays(longest time.Duration) *backoff.ExponentialBackOff {
	return &backoff.ExponentialBackOff{InitialInterval: 100 * time.Millisecond, Multiplier: 2, RandomizationFactor: 0.2, MaxInterval: longest}
}

func delayAfter(fault error, delays backoff.BackOff) time.Duration {
	if limit, ok := errors.AsType[*chat.RateLimitError](fault); ok {
		return limit.RetryAfter
	}
	return delays.NextBackOff()
}
