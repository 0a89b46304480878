// Package wire carries MCP messages, as transports for mcp-go's client.
//
// Invariants:
//   - A request is written once. It is repeated only after a 401, with a new token.
//   - An error wraps tools.ErrNotSent only if the server cannot have acted.
//   - No message above MaxMessage is held in memory.
//
// The library's own stdio and SSE transports do not serve here: one has no size
// limit and blocks on a server that stops reading, the other drops the server's
// requests, and neither tells a request that never left from one that was lost.
package wire

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mark3labs/mcp-go/client/transport"
	mcpgo "github.com/mark3labs/mcp-go/mcp"

	"nodbot/approvals/tools"
)

const (
	// MaxMessage is the size limit of one message from a server, in bytes.
	MaxMessage = 16 << 20

	maxJunk        = 1 << 20 // bytes in a row that are no message
	maxOpenAnswers = 256     // to the server's own requests
	writeLimit     = 10 * time.Second
)

// ErrTooLarge means that a message was above MaxMessage.
var ErrTooLarge = fmt.Errorf("it sent a message above the limit of %d MiB; ask it for less at a time", MaxMessage>>20)

// NotSent marks err as a failure that the server cannot have acted on.
func NotSent(err error) error {
	if errors.Is(err, tools.ErrNotSent) {
		return err
	}
	return notSentError{err}
}

type notSentError struct{ error }

func (e notSentError) Unwrap() []error { return []error{e.error, tools.ErrNotSent} }

// link moves whole messages. An error from read is its end.
type link interface {
	read() ([]byte, error)
	write(ctx context.Context, message []byte) error
	close()
}

// Stream matches answers to requests on a link that all of them share.
type Stream struct {
	link link
	junk io.Writer
	lost func(error)

	life   context.Context
	end    context.CancelCauseFunc
	broken atomic.Bool // reading has failed, and will end life with the reason

	onNotification func(mcpgo.JSONRPCNotification)
	onRequest      transport.RequestHandler
	openAnswers    chan struct{}
	lastAnswer     atomic.Pointer[[]byte]

	mu      sync.Mutex
	waiting map[string]chan *transport.JSONRPCResponse
}

// Observer hears what happens on a stream besides its messages.
type Observer struct {
	Output io.Writer   // a command's stderr, and whatever is no message
	Lost   func(error) // called before any request fails for that reason
}

func newStream(l link, o Observer) *Stream {
	s := &Stream{
		link: l, junk: o.Output, lost: o.Lost,
		openAnswers: make(chan struct{}, maxOpenAnswers), waiting: map[string]chan *transport.JSONRPCResponse{},
	}
	s.life, s.end = context.WithCancelCause(context.Background())
	return s
}

// SetNotificationHandler must be called before Start.
func (s *Stream) SetNotificationHandler(h func(mcpgo.JSONRPCNotification)) { s.onNotification = h }

// SetRequestHandler must be called before Start.
func (s *Stream) SetRequestHandler(h transport.RequestHandler) { s.onRequest = h }

// GetSessionId is empty: the link is the session.
func (s *Stream) GetSessionId() string { return "" } //nolint:revive // the library's spelling

// Start begins to read.
func (s *Stream) Start(context.Context) error {
	go func() {
		err := s.receive()
		s.broken.Store(true)
		s.lost(err)
		s.end(err)
	}()
	return nil
}

// Close fails the open requests and ends the link.
func (s *Stream) Close() error {
	if !s.broken.Load() {
		s.end(errors.New("the connection was closed"))
	}
	s.link.close()
	return nil
}

func (s *Stream) receive() error {
	for junk := 0; junk <= maxJunk; {
		data, err := s.link.read()
		if err != nil {
			return err
		}
		if s.dispatch(data) {
			junk = 0
			continue
		}
		rest := s.salvage(data)
		if junk += len(rest) + 1; len(rest) < len(data) {
			junk = 0
		}
		fmt.Fprintf(s.junk, "%s\n", rest)
	}
	return fmt.Errorf("it wrote over %d MiB that is not MCP; check that it is an MCP server, and that it logs to stderr", maxJunk>>20)
}

// dispatch reports whether data was a message.
func (s *Stream) dispatch(data []byte) bool {
	var message struct {
		transport.JSONRPCResponse
		Method string          `json:"method"`
		Params json.RawMessage `json:"params"`
	}
	data = bytes.TrimLeft(data, "\ufeff \t")
	if !bytes.HasPrefix(data, []byte("{")) || json.Unmarshal(data, &message) != nil || message.JSONRPC == "" {
		return false
	}
	switch {
	case message.Method == "":
		s.mu.Lock()
		defer s.mu.Unlock()
		if answer, ok := s.waiting[message.ID.String()]; ok {
			delete(s.waiting, message.ID.String())
			answer <- &message.JSONRPCResponse
		}
	case message.ID.IsNil():
		var notification mcpgo.JSONRPCNotification
		if json.Unmarshal(data, &notification) == nil {
			s.onNotification(notification)
		}
	default:
		s.answer(transport.JSONRPCRequest{ID: message.ID, Method: message.Method, Params: message.Params})
	}
	return true
}

func (s *Stream) answer(request transport.JSONRPCRequest) {
	response, err := s.onRequest(s.life, request)
	if err == nil && response != nil {
		s.Respond(s.life, response)
	}
}

// Responder sends the answer to a server's request for which the handler returned none.
// A broken link shows itself to the next request.
type Responder interface {
	Respond(ctx context.Context, response *transport.JSONRPCResponse)
}

// Respond implements Responder.
func (s *Stream) Respond(_ context.Context, response *transport.JSONRPCResponse) {
	if data, err := json.Marshal(response); err == nil {
		s.lastAnswer.Store(&data)
	}
	select {
	case s.openAnswers <- struct{}{}:
		go func() {
			_ = s.send(s.life, response)
			<-s.openAnswers
		}()
	default: // it asks faster than it reads
	}
}

func (s *Stream) send(ctx context.Context, message any) error {
	if s.life.Err() != nil {
		return NotSent(context.Cause(s.life))
	}
	data, err := json.Marshal(message)
	if err != nil {
		return NotSent(err)
	}
	return s.link.write(ctx, data)
}

// SendNotification writes a notification.
func (s *Stream) SendNotification(ctx context.Context, n mcpgo.JSONRPCNotification) error {
	return s.send(ctx, n)
}

// SendRequest writes a request and waits for its answer.
func (s *Stream) SendRequest(ctx context.Context, request transport.JSONRPCRequest) (*transport.JSONRPCResponse, error) {
	id, answer := request.ID.String(), make(chan *transport.JSONRPCResponse, 1)
	s.mu.Lock()
	s.waiting[id] = answer
	s.mu.Unlock()
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.waiting, id)
	}()

	err := s.send(ctx, request)
	if err == nil {
		select {
		case response := <-answer:
			return response, nil
		case <-ctx.Done():
			err = context.Cause(ctx)
		case <-s.life.Done():
			err = context.Cause(s.life)
		}
	}
	select {
	case response := <-answer:
		return response, nil
	default:
		return nil, err
	}
}

// lines reads lines of up to MaxMessage. Each is valid until the next is read.
type lines struct{ reader *bufio.Reader }

func newLines(r io.Reader) lines { return lines{bufio.NewReaderSize(r, 32<<10)} }

func (l lines) next() ([]byte, error) {
	var long []byte
	for {
		part, more, err := l.reader.ReadLine()
		switch {
		case err != nil:
			return nil, err
		case len(long)+len(part) > MaxMessage:
			return nil, ErrTooLarge
		case long == nil && !more:
			return part, nil
		}
		if long = append(long, part...); !more {
			return long, nil
		}
	}
}
