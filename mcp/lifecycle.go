package mcp

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"nodbot/approvals/tools"
	"nodbot/store/waits"
)

const (
	// A connection that lasts this long, or serves a call, clears the failures before it.
	provenAfter = 30 * time.Second
	// relistGap bounds the work that a server can cause by announcing changes.
	relistGap = 250 * time.Millisecond
)

// run keeps the server connected until it is idle, rests, or the epoch ends.
func (m *member) run(epoch context.Context) {
	// Only the first connection counts as use, or a server that keeps hanging up would never be idle.
	for failures, grace := 0, m.idleTimeout(); epoch.Err() == nil; {
		c, err := m.dial(epoch)
		if err == nil {
			if err = m.serve(epoch, c, grace); err == nil {
				return
			}
			grace = 0
		}
		if failures++; c != nil && (c.served.Load() || time.Since(c.opened) > provenAfter) {
			failures = 0
		}
		if !m.recordFailure(epoch, err, failures, c == nil) {
			return
		}
		if failures > 0 {
			waits.Sleep(epoch, m.pool.timing.delay(failures))
		}
	}
}

// serve offers the connection to callers, for grace at least, and closes it in the end. It returns nil if that was for idleness.
func (m *member) serve(epoch context.Context, c *connection, grace time.Duration) error {
	defer c.close()
	m.remember(c.life, c.listing.Load())

	m.mu.Lock()
	if epoch.Err() == nil {
		m.conn, m.state, m.transport, m.protocol = c, tools.ServerConnected, c.transport, c.client.ProtocolVersion()
		m.listing, m.refused, m.told = c.listing.Load(), false, Notice{}
		m.postponeIdle(time.Now().Add(grace))
		m.announce()
	}
	needed := time.Until(m.idleAfter)
	m.mu.Unlock()
	m.log.Info("MCP server connected", "transport", c.transport, "protocol", c.client.ProtocolVersion())

	heartbeat, idle := time.NewTicker(m.server.HeartbeatInterval), time.NewTimer(needed)
	defer heartbeat.Stop()
	defer idle.Stop()
	for {
		select {
		case <-c.life.Done():
			return context.Cause(c.life)
		case <-c.listChanged:
			_ = c.refresh(c.life, time.Time{}) // a failure ends c.life
			waits.Sleep(c.life, relistGap)
		case <-heartbeat.C:
			if !c.busy() { // many servers do one thing at a time
				_ = c.refresh(c.life, time.Now())
			}
		case <-idle.C:
			left := m.stopIfIdle(c)
			if left <= 0 {
				return nil
			}
			idle.Reset(left)
		}
	}
}

// stopIfIdle takes the connection out of service, or returns how long it is still needed.
func (m *member) stopIfIdle(c *connection) time.Duration {
	m.mu.Lock()
	defer m.mu.Unlock()
	held := min(m.heldFor(), m.server.IdleTimeout) // a card may end before its time
	if m.slots.taken > 0 {
		return m.server.IdleTimeout
	}
	left := max(time.Until(m.idleAfter), held)
	if left <= 0 && m.conn == c {
		m.conn, m.active, m.state = nil, false, tools.ServerIdle
		m.announce()
	}
	return left
}

// recordFailure notes a failed attempt or a lost connection, and reports whether to try again.
func (m *member) recordFailure(epoch context.Context, err error, failures int, attempt bool) (again bool) {
	reason, name := m.reason(err), m.server.Name
	var notice Notice

	m.mu.Lock()
	if epoch.Err() != nil || m.retired {
		m.mu.Unlock()
		return false
	}
	m.conn, m.lastError = nil, reason
	if attempt {
		m.failedAttempts++
	}
	switch {
	case isRefusal(err):
		m.state, m.refused, m.restUntil = tools.ServerUnauthorized, true, time.Now().Add(2*m.pool.timing.maxDelay)
		notice = Notice{Server: name, ForOwner: true, Text: fmt.Sprintf("The tools of server %s are off: %s", name, reason)}
	case failures > m.server.ReconnectMaxRetries:
		m.state, m.restUntil = tools.ServerResting, time.Now().Add(m.pool.timing.delay(failures))
		notice = Notice{Server: name, Text: fmt.Sprintf(
			"Server %s is not working: %s\nIt rests until the next request, or /mcp reconnect %s.", name, reason, name)}
	default:
		m.state, again = tools.ServerRetrying, true
	}
	m.active = again
	news := !again && (m.told.Text == "" || m.told.ForOwner != notice.ForOwner)
	if news {
		m.told = notice
	}
	m.announce()
	m.mu.Unlock()

	m.log.Warn("MCP server failed", "error", reason, "retrying", again)
	if news {
		m.pool.work.Go(func() { m.pool.options.OnNotice(notice) }) // the next start must not wait for a chat
	}
	return again
}

// reason adds a command's last words, which often are the real cause.
func (m *member) reason(err error) string {
	reason := m.secrets.brief(err.Error())
	if last := m.secrets.ending(m.output.String(), 300); last != "" && !errors.Is(err, errClosed) {
		reason += "; its last output: " + strings.Join(strings.Fields(last), " ")
	}
	if why := m.explainRefusal(m.output.String()); why != "" && !errors.Is(err, errClosed) {
		reason += "; " + why
	}
	return reason
}
