package slack

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"nodbot/approvals/rich"
	"nodbot/bot/chat"
	"nodbot/cmd/nodbot/testkit/chattest"
	"nodbot/cmd/nodbot/testkit/slacktest"
)

func TestComesBackAfterSocketsClose(t *testing.T) {
	t.Parallel()
	w := newWorld(t).start()
	thread := w.NewSession(w.Group(0))
	for _, text := range []string{"one", "two", "three"} {
		w.AwaitSockets(2)
		w.CloseSockets()
		w.Say("dev", thread, text)
		if got := w.next().Text; got != text {
			t.Fatalf("got %q, want %q", got, text)
		}
	}
	w.AwaitAcks()
	if len(w.events) > 0 {
		t.Errorf("one event too many: %+v", w.next())
	}
}

func TestFaultsAreReportedAndRetried(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Refuse("auth.test", 1, "internal_error")
	w.Refuse(slacktest.Connects, 1000, "service_unavailable")
	w.run()
	for _, cause := range []string{"internal_error", "service_unavailable"} {
		if fault := w.awaitReport(true); !strings.Contains(fault.Error(), cause) {
			t.Errorf("reported %q, want %s", fault, cause)
		}
	}
	w.Recover()
	_ = w.awaitReport(false)
	w.AwaitSockets(2)
	w.Refuse(slacktest.Connects, 1000, "service_unavailable")
	w.CloseSockets()
	_ = w.awaitReport(true)
	w.Recover()
	_ = w.awaitReport(false)
}

func TestSocketModeTurnedOff(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.DeliverTo()
	w.run()
	if fault := w.awaitReport(true); !strings.Contains(fault.Error(), "Socket Mode is off") {
		t.Errorf("reported %q", fault)
	}
}

func TestRefusedTokenEndsRun(t *testing.T) {
	for variable, spoil := range map[string]func(*Options){
		"SLACK_BOT_TOKEN": func(o *Options) { o.BotToken = "xoxb-wrong" },
		"SLACK_APP_TOKEN": func(o *Options) { o.AppToken = "xapp-wrong" },
	} {
		w := newWorld(t, spoil)
		got := fmt.Sprint(w.p.Run(t.Context(), w.recorder))
		if !strings.Contains(got, variable) || !strings.Contains(got, "page") || strings.Contains(got, "-wrong") {
			t.Errorf("with a wrong %s, Run returned %q", variable, got)
		}
	}
}

// block makes the Sink hang on events of one kind, until release.
func (w *world) block(kind chat.EventKind) (entered chan chat.Event, release func()) {
	entered, gate := make(chan chat.Event, 100), make(chan struct{})
	release = sync.OnceFunc(func() { close(gate) })
	w.t.Cleanup(release)
	w.onEvent(func(e chat.Event) (chat.Answer, error) {
		if e.Kind == kind {
			entered <- e
			<-gate
		}
		return chat.Answer{}, nil
	})
	return entered, release
}

func TestTapPassesAMessageThatIsStuck(t *testing.T) {
	bothWays(t, func(t *testing.T, w *world) {
		thread := w.NewSession(w.Group(0))
		seen := w.post(thread, card())
		entered, release := w.block(chat.Said)
		w.Say("dev", thread, "slow")
		receive(t, entered)
		if !w.Tap("lead", seen, "Approve") || w.next().Kind != chat.Tapped {
			t.Error("the tap did not get through")
		}
		if w.Unacked() == 0 {
			t.Error("the message was acknowledged before it was stored")
		}
		release()
		w.AwaitAcks()
	})
}

func TestTapUnderWayIsAcknowledged(t *testing.T) {
	for name, disturb := range map[string]func(w *world, stop func()){
		"across a refresh": func(w *world, _ func()) { w.RefreshSockets(); w.AwaitSockets(2) },
		"while stopping":   func(_ *world, stop func()) { go stop() },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			stop := w.run()
			seen := w.post(w.NewSession(w.Group(0)), card())
			entered, release := w.block(chat.Tapped)
			acked := make(chan bool, 1)
			go func() { acked <- w.Tap("lead", seen, "Approve") }()
			receive(t, entered)
			disturb(w, stop)
			release()
			if !receive(t, acked) {
				t.Error("the tap was lost")
			}
		})
	}
}

func TestTapIsLostWithItsSocket(t *testing.T) {
	t.Parallel()
	w := newWorld(t).start()
	seen := w.post(w.NewSession(w.Group(0)), card())
	entered, _ := w.block(chat.Tapped)
	acked := make(chan bool, 1)
	go func() { acked <- w.Tap("lead", seen, "Approve") }()
	receive(t, entered)
	w.CloseSockets()
	if receive(t, acked) {
		t.Error("Tap reported an acknowledgement that never came")
	}
}

func TestThreadsKeepTheirOrder(t *testing.T) {
	bothWays(t, func(t *testing.T, w *world) {
		const rounds = 40
		places := []chat.Place{w.NewSession(w.Group(0)), w.NewSession(w.Group(0)), w.DirectChat("dev")}
		for i := range rounds {
			for _, place := range places {
				[]func(string, chat.Place, string, ...chat.File) chat.Ref{w.Say, w.Chatter}[i%2]("dev", place, strconv.Itoa(i))
			}
		}
		due := map[chat.Place]int{}
		for range rounds * len(places) {
			e := w.next()
			if e.Text != strconv.Itoa(due[e.Ref.Place]) {
				t.Fatalf("%v got %s when %d was due", e.Ref.Place, e.Text, due[e.Ref.Place])
			}
			due[e.Ref.Place]++
		}
	})
}

func TestNothingPassesAMessageThatFailed(t *testing.T) {
	bothWays(t, func(t *testing.T, w *world) {
		w.SetAckWindow(500 * time.Millisecond)
		w.onEvent(func(e chat.Event) (chat.Answer, error) {
			if e.Text == "first" {
				return chat.Answer{Text: rich.Sayf("try again")}, errStoreDown
			}
			return chat.Answer{}, nil
		})
		thread := w.NewSession(w.Group(0))
		w.Say("dev", thread, "first")
		w.shown("try again")
		w.Say("dev", thread, "second")
		w.shown("postponed: second")
		w.SetAckWindow(chattest.Patience)
		w.onEvent(nil)
		if first, second := w.next().Text, w.next().Text; first != "first" || second != "second" {
			t.Errorf("got %q, then %q", first, second)
		}
		w.AwaitAcks()
		if shown := w.Board().All(); len(shown) != 2 {
			t.Errorf("each answer should show once:\n%s", w.Board())
		}
	})
}

func TestWhatWasNotStoredComesAgainAfterARestart(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.onEvent(func(chat.Event) (chat.Answer, error) { return chat.Answer{Text: rich.Sayf("try again")}, errStoreDown })
	stop := w.run()
	w.Say("dev", w.DirectChat("dev"), "before")
	w.shown("try again")
	stop()
	w.Say("dev", w.DirectChat("dev"), "while down")
	successor := join(t, w.Server, newRecorder(t)).start()
	got := map[string]bool{successor.next().Text: true, successor.next().Text: true}
	if !got["before"] || !got["while down"] {
		t.Errorf("the successor got %v", got)
	}
}

func TestReplicasShareHTTPDelivery(t *testing.T) {
	t.Parallel()
	a := newWorld(t, overHTTP)
	b, idle := join(t, a.Server, newRecorder(t), overHTTP), join(t, a.Server, newRecorder(t), overHTTP)
	a.start()
	b.start()
	a.DeliverTo(a.listen(), b.listen(), idle.listen())
	for range 6 {
		a.Say("dev", a.DirectChat("dev"), "hi")
	}
	a.AwaitAcks()
	if len(a.events) == 0 || len(b.events) == 0 || len(a.events)+len(b.events) != 6 {
		t.Errorf("the replicas stored %d and %d of 6", len(a.events), len(b.events))
	}
}

func TestHandlerChecksRequests(t *testing.T) {
	t.Parallel()
	w := newWorld(t, overHTTP)
	const challenge = `{"type":"url_verification","challenge":"abc"}`
	signed := func(body string) http.Header { return slacktest.Sign([]byte(body), time.Now()) }
	huge, event := strings.Repeat(" ", maxPayload+1), `{"type":"event_callback"}`
	tests := []struct {
		name, method, body string
		header             http.Header
		status             int
		reply              string
	}{
		{"the handshake", http.MethodPost, challenge, signed(challenge), http.StatusOK, `{"challenge":"abc"}`},
		{"no signature", http.MethodPost, challenge, http.Header{}, http.StatusUnauthorized, "X-Slack-Signature"},
		{"another body's signature", http.MethodPost, challenge, signed(event), http.StatusUnauthorized, "SLACK_SIGNING_SECRET"},
		{"an old request", http.MethodPost, challenge, slacktest.Sign([]byte(challenge), time.Now().Add(-6*time.Minute)), http.StatusUnauthorized, "clock"},
		{"a huge body", http.MethodPost, huge, signed(huge), http.StatusRequestEntityTooLarge, "2 MiB"},
		{"junk", http.MethodPost, "{", signed("{"), http.StatusBadRequest, "not an event"},
		{"a browser", http.MethodGet, "", http.Header{}, http.StatusMethodNotAllowed, "POST"},
		{"an event before Run", http.MethodPost, event, signed(event), http.StatusServiceUnavailable, "not stored"},
	}
	for _, tt := range tests {
		request, response := httptest.NewRequest(tt.method, "/slack/events", strings.NewReader(tt.body)), httptest.NewRecorder()
		request.Header = tt.header
		w.p.Handler().ServeHTTP(response, request)
		if response.Code != tt.status || !strings.Contains(response.Body.String(), tt.reply) {
			t.Errorf("%s: %d %s", tt.name, response.Code, response.Body)
		}
	}
	response := httptest.NewRecorder()
	newWorld(t).p.Handler().ServeHTTP(response, httptest.NewRequest(http.MethodPost, "/slack/events", bytes.NewReader(nil)))
	if response.Code != http.StatusNotFound {
		t.Errorf("in Socket Mode the handler answered %d", response.Code)
	}
}

// Loopback is never proxied, so Slack gets a name that exists only for the proxy.
func TestEverythingGoesThroughTheProxy(t *testing.T) {
	server := slacktest.New(t)
	backend := must(url.Parse(strings.TrimSuffix(server.APIURL(), "/api/")))
	var upgrades atomic.Int32
	front := httptest.NewTLSServer(&httputil.ReverseProxy{
		Transport: &http.Transport{DisableKeepAlives: true},
		Rewrite: func(r *httputil.ProxyRequest) {
			if r.In.Header.Get("Upgrade") != "" {
				upgrades.Add(1)
			}
			r.SetURL(backend)
			r.SetXForwarded()
			r.Out.Host = r.In.Host
		},
	})
	t.Cleanup(front.Close)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodConnect || r.Host != "slack.invalid:443" {
			t.Errorf("the proxy got %s %s", r.Method, r.Host)
			return
		}
		far := must(net.Dial("tcp", front.Listener.Addr().String()))
		defer far.Close()
		near, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			t.Error(err)
			return
		}
		_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(near, far); near.Close() }()
		_, _ = io.Copy(far, near)
	}))
	t.Cleanup(proxy.Close)
	t.Setenv("HTTPS_PROXY", proxy.URL)
	t.Setenv("NO_PROXY", "")
	t.Setenv("no_proxy", "")

	w := join(t, server, newRecorder(t), func(o *Options) { o.APIURL = "https://slack.invalid/api" })
	transport := w.p.http.Transport.(*http.Transport)
	transport.TLSClientConfig = front.Client().Transport.(*http.Transport).TLSClientConfig.Clone()
	transport.TLSClientConfig.ServerName = "127.0.0.1" // as in the test certificate
	transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		if address != proxy.Listener.Addr().String() {
			t.Errorf("dialled %s, not the proxy", address)
			return nil, net.ErrClosed
		}
		return new(net.Dialer).DialContext(ctx, network, address)
	}
	w.start()
	w.Say("dev", w.DirectChat("dev"), "through")
	if got := w.post(w.next().Ref.Place, say("and back")); got.Text != "and back" || upgrades.Load() == 0 {
		t.Errorf("posted %q, with %d sockets through the proxy", got.Text, upgrades.Load())
	}
}

func BenchmarkMentions(b *testing.B) {
	server := slacktest.New(b)
	p := must(New(Options{BotToken: slacktest.BotToken, AppToken: slacktest.AppToken, APIURL: server.APIURL()}))
	ctx, cancel := context.WithCancel(b.Context())
	done := make(chan error)
	go func() { done <- p.Run(ctx, discard{}) }()
	server.AwaitSockets(2)
	b.ResetTimer()
	for range b.N {
		ref := server.Say("dev", chat.Place{Chat: server.Group(0)}, "hi")
		must(p.Post(ctx, ref.Place, card()))
	}
	server.AwaitAcks()
	cancel()
	must(0, <-done)
}

type discard struct{ chat.Sink }

func (discard) Handle(context.Context, chat.Event) (chat.Answer, error) { return chat.Answer{}, nil }
func (discard) Report(error)                                            {}
