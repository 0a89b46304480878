package mcp

import (
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"nodbot/approvals/tools"
	"nodbot/cmd/nodbot/testkit/mcptest"
)

func TestOnAuthError(t *testing.T) {
	onEach(t, remoteTransports, func(t *testing.T, kind Transport) {
		server, file := mcptest.New(t, mcptest.Tool{Name: "echo"}), filepath.Join(t.TempDir(), "token")
		issue := func(token string) {
			server.RequireToken(token)
			equal(t, "error", os.WriteFile(file, []byte(token+"\r\n"), 0o600), nil)
		}
		s, told := scripted("s", kind, server), make(chan string, 10)
		s.Headers, s.OnAuthError = map[string]string{"authorization": "Bearer expired"}, []string{"cat", file}
		issue("token-1")
		p := newPoolWith(t, Options{Servers: []Server{s}, OnSecret: func(secret string) { told <- secret }})
		slot, tool := p.reserve("s_echo")
		equal(t, "secrets", receive(t, told)+" "+receive(t, told), "expired token-1")

		issue("token-2")
		_, err := slot.Call(p.context(), tool, nil, tools.CallOptions{})
		equal(t, "error", err, nil)
		equal(t, "calls", len(server.Calls()), 1)

		server.RequireToken("one that the command does not know")
		contains(t, message(t, p.Reconnect(p.context(), "s")), "401", "check on_auth_error")
		equal(t, "for an owner", receive(t, p.notices).ForOwner, true)
		equal(t, "state", p.status("s").State, tools.ServerUnauthorized)
		equal(t, "tools", p.names(), "")

		issue("token-3")
		equal(t, "error", p.Reconnect(p.context(), "s"), nil)
		equal(t, "tools", p.names(), "s_echo")
	})
}

type terminal chan string

func (c terminal) Write(p []byte) (int, error) { c <- string(p); return len(p), nil }

func TestOAuth(t *testing.T) {
	t.Parallel()
	server, told := mcptest.New(t, mcptest.Tool{Name: "echo"}), make(chan string, 100)
	auth := server.RequireLogin()
	options := Options{Servers: []Server{scripted("s", HTTP, server)}, Store: newStore(t), OnSecret: func(s string) { told <- s }}
	p := newPoolWith(t, options)
	equal(t, "tools before the login", p.names(), "")
	contains(t, receive(t, p.notices).Text, "nodbot login s")

	out, done := make(terminal, 2), make(chan error, 1)
	go func() { done <- Login(t.Context(), options.Servers[0], options.Store, out); out <- "ended" }()
	link := regexp.MustCompile(`http://\S+`).FindString(receive(t, out))
	contains(t, link, "scope=tools&")
	page, err := http.Get(link)
	equal(t, "error", err, nil)
	page.Body.Close()
	equal(t, "error", receive(t, done), nil)
	p.await("s", "the running pool to find the login", func() bool { return names(p.Known()) == "s_echo" })

	var calls []func()
	for _, replica := range []testPool{p, newPoolWith(t, options), newPoolWith(t, options)} {
		slot, tool := replica.reserve("s_echo")
		calls = append(calls, func() {
			if _, err := slot.Call(t.Context(), tool, nil, tools.CallOptions{}); err != nil {
				t.Error(err)
			}
		})
	}
	auth.Expire()
	var replicas sync.WaitGroup
	for _, call := range calls {
		replicas.Go(call)
	}
	replicas.Wait()
	equal(t, "calls", len(server.Calls()), 3)
	equal(t, "tokens issued", auth.Issued(), 2)
	var secrets []string
	for len(told) > 0 {
		secrets = append(secrets, <-told)
	}
	contains(t, strings.Join(secrets, " "), "access-1", "refresh-1", "access-2", "refresh-2")

	slot, tool := p.reserve("s_echo")
	auth.Revoke()
	_, err = slot.Call(p.context(), tool, nil, tools.CallOptions{})
	wantNotSent(t, err)
	contains(t, receive(t, p.notices).Text, "invalid_grant", "nodbot login s")
	equal(t, "tools after the revocation", p.names(), "")
}

func TestALoginAsksForTheScopesThatTheResourceLists(t *testing.T) {
	t.Parallel()
	server := mcptest.New(t)
	server.RequireLogin().LeaveScopeOut()
	out, done, s := make(terminal, 2), make(chan error, 1), newStore(t)
	go func() { done <- Login(t.Context(), scripted("s", HTTP, server), s, out) }()
	link := regexp.MustCompile(`http://\S+`).FindString(receive(t, out))
	contains(t, link, "scope=tools+admin&")
	page, err := http.Get(link)
	equal(t, "error", err, nil)
	page.Body.Close()
	equal(t, "error", receive(t, done), nil)
}
