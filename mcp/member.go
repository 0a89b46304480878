package mcp

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"nodbot/approvals/tools"
)

// member is one server of the pool, under settings that never change.
type member struct {
	pool        *Pool
	server      Server
	identity    string
	log         *slog.Logger
	secrets     *secrets
	credentials *credentials
	output      tail
	parent      *member // of one conversation's own member; its mu is taken first

	mu      sync.Mutex
	changed chan struct{} // closed and replaced by announce
	// epoch ends on a reconnect or a stop, and all that began under it ends too.
	epoch    context.Context
	endEpoch context.CancelCauseFunc
	active   bool            // a goroutine is keeping it connected
	stopped  <-chan struct{} // closed when the latest such goroutine has cleaned up
	retired  bool

	state     tools.ServerState
	conn      *connection
	listing   *listing
	transport Transport // the one that worked
	protocol  string

	firstAttempt   time.Time
	failedAttempts int // ever
	lastError      string
	refused        bool // it wants other credentials, so its tools are not on offer
	restUntil      time.Time
	told           Notice

	slots     slots
	idleAfter time.Time
	held      map[string]time.Time // by the calls whose cards wait, until then
	sessions  map[string]*session
}

var errRetired = errors.New("its settings were changed or removed")

func newMember(p *Pool, server Server) *member {
	never := make(chan struct{})
	close(never)
	m := &member{
		pool: p, server: server, identity: server.Identity(), log: p.options.Log.With("server", server.Name),
		secrets: newSecrets(server, p.options), changed: make(chan struct{}), stopped: never,
		state: tools.ServerIdle, transport: server.Transport, slots: slots{limit: server.ConcurrentCalls},
		held: map[string]time.Time{}, sessions: map[string]*session{},
	}
	m.credentials = newCredentials(m)
	m.epoch, m.endEpoch = context.WithCancelCause(p.life)
	if !server.Enabled {
		m.state = tools.ServerDisabled
	}
	return m
}

// announce wakes whoever waits for a change. It needs mu.
func (m *member) announce() {
	m.pool.catalogStale.Store(true)
	select {
	case m.pool.changes <- struct{}{}:
	default:
	}
	close(m.changed)
	m.changed = make(chan struct{})
}

// awaitChange needs mu, and lets go of it meanwhile.
func (m *member) awaitChange(ctx context.Context) {
	changed := m.changed
	m.mu.Unlock()
	defer m.mu.Lock()
	select {
	case <-changed:
	case <-ctx.Done():
	}
}

// start has the server connected, unless that is in hand. It needs mu.
func (m *member) start() {
	if m.active || m.retired {
		return
	}
	if m.firstAttempt.IsZero() {
		m.firstAttempt = time.Now()
	}
	epoch, previous, stopped := m.epoch, m.stopped, make(chan struct{})
	m.active, m.stopped, m.state = true, stopped, tools.ServerStarting
	m.announce()
	m.pool.work.Go(func() {
		defer close(stopped)
		<-previous
		m.run(epoch)
	})
}

// connection returns the live connection, or else the outcome of the next attempt.
func (m *member) connection(ctx context.Context) (*connection, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for failed := m.failedAttempts; ; m.awaitChange(ctx) {
		switch {
		case m.pool.life.Err() != nil:
			return nil, errClosed
		case m.retired:
			return nil, errRetired
		case ctx.Err() != nil:
			return nil, context.Cause(ctx)
		case m.conn != nil && m.conn.life.Err() == nil:
			m.postponeIdle(time.Now().Add(m.idleTimeout()))
			return m.conn, nil
		case m.failedAttempts > failed:
			return nil, errors.New(m.lastError)
		}
		m.start()
	}
}

func (m *member) idleTimeout() time.Duration {
	if m.server.PerSession && m.parent == nil {
		return listerGrace
	}
	return m.server.IdleTimeout
}

// postponeIdle needs mu.
func (m *member) postponeIdle(until time.Time) {
	if until.After(m.idleAfter) {
		m.idleAfter = until
	}
}

func (m *member) keepAlive(call string, until time.Time) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if delete(m.held, call); m.active && !until.IsZero() {
		m.held[call] = until
	}
}

// heldFor is how long the cards that wait may still need it. It needs mu.
func (m *member) heldFor() (longest time.Duration) {
	for call, until := range m.held {
		if longest = max(longest, time.Until(until)); time.Until(until) <= 0 {
			delete(m.held, call) // it ended on another replica
		}
	}
	return longest
}

func (m *member) isHeld() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.heldFor() > 0
}

// reset drops the connection, and starts again from the first delay.
func (m *member) reset() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.retired {
		m.endEpoch(errors.New("it was reconnected"))
		m.stopped = m.endSessions(m.stopped)
		m.epoch, m.endEpoch = context.WithCancelCause(m.pool.life)
		m.active, m.conn, m.lastError = false, nil, ""
		m.start()
	}
}

// retire stops the server once no call runs. If that is now, the channel tells when it is gone.
func (m *member) retire() <-chan struct{} {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.retired = true
	m.stopped = m.endSessions(m.stopped)
	m.slots.dismiss()
	m.announce()
	if m.slots.taken > 0 {
		return nil
	}
	m.endEpoch(errRetired)
	return m.stopped
}

func (m *member) status() tools.ServerStatus {
	stderr := m.secrets.ending(m.output.String(), maxStderr)
	m.mu.Lock()
	defer m.mu.Unlock()
	status := tools.ServerStatus{
		Name: m.server.Name, Transport: string(m.transport), State: m.state, Protocol: m.protocol,
		Running: m.slots.taken, Queued: m.slots.waiting(), Full: m.slots.taken >= m.slots.limit,
		LastError: m.lastError, Stderr: stderr,
	}
	m.addSessions(&status)
	if m.transport == HTTPOrSSE {
		status.Transport = string(HTTP)
	}
	if m.listing != nil && !m.refused {
		status.Tools = len(m.listing.tools)
	}
	return status
}

// explain is the one way by which an error leaves the package, scrubbed and short.
func (m *member) explain(what string, cause error) error {
	return &scrubbedError{text: what + ": " + m.secrets.brief(cause.Error()), cause: cause}
}
