package slacktest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"nodbot/bot/chat"
)

// witness keeps the failures that the server would give its test.
type witness struct {
	testing.TB
	failures chan string
}

func (w witness) Errorf(format string, args ...any) { w.failures <- fmt.Sprintf(format, args...) }

func newWitnessed(t *testing.T) (*Server, chan string) {
	w := witness{t, make(chan string, 10)}
	return New(w), w.failures
}

// callAPI makes a well-formed call, changed by the name and value pairs, and returns its error code.
func callAPI(t *testing.T, s *Server, method string, pairs ...string) string {
	t.Helper()
	form := url.Values{"token": {BotToken}, "channel": {bare(s.Group(0))}, "text": {"hi"}, "unfurl_links": {"false"}, "unfurl_media": {"false"}}
	for i := 0; i < len(pairs); i += 2 {
		form.Set(pairs[i], pairs[i+1])
	}
	response, err := s.client.PostForm(s.APIURL()+method, form)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	var result struct{ Error string }
	if err := json.NewDecoder(response.Body).Decode(&result); err != nil {
		t.Fatal(err)
	}
	return result.Error
}

func section(kind, text string) string {
	return fmt.Sprintf(`{"type":"section","text":{"type":%q,"text":%q}}`, kind, text)
}

func blocks(block string, n int) string { return "[" + strings.Repeat(block+",", n-1) + block + "]" }

func TestRefusesWhatSlackRefuses(t *testing.T) {
	s := New(t)
	theirs := s.Chatter("dev", chat.Place{Chat: s.Group(0)}, "mine").Message
	callAPI(t, s, Posts)
	own := s.Board().All()[0].Message
	const button = `{"type":"button","action_id":"a","text":{"type":"plain_text","text":"b"}}`
	for _, tt := range []struct {
		want, method string
		pairs        []string
	}{
		{"", Posts, []string{"blocks", blocks(section("plain_text", strings.Repeat("é", 3000)), 4)}},
		{"invalid_blocks", Posts, []string{"blocks", blocks(section("plain_text", strings.Repeat("x", 3001)), 1)}},
		{"invalid_blocks", Posts, []string{"blocks", blocks(`{"type":"divider"}`, 51)}},
		{"invalid_blocks", Posts, []string{"blocks", `[{"type":"actions","elements":` + blocks(button, 2) + `}]`}},
		{"invalid_blocks", Posts, []string{"blocks", `[{"type":"rich_text","elements":[{"type":"rich_text_section","elements":[{"type":"text","text":""}]}]}]`}},
		{"invalid_blocks_format", Posts, []string{"blocks", "{"}},
		{"msg_blocks_too_long", Posts, []string{"blocks", blocks(section("plain_text", strings.Repeat("x", 3000)), 5)}},
		{"no_text", Posts, []string{"text", ""}},
		{"channel_not_found", Posts, []string{"channel", "CNONE"}},
		{"invalid_auth", Posts, []string{"token", "xoxb-other"}},
		{"not_allowed_token_type", Connects, nil},
		{"msg_too_long", Edits, []string{"ts", own, "text", strings.Repeat("x", 4001)}},
		{"message_not_found", Edits, []string{"ts", "1.000001"}},
		{"cant_update_message", Edits, []string{"ts", theirs}},
	} {
		if got := callAPI(t, s, tt.method, tt.pairs...); got != tt.want {
			t.Errorf("%s %.80v: got %q, want %q", tt.method, tt.pairs, got, tt.want)
		}
	}
}

func TestFailsTheTestForWhatSlackWouldShowWrongly(t *testing.T) {
	for want, pairs := range map[string][]string{
		"unescaped":     {"text", "<!channel>"},
		"unfurl_media":  {"unfurl_media", ""},
		"link_names":    {"link_names", "1"},
		"verbatim":      {"blocks", blocks(section("mrkdwn", "@here"), 1)},
		"whole channel": {"blocks", `[{"type":"rich_text","elements":[{"type":"rich_text_section","elements":[{"type":"broadcast"}]}]}]`},
	} {
		s, failures := newWitnessed(t)
		callAPI(t, s, Posts, pairs...)
		if len(failures) != 1 || !strings.Contains(<-failures, want) {
			t.Errorf("%v did not fail the test for %q", pairs, want)
		}
	}
}

// tapped returns the trigger and the response URL of a tap made that long ago.
func tapped(s *Server, ago time.Duration) (triggerID, responseURL string) {
	payload := object{}
	s.locked(func() {
		s.interact(kindInteractive, &trigger{user: "U0DEV", place: chat.Place{Chat: s.Group(0)}, sent: time.Now().Add(-ago)}, payload)
	})
	return payload["trigger_id"].(string), payload["response_url"].(string)
}

func TestTriggerWorksOnceAndBriefly(t *testing.T) {
	s := New(t)
	s.SetAckWindow(time.Hour)
	const view = `{"type":"modal","title":{"type":"plain_text","text":"a"},"submit":{"type":"plain_text","text":"b"}}`
	fresh, _ := tapped(s, 0)
	stale, _ := tapped(s, 2*time.Hour)
	for _, step := range [][2]string{{fresh, ""}, {fresh, "exchanged_trigger_id"}, {stale, "expired_trigger_id"}} {
		if got := callAPI(t, s, "views.open", "trigger_id", step[0], "view", view); got != step[1] {
			t.Errorf("got %q, want %q", got, step[1])
		}
	}
}

func TestResponseURL(t *testing.T) {
	s, failures := newWitnessed(t)
	respond := func(address, body string) bool {
		response, err := s.client.Post(address, "application/json", strings.NewReader(body))
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		return response.StatusCode == http.StatusOK
	}
	const polite = `{"text":"hi","replace_original":false}`
	_, fresh := tapped(s, 0)
	for use := 1; use <= 6; use++ {
		if respond(fresh, polite) != (use <= 5) {
			t.Errorf("use %d went the wrong way", use)
		}
	}
	if _, stale := tapped(s, time.Hour); respond(stale, polite) {
		t.Error("an hour-old URL worked")
	}
	_, fresh = tapped(s, 0)
	if respond(fresh, `{"text":"hi"}`); len(failures) != 1 {
		t.Errorf("overwriting the card gave %d failures", len(failures))
	}
}
