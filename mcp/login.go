package mcp

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/client/transport"

	"nodbot/mcp/internal/wire"
	"nodbot/store"
)

const (
	loginLimit = 10 * time.Minute
	// A client that was registered beforehand needs an address that is known beforehand.
	registeredCallback = "127.0.0.1:8976"
)

// Login gets OAuth tokens for a remote server and puts them in the store, where
// running pools find them. It writes a link to out, and waits for the browser to return.
func Login(ctx context.Context, server Server, s *store.Store, out io.Writer) error {
	ctx, cancel := context.WithTimeoutCause(ctx, loginLimit, fmt.Errorf("nobody opened the link within %s", loginLimit))
	defer cancel()
	if err := logIn(ctx, server.withDefaults(), s, out); err != nil {
		hidden := newSecrets(server, Options{}.withDefaults())
		return &scrubbedError{text: "cannot log in to " + server.Name + ": " + hidden.brief(err.Error()), cause: err}
	}
	_, err := fmt.Fprintf(out, "Logged in to %s.\n", server.Name)
	return err
}

func logIn(ctx context.Context, server Server, s *store.Store, out io.Writer) error {
	switch {
	case !server.Transport.Remote():
		return errors.New("only a server with a url has a login; give a command its token in env")
	case len(server.OnAuthError) > 0:
		return errors.New("it gets its tokens from on_auth_error; remove that to use OAuth")
	}
	challenges, err := challengesOf(ctx, server)
	if err != nil {
		return err
	}
	registered, address := server.OAuth != nil && server.OAuth.ClientID != "", "127.0.0.1:0"
	if registered {
		address = registeredCallback
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return fmt.Errorf("cannot listen for the browser: %w", err)
	}
	defer listener.Close()

	l := login{Identity: server.Identity(), Challenges: challenges}
	handler, tokens, err := l.handler(server, "http://"+listener.Addr().String()+"/callback", scopesFor(ctx, server, challenges))
	if err != nil {
		return err
	}
	if !registered {
		if err := handler.RegisterClient(ctx, "nodbot"); err != nil {
			return fmt.Errorf("it did not let nodbot register (%w); register a client yourself, and set oauth.client_id", err)
		}
		l.ClientID, l.ClientSecret = handler.GetClientID(), handler.GetClientSecret()
	}
	verifier, state := rand.Text()+rand.Text(), rand.Text()
	link, err := handler.GetAuthorizationURL(ctx, state, transport.GenerateCodeChallenge(verifier))
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "Open this link to log in to %s:\n\n  %s\n\nThe browser returns to %s. If it runs on another machine, forward that port here first.\n",
		server.Name, link, listener.Addr())

	query, err := awaitCallback(ctx, listener, state)
	if err != nil {
		return err
	}
	if err := handler.ProcessAuthorizationCallback(ctx, query, verifier); err != nil {
		return err
	}
	token, err := tokens.GetToken(ctx)
	if err != nil {
		return err
	}
	l.Token, l.AuthMethod = *token, handler.GetTokenEndpointAuthMethod()
	return s.Update(ctx, func(tx *store.Tx) error {
		logins.Put(tx, server.Name, l)
		tx.Notify(storeTopic)
		return nil
	})
}

// challengesOf knocks without a token, since the refusal says where to get one.
func challengesOf(ctx context.Context, server Server) ([]string, error) {
	address, err := httpAddress(server.URL)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, server.ConnectTimeout)
	defer cancel()
	method, body := http.MethodPost, `{"jsonrpc":"2.0","id":1,"method":"ping"}`
	if server.Transport == SSE || server.Transport == WebSocket {
		method, body = http.MethodGet, ""
	}
	request, err := http.NewRequestWithContext(ctx, method, address.String(), strings.NewReader(body))
	if err != nil {
		return nil, wire.Plain(err)
	}
	for name, value := range server.Headers {
		request.Header.Set(name, value)
	}
	request.Header.Del("Authorization")
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json, text/event-stream")
	response, err := http.DefaultTransport.RoundTrip(request) // follows no redirect
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	return response.Header.Values("WWW-Authenticate"), nil
}

// awaitCallback returns the query of the first visit that belongs to this login.
func awaitCallback(ctx context.Context, listener net.Listener, state string) (url.Values, error) {
	visits := make(chan url.Values, 1)
	server := &http.Server{ReadHeaderTimeout: 10 * time.Second, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/callback" || r.URL.Query().Get("state") != state {
			http.Error(w, "This is not the login that nodbot is waiting for.", http.StatusBadRequest)
			return
		}
		fmt.Fprintln(w, "You can close this tab. The terminal shows the outcome.")
		select {
		case visits <- r.URL.Query():
		default:
		}
	})}
	go func() { _ = server.Serve(listener) }()
	defer func() {
		// Let the page go out, but do not wait for a connection that the browser opened in advance.
		ctx, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		_ = server.Shutdown(ctx)
		server.Close()
	}()
	select {
	case query := <-visits:
		return query, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}
