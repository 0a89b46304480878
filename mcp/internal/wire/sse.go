package wire

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
)

// SSE connects by the transport of revision 2024-11-05: one stream of events
// from the server, whose first names the address to post to.
func SSE(ctx context.Context, r Remote, o Observer) (*Stream, error) {
	life, cancel := context.WithCancel(context.Background())
	defer context.AfterFunc(ctx, cancel)()
	e := &events{client: r.client(func(*http.Request) bool { return true }), cancel: cancel}
	if err := e.open(life, r.URL); err != nil {
		e.close()
		return nil, Plain(err)
	}
	return newStream(e, o), nil
}

type events struct {
	client   *http.Client
	cancel   func()
	lines    lines
	endpoint string
}

func (e *events) open(life context.Context, address string) error {
	request, err := http.NewRequestWithContext(life, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	request.Header.Set("Accept", "text/event-stream")
	response, err := e.client.Do(request)
	if err != nil {
		return err
	}
	context.AfterFunc(life, func() { response.Body.Close() })
	if kind := response.Header.Get("Content-Type"); !strings.HasPrefix(kind, "text/event-stream") {
		return fmt.Errorf("it answered with %q instead of an event stream; check url and type", kind)
	}
	e.lines = newLines(response.Body)
	data, err := e.next("endpoint")
	if err != nil {
		return err
	}
	endpoint, err := request.URL.Parse(string(bytes.TrimSpace(data)))
	if err != nil || endpoint.Scheme != request.URL.Scheme || !strings.EqualFold(endpoint.Hostname(), request.URL.Hostname()) ||
		port(endpoint) != port(request.URL) {
		return errors.New("it wants messages posted to another host, which would get its credentials; make url match the server's own address")
	}
	e.endpoint = endpoint.String()
	return nil
}

// next returns the data of the next event of that name.
func (e *events) next(want string) ([]byte, error) {
	name, data := "message", []byte(nil)
	for {
		line, err := e.lines.next()
		if errors.Is(err, ErrTooLarge) || len(data)+len(line) > MaxMessage {
			return nil, ErrTooLarge
		} else if err != nil {
			return nil, fmt.Errorf("it closed the event stream: %w", err)
		}
		field, value, _ := bytes.Cut(line, []byte(":"))
		switch {
		case len(line) == 0 && name == want && data != nil:
			return data, nil
		case len(line) == 0:
			name, data = "message", nil
		case string(field) == "event":
			name = string(bytes.TrimSpace(value))
		case string(field) == "data":
			data = append(append(data, value...), '\n')
		}
	}
}

func (e *events) read() ([]byte, error) { return e.next("message") }

func (e *events) write(ctx context.Context, message []byte) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, e.endpoint, bytes.NewReader(message))
	if err != nil {
		return NotSent(err)
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := e.client.Do(request)
	if err != nil {
		if status, ok := errors.AsType[*StatusError](err); ok {
			status.inSession = true // the endpoint names it
		}
		return err
	}
	_, _ = io.CopyN(io.Discard, response.Body, maxErrorBody)
	response.Body.Close()
	return nil
}

func (e *events) close() {
	e.cancel()
	e.client.CloseIdleConnections()
}
