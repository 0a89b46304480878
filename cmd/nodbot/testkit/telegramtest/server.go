// Package telegramtest is a strict local Bot API server, with people in its chats.
//
// Invariants:
//   - What Telegram refuses is refused, in Telegram's words.
//   - What Telegram would take but show wrongly fails the test: a live @name or
//     /command, a link preview, a dropped character, too many entities.
//   - An update comes again until it is confirmed or expires.
//   - Every method may be called from any goroutine, and a client may die at any point.
//   - It shares no code with the adapter, and calls no webhook beyond loopback.
package telegramtest

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"nodbot/cmd/nodbot/testkit/chattest"
)

// The bot that the server knows.
const (
	Token   = "7000000001:local-Secret_of-the-test-bot"
	BotID   = 7000000001
	BotName = "Nod_Test_bot"
)

// Server is Telegram for one bot. Privacy mode starts off, and everyone has started the bot.
type Server struct {
	t     testing.TB
	http  *httptest.Server
	board *chattest.Board
	// names maps user ids to names. It is outside mu so that a Board's matcher may call User.
	names sync.Map
	// usernames has the names that are usernames too.
	usernames sync.Map

	ctx        context.Context // ends with the test
	deliveries sync.WaitGroup

	mu      sync.Mutex
	changed chan struct{}
	skew    time.Duration
	serial  int64 // numbers taps, files and plain groups

	rooms   map[int64]*room
	files   map[string][]byte
	prompts []*message
	alerts  []string
	menu    []string

	pending    []*update
	nextUpdate int64
	allowed    []string // empty allows all
	poller     int      // counts polls; only the latest may wait
	idleWeeks  int
	taps       map[string]*tap
	hook       webhook

	privacy, revoked, down bool
	faults                 map[string][]*refusal
	calls                  map[string]int
}

var _ chattest.Chat = (*Server)(nil)

// New starts a server on loopback, which stops when the test ends.
func New(t testing.TB) *Server {
	ctx, cancel := context.WithCancel(context.Background())
	s := &Server{
		t: t, ctx: ctx, board: chattest.NewBoard(), changed: make(chan struct{}), nextUpdate: 500_000,
		rooms: map[int64]*room{}, files: map[string][]byte{}, taps: map[string]*tap{},
		faults: map[string][]*refusal{}, calls: map[string]int{},
		hook: webhook{busy: map[int64]bool{}, transport: &http.Transport{MaxIdleConnsPerHost: 16}},
	}
	s.http = httptest.NewServer(http.HandlerFunc(s.serve))
	t.Cleanup(func() {
		s.change(cancel)
		s.http.CloseClientConnections()
		s.http.Close()
		s.deliveries.Wait()
		s.hook.transport.CloseIdleConnections()
	})
	return s
}

// Name is "telegram".
func (s *Server) Name() string { return "telegram" }

// URL is the server's address.
func (s *Server) URL() string { return s.http.URL }

// Env points nodbot at the server, to poll it. Add TELEGRAM_WEBHOOK_URL for a webhook.
func (s *Server) Env() []string {
	return []string{"TELEGRAM_BOT_TOKEN=" + Token, "TELEGRAM_API_URL=" + s.URL()}
}

// Board holds what the bot has shown. A toast has OnlyFor set; a direct message
// does not, and is found by its chat, which has the user's id.
func (s *Server) Board() *chattest.Board { return s.board }

// change runs fn under the lock, and wakes whoever waits.
func (s *Server) change(fn func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	fn()
	s.wake()
}

func (s *Server) wake() {
	close(s.changed)
	s.changed = make(chan struct{})
}

// wait is called with the lock, and releases it while ready is false. It gives up when ctx or the test ends.
func (s *Server) wait(ctx context.Context, limit time.Duration, ready func() bool) bool {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	for !ready() {
		if ctx.Err() != nil || s.ctx.Err() != nil {
			return false
		}
		changed := s.changed
		s.mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
		}
		s.mu.Lock()
	}
	return true
}

// failf fails the test, unless it is over. It is called with the lock.
func (s *Server) failf(format string, args ...any) {
	if s.ctx.Err() == nil {
		s.t.Errorf("telegramtest: "+format, args...)
	}
}

func (s *Server) now() time.Time { return time.Now().Add(s.skew) }

func (s *Server) nextSerial() int64 {
	s.serial++
	return s.serial
}

// refusal is an error of the Bot API.
type refusal struct {
	OK          bool   `json:"ok"`
	Code        int    `json:"error_code"`
	Description string `json:"description"`
	Parameters  struct {
		RetryAfter int   `json:"retry_after,omitempty"`
		MigrateTo  int64 `json:"migrate_to_chat_id,omitempty"`
	} `json:"parameters,omitzero"`
}

func refuse(code int, format string, args ...any) *refusal {
	return &refusal{Code: code, Description: http.StatusText(code) + ": " + fmt.Sprintf(format, args...)}
}

func badRequest(format string, args ...any) *refusal {
	return refuse(http.StatusBadRequest, format, args...)
}

// request is a call of a method, read in full.
type request struct {
	url.Values
	ctx      context.Context
	fileName string
	file     []byte
}

// decode reads a parameter that holds JSON, if it is there.
func (r request) decode(name string, into any) *refusal {
	if r.Has(name) && json.Unmarshal([]byte(r.Get(name)), into) != nil {
		return badRequest("can't parse %s JSON object", name)
	}
	return nil
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	if id, ok := strings.CutPrefix(r.URL.Path, "/file/bot"+Token+"/documents/"); ok {
		s.serveFile(w, r, id)
		return
	}
	call, err := readRequest(r)
	if err != nil { // the client died while sending, so nothing happened
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	code, body := s.respond(r.URL.Path, call)
	w.WriteHeader(code)
	_, _ = w.Write(body) // a client that died misses the reply, as it would with Telegram
}

func readRequest(r *http.Request) (request, error) {
	const maxUpload = 50 << 20
	call := request{ctx: r.Context()}
	err := r.ParseForm()
	if err == nil && strings.HasPrefix(r.Header.Get("Content-Type"), "multipart/") {
		if err = r.ParseMultipartForm(maxUpload); err == nil {
			if file, header, missing := r.FormFile("document"); missing == nil {
				defer file.Close()
				call.fileName = header.Filename
				call.file, err = io.ReadAll(file)
			}
		}
	}
	call.Values = r.Form
	return call, err
}

func (s *Server) respond(path string, call request) (code int, body []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	result, refused := s.dispatch(path, call)
	switch {
	case s.down:
		// As a proxy's error page may, it repeats the address, token and all.
		return http.StatusBadGateway, []byte("<html>502 Bad Gateway for " + path + "</html>")
	case refused != nil:
		return refused.Code, s.encode(refused)
	default:
		return http.StatusOK, s.encode(map[string]any{"ok": true, "result": result})
	}
}

func (s *Server) encode(value any) json.RawMessage {
	data, err := json.Marshal(value)
	if err != nil {
		s.failf("cannot encode %T: %v", value, err)
	}
	return data
}

func (s *Server) dispatch(path string, call request) (any, *refusal) {
	token, method, _ := strings.Cut(strings.TrimPrefix(path, "/bot"), "/")
	s.calls[method]++
	s.wake()
	if !strings.HasPrefix(path, "/bot") {
		return nil, &refusal{Code: http.StatusNotFound, Description: "Not Found"}
	}
	if refused := s.obstacle(token, method); refused != nil {
		return nil, refused
	}
	switch method {
	case "getMe":
		return wireUser{ID: BotID, IsBot: true, FirstName: "nodbot", Username: BotName, JoinsGroups: true, ReadsAll: !s.privacy}, nil
	case "getUpdates":
		return s.getUpdates(call)
	case "setWebhook":
		return true, s.setWebhook(call)
	case "deleteWebhook":
		s.replaceWebhook(call, "", "")
		return true, nil
	case "getWebhookInfo":
		return map[string]any{"url": s.hook.url, "pending_update_count": len(s.pending), "last_error_message": s.hook.lastError}, nil
	case "setMyCommands":
		return true, s.setMyCommands(call)
	case "sendMessage", "sendDocument":
		return s.send(call, method == "sendDocument")
	case "editMessageText":
		return s.edit(call)
	case "sendChatAction":
		_, _, refused := s.target(call)
		return true, refused
	case "answerCallbackQuery":
		return true, s.answerTap(call)
	case "getFile":
		return s.getFile(call)
	default:
		s.failf("the bot called the unknown method %q", method)
		return nil, &refusal{Code: http.StatusNotFound, Description: "Not Found"}
	}
}

func (s *Server) getFile(call request) (any, *refusal) {
	const maxDownload = 20 << 20
	id := call.Get("file_id")
	data, known := s.files[id]
	switch {
	case !known:
		return nil, badRequest("invalid file_id")
	case len(data) > maxDownload:
		return nil, badRequest("file is too big")
	default: // file_size is optional, so a client must not rely on it
		return map[string]string{"file_id": id, "file_path": "documents/" + id}, nil
	}
}

func (s *Server) serveFile(w http.ResponseWriter, r *http.Request, id string) {
	s.mu.Lock()
	data, known := s.files[id]
	s.mu.Unlock()
	if !known {
		http.NotFound(w, r)
		return
	}
	_, _ = w.Write(data) // the client may have had enough
}
