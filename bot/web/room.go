package web

import (
	"net/http"
	"slices"
	"sync"
	"time"

	"nodbot/approvals/rich"
	"nodbot/bot/chat"
)

// Past these the oldest messages go, and cards with buttons last.
const (
	maxEntries   = 500
	maxFileBytes = 4 * rich.MaxFileSize
)

// entry is a message as the page gets it.
type entry struct {
	ID      string     `json:"id"`
	Time    time.Time  `json:"time"`
	Clock   string     `json:"clock"`
	From    string     `json:"from,omitempty"` // a persona's id, or empty for the bot
	OnlyFor string     `json:"only_for,omitempty"`
	Direct  bool       `json:"direct,omitempty"`
	ReplyTo string     `json:"reply_to,omitempty"`
	Prompt  bool       `json:"prompt,omitempty"`
	Text    rich.Text  `json:"text,omitempty"`
	Card    *chat.Card `json:"card,omitempty"`
	File    *file      `json:"file,omitempty"`
	// Version is the room's at the entry's last change.
	Version uint64 `json:"version"`

	place chat.Place
	fixed bool // cannot be edited
}

type file struct {
	Name    string `json:"name"`
	Size    int    `json:"size"`
	Caption string `json:"caption,omitempty"`
	// Image is the type of a picture that can hold no script, judged by its bytes.
	Image string `json:"image,omitempty"`
	data  []byte
}

func (e *entry) fill(m chat.Message) {
	e.Text, e.Card, e.File = m.Text, m.Card, nil
	if m.File != nil {
		e.File = &file{Name: m.File.Name, Size: len(m.File.Data), Caption: m.File.Caption, data: m.File.Data}
		switch mime := http.DetectContentType(m.File.Data); mime {
		case "image/png", "image/jpeg", "image/gif", "image/webp":
			e.File.Image = mime
		}
	}
}

func (e *entry) ref() chat.Ref                 { return chat.Ref{Place: e.place, Message: e.ID} }
func (e *entry) visibleTo(persona string) bool { return e.OnlyFor == "" || e.OnlyFor == persona }

// room holds the chat. It queues nothing for its readers: each asks what has
// changed since the version that it saw.
type room struct {
	mu      sync.Mutex
	entries []entry
	working int
	version uint64
	changed chan struct{} // closed at the next change
}

func newRoom() *room { return &room{changed: make(chan struct{})} }

func (r *room) change(fn func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.version++
	fn()
	r.trim()
	close(r.changed)
	r.changed = make(chan struct{})
}

func (r *room) index(id string) int {
	return slices.IndexFunc(r.entries, func(e entry) bool { return e.ID == id })
}

// add reports false, and adds nothing, if the id is there already.
func (r *room) add(e entry) (added bool) {
	r.change(func() {
		if added = r.index(e.ID) < 0; added {
			e.Time, e.Version = time.Now(), r.version
			r.entries = append(r.entries, e)
		}
	})
	return added
}

func (r *room) edit(ref chat.Ref, m chat.Message) (edited bool) {
	r.change(func() {
		if i := r.index(ref.Message); i >= 0 && r.entries[i].From == "" && !r.entries[i].fixed {
			r.entries[i].fill(m)
			r.entries[i].Version, edited = r.version, true
		}
	})
	return edited
}

func (r *room) remove(id string) {
	r.change(func() { r.entries = slices.DeleteFunc(r.entries, func(e entry) bool { return e.ID == id }) })
}

func (r *room) work(delta int) { r.change(func() { r.working += delta }) }

func (r *room) trim() {
	if len(r.entries) > maxEntries {
		i := max(0, slices.IndexFunc(r.entries[:maxEntries], func(e entry) bool { return e.Card == nil || len(e.Card.Buttons) == 0 }))
		r.entries = slices.Delete(r.entries, i, i+1)
	}
	bytes := 0
	for i, e := range slices.Backward(r.entries) {
		if f := e.File; f != nil {
			if bytes += f.Size; bytes > maxFileBytes {
				r.entries = slices.Delete(r.entries, i, i+1)
			}
		}
	}
}

func (r *room) find(id, persona string) (entry, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if i := r.index(id); i >= 0 && r.entries[i].visibleTo(persona) {
		return r.entries[i], true
	}
	return entry{}, false
}

// update brings a page up to date.
type update struct {
	Order   []string `json:"order"` // every message that the persona sees
	Changed []entry  `json:"changed"`
	Working bool     `json:"working"`
	// Private is the id of each persona's latest private message.
	Private map[string]string `json:"private"`
	version uint64
}

// since also returns a channel that is closed once the update is out of date.
func (r *room) since(version uint64, persona string) (update, <-chan struct{}) {
	r.mu.Lock()
	defer r.mu.Unlock()
	u := update{Order: []string{}, Changed: []entry{}, Working: r.working > 0, Private: map[string]string{}, version: r.version}
	// Direct messages stand among the group's here, so the group's copy of a card would bury the one to decide on.
	direct := map[string]bool{}
	for _, e := range r.entries {
		if e.Card != nil && e.Direct && e.visibleTo(persona) {
			direct[e.Card.ID] = true
		}
	}
	for _, e := range r.entries {
		if e.OnlyFor != "" {
			u.Private[e.OnlyFor] = e.ID
		}
		if e.visibleTo(persona) && (e.Card == nil || e.Direct || !direct[e.Card.ID]) {
			u.Order = append(u.Order, e.ID)
			if e.Version > version {
				u.Changed = append(u.Changed, e)
			}
		}
	}
	return u, r.changed
}
