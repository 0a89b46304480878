package mcp

import (
	"context"
	"fmt"
	"sync"
	"time"

	"nodbot/approvals/tools"
)

const (
	maxSessions = 8 // of one per_session server
	// listerGrace is how long the connection stays that only lists a per_session server's tools.
	listerGrace = time.Second
)

// session is one conversation's own member of a per_session server. Its parent's mu guards it.
type session struct {
	*member
	users    int
	lastUsed time.Time
}

// reserveFor is reserve, on the conversation's own connection if it has one.
func (m *member) reserveFor(ctx context.Context, id string, urgent bool, queued func()) (*slot, error) {
	if !m.server.PerSession {
		return m.reserve(ctx, urgent, queued)
	}
	own, err := m.enterSession(id)
	if err != nil {
		return nil, err
	}
	leave := func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		own.users, own.lastUsed = own.users-1, time.Now()
	}
	s, err := own.reserve(ctx, urgent, queued)
	if err != nil {
		leave()
		return nil, err
	}
	s.leave = leave
	return s, nil
}

func (m *member) enterSession(id string) (*session, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.retired {
		return nil, errRetired
	}
	if m.sessions[id] == nil {
		own := newMember(m.pool, m.server)
		if own.parent = m; len(m.sessions) >= maxSessions {
			oldest, found := m.leastUsedSession()
			if !found {
				return nil, fmt.Errorf("%d conversations are using it, which is the limit; ask again when one has finished", maxSessions)
			}
			if stopping := m.sessions[oldest].retire(); stopping != nil {
				own.stopped = stopping // so the limit holds at every instant
			}
			delete(m.sessions, oldest)
		}
		m.sessions[id] = &session{member: own}
	}
	m.sessions[id].users++
	return m.sessions[id], nil
}

// leastUsedSession finds the one to end when room is needed. It needs mu.
func (m *member) leastUsedSession() (id string, found bool) {
	for other, s := range m.sessions {
		if s.users == 0 && !s.isHeld() && (!found || s.lastUsed.Before(m.sessions[id].lastUsed)) {
			id, found = other, true
		}
	}
	return id, found
}

// keepAliveFor needs no session to exist: one that has not begun has no state to keep.
func (m *member) keepAliveFor(id, call string, until time.Time) {
	if !m.server.PerSession {
		m.keepAlive(call, until)
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if s := m.sessions[id]; s != nil {
		s.keepAlive(call, until)
	}
}

// endSessions stops each once no call runs on it. The channel tells when those are gone that could stop now. It needs mu.
func (m *member) endSessions(also <-chan struct{}) <-chan struct{} {
	if len(m.sessions) == 0 {
		return also
	}
	var stopping sync.WaitGroup
	for _, s := range m.sessions {
		if stopped := s.retire(); stopped != nil {
			stopping.Go(func() { <-stopped })
		}
	}
	clear(m.sessions)
	gone := make(chan struct{})
	m.pool.work.Go(func() {
		<-also
		stopping.Wait()
		close(gone)
	})
	return gone
}

// addSessions makes a status tell of them all. It needs mu.
func (m *member) addSessions(status *tools.ServerStatus) {
	var latest time.Time
	for _, s := range m.sessions {
		own := s.status()
		status.Running, status.Queued = status.Running+own.Running, status.Queued+own.Queued
		if own.State != tools.ServerIdle && !s.lastUsed.Before(latest) {
			latest = s.lastUsed
			status.State, status.Protocol, status.LastError, status.Stderr = own.State, own.Protocol, own.LastError, own.Stderr
		}
	}
}
