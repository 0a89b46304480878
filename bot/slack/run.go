package slack

import (
	"context"
	"errors"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/slack-go/slack"

	"nodbot/bot/chat"
	"nodbot/store/waits"
)

// Run delivers events until ctx ends, then finishes those under way and returns nil.
// It returns an error only if Slack refuses a token. Over HTTP, the events come through Handler.
func (p *Platform) Run(ctx context.Context, sink chat.Sink) error {
	defer p.http.CloseIdleConnections()
	self, err := p.awaitSelf(ctx, sink)
	if self == nil {
		return err
	}
	inbox := newInbox(ctx, p, sink, self)
	if p.opts.AppToken != "" {
		return p.runSockets(ctx, inbox)
	}
	p.inbox.Store(inbox)
	sink.Report(nil)
	<-ctx.Done()
	p.inbox.CompareAndSwap(inbox, nil)
	inbox.close()
	return nil
}

// awaitSelf returns neither an identity nor an error if ctx ends first.
func (p *Platform) awaitSelf(ctx context.Context, sink chat.Sink) (*slack.AuthTestResponse, error) {
	delays := newDelays()
	for {
		self, err := p.askSelf(ctx)
		if err == nil || ctx.Err() != nil {
			return self, nil
		}
		sink.Report(err)
		if isRefusal(err) {
			return nil, err
		}
		waits.Sleep(ctx, nextDelay(delays, err))
	}
}

func isRefusal(err error) bool {
	_, refused := errors.AsType[*chat.RefusedError](err)
	return refused
}

func newDelays() *backoff.ExponentialBackOff {
	return &backoff.ExponentialBackOff{
		InitialInterval: 200 * time.Millisecond, Multiplier: 2, RandomizationFactor: 0.3, MaxInterval: 30 * time.Second,
	}
}

// nextDelay is the next of the delays, or as long as Slack asked in err.
func nextDelay(delays backoff.BackOff, err error) time.Duration {
	if limited, ok := errors.AsType[*chat.RateLimitError](err); ok {
		return max(delays.NextBackOff(), limited.RetryAfter)
	}
	return delays.NextBackOff()
}
