package mcp

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	mcpgo "github.com/mark3labs/mcp-go/mcp"

	"nodbot/approvals/tools"
	"nodbot/mcp/internal/wire"
)

// connection is one session with a server. Once it has failed it is never used again.
type connection struct {
	member    *member
	transport Transport
	wire      transport.Interface
	client    *client.Client
	opened    time.Time
	served    atomic.Bool

	epoch context.Context // its end cancels running calls
	life  context.Context // its end only keeps new ones away
	fail  context.CancelCauseFunc

	listing     atomic.Pointer[listing]
	listChanged chan struct{}
	stale       atomic.Bool   // the server has announced a change since the last listing began
	refreshing  chan struct{} // held while listing; guards listedAt
	listedAt    time.Time

	mu        sync.Mutex
	calls     map[string]*call // by progress token
	lastCall  uint64
	questions map[string]context.CancelFunc // by the id of the server's request
	running   sync.WaitGroup
}

func newConnection(epoch context.Context, m *member, kind Transport) *connection {
	c := &connection{
		member: m, transport: kind, epoch: epoch,
		listChanged: make(chan struct{}, 1), refreshing: make(chan struct{}, 1), calls: map[string]*call{},
		questions: map[string]context.CancelFunc{},
	}
	c.life, c.fail = context.WithCancelCause(epoch)
	return c
}

func (c *connection) modern() bool { return mcpgo.IsModernProtocol(c.client.ProtocolVersion()) }

func (c *connection) busy() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.calls) > 0
}

func (c *connection) close() {
	c.mu.Lock()
	c.fail(errors.New("the connection was closed"))
	c.mu.Unlock()
	switch {
	case c.wire == nil:
	case c.transport == HTTP:
		// Each call has a request of its own, which may yet end well.
		c.member.pool.work.Go(func() {
			c.running.Wait()
			c.wire.Close()
		})
	default:
		c.wire.Close()
	}
}

// listedSince reports whether refresh would have nothing to do.
func (c *connection) listedSince(since time.Time) bool {
	select {
	case c.refreshing <- struct{}{}:
		defer func() { <-c.refreshing }()
		return c.life.Err() == nil && !c.stale.Load() && c.listedAt.After(since)
	default:
		return false
	}
}

// refresh lists the tools again, unless that was done after since and no change
// was announced. It is also the heartbeat, for the sessionless revision has no ping.
func (c *connection) refresh(ctx context.Context, since time.Time) error {
	select {
	case c.refreshing <- struct{}{}:
		defer func() { <-c.refreshing }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if c.life.Err() != nil {
		return context.Cause(c.life)
	}
	stale := c.stale.Swap(false)
	if !stale && c.listedAt.After(since) {
		return nil
	}

	began, limit := time.Now(), c.member.server.ConnectTimeout
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	definitions, err := c.fetchDefinitions(limited)
	if err == nil {
		c.listedAt = began
		if !c.listing.Load().holds(definitions) {
			l := c.member.newListing(definitions)
			c.listing.Store(l)
			c.member.takeListing(c.life, l)
		}
		return nil
	}

	if stale {
		c.stale.Store(true)
	}
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case limited.Err() != nil && c.busy() && !stale:
		return nil // it does one thing at a time, and the running call has its own limit
	case limited.Err() != nil && c.busy():
		return errors.New("it is too busy to confirm its tool list; ask again")
	case limited.Err() != nil:
		err = fmt.Errorf("it stopped answering for %s", limit)
	}
	c.fail(c.clarify(err))
	return context.Cause(c.life)
}

// clarify strips the libraries' wrapping from an error, and recognises a final 401.
func (c *connection) clarify(err error) error {
	notSent := errors.Is(err, tools.ErrNotSent)
	if wrapped, ok := errors.AsType[*transport.Error](err); ok {
		err = wrapped.Err
	}
	if err = wire.Plain(err); notSent {
		err = wire.NotSent(err)
	}
	if status, ok := errors.AsType[*wire.StatusError](err); ok && status.Code == http.StatusUnauthorized {
		return wire.NotSent(c.member.credentials.refusal(errors.New("it refused the new token too")))
	}
	return err
}
