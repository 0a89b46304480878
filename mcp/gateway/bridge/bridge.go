// Package bridge serves the gateway on stdio, for clients that cannot speak HTTP.
//
// Invariants:
//   - Messages pass unchanged, one a line, and no request waits for another.
//   - Every request gets one answer, unless its client cancels it.
//   - A tool call is sent again only if the bot certainly never got it.
//   - It outlives a restart of the bot, after which the client is told to list its tools again.
package bridge

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"nodbot/mcp/gateway/internal/remote"
)

// lastAnswersTime is how long answers may take once the client has closed its end, as a script does.
const lastAnswersTime = 2 * time.Second

// Bridge joins one client to the gateway.
type Bridge struct {
	bot *remote.Bot
	log *slog.Logger

	writing sync.Mutex
	out     io.Writer
	// gone is called when the client can no longer be written to.
	gone context.CancelFunc

	mu       sync.Mutex
	session  string
	revision string
	open     map[string]context.CancelFunc // by request id
	schemas  map[string]json.RawMessage    // by tool, once a call has needed one
}

// New checks the bot's address and the client's token. It connects to nothing.
func New(address, token string, log *slog.Logger) (*Bridge, error) {
	bot, err := remote.New(address, token)
	return &Bridge{bot: bot, log: log, open: map[string]context.CancelFunc{}}, err
}

// envelope is what the bridge needs to know of a message.
type envelope struct {
	ID     json.RawMessage `json:"id"`
	Method mcp.MCPMethod   `json:"method"`
	Params struct {
		Meta struct {
			Version string `json:"io.modelcontextprotocol/protocolVersion"`
		} `json:"_meta"`
		Name      string          `json:"name"`
		RequestID json.RawMessage `json:"requestId"`
	} `json:"params"`
	Result struct {
		ProtocolVersion string `json:"protocolVersion"`
		Tools           []struct {
			Name        string          `json:"name"`
			InputSchema json.RawMessage `json:"inputSchema"`
		} `json:"tools"`
	} `json:"result"`
	Error struct {
		Code int `json:"code"`
	} `json:"error"`

	raw []byte
}

func parse(raw []byte) *envelope {
	e := &envelope{raw: raw}
	_ = json.Unmarshal(raw, e) // the gateway says what is wrong with it
	return e
}

// Serve passes messages both ways until the input or ctx ends. Call it once.
func (b *Bridge) Serve(ctx context.Context, in io.Reader, out io.Writer) error {
	ctx, b.gone = context.WithCancel(ctx)
	b.out = out
	var requests, streams sync.WaitGroup
	defer streams.Wait()
	defer requests.Wait()
	defer b.gone()

	lines, ended := make(chan []byte), make(chan error, 1)
	go func() { ended <- b.readLines(ctx, in, lines) }()
	listen := sync.OnceFunc(func() { streams.Go(func() { b.listen(ctx, nil) }) })
	for {
		select {
		case <-ctx.Done():
			return nil
		case err := <-ended:
			defer time.AfterFunc(lastAnswersTime, b.gone).Stop()
			requests.Wait()
			return err
		case line := <-lines:
			switch e := parse(line); e.Method {
			case "notifications/cancelled":
				// To drop the request is to cancel it, in every revision and on whichever replica.
				b.end(e.Params.RequestID)
			case "notifications/initialized":
				listen()
			case mcp.MethodSubscriptionsListen:
				ctx, done := b.begin(ctx, e.ID)
				streams.Go(func() { defer done(); b.listen(ctx, e) })
			default:
				ctx, done := b.begin(ctx, e.ID)
				requests.Go(func() { defer done(); b.forward(ctx, e) })
			}
		}
	}
}

func (b *Bridge) begin(ctx context.Context, id json.RawMessage) (_ context.Context, done func()) {
	ctx, cancel := context.WithCancel(ctx)
	if id == nil {
		return ctx, cancel
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.open[string(id)] = cancel
	return ctx, func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		delete(b.open, string(id))
		cancel()
	}
}

func (b *Bridge) end(id json.RawMessage) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if cancel := b.open[string(id)]; cancel != nil {
		cancel()
	}
}

func (b *Bridge) readLines(ctx context.Context, in io.Reader, lines chan<- []byte) error {
	reader := bufio.NewReaderSize(in, 64<<10)
	var line, tail []byte
	for {
		part, err := reader.ReadSlice('\n')
		if len(line) <= remote.MaxBody {
			line = append(line, part...)
		} else {
			tail = append(tail[max(0, len(tail)-256):], part...)
		}
		if errors.Is(err, bufio.ErrBufferFull) {
			continue
		}
		if len(line) > remote.MaxBody {
			b.fail(&envelope{ID: idOfOversize(line, tail)}, fmt.Errorf("the message is larger than the limit of %d MiB; send less at a time", remote.MaxBody>>20))
		} else if line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff"))); len(line) > 0 {
			select {
			case lines <- line:
			case <-ctx.Done():
				return nil
			}
		}
		line, tail = nil, nil
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("cannot read standard input: %w", err)
		}
	}
}

// idOfOversize finds the id of a message whose middle was dropped. Clients write it before the params, or last.
func idOfOversize(head, tail []byte) json.RawMessage {
	decoder := json.NewDecoder(bytes.NewReader(head))
	for _, err := decoder.Token(); err == nil; {
		key, _ := decoder.Token()
		var value json.RawMessage
		if err = decoder.Decode(&value); err == nil && key == "id" {
			return value
		}
	}
	tail = append(head[len(head)-256:], tail...)
	if i := bytes.LastIndex(tail, []byte(`"id"`)); i >= 0 {
		if id := parse(append([]byte("{"), tail[i:]...)).ID; id != nil {
			return id
		}
	}
	return json.RawMessage("null")
}

func (b *Bridge) write(message []byte) {
	// In JSON, a raw line break can only be white space.
	line := bytes.ReplaceAll(bytes.ReplaceAll(message, []byte("\n"), []byte(" ")), []byte("\r"), []byte(" "))
	b.writing.Lock()
	defer b.writing.Unlock()
	if _, err := b.out.Write(append(line, '\n')); err != nil {
		b.gone()
	}
}

// fail answers a request, or a batch of them, that the bot did not.
func (b *Bridge) fail(e *envelope, cause error) {
	b.log.Warn("a message got no answer from the bot", "method", e.Method, "error", cause)
	if e.ID != nil {
		b.write(e.failure(cause))
		return
	}
	var batch []json.RawMessage
	_ = json.Unmarshal(e.raw, &batch) // anything else is a notification
	var answers [][]byte
	for _, message := range batch {
		if request := parse(message); request.ID != nil {
			answers = append(answers, request.failure(cause))
		}
	}
	if len(answers) > 0 {
		b.write(fmt.Appendf(nil, "[%s]", bytes.Join(answers, []byte(","))))
	}
}

// failure is a result for a tool call, whose model is to read why, and otherwise an error.
func (e *envelope) failure(cause error) []byte {
	text, _ := json.Marshal(cause.Error())
	if e.Method == mcp.MethodToolsCall {
		return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"result":{"resultType":"complete","content":[{"type":"text","text":%s}],"isError":true}}`, e.ID, text)
	}
	return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":%s}}`, e.ID, mcp.INTERNAL_ERROR, text)
}
