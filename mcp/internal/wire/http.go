package wire

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/mark3labs/mcp-go/client/transport"
)

// Remote is a server's address, with what lets us in.
type Remote struct {
	URL         string
	Credentials Credentials
}

// Credentials supply the headers of every request.
type Credentials interface {
	// Headers returns the current ones, which the caller must not change.
	Headers() http.Header
	// Renew replaces headers that the server answered with 401, or says why it cannot.
	Renew(ctx context.Context, refused http.Header) error
}

// Streamable prepares a Streamable HTTP connection.
func Streamable(r Remote) (transport.Interface, error) {
	// The library reads the answers to GET and DELETE itself. They carry no request of ours.
	client := r.client(func(r *http.Request) bool { return r.Method == http.MethodPost })
	t, err := transport.NewStreamableHTTP(r.URL,
		transport.WithHTTPBasicClient(client),
		transport.WithHTTPMaxMessageBytes(MaxMessage),
		transport.WithContinuousListening(),                                   //nolint:staticcheck // older servers announce changes on this stream
		transport.WithContinuousListeningBackoff(time.Second, 30*time.Second), //nolint:staticcheck // for the same stream
		transport.WithHTTPLogger(slog.New(slog.DiscardHandler)))               // it would log the URL
	if err != nil {
		return nil, Plain(err)
	}
	return streamable{t, client, r.URL, new(atomic.Value)}, nil
}

type streamable struct {
	*transport.StreamableHTTP
	client   *http.Client
	url      string
	revision *atomic.Value
}

func (s streamable) SetProtocolVersion(version string) {
	s.revision.Store(version)
	s.StreamableHTTP.SetProtocolVersion(version)
}

// Respond implements Responder. The library gives a handler 30 seconds, which is too little for a person.
func (s streamable) Respond(ctx context.Context, response *transport.JSONRPCResponse) {
	ctx, cancel := context.WithTimeout(ctx, writeLimit)
	defer cancel()
	body, _ := json.Marshal(response) // its result is JSON already
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.url, bytes.NewReader(body))
	if err != nil {
		return
	}
	request.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	if session := s.GetSessionId(); session != "" {
		request.Header.Set(transport.HeaderKeySessionID, session)
	}
	if revision, agreed := s.revision.Load().(string); agreed {
		request.Header.Set(transport.HeaderKeyProtocolVersion, revision)
	}
	if answer, err := s.client.Do(request); err == nil {
		answer.Body.Close()
	}
}

func (s streamable) SendRequest(ctx context.Context, request transport.JSONRPCRequest) (*transport.JSONRPCResponse, error) {
	response, err := s.StreamableHTTP.SendRequest(ctx, request)
	if status, ok := errors.AsType[*StatusError](err); ok {
		if answer := status.answer(); answer != nil {
			return answer, nil
		}
	}
	if errors.Is(err, transport.ErrMessageTooLarge) {
		err = ErrTooLarge
	}
	return response, err
}

func (s streamable) Close() error {
	defer s.client.CloseIdleConnections()
	return s.StreamableHTTP.Close()
}

// client follows no redirect, since that would repeat a request or carry credentials elsewhere.
// For the requests that judged selects, any status but success is an error.
func (r Remote) client(judged func(*http.Request) bool) *http.Client {
	base := http.DefaultTransport.(*http.Transport).Clone()
	base.MaxIdleConnsPerHost = base.MaxIdleConns
	return &http.Client{
		Transport:     &onceTransport{Transport: base, credentials: r.Credentials, judged: judged},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

type onceTransport struct {
	*http.Transport
	credentials Credentials
	judged      func(*http.Request) bool
}

func (c *onceTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	headers := c.credentials.Headers()
	if !c.judged(request) {
		return c.Transport.RoundTrip(withHeaders(request.Context(), request, headers))
	}
	response, err := c.once(request, headers)
	if status, ok := errors.AsType[*StatusError](err); !ok || status.Code != http.StatusUnauthorized {
		return response, err
	}
	if err := c.credentials.Renew(request.Context(), headers); err != nil {
		return nil, NotSent(err)
	}
	return c.once(request, c.credentials.Headers())
}

func (c *onceTransport) once(original *http.Request, headers http.Header) (*http.Response, error) {
	var connected atomic.Bool
	trace := &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }}
	request := withHeaders(httptrace.WithClientTrace(original.Context(), trace), original, headers)
	if original.GetBody != nil {
		body, err := original.GetBody()
		if err != nil {
			return nil, NotSent(err)
		}
		// Without GetBody net/http cannot replay it, whatever its headers say.
		request.Body, request.GetBody = body, nil
	}
	response, err := c.Transport.RoundTrip(request)
	switch {
	case err != nil && !connected.Load():
		return nil, NotSent(err)
	case errors.Is(err, io.EOF):
		return nil, errors.New("it hung up without answering")
	case err != nil:
		return nil, err
	case response.StatusCode < http.StatusMultipleChoices:
		return response, nil
	}
	defer response.Body.Close()
	return nil, newStatusError(request, response)
}

func withHeaders(ctx context.Context, original *http.Request, headers http.Header) *http.Request {
	request := original.Clone(ctx)
	for name, values := range headers {
		// A config copied from a curl line must not undo the protocol's own.
		if name != "Accept" && name != "Content-Type" {
			request.Header[name] = values
		}
	}
	if host := headers.Get("Host"); host != "" {
		request.Host = host
	}
	return request
}

// Plain drops the URL that net/http puts in its errors, since any part of it may be a secret.
func Plain(err error) error {
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		return withURL.Err
	}
	return err
}

func port(u *url.URL) string {
	switch {
	case u.Port() != "":
		return u.Port()
	case u.Scheme == "https":
		return "443"
	}
	return "80"
}
