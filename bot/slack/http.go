package slack

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/slack-go/slack"
	"github.com/slack-go/slack/socketmode"
)

// Handler takes events, taps, dialogs and slash commands over HTTP, and belongs at
// /slack/events. It answers 200 only for what is stored, so 503 unless Run is running.
// With an app token the events come by socket, and it answers 404.
func (p *Platform) Handler() http.Handler { return http.HandlerFunc(p.serveHTTP) }

func (p *Platform) serveHTTP(w http.ResponseWriter, r *http.Request) {
	if p.opts.AppToken != "" {
		http.Error(w, "this bot uses Socket Mode; unset SLACK_APP_TOKEN to receive over HTTP", http.StatusNotFound)
		return
	}
	body, ok := p.signedBody(w, r)
	if !ok {
		return
	}
	kind, payload, err := unpack(r.Header.Get("Content-Type"), body)
	var handshake struct {
		Type      string `json:"type"`
		Challenge string `json:"challenge"`
	}
	if err != nil || json.Unmarshal(payload, &handshake) != nil {
		http.Error(w, "the body is not an event, an interaction or a slash command", http.StatusBadRequest)
		return
	}
	if handshake.Type == "url_verification" {
		writeJSON(w, map[string]string{"challenge": handshake.Challenge})
		return
	}
	var result ack
	if inbox := p.inbox.Load(); inbox != nil {
		settled := make(chan ack, 1)
		inbox.receive(kind, payload, func(v ack) { settled <- v })
		select {
		case result = <-settled:
		case <-r.Context().Done():
		}
	}
	switch {
	case !result.stored:
		http.Error(w, "the event is not stored; send it again", http.StatusServiceUnavailable)
	case result.reply != nil:
		writeJSON(w, result.reply)
	}
}

// signedBody returns the body if Slack signed it in the last five minutes, and otherwise refuses the request.
func (p *Platform) signedBody(w http.ResponseWriter, r *http.Request) ([]byte, bool) {
	refuse := func(status int, why string) ([]byte, bool) {
		http.Error(w, why, status)
		return nil, false
	}
	if r.Method != http.MethodPost {
		w.Header().Set("Allow", http.MethodPost)
		return refuse(http.StatusMethodNotAllowed, "Slack's events are POSTed here")
	}
	verifier, err := slack.NewSecretsVerifier(r.Header, p.opts.SigningSecret)
	if errors.Is(err, slack.ErrExpiredTimestamp) {
		return refuse(http.StatusUnauthorized, "the request's time is over five minutes off; check this host's clock")
	} else if err != nil {
		return refuse(http.StatusUnauthorized, "the request has no valid X-Slack-Signature and X-Slack-Request-Timestamp")
	}
	body, err := io.ReadAll(io.TeeReader(http.MaxBytesReader(w, r.Body, maxPayload), &verifier))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return refuse(http.StatusRequestEntityTooLarge, "the body is over 2 MiB")
	} else if err != nil {
		return refuse(http.StatusBadRequest, "the body was cut off")
	}
	if verifier.Ensure() != nil {
		return refuse(http.StatusUnauthorized, "the signature does not match; check SLACK_SIGNING_SECRET")
	}
	return body, true
}

// unpack returns a request's content as Socket Mode would have carried it.
func unpack(contentType string, body []byte) (kind string, payload []byte, err error) {
	if !strings.HasPrefix(contentType, "application/x-www-form-urlencoded") {
		return socketmode.RequestTypeEventsAPI, body, nil
	}
	form, err := url.ParseQuery(string(body))
	switch {
	case err != nil:
		return "", nil, err
	case form.Has("payload"):
		return socketmode.RequestTypeInteractive, []byte(form.Get("payload")), nil
	case !form.Has("command"):
		return "", []byte("{}"), nil // Slack's ssl_check wants only a 200
	}
	fields := map[string]string{}
	for name := range form {
		fields[name] = form.Get(name)
	}
	payload, err = json.Marshal(fields)
	return socketmode.RequestTypeSlashCommands, payload, err
}

func writeJSON(w http.ResponseWriter, body any) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(body) // Slack has hung up, and will try again
}
