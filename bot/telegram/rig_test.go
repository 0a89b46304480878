package telegram_test

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"nodbot/approvals/msg"
	"nodbot/approvals/rich"
	"nodbot/bot/chat"
	"nodbot/bot/telegram"
	"nodbot/cmd/nodbot/testkit/chattest"
	"nodbot/cmd/nodbot/testkit/telegramtest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var errStore = errors.New("the store is down")

// sink records what the adapter tells the bot.
type sink struct {
	// handle, if set, decides the outcome. Only events that it accepts are recorded.
	handle    func(chat.Event) (chat.Answer, error)
	onFault   func()
	events    chan chat.Event
	postponed chan chat.Event
	reports   chan error
	turn      chan struct{} // full while a replica polls
	turns     chan struct{} // gets a value for each turn taken
}

func (s *sink) Handle(_ context.Context, e chat.Event) (answer chat.Answer, err error) {
	if e.Overheard {
		return answer, nil // the bot drops it, unless it is a piece of something else
	}
	if s.handle != nil {
		answer, err = s.handle(e)
	}
	if err == nil {
		s.events <- e
	}
	return answer, err
}

func (*sink) Printer(context.Context, string) msg.Printer { return msg.Printer{} }

func (s *sink) Postpone(e chat.Event) chat.Answer {
	s.postponed <- e
	return chat.Answer{Text: rich.Sayf("Queued."), Problem: true}
}

func (s *sink) RunExclusive(ctx context.Context, _ string, fn func(context.Context) error) error {
	select {
	case s.turn <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	defer func() { <-s.turn }()
	s.turns <- struct{}{}
	return fn(ctx)
}

func (s *sink) Report(fault error) {
	if fault != nil && s.onFault != nil {
		s.onFault()
	}
	s.reports <- fault
}

type logBuffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (b *logBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *logBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

// rig is one replica's adapter, with its server.
type rig struct {
	*telegramtest.Server
	*sink
	t     *testing.T
	bot   *telegram.Platform
	log   *logBuffer
	topic chat.Place
	ended chan error
}

func newRig(t *testing.T) *rig { return replica(t, telegramtest.New(t), telegram.Options{}) }

func replica(t *testing.T, server *telegramtest.Server, o telegram.Options) *rig {
	t.Helper()
	const plenty = 4096
	r := &rig{Server: server, t: t, log: &logBuffer{}, topic: server.NewSession(server.Group(0)), ended: make(chan error, 1), sink: &sink{
		events: make(chan chat.Event, plenty), postponed: make(chan chat.Event, plenty), reports: make(chan error, plenty),
		turn: make(chan struct{}, 1), turns: make(chan struct{}, plenty),
	}}
	o.Token = telegramtest.Token + "\n"
	o.Log = slog.New(slog.NewTextHandler(r.log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	if o.APIURL == "" {
		o.APIURL = server.URL() + "/"
	}
	var err error
	if r.bot, err = telegram.New(o); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		r.bot.Transport().CloseIdleConnections()
		noToken(t, r.log.String())
	})
	return r
}

// run starts the adapter, and returns a function that stops it.
func (r *rig) run() (stop func()) {
	ctx, cancel := context.WithCancel(r.t.Context())
	var running sync.WaitGroup
	running.Go(func() { r.ended <- r.bot.Run(ctx, r.sink) })
	r.t.Cleanup(running.Wait)
	return func() {
		cancel()
		if err := next(r.t, r.ended); err != nil {
			r.t.Errorf("Run ended with %v", err)
		}
	}
}

func next[T any](t *testing.T, from <-chan T) T {
	t.Helper()
	select {
	case value := <-from:
		return value
	case <-time.After(chattest.Patience):
		t.Fatal("nothing came")
		panic("unreachable")
	}
}

func (r *rig) expect(text string) chat.Event {
	r.t.Helper()
	e := next(r.t, r.events)
	if e.Text != text {
		r.t.Fatalf("got %+v, want the text %q", e, text)
	}
	return e
}

func (r *rig) awaitHealth() {
	r.t.Helper()
	for fault := next(r.t, r.reports); fault != nil; fault = next(r.t, r.reports) {
		noToken(r.t, fault.Error())
	}
}

func (r *rig) awaitFault(phrases ...string) {
	r.t.Helper()
	var fault error
	for fault == nil {
		fault = next(r.t, r.reports)
	}
	says(r.t, fault.Error(), phrases...)
}

// post returns the message as people see it.
func (r *rig) post(to chat.Place, m chat.Message) chattest.Seen {
	r.t.Helper()
	ref, err := r.bot.Post(r.t.Context(), to, m)
	if err != nil {
		r.t.Fatal(err)
	}
	return r.seen(ref)
}

func (r *rig) seen(ref chat.Ref) chattest.Seen {
	r.t.Helper()
	return r.Board().Await(r.t, "the message", func(s chattest.Seen) bool { return s.Ref == ref })
}

func (r *rig) shown(text string) chattest.Seen {
	r.t.Helper()
	return r.Board().Await(r.t, text, func(s chattest.Seen) bool { return s.Text == text })
}

func say(text string) chat.Message { return chat.Message{Text: rich.Sayf("%s", text)} }

func card() chat.Message {
	return chat.Message{Card: &chat.Card{Title: "fs_write", Buttons: [][]chat.Button{{
		{Label: "Approve", Data: "yes:1", Tone: chat.Good}, {Label: "Reject", Data: "no:1", Tone: chat.Bad},
	}}}}
}

func says(t *testing.T, text string, phrases ...string) {
	t.Helper()
	noToken(t, text)
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("%q does not say %q", text, phrase)
		}
	}
}

func noToken(t *testing.T, text string) {
	t.Helper()
	if _, secret, _ := strings.Cut(telegramtest.Token, ":"); strings.Contains(text, secret) {
		t.Errorf("the token is in %q", text)
	}
}
