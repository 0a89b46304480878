package gateway

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"sync"

	"nodbot/store"
)

// cancellable holds this replica's open tool calls, by the topic that cancels each.
type cancellable struct{ byTopic sync.Map }

// cancelTopic names a request among all clients'. With no session it has no name,
// since two programs that share a token both count their requests from 1.
func cancelTopic(r *request, id json.RawMessage) (string, bool) {
	session := r.session()
	if session == "" {
		return "", false
	}
	digest := sha256.Sum256([]byte(r.from.client + "\n" + session + "\n" + string(id)))
	return "gateway-cancel/" + hex.EncodeToString(digest[:16]), true
}

// track returns a context that also ends when the client cancels the request.
func (c *cancellable) track(r *request, id json.RawMessage) (ctx context.Context, done func()) {
	topic, named := cancelTopic(r, id)
	if !named {
		return r.Context(), func() {}
	}
	ctx, cancel := context.WithCancel(r.Context())
	c.byTopic.Store(topic, &cancel)
	return ctx, func() {
		c.byTopic.CompareAndDelete(topic, &cancel)
		cancel()
	}
}

func (c *cancellable) cancel(topic string) {
	if cancel, open := c.byTopic.Load(topic); open {
		(*cancel.(*context.CancelFunc))()
	}
}

// cancelCall ends a request's wait, on whichever replica. Its card stays: clients also cancel when they time out.
func (g *Gateway) cancelCall(r *request, id json.RawMessage) {
	topic, named := cancelTopic(r, id)
	if _, here := g.calls.byTopic.Load(topic); here || !named || !g.store.Shared() {
		g.calls.cancel(topic)
		return
	}
	err := g.store.Update(r.Context(), func(tx *store.Tx) error {
		tx.Notify(topic)
		return nil
	})
	if err != nil {
		g.log.Warn("a cancellation did not reach the other replicas", "client", r.from.client, "error", err)
	}
}
