package mcptest

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"
)

type message struct {
	ID     json.RawMessage `json:"id"`
	Method string          `json:"method"`
	Params struct {
		ProtocolVersion string          `json:"protocolVersion"`
		Cursor          string          `json:"cursor"`
		Name            string          `json:"name"`
		Arguments       json.RawMessage `json:"arguments"`
		RequestID       json.RawMessage `json:"requestId"`
		Meta            struct {
			ProgressToken json.RawMessage `json:"progressToken"`
		} `json:"_meta"`
	} `json:"params"`
	Result json.RawMessage `json:"result"`
	Error  json.RawMessage `json:"error"`
}

func (m message) isRequest() bool { return m.ID != nil && m.Method != "" }

type session struct {
	id     string
	server *Server
	life   context.Context
	end    context.CancelFunc
	outbox chan json.RawMessage // for the stream that the server may write to at any time

	greeted atomic.Bool
	running sync.Map // request id to context.CancelFunc
	asked   sync.Map // request id to chan json.RawMessage
}

func (s *Server) newSession() *session {
	session := &session{id: rand.Text(), server: s, outbox: make(chan json.RawMessage, 64)}
	session.life, session.end = context.WithCancel(s.life)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sessions[session.id] = session
	return session
}

func (s *Server) session(id string) *session {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.sessions[id]
}

func (s *session) close() {
	s.end()
	s.server.mu.Lock()
	defer s.server.mu.Unlock()
	delete(s.server.sessions, s.id)
}

func (s *session) expect() (id string, answer chan json.RawMessage) {
	id, answer = rand.Text(), make(chan json.RawMessage, 1)
	s.asked.Store(strconv.Quote(id), answer)
	return id, answer
}

// hear takes a notification, or the answer to a request of ours.
func (s *session) hear(m message) {
	if cancel, ok := s.running.Load(string(m.Params.RequestID)); ok && m.Method == "notifications/cancelled" {
		cancel.(context.CancelFunc)()
	}
	if answer, ok := s.asked.LoadAndDelete(string(m.ID)); ok {
		answer.(chan json.RawMessage) <- append(m.Result, m.Error...)
	}
}

// respond returns the answer to a request, or nil to hang up.
func (s *session) respond(m message, header http.Header, send func(json.RawMessage)) json.RawMessage {
	var reply Reply
	switch {
	case m.Method == "initialize":
		s.greeted.Store(true)
		s.server.mu.Lock()
		s.server.handshakes++
		s.server.mu.Unlock()
		reply.result = encode(object{
			"protocolVersion": min(m.Params.ProtocolVersion, "2025-11-25"),
			"capabilities":    object{"tools": object{"listChanged": true}},
			"serverInfo":      object{"name": "mcptest", "version": "1"},
		})
	case !s.greeted.Load():
		reply = ProtocolError(-32600, "initialize comes first")
	case m.Method == "ping":
		reply = Raw(`{}`)
	case m.Method == "tools/list":
		reply = s.server.page(m.Params.Cursor)
	case m.Method == "tools/call":
		ctx, cancel := context.WithCancel(s.life)
		defer cancel()
		s.running.Store(string(m.ID), cancel)
		defer s.running.Delete(string(m.ID))
		reply = s.server.run(&Call{
			Received: Received{Tool: m.Params.Name, Arguments: m.Params.Arguments}, Header: header,
			ctx: ctx, session: s, progressToken: m.Params.Meta.ProgressToken, send: send,
		})
	default:
		reply = ProtocolError(-32601, "no such method")
	}
	switch {
	case reply.hangUp:
		return nil
	case reply.failure != nil:
		return encode(object{"jsonrpc": "2.0", "id": m.ID, "error": reply.failure})
	}
	return encode(object{"jsonrpc": "2.0", "id": m.ID, "result": reply.result})
}

// handle serves a message on a transport where all answers share one stream.
func (s *session) handle(m message, header http.Header) {
	if !m.isRequest() {
		s.hear(m)
		return
	}
	go func() {
		if answer := s.respond(m, header, s.push); answer != nil {
			s.push(answer)
		} else {
			s.close()
		}
	}()
}

func (s *session) push(data json.RawMessage) {
	select {
	case s.outbox <- data:
	case <-s.life.Done():
	}
}

// drain writes the outbox until the session or ctx ends.
func (s *session) drain(ctx context.Context, write func(json.RawMessage)) {
	for {
		select {
		case data := <-s.outbox:
			write(data)
		case <-s.life.Done():
			return
		case <-ctx.Done():
			return
		}
	}
}

func (s *Server) page(cursor string) Reply {
	s.mu.Lock()
	defer s.mu.Unlock()
	from, _ := strconv.Atoi(cursor)
	tools, result := s.tools[min(from, len(s.tools)):], object{}
	if s.pageSize > 0 && len(tools) > s.pageSize {
		tools, result["nextCursor"] = tools[:s.pageSize], strconv.Itoa(from+s.pageSize)
	}
	definitions := make([]json.RawMessage, len(tools))
	for i, tool := range tools {
		definitions[i] = tool.definition()
	}
	result["tools"] = definitions
	return Reply{result: encode(result)}
}
