package bot

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"nodbot/approvals"
	"nodbot/approvals/audit"
	"nodbot/approvals/calls"
	"nodbot/approvals/policy"
	"nodbot/approvals/policy/match"
	"nodbot/approvals/redact"
	"nodbot/approvals/tools"
	"nodbot/bot/agent"
	"nodbot/bot/chat"
	"nodbot/cmd/nodbot/testkit/modeltest"
	"nodbot/store"
	"nodbot/store/storetest"
	"nodbot/store/work"
)

const roomSecret = "prod_db_hunter2"

// room is one thread with a real bot, gate and store, under a clock that moves only when all is still.
// It plays the platform, the model and the tools, for faults that the built binary cannot be brought to.
// ops_note is auto and of medium risk, ops_write is manual, and each returns "tool output".
type room struct {
	chat.Platform
	tools.Servers
	t   *testing.T
	bot *Bot
	// thread is where people speak.
	thread string

	mu       sync.Mutex
	events   int
	posts    []chat.Message
	refs     []chat.Ref // of the posts
	edits    []chat.Message
	postErr  error
	linked   chan struct{} // if set, a card that is posted goes on record once it is closed
	running  chan struct{} // if set, a tool returns once it is closed
	requests []agent.Request
	model    func(context.Context, agent.Request) (agent.Reply, error)
	earlier  error
	problems map[string]string
	files    []tools.File
}

func roomPolicy(devRole string) *policy.Policy {
	rule := func(tools string, level policy.Level) policy.Rule {
		pattern, _ := match.ParsePattern(tools) // a constant
		return policy.Rule{Match: pattern, Level: level, Approvals: 1, Limit: policy.DefaultLimit}
	}
	return &policy.Policy{
		Chats: []string{"room:ops"}, MaxUnattended: policy.DefaultMaxUnattended, Timeout: policy.DefaultTimeout,
		Rules:   policy.NewRules([]policy.Rule{rule("ops_note", policy.Auto), rule("*", policy.Manual)}),
		Servers: map[string]policy.Server{"ops": {Enabled: true, Identity: "one"}},
		Roles:   map[string]policy.Role{"intern": {Rank: policy.Member, ForeverBlocked: []match.Pattern{rule("ops_note", policy.Off).Match}}},
		People: []policy.Person{
			{Name: "lead", Role: "owner", IDs: []string{"room:lead"}},
			{Name: "dev", Role: devRole, IDs: []string{"room:dev"}},
			{Name: "intern", Role: "intern", IDs: []string{"room:intern"}},
		},
	}
}

func inRoom(t *testing.T, name string, test func(*testing.T, *room)) {
	t.Run(name, func(t *testing.T) {
		t.Parallel()
		synctest.Test(t, func(t *testing.T) {
			r, quiet, redactor, st := &room{t: t, thread: "thread"}, slog.New(slog.DiscardHandler), redact.New(roomSecret), store.New(storetest.Bolt(t))
			worker, log := work.New(st, quiet), audit.NewLog(st, []byte("key"), redactor)
			gate := approvals.New(approvals.Options{Store: st, Worker: worker, Tools: r, Policy: roomPolicy("member"), Audit: log, Redactor: redactor, Log: quiet})
			r.bot = New(Options{
				Store: st, Worker: worker, Gate: gate, Audit: log, Redactor: redactor, Log: quiet,
				Platforms: []chat.Platform{r}, Settings: Settings{Model: r, Limits: agent.DefaultLimits},
			})
			var running sync.WaitGroup
			running.Go(func() { worker.Run(t.Context()) })
			t.Cleanup(running.Wait)
			synctest.Wait()
			test(t, r)
		})
	})
}

func (r *room) makeDev(role string) {
	if err := r.bot.gate.SetPolicy(r.t.Context(), roomPolicy(role), "lead"); err != nil {
		r.t.Fatal(err)
	}
}

func (r *room) locked(fn func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	fn()
}

// say returns once the bot has done all that it can, with what it has posted meanwhile.
func (r *room) say(name, text string) string {
	r.t.Helper()
	return r.quote(name, text, nil)
}

func (r *room) quote(name, text string, q *chat.Quote) string {
	r.t.Helper()
	return r.send(name, chat.Event{Text: text, Quote: q})
}

func (r *room) send(name string, e chat.Event) string {
	r.t.Helper()
	r.events++
	e.ID, e.Kind, e.Sender.ID = fmt.Sprint("room:", r.events), chat.Said, "room:"+name
	e.Ref = chat.Ref{Place: chat.Place{Chat: "room:ops", Thread: r.thread}, Message: e.ID}
	r.locked(func() { r.posts, r.refs = nil, nil })
	if _, err := r.bot.inbox.Sink(r).Handle(r.t.Context(), e); err != nil {
		r.t.Fatal(err)
	}
	return r.posted()
}

func (r *room) posted() string {
	synctest.Wait()
	var all strings.Builder
	r.locked(func() {
		for _, m := range r.posts {
			switch {
			case m.Card != nil:
				all.WriteString("card: " + m.Card.Text().String())
			case m.File != nil:
				all.Write(m.File.Data)
			}
			all.WriteString(m.Text.String() + "\n")
			for _, block := range m.Text {
				for _, span := range block.Spans {
					all.WriteString(span.URL)
				}
			}
		}
	})
	return all.String()
}

func (r *room) lastCard() (id string) {
	r.locked(func() {
		id = r.posts[slices.IndexFunc(r.posts, func(m chat.Message) bool { return m.Card != nil })].Card.ID
	})
	return id
}

func (r *room) expect(got string, want ...string) {
	r.t.Helper()
	for _, w := range want {
		if unwanted, is := strings.CutPrefix(w, "!"); strings.Contains(got, unwanted) == is {
			r.t.Errorf("want %q, got: %.1500s", w, got)
		}
	}
}

// shown is the text of the messages in the latest request to the model.
func (r *room) shown() (text string) {
	r.locked(func() {
		last := r.requests[len(r.requests)-1]
		for _, m := range slices.Concat(last.History, last.Turn) {
			text += m.Text + "\n"
		}
	})
	return text
}

// answers replaces the model. With nil it follows the script in the request.
func (r *room) answers(model func(context.Context, agent.Request) (agent.Reply, error)) {
	r.locked(func() { r.model = model })
}

func (r *room) Complete(ctx context.Context, request agent.Request) (agent.Reply, error) {
	model := scripted
	r.locked(func() {
		if r.requests = append(r.requests, request); r.model != nil {
			model = r.model
		}
	})
	return model(ctx, request)
}

func scripted(_ context.Context, r agent.Request) (agent.Reply, error) {
	response := modeltest.Default(modeltest.Request{Tools: r.Tools, Messages: r.Turn})
	return agent.Reply{Message: agent.Message{Role: agent.Assistant, Text: response.Text, Calls: response.Calls}}, nil
}

func (r *room) Post(_ context.Context, to chat.Place, m chat.Message) (ref chat.Ref, err error) {
	r.locked(func() {
		if to.Thread != "" && to.Thread != r.thread {
			r.t.Errorf("the platform has no thread %q", to.Thread)
		}
		if err = r.postErr; err == nil {
			ref = chat.Ref{Place: to, Message: calls.NewID()}
			r.posts, r.refs = append(r.posts, m), append(r.refs, ref)
		}
	})
	return ref, err
}

// Download gives a file of the attachment's size, which starts with its name.
func (*room) Download(_ context.Context, a chat.Attachment, limit int64) ([]byte, error) {
	if a.Size > limit {
		return nil, chat.ErrTooLarge
	}
	return []byte(a.Name + strings.Repeat("x", int(a.Size)-len(a.Name))), nil
}

func (r *room) Earlier(context.Context, chat.Ref, int) (_ []chat.Quote, err error) {
	r.locked(func() { err = r.earlier })
	return nil, err
}

func (*room) Name() string                      { return "room" }
func (*room) Working(context.Context, chat.Ref) {}

func (r *room) Edit(_ context.Context, _ chat.Ref, m chat.Message) error {
	r.locked(func() { r.edits = append(r.edits, m) })
	return nil
}

func (r *room) Link(context.Context, chat.Ref) string {
	var linked chan struct{}
	if r.locked(func() { linked = r.linked }); linked != nil {
		<-linked
	}
	return ""
}

func (r *room) Known() (c tools.Catalog) {
	r.locked(func() { c.Problems = r.problems })
	for _, name := range []string{"note", "write"} {
		c.Tools = append(c.Tools, tools.Tool{
			Name: "ops_" + name, Alias: "ops_" + name, Server: "ops", LocalName: name, Hash: "first",
			Hints: tools.Hints{Destructive: new(false), OpenWorld: new(false)}, InputSchema: json.RawMessage(`{"type":"object"}`),
		})
	}
	return c
}

func (r *room) Call(context.Context, tools.Tool, json.RawMessage, tools.CallOptions) (result tools.Result, _ error) {
	var running chan struct{}
	r.locked(func() { result, running = tools.Result{Texts: []string{"tool output"}, Files: r.files}, r.running })
	if running != nil {
		<-running
	}
	return result, nil
}

func (r *room) Reserve(context.Context, string, string, bool, func()) (tools.Slot, error) {
	return r, nil
}
func (r *room) Catalog(context.Context) tools.Catalog     { return r.Known() }
func (r *room) Tool(name string) (tools.Tool, bool)       { return r.Known().Find(name) }
func (*room) KeepAlive(string, string, string, time.Time) {}
func (*room) TryReserve(string) tools.Slot                { return nil }
func (*room) Status() []tools.ServerStatus                { return nil }
func (*room) Release()                                    {}
