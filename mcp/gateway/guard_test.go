package gateway_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
)

var routes = []string{"/mcp", "/v1/hook", "/v1/runs", "/v1/runs/abc"}

func TestWhatIsTurnedAwayReachesNoStore(t *testing.T) {
	t.Parallel()
	r := newTeam(t, usualRules).start(0)
	body, huge := rpc("tools/call", `{"name":"db_write"}`), strings.Repeat(" ", 4<<20+1)
	for _, tt := range []struct {
		name, authorization, origin string
		body                        func() io.Reader
		status                      int
	}{
		{name: "no token", status: 401},
		{name: "a wrong token", authorization: "Bearer " + ciToken + "x", status: 401},
		{name: "an empty token", authorization: "Bearer ", status: 401},
		{name: "another scheme", authorization: "Basic " + ciToken, status: 401},
		{name: "a foreign origin", authorization: "Bearer " + ciToken, origin: "https://other.example", status: 403},
		{name: "an origin that is the host, and not loopback", authorization: "Bearer " + ciToken, origin: "http://example.com", status: 403},
		{name: "another port's page", authorization: "Bearer " + ciToken, origin: "http://localhost:3000", status: 403},
		{name: "a sandboxed page", authorization: "Bearer " + ciToken, origin: "null", status: 403},
		{name: "an oversize body", authorization: "Bearer " + ciToken, body: func() io.Reader { return strings.NewReader(huge) }, status: 413},
		{name: "an oversize body of no stated length", authorization: "Bearer " + ciToken, body: func() io.Reader { return io.MultiReader(strings.NewReader(huge)) }, status: 413},
	} {
		t.Run(tt.name, func(t *testing.T) {
			for _, route := range routes {
				var reader io.Reader = strings.NewReader(body)
				if tt.body != nil {
					reader = tt.body()
				}
				request, response := httptest.NewRequest(http.MethodPost, route, reader), httptest.NewRecorder()
				request.RemoteAddr = "[" + tt.name + "]:1"
				request.Header.Set("Authorization", tt.authorization)
				request.Header.Set("Origin", tt.origin)
				r.handler.ServeHTTP(response, request)
				equal(t, response.Code, tt.status)
				holds(t, response.Body.String(), `{"error":"`, "!"+ciToken)
			}
		})
	}
	equal(t, r.touches.Load(), 0)
	r.expect(0, 0)
}

func TestWrongTokensAreLimited(t *testing.T) {
	t.Parallel()
	r := newTeam(t, usualRules).start(0)
	equal(t, r.post("wrong", "").header("WWW-Authenticate"), `Bearer realm="nodbot"`)
	refused := 1
	for r.post("wrong", "").status() == http.StatusUnauthorized && refused < 100 {
		refused++
	}
	if refused < 10 || refused == 100 {
		t.Fatalf("%d wrong tokens got 401 before the limit", refused)
	}
	equal(t, r.post(ciToken, rpc("ping", "{}")).status(), http.StatusOK)
}

// unfinished is a body that tells when it is read, and ends when the test does.
type unfinished struct {
	t    *testing.T
	read chan struct{}
}

func (u unfinished) Read([]byte) (int, error) {
	u.read <- struct{}{}
	<-u.t.Context().Done()
	return 0, io.ErrUnexpectedEOF
}

func TestOpenRequestsAreLimitedByClient(t *testing.T) {
	t.Parallel()
	r, body := newTeam(t, usualRules).start(0), unfinished{t, make(chan struct{})}
	var open sync.WaitGroup
	t.Cleanup(open.Wait)
	for range 512 {
		request := httptest.NewRequest(http.MethodPost, "/mcp", body)
		request.Header.Set("Authorization", "Bearer "+ciToken)
		open.Go(func() { r.handler.ServeHTTP(httptest.NewRecorder(), request) })
		receive(t, body.read)
	}
	equal(t, r.post(ciToken, rpc("ping", "{}")).status(), http.StatusTooManyRequests)
	equal(t, r.post(otherToken, rpc("ping", "{}")).status(), http.StatusOK)
}

func TestTokensAsPeopleSendThem(t *testing.T) {
	t.Parallel()
	r := newTeam(t, usualRules).start(0)
	equal(t, r.post("", rpc("ping", "{}"), "Authorization", "bearer  "+ciToken).status(), http.StatusOK)
	equal(t, r.post(ciToken, rpc("ping", "{}"), "Origin", r.URL).status(), http.StatusOK)
	equal(t, r.send(http.MethodPost, "/mcp/", ciToken, rpc("ping", "{}")).status(), http.StatusOK)
}

func TestReloadingTokens(t *testing.T) {
	t.Parallel()
	r := newTeam(t, usualRules).start(0)
	dropped, kept := r.startWaiting(ciToken, `{}`), r.startWaiting(otherToken, `{}`)
	r.gateway.SetTokens(map[string][]string{"ci": {"a-new-token-0123456789"}, "other": {otherToken}})
	holds(t, dropped.answer(), isError)
	r.approve(r.card().ID)
	r.approve(r.card().ID)
	holds(t, kept.answer(), "!"+isError)
	r.expect(0, 1)
	equal(t, r.post(ciToken, rpc("ping", "{}")).status(), http.StatusUnauthorized)
	equal(t, r.post("a-new-token-0123456789", rpc("ping", "{}")).status(), http.StatusOK)

	r.gateway.SetTokens(nil)
	for _, route := range routes {
		equal(t, r.send(http.MethodPost, route, otherToken, "").status(), http.StatusNotFound)
	}
}
