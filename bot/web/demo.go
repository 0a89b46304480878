// Package web serves nodbot's pages from the binary: the demo's group chat, and the files that it shares with the console.
//
// Invariants:
//   - Text stays text. A page builds elements and never parses markup, and its
//     content security policy allows only its own files.
//   - The demo has no sign-in, so it answers only under a loopback name and
//     only to its own page.
//   - A private message is sent only to a visitor who acts as its recipient.
//   - Memory is bounded, however long the chat and however slow a browser.
package web

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"nodbot/approvals/msg"
	"nodbot/bot/chat"
)

const platform = "web"

// DemoOptions say what the demo's page shows. An id gets the prefix "web:" if it lacks it.
type DemoOptions struct {
	// Chat is the group's id. Default "web:demo".
	Chat string
	// Personas are who the visitor can be, the first to begin with.
	Personas []Persona
	Prompts  []Prompt
	// Model is the model's name. StandIn says that it is no language model.
	Model   string
	StandIn bool
	// Folder is where the tools work.
	Folder string
	// Zone gives the time zone of the cards, so that the page shows the same. Default UTC.
	Zone func() *time.Location
	// Console, if set, is served under /console/ and shown beside the chat. Its query's "as" names the persona.
	Console http.Handler
}

// Persona is a person in the demo's group. Role is only a label.
type Persona struct{ ID, Name, Role string }

// Prompt is a message to try. Hint says what it will show.
type Prompt struct{ Label, Text, Hint string }

// Demo is a group chat in the browser, as a chat.Platform named "web".
type Demo struct {
	opts DemoOptions
	room *room

	sink             chat.Sink // set once started is closed
	started, stopped chan struct{}
	once             sync.Once
}

var _ chat.Platform = (*Demo)(nil)

// NewDemo returns an empty chat. Serve its Handler on loopback.
func NewDemo(opts DemoOptions) *Demo {
	opts.Chat = qualified(cmp.Or(opts.Chat, "demo"))
	if opts.Zone == nil {
		opts.Zone = func() *time.Location { return time.UTC }
	}
	opts.Personas = slices.Clone(opts.Personas)
	for i, p := range opts.Personas {
		opts.Personas[i].ID, opts.Personas[i].Name = qualified(p.ID), cmp.Or(p.Name, unqualified(p.ID))
	}
	return &Demo{opts: opts, room: newRoom(), started: make(chan struct{}), stopped: make(chan struct{})}
}

func qualified(id string) string    { return platform + ":" + unqualified(id) }
func unqualified(id string) string  { return strings.TrimPrefix(id, platform+":") }
func directChat(user string) string { return qualified("dm-" + unqualified(user)) }

func (d *Demo) persona(id string) (Persona, bool) {
	for _, p := range d.opts.Personas {
		if p.ID == qualified(id) {
			return p, true
		}
	}
	return Persona{}, false
}

// Name is "web".
func (d *Demo) Name() string { return platform }

// Run passes on what visitors do until ctx ends. That also ends the pages'
// streams, so that the HTTP server can shut down. A Demo runs once.
func (d *Demo) Run(ctx context.Context, sink chat.Sink) error {
	first := false
	d.once.Do(func() { first = true })
	if !first {
		return errors.New("this demo has run already; make a new one")
	}
	defer close(d.stopped)
	d.sink = sink
	close(d.started)
	sink.Report(nil)
	<-ctx.Done()
	return nil
}

// Pace is as good as no limit.
func (d *Demo) Pace(string) chat.Pace { return chat.Pace{Every: 10 * time.Millisecond, Burst: 100} }

// Post shows a message. One in a direct chat stands among the group's, for its persona alone.
func (d *Demo) Post(_ context.Context, to chat.Place, m chat.Message) (chat.Ref, error) {
	e := entry{ID: rand.Text(), place: to, OnlyFor: m.OnlyFor}
	if to.Chat != d.opts.Chat {
		i := slices.IndexFunc(d.opts.Personas, func(p Persona) bool { return directChat(p.ID) == to.Chat })
		if i < 0 {
			return chat.Ref{}, &chat.RefusedError{Cause: msg.Text(fmt.Sprintf("the demo has no chat %s; use %s", to.Chat, d.opts.Chat))}
		}
		e.OnlyFor, e.Direct = cmp.Or(m.OnlyFor, d.opts.Personas[i].ID), true
	}
	e.ReplyTo, e.Prompt, e.fixed = m.ReplyTo, m.Prompt, m.OnlyFor != ""
	e.fill(m)
	d.room.add(e)
	return e.ref(), nil
}

// Edit replaces a message where it stands.
func (d *Demo) Edit(_ context.Context, ref chat.Ref, m chat.Message) error {
	if !d.room.edit(ref, m) {
		return chat.ErrGone
	}
	return nil
}

// Working shows the bot at work until ctx ends.
func (d *Demo) Working(ctx context.Context, _ chat.Ref) {
	d.room.work(+1)
	context.AfterFunc(ctx, func() { d.room.work(-1) })
}

// DirectChat returns the place of a persona's direct messages.
func (d *Demo) DirectChat(_ context.Context, user string) (chat.Place, error) {
	if _, ok := d.persona(user); !ok {
		return chat.Place{}, &chat.RefusedError{Cause: msg.Text(user + " is not in the demo; name one of its people")}
	}
	return chat.Place{Chat: directChat(user)}, nil
}

// Link is empty: the demo does not know its own address.
func (d *Demo) Link(context.Context, chat.Ref) string { return "" }

// Earlier is empty: everything said in the demo was said to the bot.
func (d *Demo) Earlier(context.Context, chat.Ref, int) ([]chat.Quote, error) { return nil, nil }

// Download fails: visitors attach no files.
func (d *Demo) Download(context.Context, chat.Attachment, int64) ([]byte, error) {
	return nil, errors.New("the demo takes no attachments; put the file in its folder")
}

// Members fails: the demo has no user groups.
func (d *Demo) Members(_ context.Context, group string) ([]string, error) {
	return nil, fmt.Errorf("the demo has no user group %s; name its people one by one", group)
}
