package telegram_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"nodbot/approvals/rich"
	"nodbot/bot/chat"
	"nodbot/bot/telegram"
	"nodbot/cmd/nodbot/testkit/telegramtest"
)

func TestWebhookReplicasShareOneAddress(t *testing.T) {
	mux := http.NewServeMux()
	balancer := httptest.NewServer(mux)
	t.Cleanup(balancer.Close)
	server := telegramtest.New(t)
	options := telegram.Options{WebhookURL: balancer.URL}
	receiving, other := replica(t, server, options), replica(t, server, options)
	mux.Handle(telegram.WebhookPath, receiving.bot.Handler())
	var attempts atomic.Int32
	receiving.handle = func(chat.Event) (chat.Answer, error) {
		if attempts.Add(1) <= 2 {
			return chat.Answer{}, errStore
		}
		return chat.Answer{Text: rich.Sayf("Got it.")}, nil
	}
	receiving.run()
	receiving.awaitHealth()
	stop := other.run()
	other.awaitHealth()
	stop()

	server.Say("dev", receiving.topic, "hello")
	receiving.expect("hello")
	receiving.shown("Got it.")
	server.AwaitConfirmed()
	if n := attempts.Load(); n != 3 {
		t.Errorf("the event came %d times, want until it was stored", n)
	}
	server.Tap("lead", receiving.post(receiving.topic, card()), "Approve")
	server.AwaitCalls("answerCallbackQuery", 1)
	if server.Calls("getUpdates") != 0 || len(receiving.turns) != 0 {
		t.Error("it polled as well")
	}
}

func TestWebhookRefusals(t *testing.T) {
	const update = `{"update_id":1,"message":{"message_id":1,"date":1,"from":{"id":5},"chat":{"id":5,"type":"private"},"text":"hi"}}`
	r := replica(t, telegramtest.New(t), telegram.Options{WebhookURL: "http://127.0.0.1/never-called", WebhookSecret: "right"})
	status := func(handler http.Handler, method, secret, body string) int {
		request := httptest.NewRequest(method, telegram.WebhookPath, strings.NewReader(body))
		request.Header.Set("X-Telegram-Bot-Api-Secret-Token", secret)
		response := httptest.NewRecorder()
		handler.ServeHTTP(response, request)
		return response.Code
	}
	if got := status(r.bot.Handler(), http.MethodPost, "right", update); got != http.StatusServiceUnavailable {
		t.Errorf("before Run: %d", got)
	}
	if got := status(newRig(t).bot.Handler(), http.MethodPost, "", update); got != http.StatusNotFound {
		t.Errorf("when polling: %d", got)
	}
	r.run()
	r.awaitHealth()
	tests := []struct {
		name, method, secret, body string
		want, events               int
	}{
		{"no secret", http.MethodPost, "", update, http.StatusUnauthorized, 0},
		{"a wrong secret", http.MethodPost, "wrong", update, http.StatusUnauthorized, 0},
		{"a GET", http.MethodGet, "right", update, http.StatusMethodNotAllowed, 0},
		{"a cut-off body", http.MethodPost, "right", update[:40], http.StatusBadRequest, 0},
		{"a huge body", http.MethodPost, "right", update + strings.Repeat(" ", 1<<20), http.StatusRequestEntityTooLarge, 0},
		{"a good call", http.MethodPost, "right", update, http.StatusOK, 1},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			if got := status(r.bot.Handler(), tt.method, tt.secret, tt.body); got != tt.want || len(r.events) != tt.events {
				t.Errorf("status %d with %d events, want %d with %d", got, len(r.events), tt.want, tt.events)
			}
		})
	}
}

func TestRefusedWebhookAddressIsReported(t *testing.T) {
	r := replica(t, telegramtest.New(t), telegram.Options{WebhookURL: "https://nowhere.invalid"})
	r.run()
	r.awaitFault("TELEGRAM_WEBHOOK_URL", "Failed to resolve host")
}
