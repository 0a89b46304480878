package e2e

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"nodbot/cmd/nodbot/internal/rig"
	"nodbot/cmd/nodbot/testkit/mcptest"
	"nodbot/cmd/nodbot/testkit/modeltest"
	"nodbot/store"
)

// fleet is a team with a counting MCP server, whose tools are all manual.
type fleet struct {
	*rig.Team
	ops *mcptest.Server
}

func newFleet(t *testing.T, setup rig.Setup, more string) fleet {
	ops := mcptest.New(t, mcptest.Tool{Name: "deploy"}, mcptest.Tool{Name: "migrate"}, mcptest.Tool{Name: "restart"})
	return fleet{rig.New(t, setup, fmt.Sprintf(`
mcpServers:
  ops: {url: %q, mode: trusted, enabled: true, concurrent_calls: 1, request_timeout: 10m}
policy:
  tools: [{match: "ops_*", level: manual}]
`, ops.URL)+more), ops}
}

// sessions returns a new session on each platform.
func (f fleet) sessions() []*rig.Session {
	return []*rig.Session{f.Session(), f.At(f.Other.NewSession(f.Other.Group(0)))}
}

// card asks for a call whose arguments name its session.
func (fleet) card(s *rig.Session, tool string) rig.Card {
	s.Say("dev", fmt.Sprintf(`call %s {"for":"%s."}`, tool, s.Thread))
	return s.Card(tool)
}

func (f fleet) expectRuns(s *rig.Session, want int) {
	f.T.Helper()
	got := 0
	for _, call := range f.ops.Calls() {
		got += strings.Count(string(call.Arguments), `"`+s.Thread+`."`)
	}
	if got != want {
		f.T.Errorf("the server got %d calls from %v, want %d", got, s.Place, want)
	}
}

// balancer stands before the replicas, for Slack over HTTP and Telegram's webhook.
type balancer struct {
	mu       sync.Mutex
	replicas []*rig.Process
	turns    map[bool]int
	// passed holds the requests that were answered.
	passed []passage
}

type passage struct {
	to     *rig.Process
	body   string
	status int
}

func (f fleet) balance() *balancer {
	b := &balancer{turns: map[bool]int{}}
	front := httptest.NewServer(b)
	f.T.Cleanup(front.Close)
	f.Slack.DeliverTo(front.URL + "/slack/events")
	f.Env = slices.Concat(f.Env, []string{"SLACK_APP_TOKEN=", "TELEGRAM_WEBHOOK_URL=" + front.URL}, f.Slack.Env())
	return b
}

func (b *balancer) route(replicas ...*rig.Process) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.replicas = replicas
}

func isTap(body string) bool {
	return strings.Contains(body, "block_actions") || strings.Contains(body, "callback_query")
}

// pick takes the replicas in turn, for taps and for the rest apart.
func (b *balancer) pick(body string) *rig.Process {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.turns[isTap(body)]++
	return b.replicas[b.turns[isTap(body)]%len(b.replicas)]
}

func (b *balancer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body := peekBody(r)
	to := b.pick(body)
	proxy := proxyTo(to.URL)
	proxy.ModifyResponse = func(response *http.Response) error {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.passed = append(b.passed, passage{to, body, response.StatusCode})
		return nil
	}
	proxy.ServeHTTP(w, r)
}

// seen returns the answered requests that held the text.
func (b *balancer) seen(text string) []passage {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(b.passed), func(p passage) bool { return !strings.Contains(p.body, text) })
}

func peekBody(r *http.Request) string {
	body, _ := io.ReadAll(r.Body) // what is cut off is refused further on
	r.Body = io.NopCloser(bytes.NewReader(body))
	return string(body)
}

func proxyTo(address string) *httputil.ReverseProxy {
	target, _ := url.Parse(address) // it is a test server's
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	return proxy
}

func TestReplicasBehindALoadBalancer(t *testing.T) {
	t.Parallel()
	f := newFleet(t, rig.Setup{Redis: true}, "")
	front := f.balance()
	first, second := f.Start(), f.Start()
	front.route(first, second)

	t.Run("two taps at once on two replicas run the call once", func(t *testing.T) {
		for _, s := range f.sessions() {
			card := f.card(s.In(t), "ops_deploy")
			var taps sync.WaitGroup
			taps.Go(func() { card.Tap("lead", "Approve") })
			taps.Go(func() { card.Tap("oncall", "Approve") })
			taps.Wait()
			card.Becomes("succeeded")
			s.Expect("Done:")
			s.Ask("dev", "thanks", "You said")
			f.expectRuns(s, 1)
			expectStory(t, f.Team, card.ID, "requested voted:approved_by_user decided:approved_by_user started finished:succeeded")
			rig.Eventually(t, "a tap on each replica", func() bool {
				takers := map[*rig.Process]bool{}
				for _, p := range front.seen(card.ID) {
					if isTap(p.body) {
						takers[p.to] = true
					}
				}
				return len(takers) == 2
			})
			if cards, answers := s.Messages("Call "+card.ID), s.Messages("Done:"); len(cards) != 1 || len(answers) != 1 {
				t.Errorf("%d cards and %d answers were posted, want one of each", len(cards), len(answers))
			}
		}
	})

	t.Run("turns in a session stay in order", func(t *testing.T) {
		for _, s := range f.sessions() {
			var want, got []string
			for i := range 6 {
				want = append(want, fmt.Sprint("number ", i))
				s.In(t).Say("dev", "say "+want[i])
			}
			s.Expect(want[5])
			for _, m := range s.Messages() {
				got = append(got, m.Text)
			}
			if !slices.Equal(got, want) {
				t.Errorf("the answers are %q, want %q", got, want)
			}
		}
	})

	t.Run("an unsigned request is refused", func(t *testing.T) {
		for _, path := range []string{"/slack/events", "/telegram/webhook"} {
			response, err := http.Post(first.URL+path, "application/json", strings.NewReader("{}"))
			if err != nil {
				t.Fatal(err)
			}
			if response.Body.Close(); response.StatusCode != http.StatusUnauthorized {
				t.Errorf("%s answered %s", path, response.Status)
			}
		}
	})

	t.Run("a replica that never saw the request takes the tap and finishes the turn", func(t *testing.T) {
		sessions := f.sessions()
		cards := []rig.Card{f.card(sessions[0].In(t), "ops_deploy"), f.card(sessions[1].In(t), "ops_deploy")}
		first.Kill()
		second.Kill()
		front.route(f.Start())
		for i, s := range sessions {
			cards[i].Tap("lead", "Approve")
			cards[i].Becomes("succeeded")
			s.Expect("Done:", s.Thread)
			f.expectRuns(s, 1)
		}
	})
}

func TestAnotherReplicaPollsTelegramWithinTenSeconds(t *testing.T) {
	t.Parallel()
	f := newFleet(t, rig.Setup{Telegram: true, Redis: true}, "")
	poller, s := f.Start(), f.Session()
	card := f.card(s, "ops_deploy")
	f.Start()
	poller.Kill()

	// The standby waits for just as long as the store says, so this holds however slow the machine is.
	err := store.New(f.Redis.Open()).View(t.Context(), func(tx *store.Tx) error {
		seats := store.Table[struct{ Until time.Time }]("seat/").Scan(tx, store.Prefix(""))
		if len(seats) != 1 || seats[0].Value.Until.Sub(tx.Now()) > 8*time.Second {
			return fmt.Errorf("at %s the seats are %v, want one that lapses within 8 seconds", tx.Now(), seats)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	killed := time.Now()
	card.Tap("lead", "Approve")
	t.Logf("the tap was taken %s after the kill", time.Since(killed).Round(100*time.Millisecond))
	card.Becomes("succeeded")
	s.Expect("Done:")
	f.expectRuns(s, 1)
}

// delayed stands before Slack's API, and holds back requests that have any of the texts.
func (f fleet) delayed(texts ...string) (env string, held *atomic.Int32, release func()) {
	held, gate := &atomic.Int32{}, make(chan struct{})
	proxy := proxyTo(strings.TrimSuffix(f.Slack.APIURL(), "/api/"))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := url.QueryUnescape(peekBody(r))
		if slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(body, text) }) {
			held.Add(1)
			<-gate
		}
		proxy.ServeHTTP(w, r.WithContext(context.WithoutCancel(r.Context())))
	}))
	release = sync.OnceFunc(func() { close(gate) })
	f.T.Cleanup(server.Close)
	f.T.Cleanup(release)
	return "SLACK_API_URL=" + server.URL + "/api/", held, release
}

// The replica is paused in the middle of a call, of an edit to its card, of posting another card, and of a turn.
func TestReplicaPausedPastItsLeaseChangesNothing(t *testing.T) {
	t.Parallel()
	f := newFleet(t, rig.Setup{Redis: true}, "")
	front, direct := f.balance(), f.Env
	viaProxy, held, deliver := f.delayed("is approved", "ops_restart")
	f.Env = append(slices.Clip(direct), viaProxy)
	paused := f.Start()
	f.Env = direct
	front.route(paused)

	running, posting, thinking := f.Session(), f.Session(), f.Session()
	finish := f.ops.Block("deploy")
	card := f.card(running, "ops_deploy")
	card.Tap("lead", "Approve")
	f.ops.AwaitCalls(1)
	posting.Say("dev", "call ops_restart {}")
	rig.Eventually(t, "the edit and the post", func() bool { return held.Load() >= 2 })
	var asked atomic.Bool
	thought := make(chan struct{})
	reply := sync.OnceFunc(func() { close(thought) })
	defer reply()
	f.Model.Script(func(r modeltest.Request) modeltest.Response {
		if asked.CompareAndSwap(false, true) {
			<-thought
		}
		return modeltest.Default(r)
	})
	thinking.Say("dev", "call ops_migrate {}")
	rig.Eventually(t, "the model to be asked", asked.Load)
	paused.Signal(syscall.SIGSTOP)

	front.route(f.Start())
	card.Becomes("unknown outcome")
	running.Expect("Done:", "outcome is unknown")
	thinking.Card("ops_migrate")
	copied := posting.Card("ops_restart")
	copied.Tap("lead", "Reject")
	copied.Becomes("was rejected")

	finish()
	reply()
	deliver()
	card.Becomes("is approved")
	stray := posting.Card("ops_restart")
	paused.Signal(syscall.SIGCONT)
	card.Becomes("unknown outcome")
	paused.Stop()
	if stray = stray.Becomes(); stray.Text != "" || len(posting.Messages("Call "+copied.ID, "was rejected ·")) != 1 {
		t.Errorf("the late copy of the card was not deleted: %q", stray.Text)
	}

	if calls := f.ops.Calls(); len(calls) != 1 {
		t.Errorf("the server got %d calls, want 1", len(calls))
	}
	expectStory(t, f.Team, card.ID, "requested voted:approved_by_user decided:approved_by_user started finished:unknown late_result:succeeded")
	if entries := f.Audit("--tool", "ops_migrate"); len(entries) != 1 {
		t.Errorf("the paused replica's reply was stored too: %v", entries)
	}
}

func TestTermFinishesARunningCallAndHandsOnTheRest(t *testing.T) {
	t.Parallel()
	f := newFleet(t, rig.Setup{Redis: true}, "")
	leaving := f.Start()
	running, queued, waiting := f.Session(), f.Session(), f.sessions()[1]
	finish := f.ops.Block("deploy")
	runningCard, queuedCard, waitingCard := f.card(running, "ops_deploy"), f.card(queued, "ops_migrate"), f.card(waiting, "ops_restart")
	runningCard.Tap("lead", "Approve")
	f.ops.AwaitCalls(1)
	queuedCard.Tap("lead", "Approve")
	queuedCard.Becomes("Queued")

	f.Start()
	leaving.Signal(syscall.SIGTERM)
	queuedCard.Becomes("succeeded")
	waitingCard.Tap("lead", "Approve")
	waitingCard.Becomes("succeeded")
	select {
	case <-leaving.Exited():
		t.Fatal("it left while its call was running")
	default:
	}
	finish()
	if code := leaving.Wait(); code != 0 {
		t.Errorf("it exited with %d", code)
	}
	runningCard.Becomes("succeeded")
	for _, s := range []*rig.Session{running, queued, waiting} {
		s.Expect("Done:", s.Thread)
		f.expectRuns(s, 1)
	}
}
