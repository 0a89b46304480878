package gateway

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"
)

// message is a JSON-RPC message from a client, with the parameters of every method that nodbot has.
type message struct {
	JSONRPC string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id"`
	Method  mcp.MCPMethod   `json:"method"`
	Params  struct {
		Meta struct {
			Version       string          `json:"io.modelcontextprotocol/protocolVersion"`
			Capabilities  json.RawMessage `json:"io.modelcontextprotocol/clientCapabilities"`
			ProgressToken json.RawMessage `json:"progressToken"`
			Client        clientInfo      `json:"io.modelcontextprotocol/clientInfo"`
			Reason        string          `json:"nodbot/reason"`
		} `json:"_meta"`
		ProtocolVersion string                 `json:"protocolVersion"`
		Client          clientInfo             `json:"clientInfo"`
		Name            string                 `json:"name"`
		Arguments       json.RawMessage        `json:"arguments"`
		RequestID       json.RawMessage        `json:"requestId"`
		Notifications   mcp.SubscriptionFilter `json:"notifications"`
	} `json:"params"`
	Result json.RawMessage `json:"result"`
	Error  json.RawMessage `json:"error"`
}

type clientInfo struct {
	Name string `json:"name"`
}

// modern reports whether the message is of a revision with no handshake.
func (m *message) modern() bool { return mcp.IsModernProtocol(m.Params.Meta.Version) }

// rpcError is a JSON-RPC error.
type rpcError struct {
	Code    int             `json:"code"`
	Message string          `json:"message"`
	Data    json.RawMessage `json:"data,omitempty"`
}

func failure(code int, format string, args ...any) *rpcError {
	return &rpcError{Code: code, Message: fmt.Sprintf(format, args...)}
}

// response is the answer to one message. The zero response is no answer.
type response struct {
	status int
	body   json.RawMessage
}

func (m *message) answer(result json.RawMessage) response {
	// Modern results state their type. Looking for the word first spares most of them a parse.
	if m.modern() && (!bytes.Contains(result, []byte(`"resultType"`)) || parseObject(result).get("resultType") == nil) {
		rest := bytes.TrimSpace(bytes.TrimSpace(result)[1:])
		if rest[0] != '}' {
			rest = slices.Concat([]byte(","), rest)
		}
		result = slices.Concat([]byte(`{"resultType":"complete"`), rest)
	}
	return response{http.StatusOK, slices.Concat([]byte(`{"jsonrpc":"2.0","id":`), m.ID, []byte(`,"result":`), result, []byte("}"))}
}

func (m *message) fail(err *rpcError) response {
	status := http.StatusBadRequest
	switch {
	case err.Code == mcp.METHOD_NOT_FOUND && m.modern():
		status = http.StatusNotFound
	case err.Code == mcp.METHOD_NOT_FOUND, err.Code == mcp.INTERNAL_ERROR, err.Code == mcp.INVALID_PARAMS && !m.modern() && m.ID != nil:
		status = http.StatusOK
	}
	id := m.ID
	if !isID(id) {
		id = json.RawMessage("null")
	}
	return response{status, object{{"jsonrpc", encode("2.0")}, {"id", id}, {"error", encode(err)}}.json()}
}

func notification(method string, params object) json.RawMessage {
	return object{{"jsonrpc", encode("2.0")}, {"method", encode(method)}, {"params", params.json()}}.json()
}

// isID reports whether a JSON value is a string or a number.
func isID(value json.RawMessage) bool {
	return len(value) > 0 && (value[0] == '"' || value[0] == '-' || value[0] >= '0' && value[0] <= '9')
}

// parseMessage returns as much of the message as it could read, even with an error.
func parseMessage(data []byte, header http.Header) (*message, *rpcError) {
	m := &message{}
	err := json.Unmarshal(data, m)
	switch {
	case err != nil && !json.Valid(data):
		return m, failure(mcp.PARSE_ERROR, "the body is not JSON: %v", err)
	case m.JSONRPC != mcp.JSONRPC_VERSION, m.ID != nil && m.Method != "" && !isID(m.ID), m.Method == "" && m.Result == nil && m.Error == nil:
		return m, failure(mcp.INVALID_REQUEST, `this is not a JSON-RPC message; it needs "jsonrpc": "2.0", a method, and a string or a number for any id`)
	case err != nil:
		return m, failure(mcp.INVALID_PARAMS, "the params have the wrong shape: %v", err)
	}
	return m, m.checkRevision(header)
}

func (m *message) checkRevision(header http.Header) *rpcError {
	stated, own := header.Get(mcp.HeaderProtocolVersion), m.Params.Meta.Version
	switch {
	case m.Method == mcp.MethodInitialize && !m.modern():
		return nil // it is about to agree on one
	case stated != "" && !mcp.IsValidProtocolVersion(stated):
		data := encode(mcp.UnsupportedProtocolVersionData{Supported: mcp.ValidProtocolVersions, Requested: stated})
		return &rpcError{mcp.UNSUPPORTED_PROTOCOL_VERSION, "unsupported protocol version", data}
	case m.ID == nil, m.Method == "", !m.modern() && !mcp.IsModernProtocol(stated):
		return nil
	case stated != own:
		return failure(mcp.HEADER_MISMATCH, "the header %s and %s in _meta must both be given, and agree", mcp.HeaderProtocolVersion, mcp.MetaKeyProtocolVersion)
	case !bytes.HasPrefix(m.Params.Meta.Capabilities, []byte("{")):
		return failure(mcp.INVALID_PARAMS, "_meta needs an object under %s", mcp.MetaKeyClientCapabilities)
	}
	if m.Method == mcp.MethodResourcesRead {
		return nil // it is named by a URI, and nodbot has no such method
	}
	if err := mcp.ValidateStandardHeadersFunc(header.Get, stated, m.Method, func() (string, bool) { return m.Params.Name, true }); err != nil {
		return failure(mcp.HEADER_MISMATCH, "%v", err)
	}
	return nil
}

// checkMirrored holds the Mcp-Param headers against the arguments, since a proxy may have acted on them.
func (m *message) checkMirrored(header http.Header, schema json.RawMessage) *rpcError {
	if !m.modern() || !bytes.Contains(schema, []byte(`"x-mcp-header"`)) {
		return nil
	}
	params := object{{"arguments", json.RawMessage("{}")}}
	if m.Params.Arguments != nil {
		params[0].value = m.Params.Arguments
	}
	err := mcp.ValidateParamHeadersLookup(func(name string) (string, bool) {
		return strings.Join(header.Values(name), ", "), header.Values(name) != nil
	}, &mcp.Tool{RawInputSchema: schema}, params.json())
	if err != nil {
		return failure(mcp.HEADER_MISMATCH, "%v", err)
	}
	return nil
}
