package gateway

import (
	"bytes"
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// heartbeat is how often a request that stays open shows that it lives.
const heartbeat = 15 * time.Second

// reply is the body of one HTTP response: plain JSON, unless something has to
// be said before the answer, which makes it a stream of events.
type reply struct {
	w         http.ResponseWriter
	mayStream bool

	mu        sync.Mutex
	streaming bool
	closed    bool
}

func newReply(w http.ResponseWriter, r *request) *reply {
	return &reply{w: w, mayStream: slices.ContainsFunc(r.Header.Values("Accept"), func(accepted string) bool {
		return strings.Contains(strings.ToLower(accepted), "text/event-stream")
	})}
}

// send writes one event or, with no message, a comment. It reports whether the client is still there.
func (r *reply) send(message json.RawMessage) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.mayStream && !r.closed && r.write(message)
}

func (r *reply) write(message json.RawMessage) bool {
	if !r.streaming {
		r.streaming = true
		r.w.Header().Set("Content-Type", "text/event-stream")
		r.w.Header().Set("Cache-Control", "no-store")
		r.w.Header().Set("X-Accel-Buffering", "no") // or nginx holds events back
	}
	event := []byte(": open\n\n")
	if message != nil {
		// In JSON, a raw line break can only be white space.
		line := bytes.ReplaceAll(bytes.ReplaceAll(message, []byte("\n"), []byte(" ")), []byte("\r"), []byte(" "))
		event = slices.Concat([]byte("event: message\ndata: "), line, []byte("\n\n"))
	}
	defer limitWrite(r.w)()
	_, err := r.w.Write(event)
	return err == nil && http.NewResponseController(r.w).Flush() == nil
}

func (r *reply) finish(answer response) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.closed = true
	switch {
	case r.streaming && answer.body != nil:
		r.write(answer.body)
	case r.streaming:
	case answer.body == nil:
		r.w.WriteHeader(http.StatusAccepted)
	default:
		writeJSON(r.w, answer.status, answer.body)
	}
}

func (r *reply) close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.closed = true
}

// progress tells a client how its call stands: when that changes, and at each
// heartbeat. A call that ends quickly with nothing to report sends nothing.
type progress struct {
	out   *reply
	token json.RawMessage
	news  atomic.Pointer[string]
	timer *time.Timer

	mu      sync.Mutex
	sent    int
	stopped bool
}

func newProgress(out *reply, token json.RawMessage) *progress {
	p := &progress{out: out, token: token}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.timer = time.AfterFunc(heartbeat, p.send)
	return p
}

// report never blocks, so a slow client cannot hold up a server's connection.
func (p *progress) report(news string) {
	if old := p.news.Swap(&news); old == nil || *old != news {
		p.timer.Reset(0)
	}
}

func (p *progress) send() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stopped {
		return
	}
	p.timer.Reset(heartbeat)
	if !isID(p.token) {
		p.out.send(nil)
		return
	}
	news := "Running"
	if latest := p.news.Load(); latest != nil {
		news = *latest
	}
	p.sent++
	p.out.send(notification("notifications/progress", object{
		{"progressToken", p.token}, {"progress", json.RawMessage(strconv.Itoa(p.sent))}, {"message", encode(news)},
	}))
}

func (p *progress) stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stopped = true
	p.timer.Stop()
}
