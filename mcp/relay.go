package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/mark3labs/mcp-go/client/transport"
	mcpgo "github.com/mark3labs/mcp-go/mcp"

	"nodbot/approvals/tools"
	"nodbot/mcp/internal/wire"
	"nodbot/store/waits"
)

// relay stands between the library's client and the transport. The client's
// types round numbers and reject unknown content, so answers are taken from here.
type relay struct {
	transport.Interface
	conn *connection
}

type exchange struct {
	began    bool
	response *transport.JSONRPCResponse
	err      error
}

type exchangeKey struct{}

// capture returns the raw answer to the one request that send makes.
func capture(ctx context.Context, send func(context.Context) error) (*transport.JSONRPCResponse, error) {
	var e exchange
	if err := send(context.WithValue(ctx, exchangeKey{}, &e)); !e.began {
		return nil, wire.NotSent(err)
	}
	if e.err == nil && e.response.Error == nil && len(e.response.Result) == 0 {
		return nil, errors.New("its answer has neither a result nor an error")
	}
	return e.response, e.err
}

var errCaptured = errors.New("the answer was captured")

func (r relay) SendRequest(ctx context.Context, request transport.JSONRPCRequest) (*transport.JSONRPCResponse, error) {
	e, capturing := ctx.Value(exchangeKey{}).(*exchange)
	if !capturing {
		return r.Interface.SendRequest(ctx, request)
	}
	e.began = true
	e.response, e.err = r.Interface.SendRequest(ctx, request)
	if e.err != nil {
		if ctx.Err() != nil && !errors.Is(e.err, tools.ErrNotSent) {
			go r.cancel(request.ID)
		}
		return nil, e.err
	}
	// The client has to see tools that want some of their arguments repeated in headers.
	if request.Method == string(mcpgo.MethodToolsList) && bytes.Contains(e.response.Result, []byte("x-mcp-header")) {
		return e.response, nil
	}
	return nil, errCaptured
}

// cancel asks the server to stop. Without a session, HTTP does that by hanging
// up, and a notification could hit another client's request of the same id.
func (r relay) cancel(id mcpgo.RequestId) {
	if r.conn.transport == HTTP && r.GetSessionId() == "" {
		return
	}
	ctx, cancel := context.WithTimeout(r.conn.life, 5*time.Second)
	defer cancel()
	notification := mcpgo.JSONRPCNotification{JSONRPC: mcpgo.JSONRPC_VERSION}
	notification.Method = string(mcpgo.MethodNotificationCancelled)
	notification.Params.AdditionalFields = map[string]any{"requestId": id}
	_ = r.SendNotification(ctx, notification) // the outcome is unknown either way
}

// SetProtocolVersion also keeps the client from sending cancellations of its own.
func (r relay) SetProtocolVersion(version string) {
	if http, ok := r.Interface.(transport.HTTPConnection); ok {
		http.SetProtocolVersion(version)
	}
}

func (c *connection) hear(n mcpgo.JSONRPCNotification) {
	switch n.Method {
	case mcpgo.MethodNotificationToolsListChanged:
		c.stale.Store(true)
		waits.Signal(c.listChanged)
	case string(mcpgo.MethodNotificationProgress):
		c.reportProgress(n.Params.AdditionalFields)
	case string(mcpgo.MethodNotificationCancelled):
		c.withdrawQuestion(n.Params.AdditionalFields["requestId"])
	}
}

// answer declines all that a server may ask for, but a sign of life and a question to people, which gets its answer later.
func (c *connection) answer(ctx context.Context, request transport.JSONRPCRequest) (*transport.JSONRPCResponse, error) {
	if request.Method == string(mcpgo.MethodElicitationCreate) && c.takeQuestion(ctx, request) {
		return nil, nil
	}
	c.noteDeclined(ctx, declinedKind(request.Method))
	switch mcpgo.MCPMethod(request.Method) {
	case mcpgo.MethodPing:
		return transport.NewJSONRPCResultResponse(request.ID, json.RawMessage(`{}`)), nil
	case mcpgo.MethodElicitationCreate:
		return transport.NewJSONRPCResultResponse(request.ID, json.RawMessage(`{"action":"decline"}`)), nil
	}
	return transport.NewJSONRPCErrorResponse(request.ID, mcpgo.METHOD_NOT_FOUND, "nodbot declines this request", nil), nil
}

func declinedKind(method string) string {
	switch mcpgo.MCPMethod(method) {
	case mcpgo.MethodElicitationCreate:
		return "input"
	case mcpgo.MethodSamplingCreateMessage:
		return "sampling"
	}
	return ""
}
