package telegram

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/go-telegram/bot/models"
)

// update is the library's, with the fields of its message as they came.
type update struct {
	models.Update
	fields map[string]json.RawMessage
}

// decodeUpdate lets a field that the library cannot read, such as a new kind of origin, cost only itself.
func decodeUpdate(raw json.RawMessage) (u update, err error) {
	var outline struct {
		Message map[string]json.RawMessage `json:"message"`
		Edited  map[string]json.RawMessage `json:"edited_message"`
	}
	if err := json.Unmarshal(raw, &outline); err != nil {
		return u, err
	}
	into := &u.Message
	if u.fields = outline.Message; outline.Edited != nil {
		u.fields, into = outline.Edited, &u.EditedMessage
	}
	if err := json.Unmarshal(raw, &u.Update); err == nil || u.fields == nil {
		return u, err
	}
	readable := maps.Clone(u.fields)
	maps.DeleteFunc(readable, func(name string, value json.RawMessage) bool {
		_, err := decodeMessage(map[string]json.RawMessage{name: value})
		return err != nil
	})
	if *into, err = decodeMessage(readable); u.fields["forward_origin"] != nil {
		// Whoever wrote it, it was not the sender.
		(*into).ForwardOrigin = cmp.Or((*into).ForwardOrigin, &models.MessageOrigin{})
	}
	return u, err
}

func decodeMessage(fields map[string]json.RawMessage) (*models.Message, error) {
	data, _ := json.Marshal(fields) // they were decoded from JSON
	m := &models.Message{}
	return m, json.Unmarshal(data, m)
}

// noticeEndings are how the names of Telegram's own notices end, such as pinned_message or forum_topic_created.
var noticeEndings = []string{
	"_added", "_allowed", "_changed", "_closed", "_created", "_deleted", "_done", "_edited", "_ended", "_hidden", "_joined",
	"_member", "_members", "_payment", "_removed", "_reopened", "_set", "_shared", "_started", "_unhidden", "pinned_message",
}

// isNotice reports whether Telegram wrote the message, about something that its sender did.
func (u update) isNotice() bool {
	for name := range u.fields {
		if slices.ContainsFunc(noticeEndings, func(end string) bool { return strings.HasSuffix(name, end) }) {
			return true
		}
	}
	return false
}
