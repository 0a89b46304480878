// Package slacktest is a strict local Slack: the Web API, Socket Mode and delivery over HTTP.
//
// Invariants:
//   - The app has the scopes of deploy.SlackManifest, and no others.
//   - What Slack would refuse is refused with Slack's error. A stray ping, a link
//     left to unfurl or an answer that overwrites a card fails the test.
//   - A message's event is sent until it is acknowledged in time, also to a bot that
//     connects later. A tap, a dialog or a slash command is sent once.
//   - Any goroutine may call any method, and a client may die at any point.
package slacktest

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/goccy/go-yaml"

	"nodbot/bot/chat"
	"nodbot/cmd/nodbot/testkit/chattest"
	"nodbot/deploy"
)

// The credentials that the server accepts.
const (
	BotToken      = "xoxb-slacktest-bot"
	AppToken      = "xapp-slacktest-app"
	SigningSecret = "slacktest-signing-secret"
)

const (
	botUser     = "UBOT"
	botID       = "BBOT"
	homeTeam    = "THOME"
	otherTeam   = "TOTHER"
	groupPrefix = "C0GROUP"
)

// object is a JSON object on its way out.
type object = map[string]any

// Server is one workspace with one app installed.
type Server struct {
	t      testing.TB
	web    *httptest.Server
	client *http.Client
	board  *chattest.Board
	ctx    context.Context // ends with the test
	tasks  sync.WaitGroup

	mu        sync.Mutex
	closed    bool
	changed   chan struct{} // made by the first waiter, closed by the next change
	serial    int64
	clock     int64 // the latest timestamp, in microseconds
	ackWindow time.Duration
	scopes    []string
	calls     map[string]int
	faults    map[string][]fault // by method
	stalled   chan struct{}      // if set, posts and edits wait for it

	names      map[string]string // of users and user groups, by id
	external   map[string]bool
	userGroups map[string][]string
	barred     map[string]string // the error that a channel gives
	messages   map[messageKey]*message
	files      map[string]*upload
	triggers   map[string]*trigger
	responses  map[string]*responseURL
	dialogs    map[string]*dialog // by user

	wire
}

var _ chattest.Chat = (*Server)(nil)

// New starts a server on loopback, which stops when the test ends.
func New(t testing.TB) *Server {
	t.Helper()
	var manifest struct {
		OAuth struct {
			Scopes struct{ Bot []string }
		} `yaml:"oauth_config"`
	}
	if err := yaml.Unmarshal([]byte(deploy.SlackManifest), &manifest); err != nil {
		t.Fatalf("the Slack manifest does not parse: %v", err)
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(t.Context()))
	s := &Server{
		t: t, ctx: ctx, board: chattest.NewBoard(), ackWindow: 3 * time.Second, scopes: manifest.OAuth.Scopes.Bot,
		// A kept connection to a bot that has since died would lose a tap that a live one could take.
		client: &http.Client{Transport: &http.Transport{DisableKeepAlives: true}},
		calls:  map[string]int{}, faults: map[string][]fault{},
		names: map[string]string{botUser: "nodbot"}, external: map[string]bool{}, userGroups: map[string][]string{},
		barred: map[string]string{}, messages: map[messageKey]*message{}, files: map[string]*upload{},
		triggers: map[string]*trigger{}, responses: map[string]*responseURL{}, dialogs: map[string]*dialog{},
		wire: wire{tickets: map[string]bool{}, flights: map[string]*delivery{}, lanes: map[string][]*delivery{}},
	}
	mux := http.NewServeMux()
	mux.HandleFunc("/api/{method}", s.serveAPI)
	mux.HandleFunc("GET /link", s.serveSocket)
	mux.HandleFunc("POST /respond/{id}", s.serveResponse)
	mux.HandleFunc("POST /upload/{id}", s.serveUpload)
	mux.HandleFunc("GET /download/{id}", s.serveDownload)
	s.web = httptest.NewUnstartedServer(mux)
	s.web.Config.ErrorLog = log.New(io.Discard, "", 0)
	s.web.Start()
	t.Cleanup(func() {
		s.locked(func() { s.closed = true })
		cancel()
		s.web.CloseClientConnections()
		s.web.Close()
		s.tasks.Wait()
	})
	return s
}

// Name is "slack".
func (*Server) Name() string { return "slack" }

// APIURL is the address of the Web API.
func (s *Server) APIURL() string { return s.web.URL + "/api/" }

// Env points nodbot at this server: by Socket Mode, or over HTTP after DeliverTo.
func (s *Server) Env() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	receiving := "SLACK_APP_TOKEN=" + AppToken
	if s.overHTTP {
		receiving = "SLACK_SIGNING_SECRET=" + SigningSecret
	}
	return []string{"SLACK_API_URL=" + s.APIURL(), "SLACK_BOT_TOKEN=" + BotToken, receiving}
}

// Board holds everything that the bot has shown.
func (s *Server) Board() *chattest.Board { return s.board }

// Group is the id of the nth channel that the bot is in.
func (*Server) Group(n int) string { return fmt.Sprintf("slack:%s%d", groupPrefix, n) }

// User is the id of the named user: "slack:U0LEAD" for "lead".
func (s *Server) User(name string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return qualified(s.register("U", name))
}

// DirectChat is the user's conversation with the bot.
func (s *Server) DirectChat(name string) chat.Place {
	return chat.Place{Chat: qualified(directChannel(bare(s.User(name))))}
}

func (s *Server) register(kind, name string) string {
	id := kind + "0" + strings.ToUpper(name)
	if strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789") != "" {
		id = fmt.Sprintf("%s1%X", kind, name)
	}
	s.names[id] = name
	return id
}

func (s *Server) teamOf(user string) string {
	if s.external[user] {
		return otherTeam
	}
	return homeTeam
}

func (s *Server) newID(prefix string) string {
	s.serial++
	return fmt.Sprintf("%s%08d", prefix, s.serial)
}

func (s *Server) newTS() string {
	s.clock = max(s.clock+1, time.Now().UnixMicro())
	return fmt.Sprintf("%d.%06d", s.clock/1e6, s.clock%1e6)
}

// failf fails the test, unless that is over. Like all unexported methods that do
// not take the lock themselves, it needs s.mu held.
func (s *Server) failf(format string, args ...any) {
	if !s.closed {
		s.t.Errorf("slacktest: "+format, args...)
	}
}

// locked runs fn under the lock, and wakes whoever awaits a change.
func (s *Server) locked(fn func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	fn()
	if s.changed != nil {
		close(s.changed)
		s.changed = nil
	}
}

// await reports whether ready, which runs under the lock, came to hold within chattest.Patience.
func (s *Server) await(ready func() bool) bool {
	ctx, cancel := context.WithTimeout(s.ctx, chattest.Patience)
	defer cancel()
	for {
		s.mu.Lock()
		if ready() {
			s.mu.Unlock()
			return true
		}
		if s.changed == nil {
			s.changed = make(chan struct{})
		}
		changed := s.changed
		s.mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
			return false
		}
	}
}

// expect is await, and fails the test if the wait was in vain.
func (s *Server) expect(what string, ready func() bool) bool {
	if s.await(ready) {
		return true
	}
	s.locked(func() { s.failf("waited in vain for %s", what) })
	return false
}

func qualified(id string) string       { return "slack:" + id }
func bare(id string) string            { return strings.TrimPrefix(id, "slack:") }
func directChannel(user string) string { return "D" + user[1:] }
func isDirect(channel string) bool     { return strings.HasPrefix(channel, "D") }

func encode(value any) []byte {
	encoded, err := json.Marshal(value)
	if err != nil {
		panic(err) // only maps, strings and numbers get here
	}
	return encoded
}
