package slacktest

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/coder/websocket"
)

const (
	maxSockets = 10
	maxAck     = 20 << 10
	pingEvery  = 5 * time.Second
)

type socket struct {
	hangUp  context.CancelFunc
	woken   chan struct{}
	outbox  [][]byte
	pending int  // envelopes not yet settled
	retired bool // takes no new envelopes
}

func (sock *socket) send(frame []byte) {
	sock.outbox = append(sock.outbox, frame)
	sock.wake()
}

func (sock *socket) wake() {
	select {
	case sock.woken <- struct{}{}:
	default:
	}
}

func (s *Server) liveSockets() []*socket {
	return slices.DeleteFunc(slices.Clone(s.sockets), func(sock *socket) bool { return sock.retired })
}

func (s *Server) openConnection(c call) (object, string) {
	ticket := s.newID("ticket-")
	s.tickets[ticket] = true
	return object{"url": "ws" + strings.TrimPrefix(c.origin, "http") + "/link?ticket=" + ticket}, ""
}

func (s *Server) serveSocket(w http.ResponseWriter, r *http.Request) {
	admitted := false
	s.locked(func() {
		ticket := r.URL.Query().Get("ticket")
		if admitted = s.tickets[ticket] && !s.closed; admitted {
			delete(s.tickets, ticket)
			s.tasks.Add(1)
		}
	})
	if !admitted {
		http.Error(w, "the ticket is unknown or used", http.StatusUnauthorized)
		return
	}
	defer s.tasks.Done()
	conn, err := websocket.Accept(w, r, &websocket.AcceptOptions{OriginPatterns: []string{"api.slack.com"}})
	if err != nil {
		return
	}
	defer conn.CloseNow() //nolint:errcheck // the socket is finished either way
	conn.SetReadLimit(1 << 20)
	ctx, hangUp := context.WithCancel(s.ctx)
	defer hangUp()
	sock := &socket{hangUp: hangUp, woken: make(chan struct{}, 1)}
	s.locked(func() { s.greet(sock) })
	defer s.locked(func() { s.drop(sock) })
	s.tasks.Go(func() {
		defer hangUp()
		s.writeFrames(ctx, conn, sock)
	})
	s.tasks.Go(func() {
		defer hangUp()
		ping(ctx, conn)
	})
	for {
		_, frame, err := conn.Read(ctx)
		if err != nil {
			return
		}
		s.locked(func() { s.takeAck(sock, frame) })
	}
}

func (s *Server) greet(sock *socket) {
	switch {
	case s.overHTTP:
		sock.retired = true
		sock.send(encode(object{"type": "disconnect", "reason": "link_disabled"}))
	case len(s.sockets) >= maxSockets:
		sock.retired = true
		sock.send(encode(object{"type": "disconnect", "reason": "too_many_websockets"}))
	default:
		s.sockets = append(s.sockets, sock)
		sock.send(encode(object{"type": "hello", "num_connections": len(s.sockets), "connection_info": object{"app_id": "AAPP"}}))
		s.pump()
	}
}

func (s *Server) takeAck(sock *socket, frame []byte) {
	var response struct {
		Envelope string  `json:"envelope_id"`
		Payload  rawJSON `json:"payload"`
	}
	err := json.Unmarshal(frame, &response)
	d := s.flights[response.Envelope]
	switch {
	case err != nil || response.Envelope == "":
		s.failf("the bot sent a frame that is no acknowledgement: %.200s", frame)
	case len(frame) >= maxAck:
		s.failf("Slack drops an acknowledgement of %d bytes", len(frame))
	case d != nil && d.socket != sock:
		s.failf("the bot acknowledged an envelope on another socket than it came by")
	default:
		s.settle(response.Envelope, ack{true, response.Payload})
	}
}

// drop forgets a socket, and gives up on the envelopes that were on it.
func (s *Server) drop(sock *socket) {
	sock.retired = true
	sock.hangUp()
	s.sockets = slices.DeleteFunc(s.sockets, func(other *socket) bool { return other == sock })
	var lost []string
	for envelope, d := range s.flights {
		if d.socket == sock {
			lost = append(lost, envelope)
		}
	}
	slices.Sort(lost)
	for _, envelope := range lost {
		s.settle(envelope, ack{})
	}
}

func (s *Server) writeFrames(ctx context.Context, conn *websocket.Conn, sock *socket) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-sock.woken:
		}
		s.mu.Lock()
		frames, spent := sock.outbox, sock.retired && sock.pending == 0
		sock.outbox = nil
		s.mu.Unlock()
		for _, frame := range frames {
			if conn.Write(ctx, websocket.MessageText, frame) != nil {
				return
			}
		}
		if spent {
			return
		}
	}
}

// ping returns when the client has been silent for 30 seconds.
func ping(ctx context.Context, conn *websocket.Conn) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pingEvery):
		}
		waiting, cancel := context.WithTimeout(ctx, 30*time.Second)
		err := conn.Ping(waiting)
		cancel()
		if err != nil {
			return
		}
	}
}
