// Package modeltest is a local model server that is as strict as the strictest provider of each protocol.
//
// A request that a provider would refuse gets that provider's 400 and fails the
// test. The server keeps no state between requests, so its clients may be killed at any point.
package modeltest

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"nodbot/bot/agent"
)

// What the server's clients are configured with.
const (
	Name = "test-model"
	Key  = "sk-test-0123456789abcdefghij"
)

// Request is what a client sent, in no protocol's terms.
type Request struct {
	// Model with "claude", "gemini" or "deepseek" in it adds that provider's rules.
	Model    string
	System   string
	Tools    []agent.Definition
	Messages []agent.Message

	Size   int // of Body, in bytes
	Body   json.RawMessage
	Header http.Header
}

// Response is a reply or a fault.
type Response struct {
	Text string
	// Calls without an ID get one. Arguments are sent as they are, valid or not.
	Calls  []agent.Call
	CutOff bool
	// Declined means that the provider stopped the reply, after Text and Calls.
	Declined bool
	// Usage defaults to a token for every four bytes.
	Usage agent.Usage

	// Status sends an error with that Code and Error, even if it is 200.
	Status      int
	Code, Error string
	RetryAfter  time.Duration
	Header      http.Header
	// OverflowPast refuses the request as too long if its messages have more characters than this, with Code and Error.
	OverflowPast int
	// Hang sends nothing until the client gives up. Drop closes the connection instead of answering.
	Hang, Drop bool
	// Body is sent as it is, with Status or 200.
	Body string
}

// protocol is one wire format. A stamp marks what this server made for that model, so that it can demand it back.
type protocol interface {
	path() string
	decode(r *Request, stamp string) error
	reply(r Request, response Response, stamp string) object
	failure(status int, code, message string) object
}

type object = map[string]any

// Server is a model on loopback, until the test ends. It is safe for concurrent use.
type Server struct {
	// URL is the base URL, which ends in /v1.
	URL string

	t        testing.TB
	api      agent.API
	protocol protocol
	secret   string
	done     chan struct{}
	serial   atomic.Int64

	mu       sync.Mutex
	script   func(Request) Response
	muted    bool
	requests []Request
}

// New starts a server that answers with Default.
func New(t testing.TB, api agent.API) *Server {
	t.Helper()
	s := &Server{t: t, api: cmp.Or(api, agent.ChatCompletions), secret: rand.Text(), done: make(chan struct{})}
	s.protocol = map[agent.API]protocol{agent.ChatCompletions: completions{}, agent.Anthropic: messages{}, agent.Responses: responses{}}[s.api]
	if s.protocol == nil {
		t.Fatalf("modeltest: no protocol is named %q", api)
	}
	server := httptest.NewServer(http.HandlerFunc(s.serve))
	s.URL = server.URL + "/v1"
	t.Cleanup(func() {
		close(s.done)
		server.CloseClientConnections()
		server.Close()
	})
	return s
}

// Env points a nodbot process at the server.
func (s *Server) Env() []string {
	return []string{"NODBOT_MODEL=" + Name, "OPENAI_BASE_URL=" + s.URL, "OPENAI_API_KEY=" + Key}
}

// Settings point a client at the server.
func (s *Server) Settings() agent.Settings {
	return agent.Settings{API: s.api, Name: Name, BaseURL: s.URL, Key: Key, MaxSteps: agent.DefaultMaxSteps, Timeout: agent.DefaultTimeout}
}

// Script answers valid requests from now on; nil means Default. It may block, and runs concurrently.
func (s *Server) Script(script func(Request) Response) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.script = script
}

// Record turns the keeping of requests on, as it is at first, or off.
func (s *Server) Record(on bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.muted = !on
}

// Requests returns the valid requests so far, oldest first.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // the client died
	}
	if r.Header.Get("Authorization") != "Bearer "+Key && r.Header.Get("Api-Key") != Key && r.Header.Get("X-Api-Key") != Key {
		s.fail(w, http.StatusUnauthorized, "invalid_api_key", "Incorrect API key provided: "+r.Header.Get("Authorization"))
		return
	}
	if r.URL.Path != s.protocol.path() {
		s.wrongPath(w, r.URL.Path)
		return
	}
	request := Request{Size: len(body), Body: body, Header: r.Header}
	stamp, err := s.check(r, &request)
	if err != nil {
		s.t.Errorf("modeltest: invalid %s request: %v\n%.3000s", s.api, err, body)
		s.fail(w, http.StatusBadRequest, "", err.Error())
		return
	}
	s.mu.Lock()
	script := s.script
	if !s.muted {
		s.requests = append(s.requests, request)
	}
	s.mu.Unlock()
	if script == nil {
		script = Default
	}
	s.respond(w, r, request, script(request), stamp)
}

// wrongPath fails no test, since that is how a client finds the protocol. The Responses server answers as OpenAI does.
func (s *Server) wrongPath(w http.ResponseWriter, path string) {
	if s.api == agent.Responses && path == (completions{}).path() {
		s.fail(w, http.StatusBadRequest, "", "Function tools with reasoning_effort are not supported for this model in /v1/chat/completions. Use /v1/responses.")
		return
	}
	s.fail(w, http.StatusNotFound, "", "Not found")
}

func (s *Server) check(r *http.Request, request *Request) (stamp string, err error) {
	if r.Method != http.MethodPost || r.Header.Get("Content-Type") != "application/json" {
		return "", fmt.Errorf("%s %s is not a POST of JSON to %s", r.Method, r.URL.Path, s.protocol.path())
	}
	var named struct{ Model string }
	if err := json.Unmarshal(request.Body, &named); err != nil {
		return "", err
	}
	if request.Model = named.Model; named.Model == "" {
		return "", errors.New("model is required")
	}
	stamp = digest(s.secret, named.Model)
	if err := s.protocol.decode(request, stamp); err != nil {
		return "", err
	}
	return stamp, errors.Join(checkTools(*request), checkTranscript(request.Messages))
}

func (s *Server) respond(w http.ResponseWriter, r *http.Request, request Request, response Response, stamp string) {
	maps.Copy(w.Header(), response.Header)
	if response.RetryAfter > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(response.RetryAfter.Seconds()))))
		if response.RetryAfter%time.Second != 0 {
			w.Header().Set("Retry-After-Ms", strconv.FormatInt(response.RetryAfter.Milliseconds(), 10))
		}
	}
	switch {
	case response.Hang:
		select {
		case <-r.Context().Done():
		case <-s.done:
		}
		panic(http.ErrAbortHandler)
	case response.Drop:
		panic(http.ErrAbortHandler)
	case response.OverflowPast > 0 && (agent.Request{Turn: request.Messages}).Size() > response.OverflowPast:
		s.fail(w, http.StatusBadRequest, response.Code, cmp.Or(response.Error, "Your input exceeds what this model can take."))
	case response.Body != "":
		w.WriteHeader(cmp.Or(response.Status, http.StatusOK))
		_, _ = io.WriteString(w, response.Body) // the client may have died
	case response.Status != 0:
		s.fail(w, response.Status, response.Code, cmp.Or(response.Error, http.StatusText(response.Status)))
	default:
		send(w, http.StatusOK, s.protocol.reply(request, s.fill(request, response, stamp), stamp))
	}
}

func (s *Server) fill(request Request, response Response, stamp string) Response {
	response.Calls = slices.Clone(response.Calls)
	for i, call := range response.Calls {
		response.Calls[i].ID = cmp.Or(call.ID, fmt.Sprintf("%s_%d", stamp, s.serial.Add(1)))
	}
	output := agent.Request{Turn: []agent.Message{{Text: response.Text, Calls: response.Calls}}}.Size()
	response.Usage = cmp.Or(response.Usage, agent.Usage{Input: int64(request.Size/4 + 1), Output: int64(output/4 + 1)})
	return response
}

func (s *Server) fail(w http.ResponseWriter, status int, code, message string) {
	send(w, status, s.protocol.failure(status, code, message))
}

func send(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the client may have died
}

func digest(parts ...string) string {
	sum := sha256.New()
	for _, part := range parts {
		fmt.Fprint(sum, len(part), ":", part)
	}
	return hex.EncodeToString(sum.Sum(nil)[:5])
}
