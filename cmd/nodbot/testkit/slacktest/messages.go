package slacktest

import (
	"cmp"
	"encoding/json"
	"maps"
	"math/rand/v2"
	"regexp"
	"strings"

	"nodbot/bot/chat"
)

type rawJSON = json.RawMessage

type messageKey struct{ channel, ts string }

func keyOf(ref chat.Ref) messageKey { return messageKey{bare(ref.Chat), ref.Message} }

type message struct {
	messageKey
	user, text string
	blocks     rawJSON
	files      []object
	metadata   object
	extra      object // fields that a test gave it
	parent     *message
	replies    []*message
	reactions  []string
	deleted    bool
}

func (m *message) ref() chat.Ref {
	ref := chat.Ref{Place: chat.Place{Chat: qualified(m.channel)}, Message: m.ts}
	if m.parent != nil {
		ref.Thread = m.parent.ts
	}
	return ref
}

// lane names the conversation within which events keep their order.
func (m *message) lane() string {
	if isDirect(m.channel) {
		return m.channel
	}
	return m.channel + cmp.Or(m.parent, m).ts
}

// add stores a message. Like Slack, it puts one for an unknown thread in the channel.
func (s *Server) add(channel, thread, user, text string) *message {
	m := &message{messageKey: messageKey{channel, s.newTS()}, user: user, text: text}
	if parent := s.messages[messageKey{channel, thread}]; parent != nil {
		m.parent = cmp.Or(parent.parent, parent)
		m.parent.replies = append(m.parent.replies, m)
	}
	s.messages[m.messageKey] = m
	return m
}

func (s *Server) describe(m *message) object {
	o := object{"type": "message", "user": m.user, "text": m.text, "ts": m.ts, "team": s.teamOf(m.user)}
	if m.parent != nil {
		o["thread_ts"], o["parent_user_id"] = m.parent.ts, m.parent.user
	}
	if len(m.replies) > 0 {
		o["thread_ts"], o["reply_count"] = m.ts, len(m.replies)
	}
	if m.user == botUser {
		o["bot_id"], o["bot_profile"] = botID, object{"id": botID, "name": s.names[botUser]}
	}
	if s.external[m.user] {
		o["user_team"], o["source_team"] = otherTeam, otherTeam
	}
	if m.blocks != nil {
		o["blocks"] = m.blocks
	}
	if m.files != nil {
		o["files"] = m.files
	}
	maps.Copy(o, m.extra)
	maps.DeleteFunc(o, func(_ string, value any) bool { return value == nil })
	return o
}

// announce sends a new message's events: for a mention two, in either order.
func (s *Server) announce(m *message, subtype string) {
	event := s.describe(m)
	event["channel"], event["event_ts"] = m.channel, m.ts
	events := []object{event}
	if !isDirect(m.channel) && m.user != botUser && strings.Contains(m.text, "<@"+botUser+">") {
		twin := maps.Clone(event)
		twin["type"] = "app_mention"
		events = append(events, twin)
		rand.Shuffle(2, func(i, j int) { events[i], events[j] = events[j], events[i] })
	}
	event["channel_type"] = channelType(m.channel)
	if subtype != "" {
		event["subtype"] = subtype
	}
	lane := m.lane()
	if m.user == botUser {
		lane = "" // nothing need follow the bot's own echo
	}
	for _, e := range events {
		s.publish(lane, m.ts, e)
	}
}

func (s *Server) publishChange(m *message, event object) {
	ts := s.newTS()
	maps.Copy(event, object{"type": "message", "hidden": true, "channel": m.channel, "channel_type": channelType(m.channel), "ts": ts})
	s.publish("", ts, event)
}

func channelType(channel string) string {
	if isDirect(channel) {
		return "im"
	}
	return "channel"
}

var (
	escaper   = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
	unescaper = strings.NewReplacer("&amp;", "&", "&lt;", "<", "&gt;", ">")
	linkable  = regexp.MustCompile(`@slack:[US][A-Z0-9]+|https?://[^\s"'|]+`)
)

// typed returns text as Slack's client sends it. "@slack:U0LEAD" stands for a mention.
func typed(text string) string {
	return linkable.ReplaceAllStringFunc(escaper.Replace(text), func(found string) string {
		switch {
		case strings.HasPrefix(found, "@slack:U"):
			return "<@" + bare(found[1:]) + ">"
		case strings.HasPrefix(found, "@slack:S"):
			return "<!subteam^" + bare(found[1:]) + ">"
		}
		return "<" + found + ">"
	})
}

// NewSession returns a thread that someone has begun, without the bot.
func (s *Server) NewSession(group string) (thread chat.Place) {
	s.locked(func() {
		opener := s.register("U", "opener")
		first := s.add(bare(group), "", opener, "A new topic.")
		// A reply since deleted: the thread is open, and has nothing more to read.
		s.add(first.channel, first.ts, opener, "").deleted = true
		thread = chat.Place{Chat: group, Thread: first.ts}
	})
	return thread
}

// Say addresses the bot. Text that starts with "/mcp" is a slash command outside a
// thread, and "@nodbot mcp …" in one or with files. The Ref's Place is where an answer belongs.
func (s *Server) Say(name string, in chat.Place, text string, files ...chat.File) chat.Ref {
	if text == "/mcp" || strings.HasPrefix(text, "/mcp ") {
		if in.Thread == "" && len(files) == 0 {
			if d, reachable := s.slash(name, in.Chat, text); reachable {
				s.outcome(d) // so that whatever is said next comes after it
			}
			return chat.Ref{Place: in}
		}
		text = text[1:]
	}
	if isDirect(bare(in.Chat)) {
		return s.write(name, in, typed(text), "", files)
	}
	return s.Mention(name, in, text, files...)
}

// Mention writes "@nodbot text", at the top of a channel if the place has no thread.
func (s *Server) Mention(name string, in chat.Place, text string, files ...chat.File) chat.Ref {
	return s.write(name, in, "<@"+botUser+"> "+typed(text), "", files)
}

// Chatter writes a message that does not mention the bot.
func (s *Server) Chatter(name string, in chat.Place, text string, files ...chat.File) chat.Ref {
	return s.write(name, in, typed(text), "", files)
}

// Reply writes in the message's thread, without mentioning the bot.
func (s *Server) Reply(name string, to chat.Ref, text string) chat.Ref {
	return s.Chatter(name, chat.Place{Chat: to.Chat, Thread: cmp.Or(to.Thread, to.Message)}, text)
}

// Broadcast mentions the bot in a thread, with "Also send to channel" ticked.
func (s *Server) Broadcast(name string, in chat.Place, text string) chat.Ref {
	return s.write(name, in, "<@"+botUser+"> "+typed(text), "thread_broadcast", nil)
}

// Compose posts a message with the fields of a JSON object in place of the usual
// ones, as an app or a paste makes it. A null takes a field away.
func (s *Server) Compose(name string, in chat.Place, fields string) (ref chat.Ref) {
	s.locked(func() {
		m := s.add(bare(in.Chat), in.Thread, s.register("U", name), "")
		if err := json.Unmarshal([]byte(fields), &m.extra); err != nil {
			s.failf("the message's fields are no JSON object: %v", err)
		}
		m.text, _ = m.extra["text"].(string)
		s.announce(m, "")
		if ref = m.ref(); !isDirect(m.channel) {
			ref.Thread = cmp.Or(ref.Thread, m.ts)
		}
	})
	return ref
}

func (s *Server) write(name string, in chat.Place, markup, subtype string, files []chat.File) (ref chat.Ref) {
	s.locked(func() {
		m := s.add(bare(in.Chat), in.Thread, s.register("U", name), markup)
		for _, file := range files {
			id := s.newID("F")
			s.files[id] = &upload{File: file, shared: true}
			m.files, subtype = append(m.files, s.files[id].describe(id, s.web.URL)), "file_share"
		}
		if s.barred[m.channel] == "" {
			s.announce(m, subtype)
		}
		if ref = m.ref(); !isDirect(m.channel) {
			ref.Thread = cmp.Or(ref.Thread, m.ts)
		}
	})
	return ref
}
