package slack

import (
	"sync"
	"time"
)

const cacheGeneration = 2048

// cache keeps at most two generations of entries, and drops the older when the newer is full.
type cache[V any] struct {
	mu           sync.Mutex
	newer, older map[string]cached[V]
}

type cached[V any] struct {
	value V
	until time.Time
}

func newCache[V any]() *cache[V] { return &cache[V]{newer: map[string]cached[V]{}} }

func (c *cache[V]) get(key string) (value V, found bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	entry, found := c.newer[key]
	if !found {
		entry = c.older[key]
	}
	if !time.Now().Before(entry.until) {
		return value, false
	}
	return entry.value, true
}

func (c *cache[V]) put(key string, value V, life time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.newer) >= cacheGeneration {
		c.older, c.newer = c.newer, map[string]cached[V]{}
	}
	c.newer[key] = cached[V]{value, time.Now().Add(life)}
}
