// Package wire is what the model protocols share: HTTP with retries, errors
// in words fit for the chat, and a transcript that any strict server accepts.
//
// Invariants:
//   - No error holds the key, a header's value, or more of the address than its host.
//   - A request ends within Settings.Timeout, its retries included.
package wire

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"

	"nodbot/approvals/msg"
	"nodbot/bot/agent"
	"nodbot/bot/agent/internal/schema"
)

const (
	maxReplyBytes = 8 << 20
	maxTries      = 4
)

// Body is a request's JSON object.
type Body map[string]any

// Protocol says where a protocol's requests go.
type Protocol struct {
	API     agent.API
	BaseURL string // its maker's
	Path    string
	Headers map[string]string
}

// Endpoint is one model at one address.
type Endpoint struct {
	// Origin marks the replies whose raw form may be replayed here.
	Origin string
	// Host is the address without its path or credentials.
	Host string
	// Dialect is the form that schemas, and so arguments, take here.
	Dialect schema.Dialect

	settings    agent.Settings
	keyVariable string
	url         *url.URL // nil if base_url is not one
	header      http.Header
	client      *http.Client
}

// NewEndpoint connects to nothing yet. A wrong base_url is the error of each Post.
func NewEndpoint(s agent.Settings, p Protocol) *Endpoint {
	s.Key = strings.TrimSpace(s.Key)
	e := &Endpoint{settings: s, header: http.Header{"Content-Type": {"application/json"}, "User-Agent": {"nodbot"}}}
	if u, err := url.Parse(cmp.Or(strings.TrimSpace(s.BaseURL), p.BaseURL)); err == nil && u.Host != "" && (u.Scheme == "http" || u.Scheme == "https") {
		u.Path = join(u.Path, p.Path)
		e.url, e.Host = u, u.Host
	}
	if e.keyVariable = "OPENAI_API_KEY"; p.API == agent.Anthropic {
		e.keyVariable = "ANTHROPIC_API_KEY, OPENAI_API_KEY"
	}
	switch name := strings.ToLower(s.Name); {
	case p.API == agent.Anthropic || strings.Contains(name, "claude"):
		e.Dialect = schema.Claude
	case strings.HasSuffix(strings.ToLower(e.Host), ".googleapis.com") || strings.Contains(name, "gemini"):
		e.Dialect = schema.Gemini
	}
	e.Origin = fmt.Sprintf("%s %s %s", p.API, e.Host, s.Name)
	if s.Key != "" {
		e.header.Set("Authorization", "Bearer "+s.Key)
	}
	for _, headers := range []map[string]string{p.Headers, s.Headers} {
		for name, value := range headers {
			if e.header.Set(name, value); value == "" {
				e.header.Del(name)
			}
		}
	}
	e.client = &http.Client{
		Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true,
			TLSHandshakeTimeout: 10 * time.Second, MaxIdleConnsPerHost: 16, IdleConnTimeout: time.Minute},
		// A redirect would take a key in a custom header to another host.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return e
}

// join appends as much of path as base does not already end with. It replaces another protocol's path.
func join(base, path string) string {
	base = strings.TrimRight(base, "/")
	for _, other := range []string{"/chat/completions", "/responses", "/messages"} {
		base = strings.TrimSuffix(base, other)
	}
	for overlap := path; overlap != ""; overlap = overlap[:strings.LastIndex(overlap, "/")] {
		if rest, found := strings.CutSuffix(base, overlap); found {
			return rest + path
		}
	}
	return base + path
}

// Reply is a protocol's answer, to be filled from JSON.
type Reply interface {
	// Present reports whether the JSON held the field that every answer has.
	Present() bool
}

// Post sends body, with the extra fields of the settings, until it gets an answer or a failure that is final.
func Post[R Reply](ctx context.Context, e *Endpoint, body Body) (R, error) {
	var none R
	if e.url == nil {
		return none, msg.ModelBadAddress
	}
	for name, value := range e.settings.Extra {
		if body[name] = value; string(bytes.TrimSpace(value)) == "null" {
			delete(body, name)
		}
	}
	payload, err := json.Marshal(body)
	if err != nil {
		return none, msg.ModelBadExtra.With(err.Error())
	}

	timeout := cmp.Or(e.settings.Timeout, agent.DefaultTimeout)
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	deadline, _ := limited.Deadline()
	delays := backoff.ExponentialBackOff{InitialInterval: 500 * time.Millisecond, RandomizationFactor: 0.25, Multiplier: 2, MaxInterval: 8 * time.Second}
	for try := 1; limited.Err() == nil; try++ {
		reply, failure := attempt[R](limited, e, payload)
		if failure == nil {
			return reply, nil
		}
		if limited.Err() != nil {
			break
		}
		delay := cmp.Or(failure.wait, delays.NextBackOff())
		if !failure.retry || try == maxTries || delay >= time.Until(deadline) {
			return none, failure
		}
		select {
		case <-time.After(delay):
		case <-limited.Done():
		}
	}
	if ctx.Err() != nil {
		return none, ctx.Err()
	}
	return none, msg.ModelTimedOut.With(e.Host, timeout)
}

func attempt[R Reply](ctx context.Context, e *Endpoint, payload []byte) (reply R, failure *Failure) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, e.url.String(), bytes.NewReader(payload))
	if err != nil {
		return reply, e.unreachable(err)
	}
	request.Header = e.header.Clone()
	response, err := e.client.Do(request)
	if err != nil {
		return reply, e.unreachable(err)
	}
	defer response.Body.Close()
	data, err := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes+1))
	if err != nil {
		return reply, e.unreachable(err)
	}
	if len(data) > maxReplyBytes {
		return reply, &Failure{text: msg.ModelReplyTooBig.With(maxReplyBytes >> 20)}
	}
	if complaint, found := readProviderError(data); found || response.StatusCode != http.StatusOK {
		return reply, e.refused(response, complaint)
	}
	if err := json.Unmarshal(data, &reply); err != nil || !reply.Present() {
		return reply, &Failure{NotServed: true, retry: err == nil, text: msg.ModelWrongForm.With(e.Host)}
	}
	return reply, nil
}
