package gateway

import (
	"bytes"
	"encoding/json"
	"net/http"
	"slices"
	"sync"

	"github.com/mark3labs/mcp-go/mcp"
)

const maxBatch = 32

const instructions = `People may have to approve a call in their chat. To tell them why you need it, add a "_reason" argument of one sentence; the tool never gets it. ` +
	`If a call is still waiting, make the very same call again: that joins it, and it runs only once. Do not work around a call that was refused or rejected.`

var capabilities = json.RawMessage(`{"tools":{"listChanged":true}}`)

func (g *Gateway) serveMCP(w http.ResponseWriter, r *request) {
	out := newReply(w, r)
	defer out.close()
	legacy := !mcp.IsModernProtocol(r.Header.Get(mcp.HeaderProtocolVersion))
	switch {
	case r.Method == http.MethodPost && bytes.HasPrefix(bytes.TrimSpace(r.body), []byte("[")):
		out.finish(g.answerBatch(r, out))
	case r.Method == http.MethodPost:
		out.finish(g.answer(r, out, r.body, true))
	case r.Method == http.MethodGet && legacy && out.mayStream:
		g.listenToSession(r, out)
	case r.Method == http.MethodDelete && legacy:
		w.WriteHeader(http.StatusNoContent) // a session holds nothing to let go of
	default:
		w.Header().Set("Allow", http.MethodPost)
		refuse(w, http.StatusMethodNotAllowed, "this is an MCP endpoint for Streamable HTTP; POST a JSON-RPC message to it")
	}
}

// answerBatch serves revision 2025-03-26, the only one that has batches.
func (g *Gateway) answerBatch(r *request, out *reply) response {
	var batch []json.RawMessage
	if err := json.Unmarshal(r.body, &batch); err != nil {
		return new(message).fail(failure(mcp.PARSE_ERROR, "the body is not JSON: %v", err))
	}
	if len(batch) == 0 || len(batch) > maxBatch {
		return new(message).fail(failure(mcp.INVALID_REQUEST, "a batch holds 1 to %d messages", maxBatch))
	}
	answers := make([]json.RawMessage, len(batch))
	var all sync.WaitGroup
	for i, data := range batch {
		all.Go(func() { answers[i] = g.answer(r, out, data, false).body })
	}
	all.Wait()
	if answers = slices.DeleteFunc(answers, func(a json.RawMessage) bool { return a == nil }); len(answers) == 0 {
		return response{}
	}
	return response{http.StatusOK, array(answers)}
}

func (g *Gateway) answer(r *request, out *reply, data []byte, alone bool) response {
	m, err := parseMessage(data, r.Header)
	switch modern := m.modern(); {
	case err != nil:
		return m.fail(err)
	case m.Method == "notifications/cancelled":
		g.cancelCall(r, m.Params.RequestID)
		return response{}
	case m.ID == nil || m.Method == "":
		return response{}
	case !alone && (modern || m.Method == mcp.MethodInitialize):
		return m.fail(failure(mcp.INVALID_REQUEST, "this request cannot be part of a batch; send it alone"))
	case m.Method == mcp.MethodToolsCall:
		return g.callTool(r, out, m)
	case m.Method == mcp.MethodToolsList:
		return g.listTools(r, m)
	case m.Method == mcp.MethodInitialize && !modern:
		out.w.Header().Set(mcp.HeaderSessionID, g.newSession(m.Params.Client.Name))
		return m.answer(object{
			{"protocolVersion", encode(mcp.NegotiateLegacyVersion(m.Params.ProtocolVersion))},
			{"capabilities", capabilities}, {"serverInfo", g.identity()}, {"instructions", encode(instructions)},
		}.json())
	case m.Method == mcp.MethodServerDiscover && modern:
		return m.answer(append(object{
			{"supportedVersions", encode(mcp.ValidProtocolVersions)}, {"capabilities", capabilities},
			{"instructions", encode(instructions)}, {"_meta", object{{mcp.MetaKeyServerInfo, g.identity()}}.json()},
		}, uncached...).json())
	case m.Method == mcp.MethodSubscriptionsListen && modern:
		return g.subscribe(r, out, m)
	case (m.Method == mcp.MethodPing || m.Method == mcp.MethodSetLogLevel) && !modern:
		return m.answer(object{}.json())
	}
	return m.fail(failure(mcp.METHOD_NOT_FOUND, "nodbot serves tools only, and has no method %.60q in this revision", m.Method))
}

// uncached says of a modern result that it is one client's, and may change at any time.
var uncached = object{{"ttlMs", json.RawMessage("0")}, {"cacheScope", json.RawMessage(`"private"`)}}

func (g *Gateway) identity() json.RawMessage {
	return encode(mcp.Implementation{Name: "nodbot", Version: g.version})
}
