package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"nodbot/approvals/tools"
	"nodbot/mcp/files"
	"nodbot/store"
)

// Options configure a Pool. Each may be left out. The functions are called from
// any goroutine, and must not close the pool.
type Options struct {
	Servers []Server
	// Store remembers catalogs and holds OAuth tokens.
	Store *store.Store
	// Reserved are names that no tool may have as its alias.
	Reserved []string
	OnNotice func(Notice)
	// OnSecret gets each credential, configured or new, before it is first used.
	OnSecret func(string)
	// Scrub removes secrets from errors and stderr.
	Scrub func(string) string
	// Filter gives a built-in server its filter, by the server's name.
	Filter func(server string) files.Filter
	// Version is nodbot's, as servers are told it.
	Version string
	Log     *slog.Logger
}

func (o Options) withDefaults() Options {
	o.Log = cmp.Or(o.Log, slog.Default())
	o.Version = cmp.Or(o.Version, "dev")
	if o.OnNotice == nil {
		o.OnNotice = func(Notice) {}
	}
	if o.OnSecret == nil {
		o.OnSecret = func(string) {}
	}
	if o.Scrub == nil {
		o.Scrub = func(text string) string { return text }
	}
	return o
}

// Notice is news of a server that people need. It comes once for each outage.
type Notice struct {
	Server string
	Text   string // plain, complete and scrubbed
	// ForOwner means that only an owner can put it right.
	ForOwner bool
}

// Pool holds the connections to all configured servers.
type Pool struct {
	options Options
	timing  timing
	life    context.Context
	cancel  context.CancelCauseFunc
	work    sync.WaitGroup

	placeholders placeholders

	reloading    sync.Mutex
	catalogStale atomic.Bool
	changes      chan struct{}

	mu      sync.Mutex         // taken before any member's
	members map[string]*member // replaced, never changed
	catalog tools.Catalog
}

var _ tools.Servers = (*Pool)(nil)

// timing holds the waits that are not settings.
type timing struct {
	catalogWait time.Duration // for a server's first attempt
	firstDelay  time.Duration // between attempts; it doubles
	maxDelay    time.Duration
}

var defaultTiming = timing{catalogWait: 15 * time.Second, firstDelay: time.Second, maxDelay: 30 * time.Second}

func (t timing) delay(failures int) time.Duration {
	return min(t.firstDelay<<min(failures-1, 16), t.maxDelay)
}

var errClosed = errors.New("nodbot is stopping")

// New reads the remembered catalogs. It starts no command and opens no connection.
func New(options Options) *Pool {
	return newTimed(options, defaultTiming)
}

func newTimed(options Options, t timing) *Pool {
	p := &Pool{options: options.withDefaults(), timing: t, changes: make(chan struct{}, 1)}
	p.life, p.cancel = context.WithCancelCause(context.Background())
	p.Reload(options.Servers)
	if options.Store != nil {
		p.work.Go(p.followStore)
	}
	return p
}

// Reload replaces the servers. An unchanged one keeps its connection. A changed
// or removed one takes no new calls, finishes those that run, and stops.
func (p *Pool) Reload(servers []Server) {
	p.reloading.Lock()
	defer p.reloading.Unlock()
	if p.life.Err() != nil {
		return
	}
	ctx, cancel := context.WithTimeout(p.life, storeLimit)
	defer cancel()

	before, after := p.currentMembers(), map[string]*member{}
	for _, server := range servers {
		server = server.withDefaults()
		m := before[server.Name]
		if m == nil || !reflect.DeepEqual(m.server, server) {
			m = newMember(p, server)
			m.recall(ctx)
		}
		after[server.Name] = m
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	for name, old := range before {
		if successor := after[name]; successor != old {
			stopping := old.retire()
			if successor != nil && stopping != nil {
				successor.stopped = stopping // the old process may hold a port or a lock
			}
		}
	}
	p.members = after
	p.catalogStale.Store(true)
}

// Changes wakes its one reader whenever Known may have changed other than by a Reload.
func (p *Pool) Changes() <-chan struct{} { return p.changes }

// Close cancels running calls, and returns when every server has stopped.
func (p *Pool) Close() {
	p.cancel(errClosed)
	p.reloading.Lock()
	defer p.reloading.Unlock()
	for _, m := range p.currentMembers() {
		m.retire()
	}
	p.work.Wait()
	p.placeholders.remove()
}

func (p *Pool) currentMembers() map[string]*member {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.members
}

func (p *Pool) enabledMember(name string) (*member, error) {
	switch m := p.currentMembers()[name]; {
	case p.life.Err() != nil:
		return nil, errClosed
	case m == nil:
		return nil, fmt.Errorf("there is no server %q; /mcp servers lists them", name)
	case !m.server.Enabled:
		return nil, fmt.Errorf("server %s is disabled; set enabled: true for it in the config", name)
	default:
		return m, nil
	}
}

// Reserve implements tools.Servers. Where a server is failing, it waits for
// one more attempt and then reports why that failed.
func (p *Pool) Reserve(ctx context.Context, server, session string, urgent bool, queued func()) (tools.Slot, error) {
	m, err := p.enabledMember(server)
	if err != nil {
		return nil, err
	}
	if queued != nil {
		queued = sync.OnceFunc(queued)
	}
	for {
		s, err := m.reserveFor(ctx, session, urgent, queued)
		if err == nil {
			return s, nil
		}
		// A reload that leaves calls going to the same place costs no waiting call its turn.
		successor, _ := p.enabledMember(server)
		if successor == nil || successor == m || successor.identity != m.identity {
			return nil, m.explain("server "+server+" is not available", err)
		}
		m = successor
	}
}

// TryReserve implements tools.Servers.
func (p *Pool) TryReserve(server string) tools.Slot {
	if m, err := p.enabledMember(server); err == nil && !m.server.PerSession {
		return m.tryReserve()
	}
	return nil
}

// KeepAlive implements tools.Servers.
func (p *Pool) KeepAlive(server, session, call string, until time.Time) {
	if m, err := p.enabledMember(server); err == nil {
		m.keepAliveFor(session, call, until)
	}
}

// Reconnect implements tools.Servers. Calls that are running end as unknown.
func (p *Pool) Reconnect(ctx context.Context, server string) error {
	m, err := p.enabledMember(server)
	if err != nil {
		return err
	}
	m.reset()
	if _, err := m.connection(ctx); err != nil {
		return m.explain("server "+server+" did not connect", err)
	}
	return nil
}

// Status implements tools.Servers.
func (p *Pool) Status() []tools.ServerStatus {
	members := p.currentMembers()
	var all []tools.ServerStatus
	for _, name := range slices.Sorted(maps.Keys(members)) {
		all = append(all, members[name].status())
	}
	return all
}
