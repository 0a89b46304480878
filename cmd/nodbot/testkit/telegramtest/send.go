package telegramtest

import (
	"encoding/json"
	"mime"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strconv"
	"unicode/utf8"

	"nodbot/bot/chat"
	"nodbot/cmd/nodbot/testkit/chattest"
)

const (
	maxText    = 4096
	maxCaption = 1024
	maxSource  = 32768 // bytes
)

// target returns the chat and topic that a call writes to.
func (s *Server) target(call request) (*room, int, *refusal) {
	r := s.room(number(call.Get("chat_id")))
	topic, _ := strconv.Atoi(call.Get("message_thread_id"))
	switch {
	case r == nil:
		return nil, 0, badRequest("chat not found")
	case r.movedTo != 0:
		refused := badRequest("group chat was upgraded to a supergroup chat")
		refused.Parameters.MigrateTo = r.movedTo
		return nil, 0, refused
	case r.closed != "":
		return nil, 0, refuse(http.StatusForbidden, "%s", r.closed)
	case topic != 0 && !r.hasTopic(topic):
		return nil, 0, badRequest("message thread not found")
	default:
		return r, topic, nil
	}
}

func (s *Server) send(call request, isFile bool) (any, *refusal) {
	r, topic, refused := s.target(call)
	if refused != nil {
		return nil, refused
	}
	var reply struct {
		ID       int  `json:"message_id"`
		Optional bool `json:"allow_sending_without_reply"`
	}
	if refused := call.decode("reply_parameters", &reply); refused != nil {
		return nil, refused
	}
	parent := r.messages[reply.ID]
	if reply.ID != 0 && parent == nil && !reply.Optional {
		return nil, badRequest("message to be replied not found")
	}
	c, refused := s.read(call, isFile, "message is too long")
	if refused != nil {
		return nil, refused
	}

	m := s.add(r, &message{from: botUser(), topic: topic, parent: parent})
	if isFile {
		m.file = &wireDocument{ID: "sent", Name: call.fileName, Size: len(call.file)}
		c.seen.File = &chat.File{Name: call.fileName, MIME: mime.TypeByExtension(path.Ext(call.fileName)), Data: call.file, Caption: c.seen.Text}
	}
	if c.markup.ForceReply {
		s.openPrompt(m, c)
	}
	return s.show(m, c), nil
}

func (s *Server) openPrompt(m *message, c content) {
	m.prompt = &prompt{initial: c.firstBlock}
	switch {
	case m.room.Type == "private":
		m.prompt.users = []string{qualified(m.room.ID)}
	case c.markup.Selective:
		m.prompt.users = slices.Clone(c.seen.Pinged)
		if m.parent != nil {
			m.prompt.users = append(m.prompt.users, qualified(m.parent.from.ID))
		}
		if len(m.prompt.users) == 0 {
			s.failf("a selective prompt mentions nobody and replies to nobody: %q", c.source)
		}
	}
	s.prompts = append(s.prompts, m)
	s.wake()
}

func (s *Server) edit(call request) (any, *refusal) {
	r, _, refused := s.target(call)
	if refused != nil {
		return nil, refused
	}
	c, refused := s.read(call, false, "MESSAGE_TOO_LONG")
	if refused != nil {
		return nil, refused
	}
	id, _ := strconv.Atoi(call.Get("message_id"))
	switch m := r.messages[id]; {
	case m == nil:
		return nil, badRequest("message to edit not found")
	case m.from.ID != BotID || m.isTopic || m.prompt != nil:
		return nil, badRequest("message can't be edited")
	case m.file != nil:
		return nil, badRequest("there is no text in the message to edit")
	case c.markup.ForceReply:
		return nil, badRequest("inline keyboard expected")
	case m.source == c.source && m.keyboard == c.keyboard:
		return nil, badRequest("message is not modified: specified new message content and reply markup are exactly the same as a current content and reply markup of the message")
	default:
		return s.show(m, c), nil
	}
}

func (s *Server) show(m *message, c content) *wireMessage {
	m.text, m.source, m.keyboard = c.seen.Text, c.source, c.keyboard
	c.seen.Ref = m.ref()
	s.board.Show(c.seen)
	return m.wire()
}

// content is what a send or an edit asks to show.
type content struct {
	seen             chattest.Seen
	source, keyboard string
	firstBlock       string
	markup           struct {
		Keyboard   json.RawMessage `json:"inline_keyboard"`
		ForceReply bool            `json:"force_reply"`
		Selective  bool            `json:"selective"`
	}
}

func (s *Server) read(call request, isFile bool, tooLong string) (c content, refused *refusal) {
	limit := maxText
	c.source = call.Get("text")
	if isFile {
		c.source, limit, tooLong = call.Get("caption"), maxCaption, "message caption is too long"
	}
	switch {
	case isFile && len(call.file) == 0:
		return c, badRequest("file must be non-empty")
	case len(c.source) > maxSource:
		return c, badRequest("text is too long")
	case !utf8.ValidString(c.source):
		return c, badRequest("strings must be encoded in UTF-8")
	}
	text := formatted{chars: []rune(c.source)}
	if mode := call.Get("parse_mode"); mode == "HTML" {
		if text, refused = parseHTML(c.source); refused != nil {
			return c, refused
		}
	} else if mode != "" {
		return c, badRequest("unsupported parse_mode")
	}
	switch {
	case len(text.chars) > limit:
		return c, badRequest("%s", tooLong)
	case !isFile && text.blank():
		return c, badRequest("message text is empty")
	}
	if refused = c.readMarkup(call); refused != nil {
		return c, refused
	}

	var preview struct {
		Disabled bool `json:"is_disabled"`
	}
	if !isFile && (call.decode("link_preview_options", &preview) != nil || !preview.Disabled) {
		s.failf("link previews are not turned off for %q", c.source)
	}
	for _, flaw := range text.flaws() {
		s.failf("%s in %q", flaw, c.source)
	}
	c.seen.Text, c.seen.Pinged = text.shown(&s.names)
	c.firstBlock = text.firstBlock()
	return c, nil
}

func (c *content) readMarkup(call request) *refusal {
	if refused := call.decode("reply_markup", &c.markup); refused != nil || c.markup.Keyboard == nil {
		return refused
	}
	var rows [][]struct {
		Text  string `json:"text"`
		Data  string `json:"callback_data"`
		Style string `json:"style"`
	}
	if json.Unmarshal(c.markup.Keyboard, &rows) != nil || rows == nil {
		return badRequest(`field "inline_keyboard" must be of type Array`)
	}
	tones := map[string]chat.Tone{"": "", "primary": "", "success": chat.Good, "danger": chat.Bad}
	for _, key := range slices.Concat(rows...) {
		tone, known := tones[key.Style]
		switch {
		case key.Text == "" || key.Data == "" || !known:
			return badRequest("can't parse inline keyboard button: it needs a text, an action and a known style")
		case len(key.Data) > 64:
			return badRequest("BUTTON_DATA_INVALID")
		}
		c.seen.Buttons = append(c.seen.Buttons, chat.Button{Label: key.Text, Data: key.Data, Tone: tone})
		c.keyboard = string(c.markup.Keyboard)
	}
	return nil
}

func (s *Server) setMyCommands(call request) *refusal {
	var commands []struct {
		Name        string `json:"command"`
		Description string `json:"description"`
	}
	if refused := call.decode("commands", &commands); refused != nil {
		return refused
	}
	if len(commands) > 100 {
		return badRequest("BOT_COMMANDS_TOO_MUCH")
	}
	legal := regexp.MustCompile(`^[a-z0-9_]{1,32}$`)
	var menu []string
	for _, command := range commands {
		if !legal.MatchString(command.Name) {
			return badRequest("BOT_COMMAND_INVALID")
		}
		if n := utf8.RuneCountInString(command.Description); n < 1 || n > 256 {
			return badRequest("BOT_COMMAND_DESCRIPTION_INVALID")
		}
		menu = append(menu, command.Name)
	}
	s.menu = menu
	return nil
}
