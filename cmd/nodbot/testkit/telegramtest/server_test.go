package telegramtest_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"nodbot/bot/chat"
	"nodbot/cmd/nodbot/testkit/telegramtest"
)

// witness records the failures that the server would give a test.
type witness struct {
	testing.TB
	failures chan string
}

func (w witness) Errorf(format string, args ...any) { w.failures <- fmt.Sprintf(format, args...) }

type reply struct {
	Description string
	Result      json.RawMessage
}

func call(t *testing.T, s *telegramtest.Server, method string, form url.Values) (r reply) {
	response, err := http.PostForm(s.URL()+"/bot"+telegramtest.Token+"/"+method, form)
	if err != nil {
		t.Error(err)
		return r
	}
	defer response.Body.Close()
	if err := json.NewDecoder(response.Body).Decode(&r); err != nil {
		t.Error(err)
	}
	return r
}

func TestWhatIsRefusedAndWhatFailsTheTest(t *testing.T) {
	tests := []struct{ name, key, value, refusal, failure string }{
		{"text at the limit", "text", strings.Repeat("😀", 4096), "", ""},
		{"text over the limit", "text", strings.Repeat("a", 4097), "message is too long", ""},
		{"too much markup", "text", "a" + strings.Repeat("<b></b>", 5000), "text is too long", ""},
		{"blank text", "text", "<b> </b>", "message text is empty", ""},
		{"an unknown tag", "text", "a<br>", `Unsupported start tag "br" at byte offset 1`, ""},
		{"a stray bracket", "text", "a < b", "can't parse entities", ""},
		{"an unclosed tag", "text", "<b>a", `Can't find end tag corresponding to start tag "b"`, ""},
		{"crossed tags", "text", "<b><i>a</b></i>", "Unmatched end tag", ""},
		{"a null keyboard", "reply_markup", `{"inline_keyboard":null}`, "must be of type Array", ""},
		{"long button data", "reply_markup", `{"inline_keyboard":[[{"text":"a","callback_data":"` + strings.Repeat("a", 65) + `"}]]}`, "BUTTON_DATA_INVALID", ""},
		{"the General topic by number", "message_thread_id", "1", "message thread not found", ""},
		{"a missing parent", "reply_parameters", `{"message_id":99}`, "message to be replied not found", ""},
		{"a stray ping", "text", "<b>&#64;boss</b>", "", "@boss is live"},
		{"a ping in a link that is dropped", "text", `<a href="http://wiki">@boss</a>`, "", "@boss is live"},
		{"a live command", "text", "try /stop", "", "/stop is live"},
		{"a ping in code", "text", "<code>@boss</code>", "", ""},
		{"a dropped character", "text", "a\u202eb", "", "U+202E"},
		{"too many entities", "text", strings.Repeat("<b>a</b> ", 101), "", "100 of 101"},
		{"a link preview", "link_preview_options", "{}", "", "link previews"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			w := witness{t, make(chan string, 10)}
			s := telegramtest.New(w)
			form := url.Values{
				"chat_id": {strings.TrimPrefix(s.Group(0), "telegram:")}, "text": {"hi"},
				"parse_mode": {"HTML"}, "link_preview_options": {`{"is_disabled":true}`},
			}
			form.Set(tt.key, tt.value)
			refusal, failure := call(t, s, "sendMessage", form).Description, ""
			if len(w.failures) > 0 {
				failure = <-w.failures
			}
			for _, pair := range [][2]string{{refusal, tt.refusal}, {failure, tt.failure}} {
				if got, want := pair[0], pair[1]; (got == "") != (want == "") || !strings.Contains(got, want) {
					t.Errorf("got %q, want %q", got, want)
				}
			}
		})
	}
}

func TestUpdatesComeUntilConfirmed(t *testing.T) {
	s := telegramtest.New(t)
	poll := func(form url.Values) (updates []struct {
		ID int64 `json:"update_id"`
	},
	) {
		if err := json.Unmarshal(call(t, s, "getUpdates", form).Result, &updates); err != nil {
			t.Fatal(err)
		}
		return updates
	}
	s.Say("dev", s.DirectChat("dev"), "one")
	s.Say("dev", s.DirectChat("dev"), "two")
	first, again := poll(nil), poll(nil)
	if len(first) != 2 || len(again) != 2 {
		t.Fatalf("got %v, then %v", first, again)
	}
	if rest := poll(url.Values{"offset": {fmt.Sprint(first[1].ID)}}); len(rest) != 1 || rest[0] != first[1] {
		t.Errorf("after confirming one, got %v", rest)
	}

	poll(url.Values{"offset": {fmt.Sprint(first[1].ID + 1)}, "allowed_updates": {`["callback_query"]`}})
	poll(nil)
	s.Say("dev", s.DirectChat("dev"), "three")
	if unwanted := poll(nil); len(unwanted) != 0 {
		t.Errorf("allowed_updates did not persist: got %v", unwanted)
	}
}

func TestSecondPollerEndsTheFirst(t *testing.T) {
	s := telegramtest.New(t)
	older := make(chan reply)
	go func() { older <- call(t, s, "getUpdates", url.Values{"timeout": {"50"}}) }()
	s.AwaitCalls("getUpdates", 1)
	newer := call(t, s, "getUpdates", nil)
	if got := <-older; !strings.HasPrefix(got.Description, "Conflict: terminated by other getUpdates") || newer.Description != "" {
		t.Errorf("the older poll got %q, and the newer %q", got.Description, newer.Description)
	}
}

func TestClientThatDiesWhileSendingShowsNothing(t *testing.T) {
	s := telegramtest.New(t)
	conn, err := net.Dial("tcp", strings.TrimPrefix(s.URL(), "http://"))
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	fmt.Fprintf(conn, "POST /bot%s/sendMessage HTTP/1.1\r\nHost: local\r\nContent-Type: application/x-www-form-urlencoded\r\nContent-Length: 900\r\n\r\nchat_id=%s&text=half",
		telegramtest.Token, strings.TrimPrefix(s.Group(0), "telegram:"))
	if err := conn.(*net.TCPConn).CloseWrite(); err != nil {
		t.Fatal(err)
	}
	if _, err := io.ReadAll(conn); err != nil {
		t.Fatal(err)
	}
	s.Say("dev", chat.Place{Chat: s.Group(0)}, "still here")
	if shown := s.Board().All(); len(shown) != 0 || s.Unconfirmed() != 1 {
		t.Errorf("shown %v, with %d updates waiting", shown, s.Unconfirmed())
	}
}
