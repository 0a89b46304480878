package slacktest

import (
	"bytes"
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"syscall"
	"time"

	"nodbot/cmd/nodbot/testkit/chattest"
)

const (
	kindEvent       = "events_api"
	kindInteractive = "interactive"
	kindCommand     = "slash_commands"

	// maxFlights keeps a backlog from missing its window all at once.
	maxFlights = 256
	httpPause  = 100 * time.Millisecond
)

// wire is the state of what goes to the bot.
type wire struct {
	sockets  []*socket
	tickets  map[string]bool
	overHTTP bool
	urls     []string
	turn     int

	backlog []*delivery            // not on their way: taps and the like first, then oldest first
	flights map[string]*delivery   // by envelope id
	lanes   map[string][]*delivery // the flights of each conversation
}

type delivery struct {
	kind     string
	payload  []byte
	order    int64
	lane, ts string
	attempt  int
	// onSend runs under the lock when the delivery leaves.
	onSend func()
	// result gets the end of a delivery that is sent only once.
	result chan ack

	envelope string
	socket   *socket
	timer    *time.Timer
	landed   chan struct{} // closed when this attempt over HTTP has ended
}

type ack struct {
	ok      bool
	payload []byte
}

func (s *Server) publish(lane, ts string, event any) {
	s.enqueue(&delivery{kind: kindEvent, lane: lane, ts: ts, payload: encode(object{
		"type": "event_callback", "team_id": homeTeam, "api_app_id": "AAPP",
		"event_id": s.newID("Ev"), "event_time": time.Now().Unix(), "event": event,
	})})
}

func (s *Server) enqueue(d *delivery) {
	if d.order == 0 {
		s.serial++
		if d.order = s.serial; d.kind != kindEvent {
			d.order -= 1 << 62
		}
	}
	i, _ := slices.BinarySearchFunc(s.backlog, d, func(a, b *delivery) int { return cmp.Compare(a.order, b.order) })
	s.backlog = slices.Insert(s.backlog, i, d)
	s.pump()
}

func (s *Server) reachable() bool {
	if s.overHTTP {
		return len(s.urls) > 0
	}
	return slices.ContainsFunc(s.sockets, func(sock *socket) bool { return !sock.retired })
}

func (s *Server) pump() {
	for len(s.backlog) > 0 && !s.closed && s.reachable() {
		d := s.backlog[0]
		if d.kind == kindEvent && len(s.flights) >= maxFlights {
			return
		}
		s.backlog[0] = nil
		s.backlog = s.backlog[1:]
		s.launch(d)
	}
}

// launch sends a delivery. People type more slowly than events travel, so it does
// not overtake an earlier message of its conversation: it follows on the same way.
func (s *Server) launch(d *delivery) {
	var ahead *delivery
	for _, other := range s.lanes[d.lane] {
		if other.ts < d.ts && (ahead == nil || other.ts >= ahead.ts) {
			ahead = other
		}
	}
	envelope := s.newID("envelope-")
	d.envelope, s.flights[envelope] = envelope, d
	if d.lane != "" {
		s.lanes[d.lane] = append(s.lanes[d.lane], d)
	}
	if d.onSend != nil {
		d.onSend()
	}
	if s.overHTTP {
		var after chan struct{}
		if ahead != nil {
			after = ahead.landed
		}
		landed, attempt := make(chan struct{}), d.attempt
		d.landed, d.socket = landed, nil
		s.tasks.Go(func() {
			defer close(landed)
			if after != nil {
				<-after
			}
			result := s.post(d, attempt)
			s.locked(func() { s.settle(envelope, result) })
		})
		return
	}
	if ahead != nil && !ahead.socket.retired {
		d.socket = ahead.socket
	} else {
		live := s.liveSockets()
		d.socket = live[rand.N(len(live))]
	}
	d.socket.pending++
	d.socket.send(encode(object{
		"type": d.kind, "envelope_id": envelope, "payload": rawJSON(d.payload),
		"accepts_response_payload": d.kind != kindEvent, "retry_attempt": d.attempt,
	}))
	d.timer = time.AfterFunc(s.ackWindow, func() { s.locked(func() { s.settle(envelope, ack{}) }) })
}

// settle ends one attempt. An envelope that is already settled, as for a late acknowledgement, is ignored.
func (s *Server) settle(envelope string, result ack) {
	d := s.flights[envelope]
	if d == nil {
		return
	}
	delete(s.flights, envelope)
	if s.lanes[d.lane] = slices.DeleteFunc(s.lanes[d.lane], func(other *delivery) bool { return other == d }); len(s.lanes[d.lane]) == 0 {
		delete(s.lanes, d.lane)
	}
	if d.socket != nil {
		d.timer.Stop()
		d.socket.pending--
		d.socket.wake()
	}
	switch {
	case d.result != nil:
		d.result <- result
	case !result.ok:
		d.attempt++
		s.enqueue(d)
	}
	s.pump()
}

// outcome waits for the end of a delivery that is sent only once.
func (s *Server) outcome(d *delivery) ack {
	patience := time.After(chattest.Patience)
	for {
		select {
		case result := <-d.result:
			return result
		case <-s.ctx.Done():
			return ack{}
		case <-patience:
			s.locked(func() {
				if i := slices.Index(s.backlog, d); i >= 0 {
					s.backlog = slices.Delete(s.backlog, i, i+1)
					d.result <- ack{}
				}
			})
		}
	}
}

// post makes one attempt over HTTP. Like a load balancer, it looks for an address that listens.
func (s *Server) post(d *delivery, attempt int) ack {
	rest := func() {
		select {
		case <-time.After(httpPause * time.Duration(min(attempt+1, 10))):
		case <-s.ctx.Done():
		}
	}
	for deadline := time.Now().Add(chattest.Patience); time.Now().Before(deadline) && s.ctx.Err() == nil; rest() {
		s.mu.Lock()
		urls, turn, window := s.urls, s.turn, s.ackWindow
		s.turn++
		if d.onSend != nil {
			d.onSend()
		}
		s.mu.Unlock()
		for i := range urls {
			result, err := s.postTo(urls[(turn+i)%len(urls)], d, attempt, window)
			if errors.Is(err, syscall.ECONNREFUSED) {
				continue
			}
			if !result.ok && d.kind == kindEvent {
				rest()
			}
			return result
		}
	}
	return ack{}
}

func (s *Server) postTo(address string, d *delivery, attempt int, window time.Duration) (ack, error) {
	ctx, cancel := context.WithTimeout(s.ctx, window)
	defer cancel()
	body, contentType := d.httpBody()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		s.locked(func() { s.failf("cannot deliver to %q: %v", address, err) })
		return ack{}, err
	}
	request.Header = Sign(body, time.Now())
	request.Header.Set("Content-Type", contentType)
	if attempt > 0 {
		request.Header.Set("X-Slack-Retry-Num", strconv.Itoa(attempt))
	}
	response, err := s.client.Do(request)
	if err != nil {
		return ack{}, err
	}
	defer response.Body.Close()
	payload, err := io.ReadAll(response.Body)
	return ack{err == nil && response.StatusCode == http.StatusOK, payload}, err
}

func (d *delivery) httpBody() (body []byte, contentType string) {
	form := url.Values{}
	switch d.kind {
	case kindEvent:
		return d.payload, "application/json"
	case kindInteractive:
		form.Set("payload", string(d.payload))
	default:
		var fields map[string]string
		_ = json.Unmarshal(d.payload, &fields) // encoded by this package
		for name, value := range fields {
			form.Set(name, value)
		}
	}
	return []byte(form.Encode()), "application/x-www-form-urlencoded"
}

// Sign returns the headers with which Slack would send the body at that time.
func Sign(body []byte, at time.Time) http.Header {
	mac := hmac.New(sha256.New, []byte(SigningSecret))
	fmt.Fprintf(mac, "v0:%d:%s", at.Unix(), body)
	return http.Header{
		"X-Slack-Request-Timestamp": {strconv.FormatInt(at.Unix(), 10)},
		"X-Slack-Signature":         {fmt.Sprintf("v0=%x", mac.Sum(nil))},
	}
}
