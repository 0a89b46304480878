package mcp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/http/httpguts"
	"golang.org/x/sync/singleflight"

	"nodbot/mcp/internal/child"
)

const (
	renewLimit = 30 * time.Second
	maxToken   = 16 << 10
)

// refusalError means that the server wants credentials that only an owner can supply.
type refusalError struct{ error }

func isRefusal(err error) bool {
	_, ok := errors.AsType[refusalError](err)
	return ok
}

// credentials are a remote server's headers, with the newest token in them.
type credentials struct {
	member   *member
	header   string // where a token goes
	renewals singleflight.Group

	mu       sync.Mutex
	headers  http.Header // replaced, never changed
	loggedIn bool
}

func newCredentials(m *member) *credentials {
	c := &credentials{member: m, header: "Authorization", headers: http.Header{}}
	var candidates []string
	for name, value := range m.server.Headers {
		c.headers.Set(name, strings.TrimSpace(value))
		if namesCredential(name) {
			candidates = append(candidates, name)
		}
	}
	if len(m.server.OnAuthError) > 0 && len(candidates) == 1 {
		c.header = http.CanonicalHeaderKey(candidates[0])
	}
	return c
}

func (c *credentials) Headers() http.Header {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.headers
}

// use puts a token into the headers, and reports whether it is a new one.
func (c *credentials) use(token string) bool {
	c.member.secrets.add(token[strings.LastIndexByte(token, ' ')+1:])
	if c.header == "Authorization" && !strings.Contains(token, " ") {
		token = "Bearer " + token
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	fresh := c.headers.Get(c.header) != token
	c.headers = c.headers.Clone()
	c.headers.Set(c.header, token)
	return fresh
}

// Renew gets one new token for all the requests that were refused with the old one.
func (c *credentials) Renew(ctx context.Context, refused http.Header) error {
	old := refused.Get(c.header)
	outcome := c.renewals.DoChan(old, func() (any, error) {
		if c.Headers().Get(c.header) != old {
			return nil, nil
		}
		if len(c.member.server.OnAuthError) > 0 {
			return nil, c.runCommand()
		}
		return nil, c.refreshLogin(strings.TrimPrefix(old, "Bearer "))
	})
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case result := <-outcome:
		if result.Err != nil {
			return c.refusal(result.Err)
		}
		return nil
	}
}

// refusal adds the fix to the cause.
func (c *credentials) refusal(cause error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	server := c.member.server
	fix := "run `nodbot login " + server.Name + "`"
	switch {
	case len(server.OnAuthError) > 0:
		fix = "check on_auth_error, then /mcp reconnect " + server.Name
	case !c.loggedIn && server.OAuth == nil:
		fix = "put a valid token in its headers and /mcp reload, or " + fix
	}
	return refusalError{fmt.Errorf("it answered HTTP 401 and %s; %s", c.member.secrets.ending(cause.Error(), 400), fix)}
}

func (c *credentials) runCommand() error {
	server := c.member.server
	var stderr tail
	process, err := child.Start(child.Command{
		Name: server.OnAuthError[0], Args: server.OnAuthError[1:], Env: server.Env, Dir: server.Dir, Stderr: &stderr,
	})
	if err != nil {
		return fmt.Errorf("on_auth_error failed: %w", err)
	}
	defer process.Stop()
	ctx, cancel := context.WithTimeout(c.member.pool.life, renewLimit)
	defer cancel()
	defer context.AfterFunc(ctx, process.Stop)()
	process.Stdin.Close()

	output, _ := io.ReadAll(io.LimitReader(process.Stdout, maxToken+1))
	if len(output) > maxToken {
		return fmt.Errorf("on_auth_error printed over %d KiB, not just a token", maxToken>>10)
	}
	<-process.Exited()
	token := strings.TrimSpace(strings.TrimPrefix(string(output), "\ufeff"))
	switch state := process.Exit(); {
	case ctx.Err() != nil:
		return fmt.Errorf("on_auth_error did not finish within %s", renewLimit)
	case !state.Success():
		return fmt.Errorf("on_auth_error failed (%s): %s", state, c.member.secrets.ending(stderr.String(), 200))
	case token == "" || !httpguts.ValidHeaderFieldValue(token):
		return errors.New("on_auth_error did not print one line with a token")
	}
	c.use(token)
	return nil
}
