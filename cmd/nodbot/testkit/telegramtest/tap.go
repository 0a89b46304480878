package telegramtest

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"nodbot/bot/chat"
	"nodbot/cmd/nodbot/testkit/chattest"
)

const (
	tapLifetime    = 150 * time.Second // in the queue
	answerLifetime = 15 * time.Second
)

type tap struct {
	user  string
	place chat.Place
	at    time.Time
	// settled closes when the tap is answered, confirmed or lost.
	settled chan struct{}
	over    bool
	lost    bool
}

func (t *tap) settle(lost bool) {
	if t != nil && !t.over {
		t.over, t.lost = true, lost
		close(t.settled)
	}
}

// Tap presses a button, and returns once the tap is answered or its update is
// confirmed. It reports false if the tap expired first, or waited for all of
// chattest.Patience. If the message was deleted, it reaches the bot as inaccessible.
func (s *Server) Tap(name string, on chattest.Seen, label string) bool {
	return s.StartTap(name, on, label)()
}

// StartTap is Tap that returns at once. Calling its result does the waiting.
func (s *Server) StartTap(name string, on chattest.Seen, label string) (wait func() bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	i := slices.IndexFunc(on.Buttons, func(b chat.Button) bool { return strings.HasPrefix(b.Label, label) })
	if i < 0 {
		s.failf("there is no button %q among %v on:\n%s", label, on.Buttons, on.Text)
		return func() bool { return false }
	}
	messageID, _ := strconv.Atoi(on.Message)
	carrier := &wireMessage{ID: messageID, Chat: s.knownRoom(on.Chat).wireChat}
	if m := s.find(on.Ref); m != nil {
		carrier = m.wire()
	}
	user, id := s.user(name), fmt.Sprint(4_000_000_000_000_000_000+s.nextSerial())
	t := &tap{user: qualified(user.ID), place: on.Place, at: s.now(), settled: make(chan struct{})}
	s.taps[id] = t
	s.enqueue(&update{kind: "callback_query", queue: -user.ID, tap: t},
		map[string]any{"id": id, "from": user, "message": carrier, "chat_instance": on.Chat, "data": on.Buttons[i].Data})

	return func() bool {
		select {
		case <-t.settled:
			return !t.lost
		case <-time.After(chattest.Patience):
		case <-s.ctx.Done():
		}
		return false
	}
}

func (s *Server) answerTap(call request) *refusal {
	id, text := call.Get("callback_query_id"), call.Get("text")
	t := s.taps[id]
	if t == nil || s.now().Sub(t.at) > answerLifetime {
		return badRequest("query is too old and response timeout expired or query ID is invalid")
	}
	if utf8.RuneCountInString(text) > 200 {
		return badRequest("MESSAGE_TOO_LONG")
	}
	delete(s.taps, id)
	if call.Get("show_alert") == "true" {
		s.alerts = append(s.alerts, text)
	}
	if text != "" {
		s.board.Show(chattest.Seen{Ref: chat.Ref{Place: t.place}, Text: text, OnlyFor: t.user})
	}
	t.settle(false)
	return nil
}

// Alerts returns the answers to taps that were shown as a dialog and not as a passing toast.
func (s *Server) Alerts() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.alerts)
}
