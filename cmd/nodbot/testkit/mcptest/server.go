// Package mcptest gives tests MCP servers: the pinned real ones from npm, and a
// scriptable one inside the test process.
//
// The scriptable one listens on loopback, insists on the handshake, and records
// every call that reaches it, with the arguments as they were on the wire.
package mcptest

import (
	"context"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

const awaitLimit = time.Minute

// Server offers the same tools on three transports. It is safe for concurrent use.
type Server struct {
	URL    string // Streamable HTTP
	SSEURL string
	WSURL  string

	t    testing.TB
	life context.Context

	mu         sync.Mutex
	tools      []Tool
	byName     map[string]int
	blocked    map[string]chan struct{}
	calls      []Received
	called     chan struct{} // closed at the next call, if somebody waits
	sessions   map[string]*session
	handshakes int
	pageSize   int
	intercept  func(http.ResponseWriter, *http.Request) bool
}

// New starts a server, which stops when the test ends.
func New(t testing.TB, tools ...Tool) *Server {
	life, stop := context.WithCancel(context.Background())
	s := &Server{t: t, life: life, byName: map[string]int{}, blocked: map[string]chan struct{}{}, sessions: map[string]*session{}}
	s.SetTools(tools...)
	listener := httptest.NewServer(s.routes())
	t.Cleanup(func() {
		stop()
		listener.CloseClientConnections()
		listener.Close()
	})
	s.URL, s.SSEURL, s.WSURL = listener.URL+"/mcp", listener.URL+"/sse", "ws"+strings.TrimPrefix(listener.URL, "http")+"/ws"
	return s
}

// SetTools adds tools, or replaces those of the same names, and tells connected clients.
func (s *Server) SetTools(tools ...Tool) {
	s.changeTools(func() {
		for _, tool := range tools {
			if i, ok := s.byName[tool.Name]; ok {
				s.tools[i] = tool
			} else {
				s.byName[tool.Name], s.tools = len(s.tools), append(s.tools, tool)
			}
		}
	})
}

func (s *Server) changeTools(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	for _, session := range s.sessions {
		select {
		case session.outbox <- []byte(`{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}`):
		default: // nobody is listening
		}
	}
}

// SetPageSize splits the tool list into pages.
func (s *Server) SetPageSize(n int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pageSize = n
}

// Block holds a tool's calls, after recording them, until release is called or they are cancelled.
func (s *Server) Block(tool string) (release func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	gate := make(chan struct{})
	s.blocked[tool] = gate
	return sync.OnceFunc(func() { close(gate) })
}

// Intercept shows fn every HTTP request first. If it returns true, it has answered. Nil undoes it.
func (s *Server) Intercept(fn func(http.ResponseWriter, *http.Request) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.intercept = fn
}

// RequireToken intercepts every request that lacks this bearer token, with a 401.
func (s *Server) RequireToken(token string) {
	s.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		refused := r.Header.Get("Authorization") != "Bearer "+token
		if refused {
			http.Error(w, "wrong token", http.StatusUnauthorized)
		}
		return refused
	})
}

// ForgetSessions ends every session, as a restart would.
func (s *Server) ForgetSessions() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, session := range s.sessions {
		session.end()
	}
	clear(s.sessions)
}

// Handshakes counts the connections that clients have made.
func (s *Server) Handshakes() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.handshakes
}

// Calls returns the calls so far, oldest first, without copying them: do not change it.
func (s *Server) Calls() []Received {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clip(s.calls)
}

// AwaitCalls returns Calls once there are at least n. It fails the test after a minute.
func (s *Server) AwaitCalls(n int) []Received {
	s.t.Helper()
	deadline := time.After(awaitLimit)
	for {
		s.mu.Lock()
		if s.called == nil {
			s.called = make(chan struct{})
		}
		calls, called := slices.Clip(s.calls), s.called
		s.mu.Unlock()
		if len(calls) >= n {
			return calls
		}
		select {
		case <-called:
		case <-deadline:
			s.t.Fatalf("the MCP server got %d calls, want %d", len(calls), n)
		}
	}
}

func (s *Server) run(call *Call) Reply {
	s.mu.Lock()
	s.calls = append(s.calls, call.Received)
	if s.called != nil {
		close(s.called)
		s.called = nil
	}
	i, known := s.byName[call.Tool]
	if !known {
		s.mu.Unlock()
		return ProtocolError(-32602, "unknown tool "+call.Tool)
	}
	handle, gate := s.tools[i].Handle, s.blocked[call.Tool]
	s.mu.Unlock()

	if gate != nil {
		select {
		case <-gate:
		case <-call.ctx.Done():
			return Failure("cancelled")
		}
	}
	if handle == nil {
		return Text(string(call.Arguments))
	}
	return handle(call)
}
