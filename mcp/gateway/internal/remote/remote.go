// Package remote is how nodbot's own clients reach the gateway.
//
// It never follows a redirect, so a token goes only to the address that it was
// given for, and a request is sent once. No error holds the token.
package remote

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// MaxBody is the most that the gateway reads of a request.
const MaxBody = 4 << 20

const dialTime = 10 * time.Second

// Bot is a running nodbot, as one client reaches it.
type Bot struct {
	base   *url.URL
	token  string
	client *http.Client
}

// New checks the values of NODBOT_URL and NODBOT_TOKEN. The address may end in /mcp.
func New(address, token string) (*Bot, error) {
	token = strings.TrimSpace(token)
	base, err := url.Parse(strings.TrimSpace(address))
	switch {
	case strings.TrimSpace(address) == "":
		return nil, errors.New("NODBOT_URL is not set; give it the bot's address, such as http://127.0.0.1:8080")
	case err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https":
		return nil, errors.New("NODBOT_URL is not a web address; write it like http://127.0.0.1:8080")
	case token == "":
		return nil, errors.New("NODBOT_TOKEN is not set; give it a token from clients in the bot's config")
	case strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }):
		return nil, errors.New("NODBOT_TOKEN holds a space or a character that no token has; copy it again, alone")
	}
	base = &url.URL{Scheme: base.Scheme, Host: base.Host, Path: strings.TrimSuffix(strings.TrimRight(base.Path, "/"), "/mcp")}
	return &Bot{base, token, &http.Client{
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{
			Proxy: http.ProxyFromEnvironment, DialContext: (&net.Dialer{Timeout: dialTime}).DialContext, TLSHandshakeTimeout: dialTime,
			// On a kept connection that the bot has just closed, nobody could tell whether a call had arrived.
			DisableKeepAlives: true,
		},
	}}, nil
}

// Do sends one request. Its context covers reading the response.
func (b *Bot) Do(ctx context.Context, method, route string, header http.Header, body []byte) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, b.base.String()+route, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	if header != nil {
		request.Header = header.Clone()
	}
	request.Header.Set("Authorization", "Bearer "+b.token)
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	response, err := b.client.Do(request)
	if failure, wrapped := errors.AsType[*url.Error](err); wrapped {
		return nil, fmt.Errorf("cannot reach nodbot at %s: %w", b.base, failure.Err)
	}
	return response, err
}

// NotSent reports whether an error from Do came before the bot could have got the request.
func NotSent(err error) bool {
	failure, found := errors.AsType[*net.OpError](err)
	return found && (failure.Op == "dial" || failure.Op == "proxyconnect")
}

// Refusal words a response that is not the one hoped for, given its body.
func (b *Bot) Refusal(status int, body io.Reader) error {
	var told struct {
		Error string `json:"error"`
	}
	_ = json.NewDecoder(io.LimitReader(body, 64<<10)).Decode(&told) // a proxy's page has no words worth passing on
	switch {
	case told.Error != "":
	case status == http.StatusNotFound:
		told.Error = "check NODBOT_URL, and that the bot's config lists clients"
	case status/100 == 3:
		told.Error = "redirects are not followed, so set NODBOT_URL to the final address"
	default:
		told.Error = "check NODBOT_URL, and that the bot is running"
	}
	return fmt.Errorf("%s answered %d: %s", b.base, status, strings.ReplaceAll(told.Error, b.token, "***"))
}
