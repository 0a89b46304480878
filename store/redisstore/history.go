package redisstore

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync"

	"nodbot/store"
)

// mark is a point in the data's history, as lua/history.lua defines it.
type mark struct {
	Began    int64 `json:"began"`
	Step     int64 `json:"step"`
	Revision int64 `json:"revision"`
}

// history is what this process knows Redis to have held.
type history struct {
	mu   sync.Mutex
	mark mark
	loss error // as of the last reply
	// file keeps the mark through a restart, if it is set.
	file  string
	saved mark
}

const wayOut = "Bring its data back, or run nodbot store import with the latest export. " +
	"To go on with what is left, run nodbot store export > left.jsonl and import that. " +
	"Then restart every replica, and repeat any pause or rejection that is missing"

var losses = map[string]error{
	"emptied":  &store.LostError{Reason: "Redis came back empty, so nodbot refuses to work: a pause or a rejection may be lost. " + wayOut},
	"older":    &store.LostError{Reason: "Redis has gone back in time, so nodbot refuses to work: a call could run twice. " + wayOut},
	"imported": &store.LostError{Reason: "an import has replaced the data; restart nodbot"},
}

func (h *history) state() (mark, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.mark, h.loss
}

// advance relies on m from now on. Replies come in any order.
func (h *history) advance(m mark) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if m.Began > h.mark.Began || m.Began == h.mark.Began && m.Step > h.mark.Step {
		h.mark = m
	}
}

// observe takes in a reply's word on the data.
func (b *Backend) observe(loss string, m mark) error {
	h := &b.history
	if loss == "" {
		if !b.settings.Load().keepsAll() {
			m = mark{Began: m.Began} // a crash or a failover may yet take the last steps, and nothing rests on them
		}
		h.advance(m)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	known := h.loss != nil
	if h.loss = nil; loss != "" {
		h.loss = b.explain(losses[loss])
		if !known && h.file != "" {
			slog.Error("the store has lost data", "error", h.loss)
		}
	}
	return h.loss
}

// unlessLost is the error of a read.
func (b *Backend) unlessLost(err error) error {
	if _, loss := b.history.state(); err == nil {
		return loss
	}
	return err
}

func (b *Backend) markFile(dir string) string {
	name := sha256.Sum256([]byte(b.where + b.channel))
	return filepath.Join(dir, fmt.Sprintf("redis-%x.json", name[:6]))
}

// Recall holds Redis to what an earlier process left in dir, if anything. Call it right after Open.
func (b *Backend) Recall(dir string) {
	var earlier mark
	data, err := os.ReadFile(b.markFile(dir))
	if err != nil || json.Unmarshal(data, &earlier) != nil {
		return
	}
	h := &b.history
	h.mu.Lock()
	present := h.mark
	h.mark = earlier
	h.mu.Unlock()
	// An import since then was somebody's choice.
	if r, err := b.run(b.life, "look"); err == nil && r.imported {
		h.mu.Lock()
		h.mark, h.loss = present, nil
		h.mu.Unlock()
	}
}

// Remember keeps a note in dir for Recall, every second and at Close, where dir can be written.
func (b *Backend) Remember(dir string) {
	b.history.mu.Lock()
	defer b.history.mu.Unlock()
	b.history.file = b.markFile(dir)
}

func (h *history) save() {
	h.mu.Lock()
	m, path, idle := h.mark, h.file, h.mark == h.saved
	if path != "" {
		h.saved = m
	}
	h.mu.Unlock()
	if path == "" || idle || os.MkdirAll(filepath.Dir(path), 0o700) != nil {
		return
	}
	// Replicas may share the folder.
	file, err := os.CreateTemp(filepath.Dir(path), "redis-new-")
	if err != nil {
		return
	}
	defer os.Remove(file.Name())
	defer file.Close()
	if json.NewEncoder(file).Encode(m) == nil && file.Sync() == nil {
		_ = os.Rename(file.Name(), path) // the note before it still holds
	}
}
