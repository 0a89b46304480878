package mcptest

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"sync"

	"github.com/coder/websocket"
)

const sessionHeader = "Mcp-Session-Id"

func (s *Server) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /mcp", s.post)
	mux.HandleFunc("GET /mcp", s.inSession(func(w http.ResponseWriter, r *http.Request, session *session) {
		event(w, "ready", nil)
		session.drain(r.Context(), func(data json.RawMessage) { event(w, "message", data) })
	}))
	mux.HandleFunc("DELETE /mcp", s.inSession(func(_ http.ResponseWriter, _ *http.Request, session *session) { session.close() }))
	mux.HandleFunc("GET /sse", func(w http.ResponseWriter, r *http.Request) {
		session := s.newSession()
		defer session.close()
		event(w, "endpoint", []byte("/messages?session="+session.id))
		session.drain(r.Context(), func(data json.RawMessage) { event(w, "message", data) })
	})
	mux.HandleFunc("POST /messages", s.inSession(func(w http.ResponseWriter, r *http.Request, session *session) {
		if m, ok := readMessage(w, r); ok {
			w.WriteHeader(http.StatusAccepted)
			session.handle(m, r.Header)
		}
	}))
	mux.HandleFunc("GET /ws", s.socket)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		intercept := s.intercept
		s.mu.Unlock()
		if intercept == nil || !intercept(w, r) {
			mux.ServeHTTP(w, r)
		}
	})
}

func (s *Server) inSession(serve func(http.ResponseWriter, *http.Request, *session)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		id := r.Header.Get(sessionHeader) + r.URL.Query().Get("session")
		switch session := s.session(id); {
		case id == "":
			http.Error(w, "a session is required", http.StatusBadRequest)
		case session == nil:
			http.Error(w, "no such session", http.StatusNotFound)
		default:
			serve(w, r, session)
		}
	}
}

func readMessage(w http.ResponseWriter, r *http.Request) (m message, ok bool) {
	body, err := io.ReadAll(r.Body)
	if err != nil || json.Unmarshal(body, &m) != nil {
		http.Error(w, "not a JSON-RPC message", http.StatusBadRequest)
		return m, false
	}
	return m, true
}

func (s *Server) post(w http.ResponseWriter, r *http.Request) {
	m, ok := readMessage(w, r)
	if !ok {
		return
	}
	if m.Method == "initialize" {
		session := s.newSession()
		w.Header().Set(sessionHeader, session.id)
		session.answerPost(w, r, m)
		return
	}
	s.inSession(func(w http.ResponseWriter, r *http.Request, session *session) { session.answerPost(w, r, m) })(w, r)
}

// answerPost answers with plain JSON, unless something has to be sent first.
func (s *session) answerPost(w http.ResponseWriter, r *http.Request, m message) {
	if !m.isRequest() {
		s.hear(m)
		w.WriteHeader(http.StatusAccepted)
		return
	}
	var mu sync.Mutex
	streaming := false
	answer := s.respond(m, r.Header, func(data json.RawMessage) {
		mu.Lock()
		defer mu.Unlock()
		streaming = true
		event(w, "message", data)
	})
	switch {
	case answer == nil:
		panic(http.ErrAbortHandler)
	case streaming:
		event(w, "message", answer)
	default:
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(answer)
	}
}

func event(w http.ResponseWriter, name string, data []byte) {
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprintf(w, "event: %s\ndata: %s\n\n", name, data)
	_ = http.NewResponseController(w).Flush()
}

func (s *Server) socket(w http.ResponseWriter, r *http.Request) {
	conn, err := websocket.Accept(w, r, &websocket.AcceptOptions{Subprotocols: []string{"mcp"}})
	if err != nil {
		return
	}
	conn.SetReadLimit(-1)
	session := s.newSession()
	defer session.close()
	go func() {
		session.drain(session.life, func(data json.RawMessage) { _ = conn.Write(session.life, websocket.MessageText, data) })
		_ = conn.CloseNow()
	}()
	for {
		var m message
		_, data, err := conn.Read(session.life)
		if err != nil || json.Unmarshal(data, &m) != nil {
			return
		}
		session.handle(m, r.Header)
	}
}
