package telegramtest

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"time"
)

const (
	messageLifetime = 24 * time.Hour
	webhookTimeout  = 5 * time.Second
)

type update struct {
	id      int64
	kind    string
	queue   int64 // a webhook gets the updates of one queue in order
	body    json.RawMessage
	expires time.Time
	tap     *tap
}

type webhook struct {
	url, secret string
	lastError   string
	transport   *http.Transport
	busy        map[int64]bool // queues that are being delivered
}

func (s *Server) enqueue(u *update, payload any) {
	if len(s.allowed) > 0 && !slices.Contains(s.allowed, u.kind) {
		u.tap.settle(true)
		return
	}
	u.id, u.expires = s.nextUpdate, s.now().Add(messageLifetime)
	if u.tap != nil {
		u.expires = s.now().Add(tapLifetime)
	}
	s.nextUpdate++
	u.body = s.encode(map[string]any{"update_id": u.id, u.kind: payload})
	s.pending = append(s.pending, u)
	s.startDelivery(u.queue)
	s.wake()
}

// remove takes updates out of the queue, as confirmed or as lost.
func (s *Server) remove(lost bool, match func(*update) bool) {
	before := len(s.pending)
	s.pending = slices.DeleteFunc(s.pending, func(u *update) bool {
		if !match(u) {
			return false
		}
		u.tap.settle(lost)
		return true
	})
	if len(s.pending) != before {
		s.wake()
	}
}

func (s *Server) expire() {
	now := s.now()
	s.remove(true, func(u *update) bool { return now.After(u.expires) })
}

func (s *Server) getUpdates(call request) (any, *refusal) {
	if s.hook.url != "" {
		return nil, refuse(http.StatusConflict, "can't use getUpdates method while webhook is active; use deleteWebhook to delete the webhook first")
	}
	if refused := call.decode("allowed_updates", &s.allowed); refused != nil {
		return nil, refused
	}
	offset, _ := strconv.ParseInt(call.Get("offset"), 10, 64)
	timeout, _ := strconv.Atoi(call.Get("timeout"))
	limit, _ := strconv.Atoi(call.Get("limit"))
	s.poller++
	s.wake()

	turn, week := s.poller, s.idleWeeks
	var refused *refusal
	s.wait(call.ctx, time.Duration(min(timeout, 50))*time.Second, func() bool {
		switch {
		case s.hook.url != "":
			refused = refuse(http.StatusConflict, "terminated by setWebhook request")
		case s.idleWeeks != week:
			return true
		case s.poller != turn:
			refused = conflict()
		default:
			refused = s.obstacle(Token, "getUpdates")
			s.remove(false, func(u *update) bool { return u.id < offset })
			s.expire()
		}
		return refused != nil || len(s.pending) > 0
	})
	batch := []json.RawMessage{}
	for _, u := range s.pending[:min(len(s.pending), cmp.Or(max(limit, 0), 100), 100)] {
		batch = append(batch, u.body)
	}
	return batch, refused
}

func conflict() *refusal {
	return refuse(http.StatusConflict, "terminated by other getUpdates request; make sure that only one bot instance is running")
}

func (s *Server) setWebhook(call request) *refusal {
	address, secret := call.Get("url"), call.Get("secret_token")
	if !onLoopback(address) {
		return badRequest("bad webhook: Failed to resolve host: Name or service not known")
	}
	if !regexp.MustCompile(`^[\w-]{0,256}$`).MatchString(secret) {
		return badRequest("secret token contains unallowed characters")
	}
	if refused := call.decode("allowed_updates", &s.allowed); refused != nil {
		return refused
	}
	s.replaceWebhook(call, address, secret)
	return nil
}

func (s *Server) replaceWebhook(call request, address, secret string) {
	s.hook.url, s.hook.secret, s.hook.lastError = address, secret, ""
	s.remove(true, func(*update) bool { return call.Get("drop_pending_updates") == "true" })
	for _, u := range s.pending {
		s.startDelivery(u.queue)
	}
	s.wake()
}

func onLoopback(address string) bool {
	parsed, err := url.Parse(address)
	return err == nil && (parsed.Hostname() == "localhost" || net.ParseIP(parsed.Hostname()).IsLoopback())
}

func (s *Server) startDelivery(queue int64) {
	if onLoopback(s.hook.url) && !s.hook.busy[queue] && s.ctx.Err() == nil {
		s.hook.busy[queue] = true
		s.deliveries.Go(func() { s.deliver(queue) })
	}
}

// deliver posts a queue's updates to the webhook in order, each until it is taken.
func (s *Server) deliver(queue int64) {
	const firstDelay, longestDelay = 20 * time.Millisecond, 500 * time.Millisecond
	s.mu.Lock()
	defer s.mu.Unlock()
	defer delete(s.hook.busy, queue)
	for delay := firstDelay; onLoopback(s.hook.url) && s.ctx.Err() == nil; {
		s.expire()
		i := slices.IndexFunc(s.pending, func(u *update) bool { return u.queue == queue })
		if i < 0 {
			return
		}
		next, hook := s.pending[i], s.hook
		s.mu.Unlock()
		err := s.post(hook, next.body)
		s.mu.Lock()
		if err == nil {
			s.remove(false, func(u *update) bool { return u == next })
			delay = firstDelay
			continue
		}
		s.hook.lastError = err.Error()
		s.wait(s.ctx, delay, func() bool { return s.hook.url != hook.url })
		delay = min(2*delay, longestDelay)
	}
}

func (s *Server) post(hook webhook, body []byte) error {
	ctx, cancel := context.WithTimeout(s.ctx, webhookTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, hook.url, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("X-Telegram-Bot-Api-Secret-Token", hook.secret)
	response, err := hook.transport.RoundTrip(request) // like Telegram, it follows no redirect
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("wrong response from the webhook: %s", response.Status)
	}
	return nil
}
