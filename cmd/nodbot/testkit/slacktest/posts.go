package slacktest

import (
	"cmp"
	"encoding/json"
	"io"
	"mime"
	"net/http"
	"path"
	"strconv"
	"strings"
	"unicode/utf8"

	"nodbot/bot/chat"
	"nodbot/cmd/nodbot/testkit/chattest"
)

const maxUpdateText = 4000

// content checks what a call wants shown in a channel.
func (s *Server) content(channel string, c call) (chattest.Seen, string) {
	if code := s.channelError(channel); code != "" {
		return chattest.Seen{}, code
	}
	if c.Get("parse") == "full" || c.Get("link_names") == "1" || c.Get("link_names") == "true" {
		s.failf("parse=full and link_names let a bare @here ping")
	}
	return s.read(c.Get("text"), c.Get("blocks"))
}

func (s *Server) postMessage(c call) (object, string) {
	seen, code := s.content(c.Get("channel"), c)
	if code != "" {
		return nil, code
	}
	if c.Get("unfurl_links") != "false" || c.Get("unfurl_media") != "false" {
		s.failf("a message lacks unfurl_links=false or unfurl_media=false: %.200q", seen.Text)
	}
	var metadata object
	if c.Has("metadata") && json.Unmarshal([]byte(c.Get("metadata")), &metadata) != nil {
		return nil, "invalid_metadata_format"
	}
	m := s.show(c.Get("channel"), c, seen)
	if kind, _ := metadata["event_type"].(string); kind != "" && !strings.Contains(kind, ".") {
		m.metadata = metadata
	}
	return object{"channel": m.channel, "ts": m.ts}, ""
}

func (s *Server) show(channel string, c call, seen chattest.Seen) *message {
	m := s.add(channel, c.Get("thread_ts"), botUser, c.Get("text"))
	m.setBlocks(c.Get("blocks"))
	seen.Ref = m.ref()
	s.board.Show(seen)
	s.echo(func() { s.announce(m, "") })
	return m
}

// echo tells the bot of its own doing, as Slack does, unless nobody listens:
// a test that only sends would pile such events up.
func (s *Server) echo(publish func()) {
	if s.reachable() {
		publish()
	}
}

func (m *message) setBlocks(blocks string) {
	if m.blocks = nil; blocks != "" {
		m.blocks = rawJSON(blocks)
	}
}

func (s *Server) update(c call) (object, string) {
	m, code := s.find(c, "ts")
	switch {
	case code != "":
		return nil, code
	case m.user != botUser:
		return nil, "cant_update_message"
	case utf8.RuneCountInString(c.Get("text")) > maxUpdateText:
		return nil, "msg_too_long"
	case !c.Has("text") || !c.Has("blocks"):
		s.failf("an update without both text and blocks leaves part of the old message")
	}
	seen, code := s.content(m.channel, c)
	if code != "" {
		return nil, code
	}
	m.text, seen.Ref = c.Get("text"), m.ref()
	m.setBlocks(c.Get("blocks"))
	s.board.Show(seen)
	s.echo(func() { s.publishChange(m, object{"subtype": "message_changed", "message": s.describe(m)}) })
	return object{"channel": m.channel, "ts": m.ts, "text": m.text}, ""
}

func (s *Server) deleteMessage(c call) (object, string) {
	m, code := s.find(c, "ts")
	if code != "" {
		return nil, code
	} else if m.user != botUser {
		return nil, "cant_delete_message"
	}
	m.deleted = true
	s.board.Show(chattest.Seen{Ref: m.ref()})
	return object{"channel": m.channel, "ts": m.ts}, ""
}

func (s *Server) postEphemeral(c call) (object, string) {
	channel, user := c.Get("channel"), c.Get("user")
	seen, code := s.content(channel, c)
	switch {
	case code != "":
		return nil, code
	case s.names[user] == "" || (isDirect(channel) && channel != directChannel(user)):
		return nil, "user_not_in_channel"
	}
	s.whisper(channel, c.Get("thread_ts"), user, seen)
	return object{"message_ts": s.newTS()}, ""
}

func (s *Server) whisper(channel, thread, user string, seen chattest.Seen) {
	if first := s.messages[messageKey{channel, thread}]; thread != "" && (first == nil || len(first.replies) == 0) {
		s.failf("nobody sees an ephemeral message in a thread with no replies: %.200q", seen.Text)
	}
	seen.Place, seen.OnlyFor = chat.Place{Chat: qualified(channel), Thread: thread}, qualified(user)
	s.board.Show(seen)
}

type upload struct {
	chat.File
	length int // as announced
	shared bool
}

func (u *upload) describe(id, origin string) object {
	address := origin + "/download/" + id
	return object{"id": id, "name": u.Name, "mimetype": u.MIME, "size": len(u.Data), "url_private": address, "url_private_download": address}
}

func (s *Server) startUpload(c call) (object, string) {
	length, _ := strconv.Atoi(c.Get("length"))
	name := c.Get("filename")
	if length <= 0 || name == "" {
		return nil, "invalid_arguments"
	}
	id := s.newID("F")
	s.files[id] = &upload{File: chat.File{Name: name, MIME: mime.TypeByExtension(path.Ext(name))}, length: length}
	return object{"file_id": id, "upload_url": c.origin + "/upload/" + id}, ""
}

func (s *Server) serveUpload(w http.ResponseWriter, r *http.Request) {
	data, err := readUpload(r)
	accepted := false
	s.locked(func() {
		u := s.files[r.PathValue("id")]
		if accepted = err == nil && u != nil && !u.shared && len(data) == u.length; accepted {
			u.Data = data
		}
	})
	if !accepted {
		http.Error(w, "the upload is unknown, cut off, or not of the announced length", http.StatusBadRequest)
	}
}

func readUpload(r *http.Request) ([]byte, error) {
	parts, err := r.MultipartReader()
	if err != nil {
		return io.ReadAll(r.Body)
	}
	part, err := parts.NextPart()
	if err != nil {
		return nil, err
	}
	return io.ReadAll(part)
}

func (s *Server) completeUpload(c call) (object, string) {
	var files []struct{ ID string }
	if json.Unmarshal([]byte(c.Get("files")), &files) != nil || len(files) != 1 {
		return nil, "invalid_arguments"
	}
	id, channel := files[0].ID, c.Get("channel_id")
	u := s.files[id]
	if u == nil || u.shared || u.Data == nil {
		return nil, "file_not_found"
	}
	c.Set("text", c.Get("initial_comment"))
	seen, code := s.content(channel, c)
	if code != "" && code != "no_text" {
		return nil, code
	}
	u.shared, u.Caption = true, seen.Text
	seen.File = new(u.File)
	s.show(channel, c, seen).files = []object{u.describe(id, c.origin)}
	return object{"files": []object{{"id": id, "title": u.Name}}}, ""
}

func (s *Server) fileInfo(c call) (object, string) {
	u := s.files[c.Get("file")]
	if u == nil || !u.shared {
		return nil, "file_not_found"
	}
	return object{"file": u.describe(c.Get("file"), c.origin)}, ""
}

func (s *Server) serveDownload(w http.ResponseWriter, r *http.Request) {
	var file chat.File
	s.locked(func() { file = cmp.Or(s.files[r.PathValue("id")], &upload{}).File })
	switch {
	case r.Header.Get("Authorization") != "Bearer "+BotToken:
		http.Error(w, "sign in first", http.StatusForbidden)
	case file.Name == "":
		http.NotFound(w, r)
	default:
		_, _ = w.Write(file.Data) // the client may be dead
	}
}
