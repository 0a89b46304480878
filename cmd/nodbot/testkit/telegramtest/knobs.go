package telegramtest

import (
	"encoding/json"
	"net/http"
	"slices"
	"time"

	"nodbot/bot/chat"
	"nodbot/cmd/nodbot/testkit/chattest"
)

// writes is the key of the faults that sends and edits share.
const writes = "writes"

// obstacle returns the refusal that the test has put in a call's way, if any.
func (s *Server) obstacle(token, method string) *refusal {
	if method == "sendMessage" || method == "sendDocument" || method == "editMessageText" {
		method = writes
	}
	switch queue := s.faults[method]; {
	case s.down:
		return refuse(http.StatusBadGateway, "down")
	case token != Token || s.revoked:
		return &refusal{Code: http.StatusUnauthorized, Description: "Unauthorized"}
	case len(queue) > 0:
		s.faults[method] = queue[1:]
		return queue[0]
	default:
		return nil
	}
}

func (s *Server) addFaults(method string, n int, fault *refusal) {
	s.change(func() { s.faults[method] = append(s.faults[method], slices.Repeat([]*refusal{fault}, n)...) })
}

// Conflict answers 409 to the next n polls, starting with one that is waiting.
func (s *Server) Conflict(n int) { s.addFaults("getUpdates", n, conflict()) }

// RateLimit answers 429 to the next n sends or edits. retryAfter counts in whole seconds.
func (s *Server) RateLimit(n int, retryAfter time.Duration) {
	seconds := max(1, int(retryAfter.Seconds()))
	fault := refuse(http.StatusTooManyRequests, "retry after %d", seconds)
	fault.Parameters.RetryAfter = seconds
	s.addFaults(writes, n, fault)
}

// Refuse answers 400 to the next n sends or edits, with a description such as "TOPIC_CLOSED".
func (s *Server) Refuse(n int, description string) {
	s.addFaults(writes, n, badRequest("%s", description))
}

// SetDown makes every call fail with a proxy's 502 page, or work again.
func (s *Server) SetDown(down bool) { s.change(func() { s.down = down }) }

// RevokeToken refuses the token from now on.
func (s *Server) RevokeToken() { s.change(func() { s.revoked = true }) }

// SetPrivacy turns privacy mode on or off. On, the bot hears only /command@bot and replies to it in groups.
func (s *Server) SetPrivacy(on bool) { s.change(func() { s.privacy = on }) }

// SetWebhook stands for another program that set a webhook, for these kinds of update if any are named.
func (s *Server) SetWebhook(address string, allowed ...string) {
	s.change(func() {
		s.allowed = allowed
		s.replaceWebhook(request{}, address, "")
	})
}

// Advance moves the server's clock on. A tap cannot be answered after 15 seconds, and is lost after 150.
func (s *Server) Advance(d time.Duration) {
	s.change(func() {
		s.skew += d
		s.expire()
	})
}

// RestartUpdateIDs numbers updates from id, as Telegram may after an idle week. It ends a waiting poll.
func (s *Server) RestartUpdateIDs(id int64) {
	s.change(func() {
		s.nextUpdate = id
		s.idleWeeks++
	})
}

// PlainGroup returns the id of a new basic group, which has no topics.
func (s *Server) PlainGroup() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return qualified(s.addRoom(wireChat{ID: firstPlain - s.nextSerial(), Type: "group", Title: "Ops"}).ID)
}

// Upgrade turns a PlainGroup into a supergroup, with a notice in both, and returns its new id.
// Its messages stay behind, and the new chat numbers its own from the start.
func (s *Server) Upgrade(group string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	old := s.knownRoom(group)
	next := s.addRoom(wireChat{ID: firstUpgraded - s.nextSerial(), Type: "supergroup", Title: old.Title})
	old.movedTo = next.ID
	farewell := s.add(old, &message{from: s.user("admin")}).wire()
	welcome := s.add(next, &message{from: s.user("admin")}).wire()
	farewell.MigrateTo, welcome.MigrateFrom = next.ID, old.ID
	s.enqueue(&update{kind: "message", queue: old.ID}, farewell)
	s.enqueue(&update{kind: "message", queue: next.ID}, welcome)
	return qualified(next.ID)
}

// Kick removes the bot from a group.
func (s *Server) Kick(group string) {
	s.change(func() {
		r := s.knownRoom(group)
		r.closed = "bot was kicked from the " + r.Type + " chat"
	})
}

// NeverStarted keeps the bot from writing to the user, until they write to it directly.
func (s *Server) NeverStarted(name string) {
	s.change(func() { s.knownRoom(s.User(name)).closed = "bot can't initiate conversation with a user" })
}

// Delete removes a message from its chat. The Board keeps it as it was last seen.
func (s *Server) Delete(ref chat.Ref) {
	s.change(func() {
		if m := s.find(ref); m != nil {
			delete(m.room.messages, m.id)
		}
	})
}

// Inject queues an update of any kind, such as "edited_message", with this JSON as its content.
func (s *Server) Inject(kind, content string) {
	s.change(func() { s.enqueue(&update{kind: kind}, json.RawMessage(content)) })
}

// Unconfirmed counts the updates that the bot has yet to confirm.
func (s *Server) Unconfirmed() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.pending)
}

// Calls counts the calls of a method, refused ones too.
func (s *Server) Calls(method string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.calls[method]
}

// Menu returns the commands that the bot has listed.
func (s *Server) Menu() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.menu)
}

// AwaitConfirmed waits until the bot has confirmed every update.
func (s *Server) AwaitConfirmed() {
	s.await("confirmed its updates", func() bool { return len(s.pending) == 0 })
}

// AwaitCalls waits until the bot has called a method n times in all.
func (s *Server) AwaitCalls(method string, n int) {
	s.await("called "+method+" often enough", func() bool { return s.calls[method] >= n })
}

func (s *Server) await(what string, ready func() bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.wait(s.ctx, chattest.Patience, ready) {
		s.failf("the bot never %s", what)
	}
}
