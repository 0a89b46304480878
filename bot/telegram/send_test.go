package telegram_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"nodbot/approvals/rich"
	"nodbot/bot/chat"
)

func TestCardBecomesItsReceipt(t *testing.T) {
	r := newRig(t)
	asked := r.Type("dev", r.topic, "write it")
	r.Delete(asked)
	m := card()
	m.ReplyTo = asked.Message
	seen := r.post(r.topic, m)
	if diff := cmp.Diff(m.Card.Buttons[0], seen.Buttons); diff != "" {
		t.Error(diff)
	}
	for range 2 { // the second changes nothing, which is no error
		if err := r.bot.Edit(t.Context(), seen.Ref, chat.Message{Card: &chat.Card{Title: "Approved"}}); err != nil {
			t.Fatal(err)
		}
	}
	if got := r.seen(seen.Ref); got.Text != "Approved" || len(got.Buttons) != 0 || got.Edits != 1 {
		t.Errorf("the receipt is %+v", got)
	}
	r.Delete(seen.Ref)
	if err := r.bot.Edit(t.Context(), seen.Ref, card()); !errors.Is(err, chat.ErrGone) {
		t.Errorf("editing a deleted message gave %v", err)
	}
}

func TestRefusalsNameCauseAndFix(t *testing.T) {
	tests := []struct {
		name    string
		arrange func(*rig)
		says    string
	}{
		{"kicked", func(r *rig) { r.Kick(r.topic.Chat) }, "Add it to the group again"},
		{"an unknown chat", func(r *rig) { r.topic = chat.Place{Chat: "telegram:-5"} }, "/mcp whoami"},
		{"a name for an id", func(r *rig) { r.topic = chat.Place{Chat: "telegram:@ops"} }, "/mcp whoami"},
		{"a deleted topic", func(r *rig) { r.Delete(chat.Ref{Place: r.topic, Message: r.topic.Thread}) }, "another topic"},
		{"a closed topic", func(r *rig) { r.Refuse(1, "TOPIC_CLOSED") }, "Reopen it"},
		{"muted", func(r *rig) { r.Refuse(1, "not enough rights to send text messages to the chat") }, "an admin"},
		{"anything else", func(r *rig) { r.Refuse(1, "ENTITIES_TOO_LONG") }, "ENTITIES_TOO_LONG"},
		{"a revoked token", func(r *rig) { r.RevokeToken() }, "TELEGRAM_BOT_TOKEN"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			r := newRig(t)
			tt.arrange(r)
			_, err := r.bot.Post(t.Context(), r.topic, card())
			isRefusal(t, err, tt.says)
		})
	}
}

func isRefusal(t *testing.T, err error, phrase string) {
	t.Helper()
	refusal, ok := errors.AsType[*chat.RefusedError](err)
	if !ok {
		t.Fatalf("got %v, want a refusal", err)
	}
	says(t, refusal.Error(), phrase)
}

func TestPassingFaultsAreLeftToTheCaller(t *testing.T) {
	r := newRig(t)
	r.RateLimit(1, 7*time.Second)
	_, err := r.bot.Post(t.Context(), r.topic, card())
	if diff := cmp.Diff(&chat.RateLimitError{RetryAfter: 7 * time.Second}, err); diff != "" {
		t.Error(diff)
	}

	r.SetDown(true)
	_, err = r.bot.Post(t.Context(), r.topic, card())
	if _, final := errors.AsType[*chat.RefusedError](err); err == nil || final {
		t.Fatalf("an outage gave %v", err)
	}
	for ; err != nil; err = errors.Unwrap(err) {
		says(t, err.Error(), "502")
	}
	if n := r.Calls("sendMessage"); n != 2 {
		t.Errorf("two posts made %d calls", n)
	}

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err = r.bot.Post(ctx, r.topic, card()); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled post gave %v", err)
	}
}

func TestOnlyForGoesToTheDirectChat(t *testing.T) {
	r := newRig(t)
	m := say("exact arguments")
	m.OnlyFor = r.User("lead")
	r.NeverStarted("lead")
	_, err := r.bot.Post(t.Context(), r.topic, m)
	isRefusal(t, err, "press Start")

	r.Type("lead", r.DirectChat("lead"), "/start")
	if seen := r.post(r.topic, m); seen.Place != r.DirectChat("lead") {
		t.Errorf("it went to %v", seen.Place)
	}

	m.OnlyFor = r.topic.Chat // an anonymous admin's id
	_, err = r.bot.Post(t.Context(), r.topic, m)
	isRefusal(t, err, "post as yourself")
	if n := len(r.Board().All()); n != 1 {
		t.Errorf("%d messages were shown, want only the direct one", n)
	}
}

func TestPromptIsAnsweredByReply(t *testing.T) {
	r := newRig(t)
	r.SetPrivacy(true)
	r.run()
	prompt := r.post(r.topic, chat.Message{Prompt: true, Text: rich.Text{
		rich.Line(rich.Span{Text: "lead", Mention: []string{"slack:U1", r.User("lead")}}, rich.Plain(", send the new arguments.")),
		rich.Pre("json", `{"a":1}`),
	}})
	if initial := r.Fill("lead", `{"a":2}`); initial != `{"a":1}` {
		t.Errorf("the prompt showed %q", initial)
	}
	if e := r.expect(`{"a":2}`); e.ReplyTo != prompt.Message {
		t.Errorf("the answer replies to %q, want %q", e.ReplyTo, prompt.Message)
	}
}

func TestFiles(t *testing.T) {
	r := newRig(t)
	r.run()
	file := chat.File{Name: "a \"b\"\n.json", MIME: "text/plain", Data: []byte("12345"), Caption: "<b> for @boss"}
	if got := r.post(r.topic, chat.Message{File: &file}).File; got.Name != `a "b" .json` || string(got.Data) != "12345" || got.Caption != file.Caption {
		t.Errorf("sent %+v", got)
	}

	r.Say("dev", r.topic, "read this", file)
	attached := r.expect("read this").Attachments[0]
	if data, err := r.bot.Download(t.Context(), attached, 5); err != nil || string(data) != "12345" {
		t.Errorf("downloaded %q, %v", data, err)
	}
	r.Say("dev", r.topic, "and this", chat.File{Name: "big", Data: make([]byte, 21<<20)})
	tooLarge := map[string]struct {
		chat.Attachment
		limit int64
	}{
		"by its stated size":    {attached, 4},
		"with no stated size":   {chat.Attachment{ID: attached.ID}, 4},
		"past Telegram's limit": {r.expect("and this").Attachments[0], 1 << 30},
	}
	for name, tt := range tooLarge {
		if _, err := r.bot.Download(t.Context(), tt.Attachment, tt.limit); !errors.Is(err, chat.ErrTooLarge) {
			t.Errorf("too large %s: %v", name, err)
		}
	}
}

func TestWorkingShowsTyping(t *testing.T) {
	r := newRig(t)
	r.bot.Working(t.Context(), chat.Ref{Place: r.topic})
	r.AwaitCalls("sendChatAction", 1)
}

func TestLinksAndPace(t *testing.T) {
	r := newRig(t)
	tests := []struct {
		place chat.Place
		link  string
		every time.Duration
	}{
		{chat.Place{Chat: "telegram:-1001234567890", Thread: "4"}, "https://t.me/c/1234567890/4/9", 3 * time.Second},
		{chat.Place{Chat: "telegram:-1001234567890"}, "https://t.me/c/1234567890/9", 3 * time.Second},
		{chat.Place{Chat: "telegram:-100123"}, "", 3 * time.Second},
		{chat.Place{Chat: "telegram:1001"}, "", time.Second},
	}
	for _, tt := range tests {
		t.Run(fmt.Sprint(tt.place), func(t *testing.T) {
			link, pace := r.bot.Link(t.Context(), chat.Ref{Place: tt.place, Message: "9"}), r.bot.Pace(tt.place.Chat)
			if link != tt.link || pace.Every != tt.every {
				t.Errorf("got %q and %v", link, pace)
			}
		})
	}
}
