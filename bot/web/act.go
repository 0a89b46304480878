package web

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"mime"
	"net/http"
	"strings"
	"time"
	"unicode"

	"nodbot/approvals/msg"
	"nodbot/approvals/rich"
	"nodbot/bot/chat"
)

const (
	maxActionBytes = 256 << 10
	maxSaid        = 16_000 // characters
	maxToast       = 200    // a longer answer stays in the chat, as a private message
	handleTimeout  = 10 * time.Second
)

// action is what a visitor did.
type action struct {
	// Key is the same when the page sends an action again.
	Key  string         `json:"key"`
	Kind chat.EventKind `json:"kind"`
	// Message is the one that was tapped or replied to.
	Message string `json:"message"`
	Text    string `json:"text"`
	Data    string `json:"data"`
}

type reaction struct {
	Text    rich.Text  `json:"text,omitempty"`
	Problem bool       `json:"problem,omitempty"`
	Form    *chat.Form `json:"form,omitempty"`
	// Again means that the bot did not take the action.
	Again bool `json:"again,omitempty"`
}

func (d *Demo) act(w http.ResponseWriter, r *http.Request, p Persona) {
	// No other site's form can send this type.
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind != "application/json" {
		http.Error(w, "Send application/json.", http.StatusUnsupportedMediaType)
		return
	}
	var a action
	if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxActionBytes)).Decode(&a); err != nil || len(a.Key) > 64 {
		http.Error(w, fmt.Sprintf("Send one JSON object, with at most %d characters of text.", maxSaid), http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(d.react(r.Context(), p, a))
}

func (d *Demo) react(ctx context.Context, p Persona, a action) reaction {
	a.Key = cmp.Or(a.Key, rand.Text())
	event, err := d.event(p, a)
	if err != nil {
		return reaction{Text: d.say(ctx, msg.DemoNotSent.With(msg.Of(err))), Problem: true, Again: true}
	}
	private := entry{place: event.Ref.Place, OnlyFor: p.ID, Direct: event.Direct, fixed: true}
	added := false
	if a.Kind == chat.Said {
		// It goes in first, so that it stands above the bot's answer.
		said := entry{ID: a.Key, place: event.Ref.Place, From: p.ID, ReplyTo: event.ReplyTo, Text: rich.Sayf("%s", strings.TrimSpace(a.Text))}
		if event.Direct {
			said.OnlyFor, said.Direct = p.ID, true
		}
		added = d.room.add(said)
	}

	answer, err := d.handle(ctx, event)
	result := reaction{Text: answer.Text, Problem: answer.Problem, Form: answer.Form}
	switch {
	case err != nil:
		slog.Warn("the bot did not take an event from the demo", "error", err)
		if added {
			d.room.remove(a.Key)
		}
		if result.Problem, result.Again = true, true; len(result.Text) == 0 {
			result.Text = d.say(ctx, msg.DemoNotTaken)
		}
	case a.Kind == chat.Said && (len(answer.Text) > 1 || rich.Length(answer.Text.String()) > maxToast):
		private.ID, private.Text, result.Text = rand.Text(), answer.Text, nil
		d.room.add(private)
	}
	return result
}

// say words a message for the demo's chat, and in English until the bot has started.
func (d *Demo) say(ctx context.Context, m msg.Message) rich.Text {
	select {
	case <-d.started:
		return d.sink.Printer(ctx, d.opts.Chat).Text(m)
	default:
		return msg.Printer{}.Text(m)
	}
}

func (d *Demo) handle(ctx context.Context, event chat.Event) (chat.Answer, error) {
	// A page that is closed meanwhile does not take back its tap.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), handleTimeout)
	defer cancel()
	select {
	case <-d.started:
	case <-ctx.Done():
		return chat.Answer{}, errors.New("the bot has not started")
	}
	select {
	case <-d.stopped:
		return chat.Answer{Text: d.say(ctx, msg.DemoStopped)}, errors.New("the bot has stopped")
	default:
		return d.sink.Handle(ctx, event)
	}
}

func (d *Demo) event(p Persona, a action) (chat.Event, error) {
	event := chat.Event{
		ID: platform + ":" + a.Key, Kind: a.Kind, Time: time.Now(), Sender: chat.Sender{ID: p.ID, Name: p.Name},
		Ref: chat.Ref{Place: chat.Place{Chat: d.opts.Chat}},
	}
	if length := rich.Length(a.Text); length > maxSaid {
		return event, msg.DemoTooLong.With(length, maxSaid)
	}
	if a.Message != "" || a.Kind != chat.Said {
		on, ok := d.room.find(a.Message, p.ID)
		if !ok || on.From != "" {
			return event, msg.DemoMessageGone
		}
		event.Ref, event.Direct = on.ref(), on.Direct
	}
	switch a.Kind {
	case chat.Said:
		event.ReplyTo, event.Ref.Message, event.Text = a.Message, a.Key, d.addressed(a.Text)
		if event.Text == "" {
			return event, msg.DemoNothingSaid
		}
	case chat.Tapped:
		event.Data, event.Forms = a.Data, true
	case chat.Submitted:
		event.Data, event.Text = a.Data, a.Text
	default:
		return event, errors.New("the kind must be said, tapped or submitted")
	}
	return event, nil
}

// addressed drops the ways of calling the bot that a visitor knows from other
// chats, and gives a command the ids of the personas that it mentions.
func (d *Demo) addressed(text string) string {
	text = strings.TrimSpace(text)
	for _, call := range []string{"@nodbot", "/ask"} {
		if word := firstWord(text); strings.EqualFold(strings.TrimRight(word, ":,"), call) {
			text = strings.TrimSpace(text[len(word):])
		}
	}
	if !strings.EqualFold(strings.TrimPrefix(firstWord(text), "/"), "mcp") {
		return text
	}
	words := strings.Split(text, " ")
	for i, word := range words {
		for _, p := range d.opts.Personas {
			if strings.EqualFold(word, "@"+p.Name) {
				words[i] = "@" + p.ID
			}
		}
	}
	return strings.Join(words, " ")
}

func firstWord(text string) string {
	if end := strings.IndexFunc(text, unicode.IsSpace); end >= 0 {
		return text[:end]
	}
	return text
}
