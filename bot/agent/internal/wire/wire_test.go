package wire

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"nodbot/bot/agent"
)

func TestJoin(t *testing.T) {
	for base, want := range map[string]string{"": "/v1/messages", "/v1/": "/v1/messages", "/v1/messages": "/v1/messages", "/anthropic": "/anthropic/v1/messages"} {
		if got := join(base, "/v1/messages"); got != want {
			t.Errorf("%q: got %q, want %q", base, got, want)
		}
	}
}

type transport func(*http.Request) (*http.Response, error)

func (f transport) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

type anything struct{}

func (anything) Present() bool { return true }

func TestRetriesWaitAsTold(t *testing.T) {
	tests := []struct {
		name        string
		header      http.Header
		least, most time.Duration
	}{
		{"seconds", http.Header{"Retry-After": {"30"}}, 30 * time.Second, 30 * time.Second},
		{"milliseconds win", http.Header{"Retry-After": {"2"}, "Retry-After-Ms": {"1200"}}, 1200 * time.Millisecond, 1200 * time.Millisecond},
		{"a date", http.Header{"Retry-After": {"Sat, 01 Jan 2000 00:01:00 GMT"}}, time.Minute, time.Minute},
		{"no advice", http.Header{"Retry-After": {"soon"}}, 375 * time.Millisecond, 626 * time.Millisecond},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				e, status, start := NewEndpoint(agent.Settings{BaseURL: "http://localhost"}, Protocol{}), http.StatusTooManyRequests, time.Now()
				e.client.Transport = transport(func(*http.Request) (*http.Response, error) {
					response := &http.Response{StatusCode: status, Header: tt.header, Body: io.NopCloser(strings.NewReader("{}"))}
					status = http.StatusOK
					return response, nil
				})
				if _, err := Post[anything](t.Context(), e, Body{}); err != nil || time.Since(start) < tt.least || time.Since(start) > tt.most {
					t.Errorf("got %v after %s", err, time.Since(start))
				}
			})
		})
	}
}

func TestErrorsHoldNoCredentials(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := NewEndpoint(agent.Settings{BaseURL: "http://dev:secret-1@localhost/v1?key=secret-2", Key: "secret-3",
			Headers: map[string]string{"X-Token": "Token secret-4"}}, Protocol{})
		e.client.Transport = transport(func(r *http.Request) (*http.Response, error) {
			return nil, fmt.Errorf("refused %v %v", r.URL, r.Header)
		})
		if _, err := Post[anything](t.Context(), e, Body{}); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("got %v", err)
		}
	})
}
