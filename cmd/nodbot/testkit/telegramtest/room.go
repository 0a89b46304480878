package telegramtest

import (
	"strconv"
	"strings"

	"nodbot/bot/chat"
)

// Ids count down from these.
const (
	firstForum    = -1001000000000
	firstUpgraded = -1002000000000
	firstPlain    = -4000000000
)

// room is a chat.
type room struct {
	wireChat
	messages map[int]*message
	lastID   int
	movedTo  int64
	// closed is why the bot may not write here.
	closed string
}

type message struct {
	room    *room
	id      int
	topic   int
	date    int64
	edited  int64
	album   string
	from    wireUser
	as      *wireChat // for an anonymous admin
	parent  *message
	text    string
	marks   []wireEntity
	file    *wireDocument
	isTopic bool // the notice that opens a topic

	// Of the bot's messages: what was sent, and for a prompt, whose reply box it opens.
	source, keyboard string
	prompt           *prompt
}

type prompt struct {
	users   []string // empty for everyone
	initial string
}

type wireUser struct {
	ID          int64  `json:"id"`
	IsBot       bool   `json:"is_bot"`
	FirstName   string `json:"first_name"`
	Username    string `json:"username,omitempty"`
	JoinsGroups bool   `json:"can_join_groups,omitempty"`
	ReadsAll    bool   `json:"can_read_all_group_messages,omitempty"`
}

type wireChat struct {
	ID      int64  `json:"id"`
	Type    string `json:"type"`
	Title   string `json:"title,omitempty"`
	IsForum bool   `json:"is_forum,omitempty"`
}

type wireEntity struct {
	Type   string `json:"type"`
	Offset int    `json:"offset"`
	Length int    `json:"length"`
}

type wireDocument struct {
	ID   string `json:"file_id"`
	Name string `json:"file_name"`
	MIME string `json:"mime_type,omitempty"`
	Size int    `json:"file_size"`
}

type wireMessage struct {
	ID           int               `json:"message_id"`
	Thread       int               `json:"message_thread_id,omitempty"`
	InTopic      bool              `json:"is_topic_message,omitempty"`
	From         wireUser          `json:"from,omitzero"`
	SenderChat   *wireChat         `json:"sender_chat,omitempty"`
	Chat         wireChat          `json:"chat"`
	Date         int64             `json:"date"`
	Edited       int64             `json:"edit_date,omitempty"`
	Album        string            `json:"media_group_id,omitempty"`
	ReplyTo      *wireMessage      `json:"reply_to_message,omitempty"`
	Text         string            `json:"text,omitempty"`
	Entities     []wireEntity      `json:"entities,omitempty"`
	Caption      string            `json:"caption,omitempty"`
	CaptionMarks []wireEntity      `json:"caption_entities,omitempty"`
	Document     *wireDocument     `json:"document,omitempty"`
	TopicCreated map[string]string `json:"forum_topic_created,omitempty"`
	MigrateTo    int64             `json:"migrate_to_chat_id,omitempty"`
	MigrateFrom  int64             `json:"migrate_from_chat_id,omitempty"`
}

func botUser() wireUser {
	return wireUser{ID: BotID, IsBot: true, FirstName: "nodbot", Username: BotName}
}

func qualified(id int64) string { return "telegram:" + strconv.FormatInt(id, 10) }

// number undoes qualified, and is 0 for what is no id.
func number(id string) int64 {
	n, _ := strconv.ParseInt(strings.TrimPrefix(id, "telegram:"), 10, 64)
	return n
}

// room returns the chat with this id, or nil. Forums and direct chats exist from the first look.
func (s *Server) room(id int64) *room {
	_, isUser := s.names.Load(id)
	switch {
	case s.rooms[id] != nil:
		return s.rooms[id]
	case isUser:
		return s.addRoom(wireChat{ID: id, Type: "private"})
	case id <= firstForum && id > firstForum-1_000_000:
		return s.addRoom(wireChat{ID: id, Type: "supergroup", Title: "Ops", IsForum: true})
	default:
		return nil
	}
}

func (s *Server) addRoom(c wireChat) *room {
	// Id 1 is the General topic's, which cannot be sent to by number.
	s.rooms[c.ID] = &room{wireChat: c, messages: map[int]*message{}, lastID: 1}
	return s.rooms[c.ID]
}

// knownRoom is room for the test's own calls: a wrong id fails the test, and gives a chat that nobody sees.
func (s *Server) knownRoom(id string) *room {
	if r := s.room(number(id)); r != nil {
		return r
	}
	s.failf("there is no chat %q", id)
	return &room{messages: map[int]*message{}}
}

func (s *Server) add(r *room, m *message) *message {
	r.lastID++
	m.room, m.id, m.date = r, r.lastID, s.now().Unix()
	r.messages[m.id] = m
	return m
}

func (m *message) ref() chat.Ref {
	ref := chat.Ref{Place: chat.Place{Chat: qualified(m.room.ID)}, Message: strconv.Itoa(m.id)}
	if m.topic != 0 {
		ref.Thread = strconv.Itoa(m.topic)
	}
	return ref
}

// wire has Telegram's traps: a message in a topic replies to the topic's first,
// and a reply outside any topic has a thread id.
func (m *message) wire() *wireMessage {
	w := m.wireAlone()
	if m.parent != nil {
		w.ReplyTo = m.parent.wireAlone()
		if m.topic == 0 && m.room.Type == "supergroup" {
			w.Thread = m.parent.id
		}
	} else if root := m.room.messages[m.topic]; root != nil {
		w.ReplyTo = root.wireAlone()
	}
	return w
}

func (m *message) wireAlone() *wireMessage {
	w := &wireMessage{ID: m.id, Thread: m.topic, InTopic: m.topic != 0, From: m.from, SenderChat: m.as, Chat: m.room.wireChat, Date: m.date}
	w.Edited, w.Album = m.edited, m.album
	switch {
	case m.isTopic:
		w.TopicCreated = map[string]string{"name": "Topic"}
	case m.file != nil:
		w.Document, w.Caption, w.CaptionMarks = m.file, m.text, m.marks
	default:
		w.Text, w.Entities = m.text, m.marks
	}
	return w
}
