package web_test

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"nodbot/approvals/rich"
	"nodbot/bot/chat"
)

func (b *bot) request(method, target, body string, header ...string) *httptest.ResponseRecorder {
	r := httptest.NewRequest(method, "http://localhost:7000"+target, strings.NewReader(body))
	r.Header.Set("Content-Type", "application/json")
	for pair := range slices.Chunk(header, 2) {
		if r.Header.Set(pair[0], pair[1]); pair[0] == "Host" {
			r.Host = pair[1]
		}
	}
	w := httptest.NewRecorder()
	b.Handler().ServeHTTP(w, r)
	return w
}

// snapshot is the first event of a persona's stream.
func (b *bot) snapshot(persona string) string {
	ctx, cancel := context.WithCancel(b.t.Context())
	defer cancel()
	r, _ := http.NewRequestWithContext(ctx, http.MethodGet, b.url+"/chat/events?as="+persona, nil)
	response, err := http.DefaultClient.Do(r)
	if err != nil {
		b.t.Fatal(err)
	}
	defer response.Body.Close()
	reader := bufio.NewReader(response.Body)
	_, _ = reader.ReadString('\n')
	data, _ := reader.ReadString('\n')
	return data
}

func TestBadRequestsReachNoBot(t *testing.T) {
	b := start(t, options())
	private := b.post(group, chat.Message{Text: rich.Sayf("secret"), OnlyFor: lead.ID})
	const hello = `{"kind":"said","text":"hello"}`
	tests := []struct {
		name, as, body, want string
		header               []string
	}{
		{"another host's name", "dev", hello, "only on this machine", []string{"Host", "localhost.example"}},
		{"another site", "dev", hello, "only its own page", []string{"Origin", "http://site.example"}},
		{"another port", "dev", hello, "only its own page", []string{"Origin", "http://localhost:7001"}},
		{"a form", "dev", hello, "application/json", []string{"Content-Type", "text/plain"}},
		{"a stranger", "nobody", hello, "not in the demo", nil},
		{"broken JSON", "dev", "{", "one JSON object", nil},
		{"no words", "dev", `{"kind":"said","text":" @nodbot "}`, "say what", nil},
		{"too many words", "dev", `{"kind":"said","text":"` + strings.Repeat("x", 16001) + `"}`, "the limit is 16000", nil},
		{"another kind", "lead", `{"kind":"moved","message":"` + private.Message + `"}`, "the kind must be", nil},
		{"someone else's message", "dev", `{"kind":"tapped","message":"` + private.Message + `"}`, "no longer in the chat", nil},
	}
	for _, tt := range tests {
		if got := b.request(http.MethodPost, "/chat/events?as="+tt.as, tt.body, tt.header...).Body.String(); !strings.Contains(got, tt.want) {
			t.Errorf("%s: got %q, want %q", tt.name, got, tt.want)
		}
	}
	if strings.Contains(b.snapshot("dev"), "secret") || !strings.Contains(b.snapshot("lead"), "secret") {
		t.Error("the private message is not in lead's stream alone")
	}
}

func TestWaysToAddressTheBot(t *testing.T) {
	b := start(t, options())
	for typed, want := range map[string]string{
		" @Nodbot, hello\nthere ":       "hello\nthere",
		"/ask tell @dev":                "tell @dev",
		"/asking":                       "/asking",
		"@nodbot mcp allow x --to @Dev": "mcp allow x --to @web:dev",
	} {
		body, _ := json.Marshal(map[string]string{"kind": "said", "text": typed})
		go b.request(http.MethodPost, "/chat/events?as=dev", string(body))
		if got := b.next(chat.Answer{}, nil).Text; got != want {
			t.Errorf("%q arrived as %q, want %q", typed, got, want)
		}
	}
}

func TestALongAnswerStaysInTheChat(t *testing.T) {
	b := start(t, options())
	toast := make(chan string, 1)
	go func() {
		toast <- b.request(http.MethodPost, "/chat/events?as=dev", `{"kind":"said","text":"/mcp help"}`).Body.String()
	}()
	b.next(chat.Answer{Text: rich.Text{rich.Title("Commands"), rich.Bullet(rich.Plain("list"))}}, nil)
	if strings.Contains(<-toast+b.snapshot("lead"), "Commands") || !strings.Contains(b.snapshot("dev"), "Commands") {
		t.Error("the answer is not a private message to dev")
	}
}

func TestAFileCannotRunAsAPage(t *testing.T) {
	b := start(t, options())
	ref := b.post(group, chat.Message{OnlyFor: lead.ID, File: &chat.File{Name: "a\r\n\".svg", MIME: "image/svg+xml", Data: []byte("<svg/>")}})
	got := b.request(http.MethodGet, "/chat/files/"+ref.Message+"?as=lead", "")
	if got.Body.String() != "<svg/>" || got.Header().Get("Content-Type") != "application/octet-stream" ||
		got.Header().Get("Content-Disposition") != "attachment; filename*=utf-8''a%0D%0A%22.svg" {
		t.Errorf("got %v", got.Header())
	}
	if code := b.request(http.MethodGet, "/chat/files/"+ref.Message+"?as=dev", "").Code; code != http.StatusNotFound {
		t.Errorf("another persona got status %d", code)
	}
}

func TestOldMessagesGoAndWaitingCardsStay(t *testing.T) {
	b := start(t, options())
	gone := func(ref chat.Ref) bool { return errors.Is(b.Edit(t.Context(), ref, receipt()), chat.ErrGone) }
	card, text := b.post(group, waitingCard()), b.post(group, chat.Message{Text: rich.Sayf("old")})
	big := chat.Message{File: &chat.File{Name: "big", Data: make([]byte, rich.MaxFileSize)}}
	file := b.post(group, big)
	for range 4 {
		b.post(group, big)
	}
	if !gone(file) {
		t.Error("the oldest of five large files is still held")
	}
	for range 500 {
		b.post(group, chat.Message{Text: rich.Sayf("more")})
	}
	if !gone(text) || gone(card) {
		t.Error("want the old text gone and the older card kept")
	}
}

func TestUnknownPlacesAreRefusedForGood(t *testing.T) {
	b := start(t, options())
	_, post := b.Post(t.Context(), chat.Place{Chat: "web:other"}, receipt())
	_, direct := b.DirectChat(t.Context(), "web:nobody")
	for _, err := range []error{post, direct} {
		if refused := new(chat.RefusedError); !errors.As(err, &refused) {
			t.Errorf("got %v, want a refusal", err)
		}
	}
}
