package gateway

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"nodbot/approvals/calls"
	"nodbot/approvals/policy"
	"nodbot/mcp/gateway/internal/remote"
)

const (
	// maxOpen is how many requests and streams one client may have open on a replica.
	maxOpen      = 512
	transferTime = 30 * time.Second

	wrongTokenBurst = 10
	wrongTokenEvery = 6 * time.Second
	maxStrangers    = 4096
)

// credential is one client's token, for as long as the config has it.
type credential struct {
	client string
	digest [sha256.Size]byte
	// valid ends when a reload takes the token away.
	valid  context.Context
	revoke context.CancelFunc
	open   atomic.Int64
	offer  offerCache
}

// request is a client's request, with its body read.
type request struct {
	*http.Request
	from   *credential
	caller calls.Caller
	body   []byte
	// leaveBy is when the request stops waiting for people.
	leaveBy time.Time
}

type route func(http.ResponseWriter, *request)

// SetTokens replaces the clients' tokens, which are by name. Requests that wait under a token that is gone end.
func (g *Gateway) SetTokens(tokens map[string][]string) {
	before := *g.credentials.Load()
	var after []*credential
	for client, own := range tokens {
		for _, token := range own {
			digest := sha256.Sum256([]byte(token))
			if i := slices.IndexFunc(before, func(c *credential) bool { return c.client == client && c.digest == digest }); i >= 0 {
				after = append(after, before[i])
			} else if token != "" {
				valid, revoke := context.WithCancel(context.Background())
				after = append(after, &credential{client: client, digest: digest, valid: valid, revoke: revoke})
			}
		}
	}
	for _, old := range *g.credentials.Swap(&after) {
		if !slices.Contains(after, old) {
			old.revoke()
		}
	}
}

// identify takes the same time whichever token is given, and however near it is to a right one.
func identify(credentials []*credential, authorization string) (match *credential) {
	scheme, token, _ := strings.Cut(authorization, " ")
	digest := sha256.Sum256([]byte(strings.TrimSpace(token)))
	for _, c := range credentials {
		if subtle.ConstantTimeCompare(digest[:], c.digest[:]) == 1 && strings.EqualFold(scheme, "Bearer") {
			match = c
		}
	}
	return match
}

// guard turns away all that is not a client's request of a bearable size.
func (g *Gateway) guard(next route) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		credentials := *g.credentials.Load()
		from := identify(credentials, r.Header.Get("Authorization"))
		switch {
		case len(credentials) == 0:
			http.NotFound(w, r)
		case foreignOrigin(r):
			refuse(w, http.StatusForbidden, "web pages may not use this route; send no Origin header")
		case from == nil:
			g.turnAway(w, r)
		case g.isDraining():
			w.Header().Set("Retry-After", "1")
			refuse(w, http.StatusServiceUnavailable, "nodbot is stopping; try again in a moment")
		default:
			g.admit(w, r, from, next)
		}
	}
}

func (g *Gateway) admit(w http.ResponseWriter, r *http.Request, from *credential, next route) {
	leaveBy := time.Now().Add(g.patience)
	defer from.open.Add(-1)
	if from.open.Add(1) > maxOpen {
		w.Header().Set("Retry-After", "5")
		refuse(w, http.StatusTooManyRequests, fmt.Sprintf("this client has %d requests open, which is the limit; wait for some to end", maxOpen))
		return
	}
	client, listed := g.gate.Policy().Clients[from.client]
	if !listed {
		g.turnAway(w, r)
		return
	}
	body, err := readBody(w, r)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		refuse(w, http.StatusRequestEntityTooLarge, fmt.Sprintf("the body is larger than the limit of %d MiB; send less at a time", remote.MaxBody>>20))
		return
	} else if err != nil {
		refuse(w, http.StatusBadRequest, "the body did not arrive whole; send it again")
		return
	}

	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer context.AfterFunc(from.valid, cancel)()
	next(w, &request{Request: r.WithContext(ctx), from: from, body: body, leaveBy: leaveBy, caller: calls.Caller{
		Actor:   policy.Actor{Name: policy.ClientPrefix + from.client, Role: client.Role},
		Session: calls.Session{Chat: client.Chat, Client: from.client},
	}})
}

func readBody(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	if r.ContentLength > remote.MaxBody {
		return nil, &http.MaxBytesError{Limit: remote.MaxBody}
	}
	control := http.NewResponseController(w)
	_ = control.SetReadDeadline(time.Now().Add(transferTime))
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, remote.MaxBody))
	if err == nil {
		_ = control.SetReadDeadline(time.Time{}) // or it would end a stream
	}
	return body, err
}

// foreignOrigin passes only a page on the same loopback address. Any other
// name could be one that its owner has pointed at this machine.
func foreignOrigin(r *http.Request) bool {
	origin := r.Header.Get("Origin")
	if origin == "" {
		return false
	}
	u, err := url.Parse(origin)
	if err != nil || !strings.EqualFold(u.Host, r.Host) {
		return true
	}
	address, _ := netip.ParseAddr(u.Hostname())
	return !address.IsLoopback() && !strings.EqualFold(u.Hostname(), "localhost")
}

// turnAway answers a missing or wrong token. A right one is never held back by
// this, or a stranger could lock out every client behind the same proxy.
func (g *Gateway) turnAway(w http.ResponseWriter, r *http.Request) {
	address, _, _ := net.SplitHostPort(r.RemoteAddr)
	if !g.strangers.allow(address) {
		w.Header().Set("Retry-After", fmt.Sprint(wrongTokenEvery.Seconds()))
		refuse(w, http.StatusTooManyRequests, "too many requests with a missing or wrong token; check it against clients in nodbot's config")
		return
	}
	g.log.Warn("a request had a missing or wrong token", "from", address, "route", r.Pattern)
	w.Header().Set("WWW-Authenticate", `Bearer realm="nodbot"`)
	refuse(w, http.StatusUnauthorized, "the token is missing or wrong; send Authorization: Bearer TOKEN, with a token from clients in nodbot's config")
}

// strangers limits wrong tokens by address.
type strangers struct {
	mu       sync.Mutex
	limiters map[string]*rate.Limiter
}

func (s *strangers) allow(address string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.limiters[address] == nil {
		if s.limiters == nil || len(s.limiters) >= maxStrangers {
			s.limiters = map[string]*rate.Limiter{}
		}
		s.limiters[address] = rate.NewLimiter(rate.Every(wrongTokenEvery), wrongTokenBurst)
	}
	return s.limiters[address].Allow()
}
