package slack

import (
	"context"
	"errors"
	"log/slog"
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"nodbot/approvals/msg"
	"nodbot/approvals/rich"
	"nodbot/bot/chat"
	"nodbot/cmd/nodbot/testkit/chattest"
	"nodbot/cmd/nodbot/testkit/slacktest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var errStoreDown = errors.New("the store is down")

// recorder is a Sink that keeps each event once, as the bot does.
type recorder struct {
	t       *testing.T
	events  chan chat.Event
	reports chan error

	mu      sync.Mutex
	stored  map[string]chat.Event
	respond func(chat.Event) (chat.Answer, error)
}

func newRecorder(t *testing.T) *recorder {
	return &recorder{t: t, events: make(chan chat.Event, 10_000), reports: make(chan error, 1000), stored: map[string]chat.Event{}}
}

func (r *recorder) onEvent(respond func(chat.Event) (chat.Answer, error)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.respond = respond
}

func (r *recorder) Handle(_ context.Context, e chat.Event) (answer chat.Answer, err error) {
	r.mu.Lock()
	respond := r.respond
	r.mu.Unlock()
	if respond != nil {
		if answer, err = respond(e); err != nil {
			return answer, err
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if _, known := r.stored[e.ID]; !known {
		r.stored[e.ID] = e
		r.events <- e
	}
	return answer, nil
}

func (*recorder) Printer(context.Context, string) msg.Printer { return msg.Printer{} }

func (*recorder) Postpone(e chat.Event) chat.Answer {
	return chat.Answer{Text: rich.Sayf("postponed: %s", e.Text)}
}

func (*recorder) RunExclusive(ctx context.Context, _ string, fn func(context.Context) error) error {
	return fn(ctx)
}

func (r *recorder) Report(fault error) { r.reports <- fault }

func (r *recorder) next() chat.Event {
	r.t.Helper()
	return receive(r.t, r.events)
}

// awaitReport returns the next report that says the platform is deaf, or is not.
func (r *recorder) awaitReport(deaf bool) error {
	r.t.Helper()
	for {
		if fault := receive(r.t, r.reports); (fault != nil) == deaf {
			return fault
		}
	}
}

func receive[T any](t *testing.T, from <-chan T) T {
	t.Helper()
	select {
	case value := <-from:
		return value
	case <-time.After(chattest.Patience):
		t.Fatal("nothing came")
		panic("unreachable")
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// world is an adapter with its Slack.
type world struct {
	*slacktest.Server
	*recorder
	t *testing.T
	p *Platform
}

// newWorld returns an adapter that is not running yet.
func newWorld(t *testing.T, adjust ...func(*Options)) *world {
	server := slacktest.New(t)
	server.SetAckWindow(chattest.Patience) // load must not cost a tap
	return join(t, server, newRecorder(t), adjust...)
}

func join(t *testing.T, server *slacktest.Server, sink *recorder, adjust ...func(*Options)) *world {
	opts := Options{BotToken: slacktest.BotToken, AppToken: slacktest.AppToken, APIURL: server.APIURL(), Log: slog.New(slog.DiscardHandler)}
	for _, change := range adjust {
		change(&opts)
	}
	w := &world{Server: server, recorder: sink, t: t, p: must(New(opts))}
	t.Cleanup(w.p.http.CloseIdleConnections)
	return w
}

func overHTTP(o *Options) { o.AppToken, o.SigningSecret = "", slacktest.SigningSecret }

// run starts the adapter, and returns a function that stops it.
func (w *world) run() (stop func()) {
	ctx, cancel := context.WithCancel(w.t.Context())
	done := make(chan error, 1)
	go func() { done <- w.p.Run(ctx, w.recorder) }()
	stop = sync.OnceFunc(func() {
		cancel()
		if err := <-done; err != nil {
			w.t.Errorf("Run: %v", err)
		}
	})
	w.t.Cleanup(stop)
	return stop
}

func (w *world) listen() string {
	front := httptest.NewServer(w.p.Handler())
	w.t.Cleanup(front.Close)
	return front.URL + "/slack/events"
}

func (w *world) start() *world {
	if w.p.opts.AppToken == "" {
		w.DeliverTo(w.listen())
	}
	w.run()
	_ = w.awaitReport(false)
	return w
}

// bothWays runs a test by Socket Mode and over HTTP.
func bothWays(t *testing.T, test func(*testing.T, *world)) {
	t.Parallel()
	t.Run("socket", func(t *testing.T) { test(t, newWorld(t).start()) })
	t.Run("http", func(t *testing.T) { test(t, newWorld(t, overHTTP).start()) })
}

// know caches the users' names and chats, so that no look-up can be late.
func (w *world) know(names ...string) {
	for _, name := range names {
		w.p.profile(w.t.Context(), bare(w.User(name)))
		must(w.p.DirectChat(w.t.Context(), w.User(name)))
	}
}

func (w *world) post(to chat.Place, m chat.Message) chattest.Seen {
	w.t.Helper()
	ref, err := w.p.Post(w.t.Context(), to, m)
	if err != nil {
		w.t.Fatalf("Post: %v", err)
	}
	if ref.Message != "" {
		return w.Board().Await(w.t, "the post", func(s chattest.Seen) bool { return s.Ref == ref })
	}
	all := w.Board().All()
	return all[len(all)-1]
}

func (w *world) shown(text string) chattest.Seen {
	w.t.Helper()
	return w.Board().Await(w.t, text, func(s chattest.Seen) bool { return s.Text == text })
}

func say(text string) chat.Message { return chat.Message{Text: rich.Sayf("%s", text)} }

func card() chat.Message {
	return chat.Message{Card: &chat.Card{
		ID: "c1", Title: "fs_write wants to run", Tone: chat.Waiting,
		Sections: []chat.Section{{Label: "Arguments", Body: rich.Text{rich.Pre("json", `{"path": "a.txt"}`)}}},
		Footer:   rich.Sayf("c1, expires in 10 minutes"),
		Buttons:  [][]chat.Button{{{Label: "Approve", Data: "yes:c1", Tone: chat.Good}, {Label: "Reject", Data: "no:c1", Tone: chat.Bad}}},
	}}
}
