package mcp

import (
	"cmp"
	"container/list"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"nodbot/approvals/tools"
	"nodbot/mcp/internal/wire"
)

// trustListingFor is how old a tool list may be for a call that is not urgent.
const trustListingFor = 2 * time.Second

// slots hands out a server's concurrent calls. Its member's mu guards it.
type slots struct {
	limit, taken   int
	urgent, others list.List // of chan bool: whether the waiter got a slot
}

func (s *slots) waiting() int { return s.urgent.Len() + s.others.Len() }

func (s *slots) next() chan bool {
	for _, line := range []*list.List{&s.urgent, &s.others} {
		if first := line.Front(); first != nil {
			return line.Remove(first).(chan bool)
		}
	}
	return nil
}

func (s *slots) dismiss() {
	for s.waiting() > 0 {
		s.next() <- false
	}
}

func (m *member) takeSlot(ctx context.Context, urgent bool, queued func()) error {
	m.mu.Lock()
	if m.slots.taken < m.slots.limit {
		m.slots.taken++
		m.mu.Unlock()
		return nil
	}
	if m.retired {
		m.mu.Unlock()
		return errRetired
	}
	line, turn := &m.slots.others, make(chan bool, 1)
	if urgent {
		line = &m.slots.urgent
	}
	place := line.PushBack(turn)
	m.mu.Unlock()
	if queued != nil {
		queued()
	}

	select {
	case granted := <-turn:
		if !granted {
			return errRetired
		}
		return nil
	case <-ctx.Done():
	}
	m.mu.Lock()
	line.Remove(place)
	m.mu.Unlock()
	if len(turn) > 0 && <-turn {
		m.releaseSlot()
	}
	return context.Cause(ctx)
}

func (m *member) releaseSlot() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.postponeIdle(time.Now().Add(m.server.IdleTimeout))
	if turn := m.slots.next(); turn != nil {
		turn <- true
	} else if m.slots.taken--; m.slots.taken == 0 && m.retired {
		m.endEpoch(errRetired)
	}
}

func (m *member) reserve(ctx context.Context, urgent bool, queued func()) (*slot, error) {
	// Connect before queueing, so that one failed attempt answers all who wait.
	if _, err := m.connection(ctx); err != nil {
		return nil, err
	}
	if err := m.takeSlot(ctx, urgent, queued); err != nil {
		return nil, err
	}
	c, err := m.checkedConnection(ctx, urgent)
	if err != nil {
		m.releaseSlot()
		return nil, err
	}
	return &slot{member: m, conn: c}, nil
}

func (m *member) tryReserve() tools.Slot {
	m.mu.Lock()
	c := m.conn
	m.mu.Unlock()
	if c == nil || !c.listedSince(c.trustedSince(time.Now())) {
		return nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.retired || m.slots.taken >= m.slots.limit {
		return nil
	}
	m.slots.taken++
	return &slot{member: m, conn: c}
}

// trustedSince is the time after which a tool list is new enough for a call that is not urgent.
func (c *connection) trustedSince(now time.Time) time.Time {
	if c.transport == BuiltIn || c.busy() {
		return time.Time{}
	}
	return now.Add(-trustListingFor)
}

// checkedConnection asks for the tool list first. That finds a dead connection
// while nothing is at stake, and a definition that changed without a word.
func (m *member) checkedConnection(ctx context.Context, urgent bool) (*connection, error) {
	asked := time.Now()
	for retried := false; ; retried = true {
		c, err := m.connection(ctx)
		if err != nil {
			return nil, err
		}
		since := asked
		if !urgent || c.transport == BuiltIn {
			since = c.trustedSince(asked)
		}
		if err = c.refresh(ctx, since); err == nil {
			return c, nil
		}
		if retried || isRefusal(err) {
			return nil, err
		}
	}
}

type slot struct {
	member  *member
	conn    *connection
	release sync.Once
	leave   func() // its session, if it has one
}

func (s *slot) Tool(name string) (tools.Tool, bool) { return s.conn.listing.Load().find(name) }

func (s *slot) Release() {
	s.release.Do(func() {
		if s.member.releaseSlot(); s.leave != nil {
			s.leave()
		}
	})
}

func (s *slot) Call(ctx context.Context, tool tools.Tool, arguments json.RawMessage, opts tools.CallOptions) (tools.Result, error) {
	m := s.member
	opts.Timeout = cmp.Or(opts.Timeout, m.server.RequestTimeout)
	result, err := s.conn.call(ctx, tool, arguments, opts)
	if errors.Is(err, tools.ErrNotSent) && s.conn.life.Err() != nil && !isRefusal(err) && ctx.Err() == nil {
		// The connection was gone before the server could act, so another may carry the call.
		if err = s.moveOn(ctx, tool); err == nil {
			result, err = s.conn.call(ctx, tool, arguments, opts)
		}
	}
	switch {
	case errors.Is(err, tools.ErrNotSent):
		return result, m.explain("server "+m.server.Name+" did not take the call", err)
	case err != nil:
		return result, m.explain("server "+m.server.Name+" gave no result", err)
	}
	return result, nil
}

// moveOn takes a new connection, provided that the tool there is the one that was allowed.
func (s *slot) moveOn(ctx context.Context, tool tools.Tool) error {
	c, err := s.member.connection(ctx)
	if err != nil {
		return wire.NotSent(err)
	}
	s.conn = c
	if now, ok := s.Tool(tool.Name); !ok || now.Hash != tool.Hash {
		return wire.NotSent(fmt.Errorf("it restarted, and %s has changed or gone; ask again", tool.Name))
	}
	return nil
}
