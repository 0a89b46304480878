package slacktest

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"nodbot/bot/chat"
)

// Web API methods that tests often make fail.
const (
	Posts    = "chat.postMessage"
	Edits    = "chat.update"
	Connects = "apps.connections.open"
)

type fault struct {
	code       string
	retryAfter time.Duration
	left       int
}

// Refuse makes the next n calls of a method fail with an error code, such as "invalid_blocks".
func (s *Server) Refuse(method string, n int, code string) {
	s.addFault(method, fault{code: code, left: n})
}

// RateLimit answers the next n calls of a method with 429, and a Retry-After in whole seconds.
func (s *Server) RateLimit(method string, n int, retryAfter time.Duration) {
	s.addFault(method, fault{code: "ratelimited", retryAfter: max(retryAfter, time.Second), left: n})
}

// LoseReply carries out the next call of a method, and answers it with a proxy's error.
func (s *Server) LoseReply(method string) { s.addFault(method, fault{left: 1}) }

// Stall leaves posts and edits unanswered until resume is called, or the test ends.
func (s *Server) Stall() (resume func()) {
	stalled := make(chan struct{})
	s.locked(func() { s.stalled = stalled })
	resume = sync.OnceFunc(func() { close(stalled) })
	s.t.Cleanup(resume)
	return resume
}

func (s *Server) addFault(method string, f fault) {
	if f.left > 0 {
		s.locked(func() { s.faults[method] = append(s.faults[method], f) })
	}
}

// Recover drops what is left of Refuse and RateLimit.
func (s *Server) Recover() { s.locked(func() { clear(s.faults) }) }

// Calls counts the calls of a method so far, failed ones too.
func (s *Server) Calls(method string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.calls[method]
}

// SetAckWindow changes the three seconds within which an acknowledgement or a
// trigger counts. An event that misses it is sent again.
func (s *Server) SetAckWindow(d time.Duration) { s.locked(func() { s.ackWindow = d }) }

// RevokeScope takes a scope away from the bot token.
func (s *Server) RevokeScope(scope string) {
	s.locked(func() { s.scopes = slices.DeleteFunc(s.scopes, func(have string) bool { return have == scope }) })
}

// Kick removes the bot from a channel.
func (s *Server) Kick(group string) { s.locked(func() { s.barred[bare(group)] = "not_in_channel" }) }

// Archive archives a channel.
func (s *Server) Archive(group string) { s.locked(func() { s.barred[bare(group)] = "is_archived" }) }

// Delete deletes a message. The Board keeps it as it was last seen.
func (s *Server) Delete(ref chat.Ref) {
	s.locked(func() {
		if m := s.messages[keyOf(ref)]; m != nil {
			m.deleted = true
			s.publishChange(m, object{"subtype": "message_deleted", "deleted_ts": m.ts})
		}
	})
}

// UserGroup sets who is in a user group, and returns its id: "slack:S0ONCALL" for "oncall".
func (s *Server) UserGroup(name string, members ...string) (id string) {
	s.locked(func() {
		users := []string{}
		for _, member := range members {
			users = append(users, s.register("U", member))
		}
		id = s.register("S", name)
		s.userGroups[id] = users
	})
	return qualified(id)
}

// External puts the user in another organisation, as in Slack Connect, and returns their id.
func (s *Server) External(name string) string {
	id := s.User(name)
	s.locked(func() { s.external[bare(id)] = true })
	return id
}

// DeliverTo turns Socket Mode off and sends signed requests to the URLs in turn,
// passing over those where nothing listens. Without URLs, events wait for a later call.
func (s *Server) DeliverTo(urls ...string) {
	s.locked(func() {
		s.overHTTP, s.urls = true, slices.Clone(urls)
		s.pump()
	})
}

// CloseSockets drops every socket without a word.
func (s *Server) CloseSockets() {
	s.locked(func() {
		for _, sock := range s.sockets {
			sock.retired = true
		}
		for _, sock := range slices.Clone(s.sockets) {
			s.drop(sock)
		}
	})
}

// RefreshSockets asks the bot to replace every socket. Each gets no new envelopes,
// and is closed once those on it are settled.
func (s *Server) RefreshSockets() {
	s.locked(func() {
		for _, sock := range s.sockets {
			sock.retired = true
			sock.send(encode(object{"type": "disconnect", "reason": "refresh_requested"}))
		}
	})
}

// AwaitSockets waits until at least n sockets take envelopes.
func (s *Server) AwaitSockets(n int) {
	s.expect(fmt.Sprintf("%d sockets", n), func() bool { return len(s.liveSockets()) >= n })
}

// Sockets counts the sockets that take envelopes.
func (s *Server) Sockets() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.liveSockets())
}

// AwaitAcks waits until the bot has acknowledged every event so far.
func (s *Server) AwaitAcks() {
	s.expect("the bot to acknowledge every event", func() bool { return len(s.backlog)+len(s.flights) == 0 })
}

// Unacked counts the events that are on their way, or waiting to be sent.
func (s *Server) Unacked() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.backlog) + len(s.flights)
}

// AwaitWorking waits until the bot has, or no longer has, a reaction on the message.
func (s *Server) AwaitWorking(on chat.Ref, working bool) {
	s.expect("the bot's reaction to change", func() bool {
		m := s.messages[keyOf(on)]
		return m != nil && (len(m.reactions) > 0) == working
	})
}

// Notification returns what a phone shows for one of the bot's messages.
func (s *Server) Notification(ref chat.Ref) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if m := s.messages[keyOf(ref)]; m != nil {
		return unescaper.Replace(m.text)
	}
	return ""
}

// Send delivers an Events API event exactly as given, for shapes that no other method makes.
func (s *Server) Send(event string) {
	s.locked(func() { s.publish("", "", rawJSON(event)) })
}
