package rig

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"nodbot/bot/chat"
	"nodbot/bot/turn"
	"nodbot/cmd/nodbot/testkit/chattest"
)

// Session is a place in a chat, for tests that read like what is said there.
// Each of the bot's messages satisfies only one expectation.
type Session struct {
	chat.Place
	t     testing.TB
	chat  chattest.Chat
	taken map[chat.Ref]bool
}

// Session is a new thread or topic in the main platform's first group.
func (team *Team) Session() *Session {
	return team.At(team.Chat.NewSession(team.Chat.Group(0)))
}

// At is the session in a place on either platform.
func (team *Team) At(place chat.Place) *Session {
	s := &Session{Place: place, t: team.T, chat: team.Chat, taken: map[chat.Ref]bool{}}
	if chat.PlatformOf(place.Chat) != team.Chat.Name() {
		s.chat = team.Other
	}
	return s
}

// In reports failures to a subtest.
func (s *Session) In(t testing.TB) *Session {
	s.t = t
	return s
}

// Say addresses the bot, with a request or a command.
func (s *Session) Say(name, text string, files ...chat.File) chat.Ref {
	s.t.Helper()
	return s.chat.Say(name, s.Place, text, files...)
}

// Ask is Say, and then Expect.
func (s *Session) Ask(name, text string, want ...string) chattest.Seen {
	s.t.Helper()
	s.Say(name, text)
	return s.Expect(want...)
}

func holdsAll(text string, want []string) bool {
	return !slices.ContainsFunc(want, func(w string) bool { return !strings.Contains(text, w) })
}

// isProgress picks out the message of a slow turn, which any turn can be on a busy machine. Only the Board shows it.
func isProgress(m chattest.Seen) bool { return strings.HasPrefix(m.Text, turn.ProgressMark) }

func (s *Session) take(what string, match func(chattest.Seen) bool) chattest.Seen {
	s.t.Helper()
	seen := s.chat.Board().Await(s.t, what, func(m chattest.Seen) bool {
		return m.Place == s.Place && m.OnlyFor == "" && (m.Message == "" || !s.taken[m.Ref]) && !isProgress(m) && match(m)
	})
	s.taken[seen.Ref] = true
	return seen
}

// Expect waits for a message here, for all to see, that holds every one of the texts.
func (s *Session) Expect(want ...string) chattest.Seen {
	s.t.Helper()
	return s.take(fmt.Sprintf("a message with %q", want), func(m chattest.Seen) bool { return holdsAll(m.Text, want) })
}

// Card is a card as it was seen.
type Card struct {
	chattest.Seen
	// ID is its call's.
	ID      string
	session *Session
}

// Card waits for a card here that has buttons and holds every one of the texts.
func (s *Session) Card(want ...string) Card {
	s.t.Helper()
	seen := s.take(fmt.Sprintf("a card with %q", want), func(m chattest.Seen) bool { return len(m.Buttons) > 0 && holdsAll(m.Text, want) })
	_, id, _ := strings.Cut(seen.Buttons[0].Data, ":")
	return Card{seen, id, s}
}

func offers(m chattest.Seen, label string) bool {
	return slices.ContainsFunc(m.Buttons, func(b chat.Button) bool { return strings.HasPrefix(b.Label, label) })
}

// more finds the More button by its data, so in any language.
func more(m chattest.Seen) int {
	return slices.IndexFunc(m.Buttons, func(b chat.Button) bool { return strings.HasPrefix(b.Data, "open:") })
}

// More taps that button, if the card has it, and returns the card with all its buttons.
func (c Card) More(name string) Card {
	c.session.t.Helper()
	if i := more(c.Seen); i >= 0 {
		c.Tap(name, c.Buttons[i].Label)
		c.Seen = c.session.chat.Board().Await(c.session.t, "the buttons behind More", func(m chattest.Seen) bool { return m.Ref == c.Ref && more(m) < 0 })
	}
	return c
}

// Tap presses a button that the card had when it was seen, or else one behind More.
func (c Card) Tap(name, label string) {
	c.session.t.Helper()
	if !offers(c.Seen, label) {
		c = c.More(name)
	}
	if !c.session.chat.Tap(name, c.Seen, label) {
		c.session.t.Fatalf("%s's tap on %q was lost", name, label)
	}
}

// Becomes waits until the same message holds every one of the texts, and returns it as it is then.
func (c Card) Becomes(want ...string) Card {
	c.session.t.Helper()
	c.Seen = c.session.chat.Board().Await(c.session.t, fmt.Sprintf("card %s with %q", c.ID, want), func(m chattest.Seen) bool {
		return m.Ref == c.Ref && holdsAll(m.Text, want)
	})
	return c
}

// Labels lists its buttons, joined by "|".
func (c Card) Labels() string {
	var labels []string
	for _, button := range c.Buttons {
		labels = append(labels, button.Label)
	}
	return strings.Join(labels, "|")
}

// Told waits for a toast, an ephemeral or a direct message to the person that holds every one of the texts.
func (s *Session) Told(name string, want ...string) chattest.Seen {
	s.t.Helper()
	user, direct := s.chat.User(name), s.chat.DirectChat(name)
	return s.chat.Board().Await(s.t, fmt.Sprintf("%s privately %q", name, want), func(m chattest.Seen) bool {
		text := m.Text
		if m.File != nil {
			text += string(m.File.Data)
		}
		return (m.OnlyFor == user || m.Chat == direct.Chat) && holdsAll(text, want)
	})
}

// Messages returns what all can see here of the bot's, as far as it holds every one of the texts.
func (s *Session) Messages(want ...string) []chattest.Seen {
	return slices.DeleteFunc(s.chat.Board().All(), func(m chattest.Seen) bool {
		return m.Place != s.Place || m.OnlyFor != "" || isProgress(m) || !holdsAll(m.Text, want)
	})
}
