package mcp

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"nodbot/approvals/tools"
)

// Catalog implements tools.Servers.
func (p *Pool) Catalog(ctx context.Context) tools.Catalog {
	members := p.currentMembers()
	for _, m := range members {
		m.seekTools()
	}
	for _, m := range members {
		m.awaitFirstAttempt(ctx)
	}
	return p.Known()
}

// seekTools starts a server that has no tools to offer. Nothing else would, as nobody can call them.
func (m *member) seekTools() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.server.Enabled && (m.listing == nil || m.refused) && !time.Now().Before(m.restUntil) {
		m.start()
	}
}

func (m *member) awaitFirstAttempt(ctx context.Context) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.unasked() {
		return
	}
	ctx, cancel := context.WithDeadline(ctx, m.firstAttempt.Add(m.pool.timing.catalogWait))
	defer cancel()
	for m.unasked() && !m.retired && ctx.Err() == nil {
		m.awaitChange(ctx)
	}
}

func (m *member) unasked() bool { return m.server.Enabled && m.listing == nil && m.failedAttempts == 0 }

// offer is a member's share of the catalog.
func (m *member) offer() (tools []tools.Tool, problems []string, asked bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case !m.server.Enabled:
		return nil, nil, true
	case m.unasked() && m.active:
		return nil, []string{"it is still starting; ask again in a moment"}, false
	case m.unasked():
		return nil, nil, false
	case m.listing == nil || m.refused:
		return nil, []string{m.lastError}, true
	}
	return m.listing.tools, slices.Clone(m.listing.problems), true
}

// Known implements tools.Servers.
func (p *Pool) Known() tools.Catalog {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.catalogStale.Swap(false) {
		next := merge(p.members)
		next.Version = p.catalog.Version
		if next.Version == 0 || !slices.EqualFunc(next.Tools, p.catalog.Tools, sameTool) {
			next.Version++
		}
		p.catalog = next
	}
	return p.catalog
}

func sameTool(a, b tools.Tool) bool {
	return a.Name == b.Name && a.Server == b.Server && bytes.Equal(a.Definition, b.Definition)
}

// merge leaves out both sides of a clash, since a rule for one would also let the other run.
func merge(members map[string]*member) tools.Catalog {
	catalog := tools.Catalog{Problems: map[string]string{}, Complete: true}
	problems, byAlias := map[string][]string{}, map[string][]tools.Tool{}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		tools, own, asked := members[name].offer()
		problems[name], catalog.Complete = own, catalog.Complete && asked
		for _, tool := range tools {
			byAlias[tool.Alias] = append(byAlias[tool.Alias], tool)
		}
	}
	for _, alias := range slices.Sorted(maps.Keys(byAlias)) {
		rivals := byAlias[alias]
		if len(rivals) == 1 {
			catalog.Tools = append(catalog.Tools, rivals[0])
			continue
		}
		for i, tool := range rivals {
			other := rivals[(i+1)%len(rivals)]
			problems[tool.Server] = append(problems[tool.Server], fmt.Sprintf(
				"%q of server %s and %q of server %s would both be called %s, so both are left out; rename a server or a tool",
				tool.LocalName, tool.Server, other.LocalName, other.Server, alias))
		}
	}
	slices.SortFunc(catalog.Tools, func(a, b tools.Tool) int { return strings.Compare(a.Name, b.Name) })
	for name, all := range problems {
		const shown = 3
		if len(all) > shown {
			all = append(all[:shown], fmt.Sprintf("and %d more", len(all)-shown))
		}
		if len(all) > 0 {
			catalog.Problems[name] = strings.Join(all, "; ")
		}
	}
	return catalog
}

const maxAlias = 64

var illegalInAlias = regexp.MustCompile(`^[^a-zA-Z_]|[^a-zA-Z0-9_-]`)

// aliasOf depends on the name alone, so it is the same on every replica and whatever other tools come and go.
func aliasOf(name string, reserved []string) string {
	legal := illegalInAlias.ReplaceAllString(name, "_")
	if legal == name && len(name) <= maxAlias && !slices.Contains(reserved, name) {
		return name
	}
	sum := sha256.Sum256([]byte(name))
	suffix := fmt.Sprintf("_%x", sum[:4])
	return legal[:min(len(legal), maxAlias-len(suffix))] + suffix
}
