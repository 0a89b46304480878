package telegram_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"nodbot/approvals/rich"
	"nodbot/bot/chat"
	"nodbot/cmd/nodbot/testkit/telegramtest"
)

const (
	atBot   = "@" + telegramtest.BotName
	ignored = "(ignored)"
)

// heard returns the events that come before a marker message.
func (r *rig) heard() []chat.Event {
	r.t.Helper()
	r.Say("dev", r.DirectChat("dev"), "marker")
	var events []chat.Event
	for e := next(r.t, r.events); e.Text != "marker"; e = next(r.t, r.events) {
		events = append(events, e)
	}
	return events
}

func TestAddressing(t *testing.T) {
	tests := []struct{ name, typed, inGroup, direct string }{
		{"plain talk", "lunch?", ignored, "lunch?"},
		{"a mention", atBot + " hi", "hi", "hi"},
		{"any case, with a comma", strings.ToUpper(atBot) + ", hi", "hi", "hi"},
		{"a mention after emoji", "👩‍🚀😀 " + atBot + " hi", "👩‍🚀😀 " + atBot + " hi", "👩‍🚀😀 " + atBot + " hi"},
		{"a longer name", atBot + "2 hi", ignored, atBot + "2 hi"},
		{"an email address", "ops" + atBot, ignored, "ops" + atBot},
		{"ask", "/ask what\nnow", "what\nnow", "what\nnow"},
		{"ask from the menu", "/ask" + atBot, "/mcp help", "/mcp help"},
		{"a command", "/mcp list", "/mcp list", "/mcp list"},
		{"a command from a phone", " /MCP" + strings.ToLower(atBot) + "\u00a0list ", "/mcp\u00a0list", "/mcp\u00a0list"},
		{"a command after a mention", atBot + " /mcp list", "/mcp list", "/mcp list"},
		{"start with a payload", "/start abc", "/mcp help", "/mcp help"},
		{"help", "/help" + atBot, "/mcp help", "/mcp help"},
		{"another bot's command", "/mcp@other_bot pause " + atBot, ignored, ignored},
		{"an unknown command", "/weather", ignored, "/weather"},
		{"an unknown command for this bot", "/mpc" + atBot + " list", "/mpc list", "/mpc list"},
		{"a path", "/mcp/config is gone", ignored, "/mcp/config is gone"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			r := newRig(t)
			r.run()
			for place, text := range map[chat.Place]string{r.topic: tt.inGroup, r.DirectChat("dev"): tt.direct} {
				ref := r.Type("dev", place, tt.typed)
				var want []chat.Event
				if text != ignored {
					want = []chat.Event{{Kind: chat.Said, Sender: chat.Sender{ID: r.User("dev"), Name: "dev"}, Ref: ref, Direct: place != r.topic, Text: text}}
				}
				if diff := cmp.Diff(want, r.heard(), cmpopts.IgnoreFields(chat.Event{}, "ID", "Time")); diff != "" {
					t.Errorf("in %v: %s", place, diff)
				}
			}
		})
	}
}

func TestMessageShapes(t *testing.T) {
	const (
		dev     = `"from":{"id":5,"first_name":"dev"},`
		group   = dev + `"chat":{"id":-100,"type":"supergroup"},`
		direct  = dev + `"chat":{"id":5,"type":"private"},`
		theBot  = `{"id":7000000001,"is_bot":true,"first_name":"nodbot"}`
		forward = `"forward_origin":{"type":"hidden_user","sender_user_name":"lead"},`
	)
	media := func(id, name, mime string) *chat.Event {
		return &chat.Event{Attachments: []chat.Attachment{{ID: id, Name: name, MIME: mime}}}
	}
	tests := []struct {
		name, kind, fields string
		want               *chat.Event
	}{
		{"mentions by id, after an emoji", "message", group + `"text":"nodbot 😀 ask lead","entities":[
			{"type":"text_mention","offset":0,"length":6,"user":` + theBot + `},{"type":"text_mention","offset":14,"length":4,"user":{"id":9}}]`,
			&chat.Event{Text: "😀 ask @telegram:9"}},
		{"a link behind words", "message", direct + `"text":"see this","entities":[{"type":"text_link","offset":4,"length":4,"url":"https://example.com/a"}]`,
			&chat.Event{Text: "see this (https://example.com/a)"}},
		{"a command copied as code", "message", group + `"text":"/mcp list","entities":[{"type":"code","offset":0,"length":9}]`, &chat.Event{Text: "/mcp list"}},
		{"an entity past the end", "message", direct + `"text":"hi","entities":[{"type":"mention","offset":1,"length":40}]`, &chat.Event{Text: "hi"}},
		{"a forwarded command is a quote", "message", direct + forward + `"text":"/mcp approve 1"`, &chat.Event{More: true, Quote: &chat.Quote{Author: "lead", Text: "/mcp approve 1"}}},
		{"a forwarded card", "message", direct + `"forward_origin":{"type":"user","sender_user":` + theBot + `},"text":"card"`,
			&chat.Event{More: true, Quote: &chat.Quote{Author: "nodbot", Text: "card", FromBot: true}}},
		{"a forwarded command in a group", "message", group + forward + `"text":"/mcp approve 1"`, nil},
		{"an inline bot's words", "message", group + `"via_bot":{"id":8},"text":"/mcp approve 1"`, nil},
		{"a forward of unknown origin", "message", direct + `"forward_origin":{"type":"new"},"text":"/mcp approve 1"`,
			&chat.Event{More: true, Quote: &chat.Quote{Author: "someone", Text: "/mcp approve 1"}}},
		{"an edit", "edited_message", direct + `"edit_date":2,"text":"/mcp approve 1"`, &chat.Event{Text: "/mcp approve 1", Edited: true}},
		{"an edit of plain talk", "edited_message", group + `"edit_date":2,"text":"lunch?"`, nil},
		{"a live location's move", "edited_message", direct + `"edit_date":2,"location":{"latitude":1,"longitude":2}`, nil},
		{"a pin", "message", direct + `"pinned_message":{"message_id":1,"date":1}`, nil},
		{"a kind that is not known yet", "message", direct + `"hologram":{}`, media("", "message of this kind", "application/octet-stream")},
		{"a poll", "message", direct + `"poll":{"question":"Deploy?","options":[{"text":"yes","voter_count":2}]}`, &chat.Event{Text: "[A poll: Deploy?; with their votes: yes (2)]"}},
		{"a piece cut at a break", "message", direct + `"text":"` + strings.Repeat("x", 2100) + `"`, &chat.Event{Text: strings.Repeat("x", 2100), More: true}},
		{"another bot", "message", `"from":{"id":8,"is_bot":true},"chat":{"id":-100,"type":"supergroup"},"text":"/mcp list"`, nil},
		{"a linked channel's post", "message", group + `"sender_chat":{"id":-7},"is_automatic_forward":true,"text":"/mcp list"`, nil},
		{"a service message", "message", direct + `"message_auto_delete_timer_changed":{"message_auto_delete_time":1}`, nil},
		{"an odd field", "message", direct + `"text":"hi","effect_id":7`, &chat.Event{Text: "hi"}},
		{"part of a message quoted", "message", group + `"text":"/ask why","quote":{"text":"full"},"reply_to_message":{"message_id":1,"from":{"id":9,"first_name":"lead"},"text":"disk full"}`,
			&chat.Event{Text: "why", Quote: &chat.Quote{Author: "lead", Text: "full"}}},
		{"a quote from another chat", "message", group + `"text":"/ask","quote":{"text":"down"},"external_reply":{"origin":{"type":"channel","chat":{"id":-7,"title":"Alerts"}}}`,
			&chat.Event{Quote: &chat.Quote{Author: "Alerts", Text: "down"}}},
		{"a photo", "message", direct + `"photo":[{"file_id":"small"},{"file_id":"large"}]`, media("large", "photo.jpg", "image/jpeg")},
		{"a voice message", "message", direct + `"voice":{"file_id":"v","mime_type":"audio/ogg"}`, media("v", "voice message", "audio/ogg")},
		{"a location", "message", direct + `"location":{"latitude":1,"longitude":2}`, &chat.Event{Text: "[A location: 1, 2]"}},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			r := newRig(t)
			r.Inject(tt.kind, fmt.Sprintf(`{"message_id":2,"date":1,%s}`, tt.fields))
			r.run()
			var want []chat.Event
			if tt.want != nil {
				want = append(want, *tt.want)
			}
			if diff := cmp.Diff(want, r.heard(), cmpopts.IgnoreFields(chat.Event{}, "ID", "Kind", "Time", "Sender", "Ref", "Direct")); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestRepliesStayInTheirPlace(t *testing.T) {
	r := newRig(t)
	places := []chat.Place{r.topic, r.NewSession(r.Group(0)), {Chat: r.Group(0)}, {Chat: r.PlainGroup()}}
	r.run()
	for _, place := range places {
		own := r.post(place, say("done"))
		ref := r.Reply("dev", own.Ref, "thanks")
		e := r.expect("thanks")
		if e.Ref != ref || e.Ref.Place != place || e.ReplyTo != own.Message || e.Quote == nil || !e.Quote.FromBot || e.Quote.Text != "done" {
			t.Errorf("a reply to the bot in %v gave %+v", place, e)
		}

		other := r.Type("lead", place, "disk full", chat.File{Name: "df.txt", MIME: "text/plain", Data: []byte("100%")})
		r.Reply("dev", other, "oh no")
		r.Reply("dev", other, atBot+" look")
		e = r.expect("look")
		if e.ReplyTo != "" || e.Quote == nil || e.Quote.Author != "lead" || e.Quote.Text != "disk full" || len(e.Quote.Attachments) != 1 {
			t.Errorf("a reply to a person in %v gave %+v", place, e)
		}
	}
}

func TestAnonymousAdminIsMarked(t *testing.T) {
	r := newRig(t)
	r.run()
	r.SayAnonymously(r.topic, "/mcp approve 1")
	if e := r.expect("/mcp approve 1"); !e.Sender.Anonymous || e.Sender.ID != r.topic.Chat {
		t.Errorf("the sender is %+v", e.Sender)
	}
}

func TestTaps(t *testing.T) {
	r := newRig(t)
	r.handle = func(e chat.Event) (chat.Answer, error) {
		if e.Sender.Name == "dev" {
			return chat.Answer{Text: rich.Sayf("%s", strings.Repeat("😀", 300)), Problem: true}, nil
		}
		return chat.Answer{}, nil
	}
	r.run()
	seen := r.post(r.topic, card())

	r.Tap("lead", seen, "Approve")
	first := next(t, r.events)
	want := chat.Event{ID: first.ID, Kind: chat.Tapped, Sender: chat.Sender{ID: r.User("lead"), Name: "lead"}, Ref: seen.Ref, Data: "yes:1"}
	if diff := cmp.Diff(want, first); diff != "" {
		t.Error(diff)
	}
	r.AwaitCalls("answerCallbackQuery", 1)

	r.Delete(seen.Ref)
	r.Tap("dev", seen, "Reject")
	if e := next(t, r.events); e.ID == first.ID || e.Ref.Chat != seen.Chat || e.Ref.Message != seen.Message || e.Data != "no:1" {
		t.Errorf("a tap on an inaccessible message gave %+v", e)
	}
	refusal := r.shown(strings.Repeat("😀", 99) + "…")
	if refusal.OnlyFor != r.User("dev") || len(r.Alerts()) != 1 {
		t.Errorf("the refusal was for %q, with the alerts %q", refusal.OnlyFor, r.Alerts())
	}

	r.Inject("callback_query", `{"id":"1","from":{"id":5},"inline_message_id":"x"}`)
	r.AwaitCalls("answerCallbackQuery", 3)
}

func TestGroupBecomesSupergroup(t *testing.T) {
	r := newRig(t)
	r.run()
	old := r.PlainGroup()
	seen := r.post(chat.Place{Chat: old}, card())
	upgraded := r.Upgrade(old)

	first, second := next(t, r.events), next(t, r.events)
	if first.Kind != chat.Moved || first.Ref.Chat != old || first.MovedTo != upgraded || second.ID != first.ID {
		t.Errorf("the notices gave %+v and %+v", first, second)
	}
	_, postErr := r.bot.Post(t.Context(), seen.Place, card())
	for _, err := range []error{postErr, r.bot.Edit(t.Context(), seen.Ref, say("done"))} {
		if diff := cmp.Diff(&chat.MovedError{To: upgraded}, err); diff != "" {
			t.Error(diff)
		}
	}
	r.Reply("dev", r.post(chat.Place{Chat: upgraded}, card()).Ref, "yes")
	if e := r.expect("yes"); e.Ref.Place != (chat.Place{Chat: upgraded}) {
		t.Errorf("a reply came from %v", e.Ref.Place)
	}
}

func TestAPanicCostsOnlyItsUpdate(t *testing.T) {
	r := newRig(t)
	r.handle = func(e chat.Event) (chat.Answer, error) {
		if e.Text == "first" {
			panic("a bug")
		}
		return chat.Answer{}, nil
	}
	r.run()
	r.Say("dev", r.topic, "first")
	r.shown("That ran into a bug of mine, which my log describes.")
	r.heard()
}
