package telegram

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf16"

	"github.com/go-telegram/bot/models"
	"golang.org/x/text/width"

	"nodbot/approvals/rich"
	"nodbot/bot/chat"
)

const (
	helpCommand = "/mcp help"
	// An app cuts a long paste into pieces of at most longestText units, at a
	// break as early as half of that. Nothing marks a message as such a piece.
	longestText   = 4096
	shortestPiece = 2000
)

// Commands are found in the text and not by their entity, which is missing
// from one that was copied out of the bot's own fixed-width text.
var commandPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)^/(\w+)(?:@(\w+))?([\s\pZ].*)?$`)
})

// reader turns updates into events, from the point of view of one bot.
type reader struct{ self *models.User }

// event reports false for an update that is not for the bot.
func (r reader) event(u update) (chat.Event, bool) {
	switch m := u.Message; {
	case u.CallbackQuery != nil:
		return r.tapped(u.CallbackQuery)
	case u.EditedMessage != nil:
		return r.edited(u.EditedMessage)
	case m == nil:
		return chat.Event{}, false
	case m.MigrateToChatID != 0:
		return r.moved(m, m.Chat.ID, m.MigrateToChatID), true
	case m.MigrateFromChatID != 0:
		return r.moved(m, m.MigrateFromChatID, m.Chat.ID), true
	case u.isNotice():
		return chat.Event{}, false
	default:
		return r.said(m)
	}
}

// eventID avoids update_id, which Telegram restarts at random after an idle
// week. It holds the bot's id because each bot numbers its messages by itself.
func (r reader) eventID(kind chat.EventKind, key string) string {
	return fmt.Sprintf("%s:%s:%s", qualified(r.self.ID), kind, key)
}

// moved gives one event for the notices in the old chat and in the new.
func (r reader) moved(m *models.Message, from, to int64) chat.Event {
	return chat.Event{
		ID: r.eventID(chat.Moved, strconv.FormatInt(from, 10)), Kind: chat.Moved, Time: timeOf(m), Sender: senderOf(m),
		Ref: chat.Ref{Place: chat.Place{Chat: qualified(from)}}, MovedTo: qualified(to),
	}
}

func (r reader) tapped(q *models.CallbackQuery) (chat.Event, bool) {
	m := q.Message.Message
	if old := q.Message.InaccessibleMessage; old != nil {
		m = &models.Message{ID: old.MessageID, Chat: old.Chat}
	}
	if m == nil {
		return chat.Event{}, false
	}
	return chat.Event{
		ID: r.eventID(chat.Tapped, q.ID), Kind: chat.Tapped, Sender: person(&q.From),
		Ref: refOf(m), Direct: m.Chat.Type == models.ChatTypePrivate, Data: q.Data,
	}, true
}

// edited passes over the changes that Telegram makes by itself, and a live location's moves.
func (r reader) edited(m *models.Message) (chat.Event, bool) {
	e, heard := r.said(m)
	e.ID, e.Edited, e.More, e.Full = fmt.Sprint(e.ID, ":", m.EditDate), true, false, false
	return e, heard && !e.Overheard && m.EditDate != 0 && m.Text+m.Caption != ""
}

// said also passes on what is not for the bot, as overheard, since it may be a piece of something that is.
func (r reader) said(m *models.Message) (chat.Event, bool) {
	// An anonymous admin's stand-in sender is a bot too.
	if m.IsAutomaticForward || (m.SenderChat == nil && (m.From == nil || m.From.IsBot)) {
		return chat.Event{}, false
	}
	e := chat.Event{
		ID: r.eventID(chat.Said, fmt.Sprintf("%d:%d", m.Chat.ID, m.ID)), Kind: chat.Said, Time: timeOf(m),
		Sender: senderOf(m), Ref: refOf(m), Direct: m.Chat.Type == models.ChatTypePrivate,
	}
	length := rich.Length(m.Text)
	e.More, e.Full = m.MediaGroupID != "" || length >= shortestPiece, length >= longestText
	if m.ForwardOrigin != nil || m.ViaBot != nil {
		// Someone else wrote these words, so they neither command nor address the bot.
		// Several are often forwarded at once.
		e.Quote, e.More, e.Full, e.Overheard = r.quote(m), e.Direct, false, !e.Direct
		return e, true
	}

	text, mentioned := r.plainText(m)
	text, aim := r.command(text)
	e.Text, e.Attachments = cmp.Or(text, describe(m)), attachmentsOf(m)
	if e.MayBeCommand() {
		e.About = about(m)
	}
	if m.Text+m.Caption+e.Text == "" && len(e.Attachments) == 0 {
		e.Attachments = []chat.Attachment{{Name: "message of this kind", MIME: "application/octet-stream"}}
	}
	switch parent := parentOf(m); {
	case parent != nil && parent.From != nil && parent.From.ID == r.self.ID:
		e.ReplyTo, e.Quote = strconv.Itoa(parent.ID), r.quote(parent)
		e.Quote.FromBot = true
	case parent != nil:
		e.Quote = r.quote(parent)
	case m.ExternalReply != nil:
		e.Quote = externalQuote(m.ExternalReply)
	}
	if e.Quote != nil && m.Quote != nil {
		e.Quote.Text = m.Quote.Text
	}

	if e.Text == "" && len(e.Attachments) == 0 && (e.Quote == nil || e.ReplyTo != "") && aim == thisBot {
		e.Text = helpCommand // picking /ask from the menu sends it at once
	}
	e.Overheard = !mentioned && aim != thisBot && !e.Direct && e.ReplyTo == ""
	return e, aim != otherBot
}

// aim is whom a command is for.
type aim int

const (
	noCommand aim = iota
	thisBot
	otherBot
)

// command rewrites a leading command as the bot expects it.
func (r reader) command(text string) (string, aim) {
	// A Chinese keyboard types ／ｍｃｐ.
	first := text[:strings.IndexFunc(text+" ", unicode.IsSpace)]
	match := commandPattern().FindStringSubmatch(width.Fold.String(first) + text[len(first):])
	if match == nil {
		return text, noCommand
	}
	name, target, rest := match[1], match[2], match[3]
	if target != "" && !strings.EqualFold(target, r.self.Username) {
		return text, otherBot
	}
	switch strings.ToLower(name) {
	case "mcp":
		return "/mcp" + rest, thisBot
	case "ask":
		return strings.TrimSpace(rest), thisBot
	case "start", "help":
		return helpCommand, thisBot
	}
	if target != "" {
		return "/" + name + rest, thisBot
	}
	return text, noCommand
}

// plainText returns the text or caption with its hidden links and ids spelled
// out and a leading mention of the bot removed, and whether it mentions the bot.
func (r reader) plainText(m *models.Message) (text string, mentioned bool) {
	text, entities := m.Text, m.Entities
	if text == "" {
		text, entities = m.Caption, m.CaptionEntities
	}
	units := utf16.Encode([]rune(text))
	between := func(from, to int) string { return string(utf16.Decode(units[from:to])) }

	var out strings.Builder
	done, leading := 0, false
	for _, entity := range entities {
		start, end := entity.Offset, entity.Offset+entity.Length
		if start < done || end <= start || end > len(units) {
			continue
		}
		covered := between(start, end)
		switch {
		case r.isSelf(entity, covered):
			if !mentioned && strings.TrimSpace(between(0, start)) == "" {
				covered, leading = "", true
			}
			mentioned = true
		case entity.Type == models.MessageEntityTypeTextMention && entity.User != nil:
			covered = "@" + qualified(entity.User.ID)
		case entity.Type == models.MessageEntityTypeTextLink && covered != entity.URL:
			covered += " (" + entity.URL + ")"
		default:
			continue
		}
		out.WriteString(between(done, start) + covered)
		done = end
	}
	text = strings.TrimSpace(out.String() + between(done, len(units)))
	if leading {
		text = strings.TrimLeftFunc(text, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(",:，：", r) })
	}
	return text, mentioned
}

func (r reader) isSelf(entity models.MessageEntity, covered string) bool {
	if entity.Type == models.MessageEntityTypeTextMention {
		return entity.User != nil && entity.User.ID == r.self.ID
	}
	return entity.Type == models.MessageEntityTypeMention && strings.EqualFold(covered, "@"+r.self.Username)
}

// about is the person whom a message points at.
func about(m *models.Message) chat.Sender {
	for _, entity := range m.Entities {
		if entity.Type == models.MessageEntityTypeTextMention && entity.User != nil && !entity.User.IsBot {
			return person(entity.User)
		}
	}
	if parent := parentOf(m); parent != nil && parent.SenderChat == nil && parent.From != nil && !parent.From.IsBot {
		return person(parent.From)
	}
	return chat.Sender{}
}

// parentOf is the message that m replies to. Telegram presents every other
// message in a topic as a reply to the topic's first, which does not count.
func parentOf(m *models.Message) *models.Message {
	parent := m.ReplyToMessage
	if parent == nil || parent.ForumTopicCreated != nil || (m.IsTopicMessage && parent.ID == m.MessageThreadID) {
		return nil
	}
	return parent
}

func (r reader) quote(m *models.Message) *chat.Quote {
	text, _ := r.plainText(m)
	quote := &chat.Quote{Author: senderOf(m).Name, Text: cmp.Or(text, describe(m)), Attachments: attachmentsOf(m)}
	if origin := m.ForwardOrigin; origin != nil {
		quote.Author = authorOf(origin)
		quote.FromBot = origin.MessageOriginUser != nil && origin.MessageOriginUser.SenderUser.ID == r.self.ID
	}
	return quote
}

// externalQuote is a message from another chat or topic. Its text comes separately.
func externalQuote(x *models.ExternalReplyInfo) *chat.Quote {
	m := &models.Message{
		Animation: x.Animation, Audio: x.Audio, Document: x.Document, Photo: x.Photo,
		Sticker: x.Sticker, Video: x.Video, VideoNote: x.VideoNote, Voice: x.Voice, Story: x.Story,
		Checklist: x.Checklist, Contact: x.Contact, Dice: x.Dice, Location: x.Location, Poll: x.Poll, Venue: x.Venue,
	}
	return &chat.Quote{Author: authorOf(&x.Origin), Text: describe(m), Attachments: attachmentsOf(m)}
}

func authorOf(origin *models.MessageOrigin) string {
	switch {
	case origin.MessageOriginUser != nil:
		return person(&origin.MessageOriginUser.SenderUser).Name
	case origin.MessageOriginHiddenUser != nil:
		return origin.MessageOriginHiddenUser.SenderUserName
	case origin.MessageOriginChat != nil:
		return origin.MessageOriginChat.SenderChat.Title
	case origin.MessageOriginChannel != nil:
		return origin.MessageOriginChannel.Chat.Title
	default:
		return "someone"
	}
}

func senderOf(m *models.Message) chat.Sender {
	switch {
	case m.SenderChat != nil:
		return chat.Sender{ID: qualified(m.SenderChat.ID), Name: m.SenderChat.Title, Anonymous: true}
	case m.From != nil:
		return person(m.From)
	default:
		return chat.Sender{}
	}
}

func person(u *models.User) chat.Sender {
	return chat.Sender{ID: qualified(u.ID), Name: cmp.Or(strings.TrimSpace(u.FirstName+" "+u.LastName), u.Username), Handle: strings.ToLower(u.Username)}
}

func refOf(m *models.Message) chat.Ref {
	ref := chat.Ref{Place: chat.Place{Chat: qualified(m.Chat.ID)}, Message: strconv.Itoa(m.ID)}
	// A plain reply has a thread id too, but nothing can be sent to it.
	if m.IsTopicMessage {
		ref.Thread = strconv.Itoa(m.MessageThreadID)
	}
	return ref
}

func timeOf(m *models.Message) time.Time { return time.Unix(int64(m.Date), 0) }
