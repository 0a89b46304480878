package slack

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/slack-go/slack"

	"nodbot/bot/chat"
)

// The payloads are decoded into the few fields that matter, so that a block or a
// field that the library does not know cannot cost an event.

type message struct {
	Type        string   `json:"type"`
	Subtype     string   `json:"subtype"`
	User        string   `json:"user"`
	UserTeam    string   `json:"user_team"`
	Team        string   `json:"team"`
	BotID       string   `json:"bot_id"`
	Username    string   `json:"username"`
	Channel     string   `json:"channel"`
	Text        string   `json:"text"`
	TS          string   `json:"ts"`
	ThreadTS    string   `json:"thread_ts"`
	ParentUser  string   `json:"parent_user_id"`
	Files       []file   `json:"files"`
	Blocks      []any    `json:"blocks"`
	Attachments []object `json:"attachments"`
	Edited      *struct {
		TS string `json:"ts"`
	} `json:"edited"`
	BotProfile struct {
		Name string `json:"name"`
	} `json:"bot_profile"`
	Metadata struct {
		Payload object `json:"event_payload"`
	} `json:"metadata"`
}

// senderTeam is the sender's workspace, which each kind of message names in another place, if at all.
func (m message) senderTeam() string {
	if m.UserTeam == "" && m.Team == "" && len(m.Files) > 0 {
		return m.Files[0].UserTeam
	}
	return cmp.Or(m.UserTeam, m.Team)
}

// exceptOddFields forgives a field of an unexpected type, since package json decodes all the others.
func exceptOddFields(err error) error {
	if _, odd := errors.AsType[*json.UnmarshalTypeError](err); odd {
		return nil
	}
	return err
}

type file struct {
	ID       string `json:"id"`
	Name     string `json:"name"`
	MIME     string `json:"mimetype"`
	Size     int64  `json:"size"`
	UserTeam string `json:"user_team"`
}

func (f file) attachment() chat.Attachment {
	return chat.Attachment{ID: f.ID, Name: cmp.Or(f.Name, f.ID), MIME: f.MIME, Size: f.Size}
}

func attachments(files []file) (all []chat.Attachment) {
	for _, f := range files {
		all = append(all, f.attachment())
	}
	return all
}

type interaction struct {
	Type        slack.InteractionType `json:"type"`
	TriggerID   string                `json:"trigger_id"`
	ResponseURL string                `json:"response_url"`
	User        struct {
		ID       string `json:"id"`
		Username string `json:"username"`
		TeamID   string `json:"team_id"`
	} `json:"user"`
	Channel struct {
		ID string `json:"id"`
	} `json:"channel"`
	Container slack.Container `json:"container"`
	Message   struct {
		TS       string `json:"ts"`
		ThreadTS string `json:"thread_ts"`
	} `json:"message"`
	Actions []struct {
		Value string `json:"value"`
		TS    string `json:"action_ts"`
	} `json:"actions"`
	View struct {
		ID       string          `json:"id"`
		Metadata string          `json:"private_metadata"`
		State    slack.ViewState `json:"state"`
	} `json:"view"`
}

// incoming is an event together with what it takes to answer it.
type incoming struct {
	chat.Event
	team        string // the sender's workspace, if Slack named it
	shared      bool   // the channel is shared with another organisation
	opener      string // the user who began its thread
	triggerID   string
	responseURL string
	command     string // as typed, for a slash command
}

// spokenSubtypes are the kinds of message that a person writes.
var spokenSubtypes = []string{"", "file_share", "thread_broadcast", "me_message"}

// decodeMessage returns nil for an event that is not for the bot. It uses only
// what both a mention's twins, message and app_mention, carry.
func decodeMessage(payload []byte, self *slack.AuthTestResponse, command string) (*incoming, error) {
	var callback struct {
		Event  message `json:"event"`
		Shared bool    `json:"is_ext_shared_channel"`
	}
	if err := exceptOddFields(json.Unmarshal(payload, &callback)); err != nil {
		return nil, err
	}
	m := callback.Event
	mention := m.Type == "app_mention"
	fromPerson := m.BotID == "" && m.User != "" && m.User != self.UserID && m.User != "USLACKBOT"
	if (!mention && (m.Type != "message" || m.Edited != nil)) || !fromPerson || !slices.Contains(spokenSubtypes, m.Subtype) {
		return nil, nil
	}
	direct, inThread := isDirect(m.Channel), m.ThreadTS != "" && m.ThreadTS != m.TS
	addressed := direct || mention || mentions(m.Text, self.UserID)
	if !addressed && (!inThread || mentionsAnyone(m.Text)) {
		return nil, nil
	}
	e := chat.Event{
		ID:          messageID(m.Channel, m.TS),
		Kind:        chat.Said,
		Time:        timeOf(m.TS),
		Sender:      chat.Sender{ID: qualified(m.User)},
		Ref:         refOf(m.Channel, m.ThreadTS, m.TS),
		Direct:      direct,
		Aside:       !addressed,
		Text:        request(m.Text, self, command),
		Attachments: attachments(m.Files),
	}
	if inThread && m.ParentUser == self.UserID {
		e.ReplyTo = m.ThreadTS
	}
	if m.Edited != nil {
		e.ID, e.Edited = e.ID+":"+m.Edited.TS, true
	}
	read := reader{self}
	pasted, quote := read.split(m)
	e.Text, e.Quote = joinLines(e.Text, read.beside(m.Text, m.Blocks), pasted), quote
	return &incoming{Event: e, team: m.senderTeam(), shared: callback.Shared, opener: m.ParentUser}, nil
}

// decodeInteraction returns nil for anything but a tap on a button or a submitted form.
func decodeInteraction(payload []byte) (*incoming, error) {
	var i interaction
	if err := exceptOddFields(json.Unmarshal(payload, &i)); err != nil {
		return nil, err
	}
	in := &incoming{team: i.User.TeamID, triggerID: i.TriggerID, responseURL: i.ResponseURL}
	in.Sender = chat.Sender{ID: qualified(i.User.ID), Name: i.User.Username}
	switch {
	case i.Type == slack.InteractionTypeBlockActions && len(i.Actions) > 0:
		action := i.Actions[0]
		in.Kind, in.Data, in.Time, in.Forms = chat.Tapped, action.Value, timeOf(action.TS), true
		in.Ref = refOf(cmp.Or(i.Container.ChannelID, i.Channel.ID),
			cmp.Or(i.Container.ThreadTs, i.Message.ThreadTS), cmp.Or(i.Container.MessageTs, i.Message.TS))
		in.ID = digestID("tap", i.User.ID, i.TriggerID, action.TS, action.Value)
	case i.Type == slack.InteractionTypeViewSubmission:
		var origin formOrigin
		if err := json.Unmarshal([]byte(i.View.Metadata), &origin); err != nil {
			return nil, fmt.Errorf("a dialog that is not the bot's: %w", err)
		}
		in.Kind, in.Data, in.Ref = chat.Submitted, origin.Data, origin.Ref
		in.Text = i.View.State.Values[formField][formField].Value
		// A dialog that stays open is submitted again, with a new trigger.
		in.ID = digestID("form", i.View.ID, i.TriggerID, in.Text)
	default:
		return nil, nil
	}
	in.Direct = isDirect(bare(in.Ref.Chat))
	return in, nil
}

func decodeCommand(c slack.SlashCommand, self *slack.AuthTestResponse) *incoming {
	return &incoming{
		Event: chat.Event{
			ID:     digestID("command", c.UserID, c.TriggerID, c.ResponseURL, c.Text),
			Kind:   chat.Said,
			Sender: chat.Sender{ID: qualified(c.UserID), Name: c.UserName},
			Ref:    chat.Ref{Place: chat.Place{Chat: qualified(c.ChannelID)}},
			Slash:  true,
			Text:   strings.TrimSpace(defaultCommand + " " + unwrap(c.Text, self)),
		},
		team: c.TeamID, responseURL: c.ResponseURL, command: c.Command,
	}
}

// refOf places a message. One at the top of a channel is answered in a thread under it.
func refOf(channel, thread, ts string) chat.Ref {
	switch {
	case !isDirect(channel):
		thread = cmp.Or(thread, ts)
	case thread == ts:
		thread = ""
	}
	return chat.Ref{Place: chat.Place{Chat: qualified(channel), Thread: thread}, Message: ts}
}

// digestID hashes its parts, since ids are stored and some parts are credentials.
func digestID(kind string, parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return qualified(fmt.Sprintf("%s:%x", kind, sum[:16]))
}

func timeOf(ts string) time.Time {
	seconds, err := strconv.ParseFloat(ts, 64)
	if err != nil {
		return time.Time{}
	}
	return time.UnixMilli(int64(seconds * 1000)).UTC()
}

// messageID is the same for both events that a mention brings.
func messageID(channel, ts string) string { return qualified(channel + ":" + ts) }
