package telegramtest

import (
	"fmt"
	"hash/fnv"
	"slices"
	"strconv"
	"strings"

	"nodbot/bot/chat"
	"nodbot/cmd/nodbot/testkit/chattest"
)

// Group is the id of the nth forum supergroup.
func (s *Server) Group(n int) string { return qualified(firstForum - int64(n)) }

// User is the id of the named user, which is past 32 bits and depends on the name alone.
func (s *Server) User(name string) string { return qualified(s.user(name).ID) }

func (s *Server) user(name string) wireUser {
	hash := fnv.New64a()
	hash.Write([]byte(name))
	id := 10_000_000_000 + int64(hash.Sum64()>>24)
	s.names.LoadOrStore(id, name)
	return wireUser{ID: id, FirstName: name, Username: s.username(name)}
}

// GiveUsername lets the named user be mentioned as @name. Others have no username.
func (s *Server) GiveUsername(name string) { s.usernames.Store(name, name) }

func (s *Server) username(name string) string {
	if _, has := s.usernames.Load(name); has {
		return name
	}
	return ""
}

// DirectChat is the user's chat with the bot.
func (s *Server) DirectChat(name string) chat.Place { return chat.Place{Chat: s.User(name)} }

// NewSession opens a topic. The bot is its author, so that every message in it looks like a reply to the bot.
func (s *Server) NewSession(group string) chat.Place {
	s.mu.Lock()
	defer s.mu.Unlock()
	r := s.knownRoom(group)
	if !r.IsForum {
		s.failf("%s has no topics; use the chat itself", group)
	}
	root := s.add(r, &message{from: botUser(), isTopic: true})
	root.topic = root.id
	return root.ref().Place
}

// Say addresses the bot: in a group by mention, or with /ask if privacy mode is on.
// As on Telegram, a long text is several messages, and so is an album, of which only the first has the text.
func (s *Server) Say(name string, in chat.Place, text string, files ...chat.File) chat.Ref {
	s.mu.Lock()
	defer s.mu.Unlock()
	album := ""
	if len(files) > 1 {
		album = fmt.Sprint(s.nextSerial())
	}
	pieces := slices.Collect(slices.Chunk([]rune(s.addressed(in, text)), maxText))
	if len(pieces) == 0 {
		pieces = [][]rune{nil}
	}
	ref := s.write(in, &message{from: s.user(name), text: string(pieces[0]), album: album}, files[:min(1, len(files))])
	for i := 1; i < len(files); i++ {
		s.write(in, &message{from: s.user(name), album: album}, files[i:i+1])
	}
	for _, piece := range pieces[1:] {
		s.write(in, &message{from: s.user(name), text: string(piece)}, nil)
	}
	return ref
}

// Reword edits a person's message.
func (s *Server) Reword(ref chat.Ref, text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	m := s.find(ref)
	m.text, m.marks, m.edited = text, liveWords([]rune(text)), s.now().Unix()
	s.enqueue(&update{kind: "edited_message", queue: m.room.ID}, m.wire())
	s.wake()
}

// SayAnonymously is Say by an admin who posts under the group's name.
func (s *Server) SayAnonymously(in chat.Place, text string) chat.Ref {
	s.mu.Lock()
	defer s.mu.Unlock()
	standIn := wireUser{ID: 1087968824, IsBot: true, FirstName: "Group", Username: "GroupAnonymousBot"}
	return s.write(in, &message{from: standIn, as: &s.knownRoom(in.Chat).wireChat, text: s.addressed(in, text)}, nil)
}

// Type posts exactly this text, so in a group it is not for the bot unless it says so.
func (s *Server) Type(name string, in chat.Place, text string, files ...chat.File) chat.Ref {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.write(in, &message{from: s.user(name), text: text}, files)
}

// Reply answers anyone's message with exactly this text.
func (s *Server) Reply(name string, to chat.Ref, text string) chat.Ref {
	s.mu.Lock()
	defer s.mu.Unlock()
	parent := s.find(to)
	if parent == nil {
		s.failf("%s cannot reply to %v: there is no such message", name, to)
		return chat.Ref{}
	}
	return s.write(parent.ref().Place, &message{from: s.user(name), text: text, parent: parent}, nil)
}

// Fill replies to the latest unanswered prompt that opened the user's reply box,
// and returns that prompt's first fixed-width block.
func (s *Server) Fill(name, text string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	id, latest := s.User(name), 0
	if !s.wait(s.ctx, chattest.Patience, func() bool {
		for i, sent := range slices.Backward(s.prompts) {
			if users := sent.prompt.users; len(users) == 0 || slices.Contains(users, id) {
				latest = i
				return true
			}
		}
		return false
	}) {
		s.failf("the bot never prompted %s; it showed:\n%s", name, s.board)
		return ""
	}
	asked := s.prompts[latest]
	s.prompts = slices.Delete(s.prompts, latest, latest+1)
	s.write(asked.ref().Place, &message{from: s.user(name), text: text, parent: asked}, nil)
	return asked.prompt.initial
}

func (s *Server) addressed(in chat.Place, text string) string {
	rest, isCommand := strings.CutPrefix(text, "/mcp")
	switch {
	case number(in.Chat) > 0:
		return text
	case isCommand:
		return "/mcp@" + BotName + rest
	case s.privacy:
		return "/ask@" + BotName + " " + text
	default:
		return "@" + BotName + " " + text
	}
}

func (s *Server) find(ref chat.Ref) *message {
	id, _ := strconv.Atoi(ref.Message)
	return s.knownRoom(ref.Chat).messages[id]
}

// write posts a person's message with at most one file, and tells the bot if it may know.
func (s *Server) write(in chat.Place, m *message, files []chat.File) chat.Ref {
	r := s.knownRoom(in.Chat)
	m.topic, _ = strconv.Atoi(in.Thread)
	if r.movedTo != 0 || len(files) > 1 || (in.Thread != "" && !r.hasTopic(m.topic)) {
		s.failf("nobody can post that in %v: the chat has moved, the topic is unknown, or there are several files", in)
	}
	for _, file := range files {
		m.file = &wireDocument{ID: fmt.Sprint("file-", s.nextSerial()), Name: file.Name, MIME: file.MIME, Size: len(file.Data)}
		s.files[m.file.ID] = file.Data
	}
	m.marks = liveWords([]rune(m.text))
	if r.Type == "private" {
		r.closed = ""
	}
	botHears := r.closed == "" && (!s.privacy || r.Type == "private" || m.passesPrivacy())
	s.add(r, m)
	if botHears {
		s.enqueue(&update{kind: "message", queue: r.ID}, m.wire())
	}
	return m.ref()
}

// passesPrivacy takes the worst case for a bare command: that another bot posted last.
func (m *message) passesPrivacy() bool {
	command, _, _ := strings.Cut(strings.ToLower(m.text), " ")
	return (m.parent != nil && m.parent.from.ID == BotID) ||
		(strings.HasPrefix(command, "/") && strings.HasSuffix(command, "@"+strings.ToLower(BotName)))
}

func (r *room) hasTopic(id int) bool {
	root := r.messages[id]
	return root != nil && root.isTopic
}
