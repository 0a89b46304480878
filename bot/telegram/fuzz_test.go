package telegram

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/go-telegram/bot/models"

	"nodbot/bot/chat"
)

func FuzzUpdate(f *testing.F) {
	f.Add(`{"message":{"from":{"id":5},"chat":{"id":-1},"text":"😀 @bot /mcp@bot x","entities":[{"type":"mention","offset":3,"length":4}],` +
		`"quote":{"text":"a"},"reply_to_message":{"from":{"id":7},"forward_origin":{"type":"user","sender_user":{"id":7}},"photo":[{}]}}}`)
	f.Add(`{"message":{"from":{"id":5},"chat":{"id":5,"type":"private"},"via_bot":{"id":8},"text":"/mcp approve 1"}}`)
	f.Add(`{"callback_query":{"id":"1","from":{"id":5},"message":{"date":0,"chat":{"id":5}},"data":"x"}}`)
	f.Fuzz(func(t *testing.T, raw string) {
		u, err := decodeUpdate(json.RawMessage(raw))
		if err != nil {
			return
		}
		e, ours := reader{&models.User{ID: 7, Username: "bot"}}.event(u)
		if ours && !strings.HasPrefix(e.ID, "telegram:7:") {
			t.Fatalf("the id is %q", e.ID)
		}
		if e.Kind == chat.Said && u.Message != nil && !e.Edited && (u.Message.ForwardOrigin != nil || u.Message.ViaBot != nil) && e.Text != "" {
			t.Fatalf("someone else's words became the request %q", e.Text)
		}
	})
}
