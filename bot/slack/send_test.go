package slack

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"nodbot/approvals/rich"
	"nodbot/bot/chat"
	"nodbot/cmd/nodbot/testkit/slacktest"
)

func TestCardBecomesItsReceipt(t *testing.T) {
	w := newWorld(t)
	thread := w.NewSession(w.Group(0))
	m := card()
	const hostile = "a_b [c]( <b> <!channel> ` &amp; :smile: @here"
	m.Card.Title, m.Card.Sections[0].Body = hostile, rich.Text{rich.Pre("", hostile)}
	ref := must(w.p.Post(t.Context(), thread, m))
	seen := w.shown(m.Card.Text().String())
	if seen.Ref != ref || ref.Place != thread || seen.Pinged != nil || w.Notification(ref) != hostile || !cmp.Equal(seen.Buttons, m.Card.Buttons[0]) {
		t.Errorf("the card is %+v, with the notification %q", seen, w.Notification(ref))
	}
	m.Card.Buttons, m.Card.Tone = nil, chat.Good
	m.Card.Footer = rich.Text{rich.Line(rich.Span{Text: "lead", Mention: []string{"telegram:1", w.User("lead")}},
		rich.Span{Text: " and dev ", Mention: []string{"telegram:2"}}, rich.Span{Mention: []string{w.UserGroup("oncall")}})}
	must(0, w.p.Edit(t.Context(), ref, m))
	seen = w.Board().All()[0]
	if !strings.HasSuffix(seen.Text, "\n@lead and dev @oncall") || seen.Buttons != nil || !cmp.Equal(seen.Pinged, []string{"slack:U0LEAD", "slack:S0ONCALL"}) {
		t.Errorf("the receipt is %+v", seen)
	}
}

func TestOnlyFor(t *testing.T) {
	w := newWorld(t)
	thread, direct, lead := w.NewSession(w.Group(0)), w.DirectChat("lead"), w.User("lead")
	channel := chat.Place{Chat: w.Group(0)}
	file := &chat.File{Name: "args.json", Data: []byte("{}"), Caption: "<!channel> *all*"}
	tests := []struct {
		name      string
		to, shown chat.Place
		file      *chat.File
		ephemeral bool
	}{
		{"in a thread", thread, thread, nil, true},
		{"under a message with no replies", w.Say("lead", channel, "show").Place, channel, nil, true},
		{"in their direct messages", direct, direct, nil, false},
		{"a file", thread, direct, file, false},
	}
	for _, tt := range tests {
		m := chat.Message{File: tt.file, OnlyFor: lead}
		if tt.file == nil {
			m.Text = rich.Sayf("private")
		}
		if seen := w.post(tt.to, m); seen.Place != tt.shown || (seen.OnlyFor == lead) != tt.ephemeral {
			t.Errorf("%s: %+v", tt.name, seen)
		}
	}
	if seen := w.post(thread, chat.Message{File: file}); seen.Place != thread || seen.Text != file.Caption || string(seen.File.Data) != "{}" {
		t.Errorf("a file for all: %+v", seen)
	}
}

func TestSendErrors(t *testing.T) {
	refused := func(words string) func(error) bool {
		return func(err error) bool { return isRefusal(err) && strings.Contains(err.Error(), words) }
	}
	tests := []struct {
		name  string
		spoil func(*world, chat.Ref)
		edit  bool
		want  func(error) bool
	}{
		{"not invited", func(w *world, r chat.Ref) { w.Kick(r.Chat) }, false, refused("/invite")},
		{"archived", func(w *world, r chat.Ref) { w.Archive(r.Chat) }, true, refused("unarchive")},
		{"a missing scope", func(w *world, _ chat.Ref) { w.RevokeScope("chat:write") }, false, refused("chat:write")},
		{"refused blocks", func(w *world, _ chat.Ref) { w.Refuse(slacktest.Posts, 1, "invalid_blocks") }, false, refused("invalid_blocks")},
		{"a revoked token", func(w *world, _ chat.Ref) { w.Refuse(slacktest.Posts, 1, "token_revoked") }, false, refused("SLACK_BOT_TOKEN")},
		{"an unknown code", func(w *world, _ chat.Ref) { w.Refuse(slacktest.Posts, 1, "new_rule "+slacktest.BotToken) }, false, refused("new_rule ***")},
		{"a fault of Slack's", func(w *world, _ chat.Ref) { w.Refuse(slacktest.Posts, 1, "internal_error") }, false, func(err error) bool { return err != nil && !isRefusal(err) }},
		{"deleted", func(w *world, r chat.Ref) { w.Delete(r) }, true, func(err error) bool { return errors.Is(err, chat.ErrGone) }},
		{"rate limited", func(w *world, _ chat.Ref) { w.RateLimit(slacktest.Edits, 1, 7*time.Second) }, true, func(err error) bool {
			limited, ok := errors.AsType[*chat.RateLimitError](err)
			return ok && limited.RetryAfter == 7*time.Second
		}},
		{"an outage that echoes the token", func(w *world, _ chat.Ref) { w.Refuse(slacktest.Edits, 1, "oops "+slacktest.BotToken) }, true, func(err error) bool {
			return !isRefusal(err) && strings.HasSuffix(fmt.Sprint(err), "oops ***")
		}},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			w := newWorld(t)
			ref := w.post(chat.Place{Chat: w.Group(0)}, card()).Ref
			tt.spoil(w, ref)
			var err error
			if tt.edit {
				err = w.p.Edit(t.Context(), ref, card())
			} else {
				_, err = w.p.Post(t.Context(), ref.Place, card())
			}
			if calls := w.Calls(slacktest.Posts) + w.Calls(slacktest.Edits); !tt.want(err) || calls != 2 {
				t.Errorf("got %T %[1]v, after %d calls", err, calls)
			}
		})
	}
}

func TestAFileThatTheWorkspaceForbidsIsNotRetried(t *testing.T) {
	w := newWorld(t)
	w.Refuse("files.getUploadURLExternal", 1, "file_uploads_except_images_disabled")
	_, err := w.p.Post(t.Context(), chat.Place{Chat: w.Group(0)}, chat.Message{File: &chat.File{Name: "a.txt", Data: []byte("a")}})
	if !isRefusal(err) || !strings.Contains(err.Error(), "type or size") {
		t.Errorf("got %v", err)
	}
}

func TestFaultHidesTheURL(t *testing.T) {
	hangUp := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer hangUp.Close()
	in := incoming{Event: chat.Event{Slash: true}, responseURL: hangUp.URL + "/s3cret"}
	err := newWorld(t).p.answer(t.Context(), &recorder{}, in, chat.Answer{Text: rich.Sayf("hi")})
	if err == nil || isRefusal(err) || strings.Contains(err.Error(), "s3cret") {
		t.Errorf("got %v", err)
	}
}

func TestWorking(t *testing.T) {
	w := newWorld(t)
	ref := w.Say("dev", w.DirectChat("dev"), "hi")
	ctx, cancel := context.WithCancel(t.Context())
	w.p.Working(ctx, ref)
	w.AwaitWorking(ref, true)
	cancel()
	w.AwaitWorking(ref, false)
}

func TestLookUps(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	if got := must(w.p.Members(ctx, w.UserGroup("oncall", "lead", "dev"))); !cmp.Equal(got, []string{w.User("lead"), w.User("dev")}) {
		t.Errorf("the members are %v", got)
	}
	if _, err := w.p.Members(ctx, "slack:S0NONE"); !isRefusal(err) {
		t.Errorf("an unknown group gives %v", err)
	}
	if _, err := w.p.DirectChat(ctx, "slack:U0NONE"); !isRefusal(err) {
		t.Errorf("an unknown user gives %v", err)
	}
	ref := w.post(w.NewSession(w.Group(0)), card()).Ref
	link := w.p.Link(ctx, ref)
	w.Delete(ref)
	if gone := w.p.Link(ctx, ref); !strings.Contains(link, "/archives/") || gone != "" {
		t.Errorf("the link is %q, and once deleted %q", link, gone)
	}
}

func TestEarlierAndDownload(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	thread := w.NewSession(w.Group(0))
	for i := range repliesPerPage + 5 {
		w.Chatter("dev", thread, strconv.Itoa(i)+" < x")
	}
	long := strings.Repeat("long ", 400)
	w.post(thread, say(long))
	w.Chatter("lead", thread, "the log", chat.File{Name: "a.log", MIME: "text/plain", Data: []byte("12345")})
	ref := w.Say("dev", thread, "look at this")
	w.Chatter("dev", thread, "later")

	got := must(w.p.Earlier(ctx, ref, 3))
	file := got[2].Attachments[0]
	want := []chat.Quote{{Author: "dev", Text: "204 < x"}, {Author: "nodbot", Text: long, FromBot: true},
		{Author: "lead", Text: "the log", Attachments: []chat.Attachment{{ID: file.ID, Name: "a.log", MIME: "text/plain", Size: 5}}}}
	for i := range got {
		if want[i].Event = got[i].Event; got[i].Event == "" {
			t.Errorf("message %d has no event id", i)
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if all := must(w.p.Earlier(ctx, ref, 1000)); len(all) != repliesPerPage+8 {
		t.Errorf("the whole thread has %d messages", len(all))
	}
	if data := must(w.p.Download(ctx, file, 5)); string(data) != "12345" {
		t.Errorf("downloaded %q", data)
	}
	for _, file.Size = range []int64{5, 0} {
		if _, err := w.p.Download(ctx, file, 4); !errors.Is(err, chat.ErrTooLarge) {
			t.Errorf("past the limit, with a stated size of %d: %v", file.Size, err)
		}
	}
}
