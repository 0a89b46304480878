package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	mcpgo "github.com/mark3labs/mcp-go/mcp"

	"nodbot/mcp/files"
	"nodbot/mcp/internal/child"
	"nodbot/mcp/internal/sandbox"
	"nodbot/mcp/internal/wire"
	"nodbot/mcp/shell"
)

// dial makes one attempt to connect and list the tools. The connection ends with the epoch.
func (m *member) dial(epoch context.Context) (*connection, error) {
	limit, setting := m.server.StartTimeout, "start_timeout"
	if m.server.Transport.Remote() {
		limit, setting = m.server.ConnectTimeout, "connect_timeout"
	}
	ctx, cancel := context.WithTimeoutCause(epoch, limit,
		fmt.Errorf("it did not answer within %s; check that it is an MCP server, or raise %s", limit, setting))
	defer cancel()

	m.output.reset()
	if m.server.Transport.Remote() {
		m.credentials.loadLogin(ctx)
	}
	if m.server.Transport != HTTPOrSSE {
		return m.dialBy(ctx, epoch, m.server.Transport)
	}
	c, err := m.dialBy(ctx, epoch, HTTP)
	if status, ok := errors.AsType[*wire.StatusError](err); ok && status.Code >= http.StatusBadRequest && status.Code < http.StatusInternalServerError && !isRefusal(err) {
		c, sseErr := m.dialBy(ctx, epoch, SSE)
		if sseErr != nil && sseErr.Error() != err.Error() {
			sseErr = fmt.Errorf("as Streamable HTTP, %w; as SSE, %w", err, sseErr)
		}
		return c, sseErr
	}
	return c, err
}

func (m *member) dialBy(ctx, epoch context.Context, kind Transport) (*connection, error) {
	c := newConnection(epoch, m, kind)
	err := c.open(ctx)
	if err == nil {
		return c, nil
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	} else if c.life.Err() != nil {
		err = context.Cause(c.life)
	}
	c.close()
	return nil, c.clarify(err)
}

func (c *connection) open(ctx context.Context) error {
	inner, err := c.newTransport(ctx)
	if err != nil {
		return err
	}
	c.wire = inner
	inner.SetNotificationHandler(c.hear)
	if twoWay, ok := inner.(transport.BidirectionalInterface); ok {
		twoWay.SetRequestHandler(c.answer)
	}
	if err := inner.Start(c.life); err != nil {
		return err
	}
	c.client = client.NewClient(relay{inner, c}, client.WithManualInputRoundTrips())
	if err := c.agreeOnRevision(ctx); err != nil {
		return err
	}
	if tools := c.client.GetServerCapabilities().Tools; c.modern() && tools != nil && tools.ListChanged {
		// If the subscription ends, the heartbeat and the check before a call still find changes.
		go func() { _ = c.client.Listen(c.life, mcpgo.SubscriptionFilter{ToolsListChanged: true}) }()
	}
	c.listedAt = time.Now()
	definitions, err := c.fetchDefinitions(ctx)
	if err != nil {
		return err
	}
	c.listing.Store(c.member.newListing(definitions))
	c.opened = time.Now()
	return nil
}

func (c *connection) newTransport(ctx context.Context) (transport.Interface, error) {
	m, s := c.member, c.member.server
	observer, remote := wire.Observer{Output: &m.output, Lost: c.fail}, wire.Remote{URL: s.URL, Credentials: m.credentials}
	var rules sandbox.Rules
	if s.Starts() {
		var err error
		if rules, err = m.confine(); err != nil {
			return nil, err
		}
	}
	switch c.transport {
	case BuiltIn:
		if s.Shell {
			server, err := shell.New(s.Root, rules)
			if err != nil {
				return nil, err
			}
			return transport.NewInProcessTransport(server), nil
		}
		options := files.Options{Root: s.Root, ReadOnly: s.ReadOnly, Hidden: s.Hidden}
		if filter := m.pool.options.Filter; filter != nil {
			options.Filter = filter(s.Name)
		}
		server, err := files.New(options)
		if err != nil {
			return nil, err
		}
		return builtIn{transport.NewInProcessTransport(server.MCPServer), server}, nil
	case Stdio:
		return wire.Stdio(child.Command{Name: s.Command, Args: s.Args, Env: s.Env, Dir: s.Dir, Sandbox: &rules}, observer)
	case HTTP:
		return wire.Streamable(remote)
	case SSE:
		return wire.SSE(ctx, remote, observer)
	case WebSocket:
		return wire.WebSocket(ctx, remote, observer)
	}
	return nil, fmt.Errorf("%q is no transport; set type to stdio, http, sse or ws", c.transport)
}

type builtIn struct {
	transport.Interface
	server *files.Server
}

func (b builtIn) Close() error {
	defer b.server.Close()
	return b.Interface.Close()
}

// agreeOnRevision opens with the sessionless revision only over Streamable HTTP.
// Elsewhere it opens with the handshake, since an older server may exit or fall
// silent on anything else, while a newer one answers that with an error.
func (c *connection) agreeOnRevision(ctx context.Context) error {
	pinned := c.member.server.ProtocolVersion
	if pinned != "" && !mcpgo.IsValidProtocolVersion(pinned) {
		return fmt.Errorf("protocol_version is %s, but nodbot speaks %s; choose one, or leave it out", pinned, spokenRevisions())
	}
	var request mcpgo.InitializeRequest
	request.Params.ClientInfo = mcpgo.Implementation{Name: "nodbot", Version: c.member.pool.options.Version}
	request.Params.ProtocolVersion, request.Params.Capabilities.Elicitation = pinned, &mcpgo.ElicitationCapability{}
	handshakeFirst := pinned == "" && c.transport != HTTP
	if handshakeFirst {
		request.Params.ProtocolVersion = mcpgo.LATEST_LEGACY_PROTOCOL_VERSION
	}
	_, err := c.client.Initialize(ctx, request)
	_, unanswered := errors.AsType[*transport.Error](err)
	if theirs := revisionsIn(err); err != nil && handshakeFirst && !unanswered &&
		(theirs == nil || slices.Contains(theirs, mcpgo.LATEST_PROTOCOL_VERSION)) {
		request.Params.ProtocolVersion = mcpgo.LATEST_PROTOCOL_VERSION
		_, err = c.client.Initialize(ctx, request)
	}

	theirs := revisionsIn(err)
	if err == nil && pinned != "" && c.client.ProtocolVersion() != pinned {
		theirs = []string{c.client.ProtocolVersion()}
	}
	switch {
	case theirs != nil && pinned != "":
		return fmt.Errorf("it speaks protocol version %s, but protocol_version is %s; change that, or leave it out", strings.Join(theirs, ", "), pinned)
	case theirs != nil:
		return fmt.Errorf("it speaks protocol version %s, but nodbot speaks %s; upgrade the older of the two", strings.Join(theirs, ", "), spokenRevisions())
	case err != nil && strings.Contains(strings.ToLower(err.Error()), "version"):
		return fmt.Errorf("it refused protocol version %s: %w", cmp.Or(pinned, spokenRevisions()), wire.Plain(err))
	}
	return err
}

func spokenRevisions() string { return strings.Join(mcpgo.ValidProtocolVersions, ", ") }

// revisionsIn returns what the server speaks, if err says that we do not.
func revisionsIn(err error) []string {
	mismatch, ok := errors.AsType[mcpgo.UnsupportedProtocolVersionError](err)
	switch {
	case !ok:
		return nil
	case len(mismatch.Supported) > 0:
		return mismatch.Supported
	}
	return []string{cmp.Or(mismatch.Version, "(none given)")}
}
