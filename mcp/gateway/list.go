package gateway

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"nodbot/approvals/calls"
	"nodbot/approvals/tools"
	"nodbot/store"
)

const (
	// lookEvery is how often a listening client's tools are looked at. They change with
	// the clock, the config, the servers and other replicas, and looking covers them all.
	lookEvery = time.Second
	// A client opens its stream within this time of its handshake, unless it is coming back.
	firstStreamWithin = 5 * time.Second

	listChanged = "notifications/tools/list_changed"
)

// offer is the tools that the client may use now.
func (g *Gateway) offer(tx *store.Tx, client calls.Caller) []tools.Tool {
	tools, _ := g.gate.Offer(tx, client, "")
	if tool, own := g.agentTool(client.Session); own && g.gate.Explain(tx, client, tool, nil).Usable() {
		tools = append(tools, tool)
	}
	return tools
}

func (g *Gateway) listTools(r *request, m *message) response {
	g.gate.Servers.Catalog(r.Context())
	var tools []tools.Tool
	// An update, since a definition is pinned when it is first seen.
	err := g.store.Update(r.Context(), func(tx *store.Tx) error {
		tools = g.offer(tx, r.caller)
		return nil
	})
	if err != nil {
		return m.fail(failure(mcp.INTERNAL_ERROR, "%s", g.storeFault(r, err)))
	}
	definitions := make([]json.RawMessage, len(tools))
	for i, tool := range tools {
		definitions[i] = served(tool, m.modern())
	}
	result := object{{"tools", array(definitions)}}
	if m.modern() {
		result = append(result, uncached...)
	}
	return m.answer(result.json())
}

// listenToSession serves the older revisions' stream. Nothing remembers what a
// client that comes back has missed, so it is told to list its tools again.
func (g *Gateway) listenToSession(r *request, out *reply) {
	var first json.RawMessage
	if began, known := r.sessionBegan(); known && (began.UnixMilli() < g.started.UnixMilli() || g.store.Now().Sub(began) > firstStreamWithin) {
		first = notification(listChanged, nil)
	}
	g.listen(r, out, first, notification(listChanged, nil))
}

func (g *Gateway) subscribe(r *request, out *reply, m *message) response {
	if !out.mayStream {
		return m.fail(failure(mcp.INVALID_REQUEST, "a subscription is a stream; send Accept: text/event-stream"))
	}
	tag := member{"_meta", object{{mcp.MetaKeySubscriptionID, m.ID}}.json()}
	granted := mcp.SubscriptionFilter{ToolsListChanged: m.Params.Notifications.ToolsListChanged}
	acknowledgement := notification(mcp.MethodNotificationSubscriptionsAcknowledged, object{tag, {"notifications", encode(granted)}})
	if granted.IsEmpty() {
		out.send(acknowledgement)
		return m.answer(object{tag}.json())
	}
	g.listen(r, out, acknowledgement, notification(listChanged, object{tag}))
	// An answer would tell the client that the subscription is over for good.
	return response{}
}

// listen sends first, and then changed whenever the client's tools differ, until either side goes.
func (g *Gateway) listen(r *request, out *reply, first, changed json.RawMessage) {
	told, _ := g.lookAtOffer(r, 0) // after a failure, the first look that works counts as a change
	looks, beats := time.NewTicker(lookEvery), time.NewTicker(heartbeat)
	defer looks.Stop()
	defer beats.Stop()
	for there := out.send(first); there; {
		select {
		case <-r.Context().Done():
			return
		case <-g.draining:
			return
		case <-beats.C:
			there = out.send(nil)
		case <-looks.C:
			if now, err := g.lookAtOffer(r, lookEvery/2); err == nil && now != told {
				told, there = now, out.send(changed)
			}
		}
	}
}

// offerCache lets all of a client's streams share one look.
type offerCache struct {
	mu     sync.Mutex
	at     time.Time
	digest [sha256.Size]byte
}

func (g *Gateway) lookAtOffer(r *request, maxAge time.Duration) ([sha256.Size]byte, error) {
	if !g.gate.Servers.Known().Complete {
		g.gate.Servers.Catalog(r.Context())
	}
	cache := &r.from.offer
	cache.mu.Lock()
	defer cache.mu.Unlock()
	if time.Since(cache.at) < maxAge {
		return cache.digest, nil
	}
	client := r.caller
	client.Session.Chat = g.gate.Policy().Clients[r.from.client].Chat // a reload may have moved it
	ctx, cancel := context.WithTimeout(r.Context(), heartbeat/3)
	defer cancel()
	hash := sha256.New()
	err := g.store.View(ctx, func(tx *store.Tx) error {
		for _, tool := range g.offer(tx, client) {
			hash.Write([]byte(tool.Alias + "\x00" + tool.Description + "\x00"))
			hash.Write(tool.Definition)
		}
		return nil
	})
	if err != nil {
		return [sha256.Size]byte{}, err
	}
	cache.at, cache.digest = time.Now(), [sha256.Size]byte(hash.Sum(nil))
	return cache.digest, nil
}
