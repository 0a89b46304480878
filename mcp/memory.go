package mcp

import (
	"context"
	"time"

	"nodbot/approvals/tools"
	"nodbot/store"
	"nodbot/store/waits"
)

const (
	storeLimit = 5 * time.Second
	// storeTopic tells every replica that a catalog or a login has changed.
	storeTopic = "mcp"
)

// rememberedCatalogs has one row a name, so that a changed server leaves no old
// row behind, and two that differ only in their credentials do not share one.
const rememberedCatalogs store.Table[rememberedCatalog] = "mcp/catalog/"

type rememberedCatalog struct {
	Identity    string   `json:"identity"`
	Definitions []string `json:"definitions"`
}

// recall learns a server's tools without starting it, unless a connection knows better or soon will.
func (m *member) recall(ctx context.Context) {
	m.mu.Lock()
	before, connected := m.listing, m.conn != nil || m.state == tools.ServerStarting
	m.mu.Unlock()
	if !m.server.Enabled || connected {
		return
	}
	definitions, found := m.rememberedDefinitions(ctx)
	if !found || before.holds(definitions) {
		return
	}
	recalled := m.newListing(definitions)
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.listing == before && m.conn == nil && m.state != tools.ServerStarting {
		m.listing = recalled
		m.announce()
	}
}

func (m *member) rememberedDefinitions(ctx context.Context) ([]string, bool) {
	if m.server.Transport == BuiltIn {
		// Asking costs nothing, and a stored list would be stale after an upgrade.
		c, err := m.dial(ctx)
		if err != nil {
			return nil, false // its first attempt reports why
		}
		defer c.close()
		return c.listing.Load().definitions, true
	}
	if m.pool.options.Store == nil {
		return nil, false
	}
	var row rememberedCatalog
	err := m.pool.options.Store.View(ctx, func(tx *store.Tx) error {
		row, _ = rememberedCatalogs.Get(tx, m.server.Name)
		return nil
	})
	if err != nil && m.pool.life.Err() == nil {
		m.log.Warn("cannot read the remembered tool list", "error", err)
	}
	// With no tool to call, nothing would ever start the server to see whether that has been put right.
	return row.Definitions, err == nil && row.Identity == m.identity && len(row.Definitions) > 0
}

// takeListing makes a connection's new listing the one on offer.
func (m *member) takeListing(ctx context.Context, l *listing) {
	m.remember(ctx, l)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.listing = l
	m.announce()
}

// remember stores a listing for the next start and for other replicas.
func (m *member) remember(ctx context.Context, l *listing) {
	if m.parent != nil {
		m.parent.takeListing(ctx, l)
		return
	}
	m.mu.Lock()
	skip := m.listing.holds(l.definitions) || m.retired
	m.mu.Unlock()
	if skip {
		return
	}
	if s := m.pool.options.Store; s != nil && m.server.Transport != BuiltIn {
		ctx, cancel := context.WithTimeout(ctx, storeLimit)
		defer cancel()
		err := s.Update(ctx, func(tx *store.Tx) error {
			rememberedCatalogs.Put(tx, m.server.Name, rememberedCatalog{Identity: m.identity, Definitions: l.definitions})
			tx.Notify(storeTopic)
			return nil
		})
		if err != nil {
			m.log.Warn("cannot remember the tool list", "error", err)
		}
	}
}

// followStore picks up what other replicas and `nodbot login` have written.
func (p *Pool) followStore() {
	news := make(chan struct{}, 1)
	p.work.Go(func() {
		p.options.Store.Watch(p.life, func(topic string) {
			if topic == storeTopic || topic == "" {
				waits.Signal(news)
			}
		})
	})
	for {
		select {
		case <-p.life.Done():
			return
		case <-news:
		}
		ctx, cancel := context.WithTimeout(p.life, storeLimit)
		for _, m := range p.currentMembers() {
			if m.server.Enabled && m.server.Transport != BuiltIn {
				m.recall(ctx)
				m.retryAfterLogin(ctx)
			}
		}
		cancel()
	}
}

func (m *member) retryAfterLogin(ctx context.Context) {
	m.mu.Lock()
	refused := m.refused
	m.mu.Unlock()
	if refused && m.credentials.loadLogin(ctx) {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.start()
	}
}
