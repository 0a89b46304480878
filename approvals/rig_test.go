package approvals_test

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"nodbot/approvals"
	"nodbot/approvals/args"
	"nodbot/approvals/audit"
	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/permissions"
	"nodbot/approvals/policy"
	"nodbot/approvals/policy/match"
	"nodbot/approvals/redact"
	"nodbot/approvals/tools"
	"nodbot/store"
	"nodbot/store/storetest"
	"nodbot/store/work"
)

const secret = "hunter2-hunter2"

var (
	thread      = calls.Session{Chat: "slack:OPS", Thread: "1"}
	otherThread = calls.Session{Chat: "slack:OPS", Thread: "2"}
	otherChat   = calls.Session{Chat: "slack:DEV", Thread: "1"}
	client      = calls.Session{Chat: "slack:OPS", Client: "ci"}

	lead   = caller("lead", "owner")
	oncall = caller("oncall", "approver")
	dev    = caller("dev", "member")
	guest  = calls.Caller{Actor: policy.Actor{Name: "slack:U9", ID: "slack:U9", Role: "guest"}, Session: thread}
)

func caller(name, role string) calls.Caller {
	return calls.Caller{Actor: policy.Actor{Name: name, Role: role, ID: "slack:" + name}, Session: thread}
}

func in(s calls.Session, by calls.Caller) calls.Caller {
	by.Session = s
	return by
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func parse(text string) args.Value { return must(args.Parse([]byte(text))) }

func rule(tools string, level policy.Level, changes ...func(*policy.Rule)) policy.Rule {
	r := policy.Rule{Match: must(match.ParsePattern(tools)), Level: level, Approvals: 1, Limit: policy.DefaultLimit, Source: policy.Source{File: "nodbot.yaml", Line: 1}}
	for _, change := range changes {
		change(&r)
	}
	return r
}

func limit(count int, per time.Duration) func(*policy.Rule) {
	return func(r *policy.Rule) { r.Limit = policy.Limit{Count: count, Per: per} }
}

func under(folder string) func(*policy.Rule) {
	return func(r *policy.Rule) { r.When = match.Conditions{"path": must(match.Under(folder))} }
}

func twoApprovals(r *policy.Rule) { r.Approvals = 2 }
func noSelf(r *policy.Rule)       { r.NoSelfApproval = true }

// team has the server fs, on which read is low-risk, note medium, and write high.
// With no rules, read is auto and the others are manual.
func team(rules ...policy.Rule) *policy.Policy {
	if rules == nil {
		rules = []policy.Rule{rule("fs_read", policy.Auto), rule("*", policy.Manual)}
	}
	p := &policy.Policy{
		Chats: []string{thread.Chat, otherChat.Chat}, Rules: policy.NewRules(rules), MaxUnattended: policy.DefaultMaxUnattended,
		Servers: map[string]policy.Server{"fs": {Enabled: true, Identity: "one", Base: "/nodbot-test"}},
		Clients: map[string]policy.Client{"ci": {Role: "member", Chat: client.Chat}},
	}
	for _, by := range []calls.Caller{lead, oncall, dev} {
		p.People = append(p.People, policy.Person{Name: by.Name, Role: by.Role, IDs: []string{by.ID}})
	}
	return p
}

// server is the Tools of a test. It keeps every request that reached it.
type server struct {
	mu     sync.Mutex
	tools  []tools.Tool
	sent   []string
	answer func(ctx context.Context, tool, arguments string) (tools.Result, error)
	// busy, while open, keeps every caller waiting for a slot.
	busy chan struct{}
	// held counts the slots that are taken.
	held int
}

func newServer() *server {
	s := &server{}
	for _, name := range []string{"list", "note", "read", "ship", "write"} {
		reads := name == "read" || name == "list"
		s.tools = append(s.tools, tools.Tool{
			Name: "fs_" + name, Server: "fs", LocalName: name, Hash: "first", Description: "It does " + name + ".",
			Hints:       tools.Hints{ReadOnly: &reads, Destructive: new(name == "write"), OpenWorld: new(false)},
			InputSchema: json.RawMessage(`{"type":"object","properties":{"path":{"type":"string"},"dryRun":{"type":"boolean"}}}`),
		})
	}
	return s
}

func (s *server) change(fn func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	fn()
}

func (s *server) answers(answer func(ctx context.Context, tool, arguments string) (tools.Result, error)) {
	s.change(func() { s.answer = answer })
}

func (s *server) occupy() (free func()) {
	busy := make(chan struct{})
	s.change(func() { s.busy = busy })
	return func() { s.change(func() { s.busy = nil }); close(busy) }
}

func (s *server) redefine(description string) {
	s.change(func() {
		s.tools = slices.Clone(s.tools)
		for i := range s.tools {
			s.tools[i].Hash, s.tools[i].Description = description, description
		}
	})
}

func (s *server) requests() (sent []string) {
	s.change(func() { sent = slices.Clone(s.sent) })
	return sent
}

func (s *server) Known() (c tools.Catalog) {
	s.change(func() { c.Tools = s.tools })
	return c
}

func (s *server) Reserve(ctx context.Context, _, _ string, _ bool, _ func()) (tools.Slot, error) {
	for {
		var busy chan struct{}
		s.change(func() {
			if busy = s.busy; busy == nil {
				s.held++
			}
		})
		if busy == nil {
			return s, nil
		}
		select {
		case <-busy:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (s *server) TryReserve(string) (slot tools.Slot) {
	s.change(func() {
		if s.busy == nil {
			s.held, slot = s.held+1, s
		}
	})
	return slot
}

func (s *server) Call(ctx context.Context, tool tools.Tool, arguments json.RawMessage, opts tools.CallOptions) (tools.Result, error) {
	if opts.Timeout > 0 {
		var cancel func()
		ctx, cancel = context.WithTimeout(ctx, opts.Timeout)
		defer cancel()
	}
	s.mu.Lock()
	s.sent = append(s.sent, tool.Name+" "+string(arguments))
	answer := s.answer
	s.mu.Unlock()
	if answer == nil {
		return text("done"), nil
	}
	return answer(ctx, tool.Name, string(arguments))
}

func (s *server) Tool(name string) (tools.Tool, bool)       { return s.Known().Find(name) }
func (s *server) Catalog(context.Context) tools.Catalog     { return s.Known() }
func (*server) KeepAlive(string, string, string, time.Time) {}
func (*server) Reconnect(context.Context, string) error     { return nil }
func (*server) Status() []tools.ServerStatus                { return nil }
func (s *server) Release()                                  { s.change(func() { s.held-- }) }

func text(s string) tools.Result { return tools.Result{Texts: []string{s}} }

// watched is a backend whose commits are counted, and can be made to fail.
type watched struct {
	store.Backend
	commits atomic.Int64
	// fault returns whether to apply a commit, and the error to report.
	fault atomic.Pointer[func(store.Commit) (bool, error)]
}

func (w *watched) Commit(ctx context.Context, c store.Commit) error {
	if fault := w.fault.Load(); fault != nil {
		if apply, err := (*fault)(c); err != nil {
			if apply {
				_ = w.Backend.Commit(ctx, c) // the caller is not to learn how it went
			}
			return err
		}
	}
	err := w.Backend.Commit(ctx, c)
	if err == nil && len(c.Writes) > 0 {
		w.commits.Add(1)
	}
	return err
}

// rig is one replica: a real gate, worker and store.
type rig struct {
	*approvals.Gate
	t       testing.TB
	backend *watched
	store   *store.Store
	log     *audit.Log
	server  *server
	stop    func()

	mu      sync.Mutex
	changed chan struct{}
	heard   []msg.Message
}

func newRig(t testing.TB, b store.Backend, p *policy.Policy, s *server) *rig {
	r := &rig{t: t, backend: &watched{Backend: b}, server: s, changed: make(chan struct{}, 1)}
	quiet, redactor := slog.New(slog.DiscardHandler), redact.New(secret)
	r.store = store.New(r.backend)
	r.log = audit.NewLog(r.store, []byte("key"), redactor)
	worker := work.New(r.store, quiet)
	r.Gate = approvals.New(approvals.Options{Store: r.store, Worker: worker, Tools: s, Policy: p, Audit: r.log, Redactor: redactor, Log: quiet})
	r.Observe(r)
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { worker.Run(ctx) })
	r.stop = func() { cancel(); running.Wait() }
	t.Cleanup(r.stop)
	return r
}

// bubble runs a test on bbolt, under a clock that moves only when all is still.
func bubble(t *testing.T, name string, p *policy.Policy, test func(t *testing.T, r *rig)) {
	t.Run(name, func(t *testing.T) {
		t.Parallel()
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, storetest.Bolt(t), p, newServer())
			synctest.Wait()
			test(t, r)
		})
	})
}

func (r *rig) CallChanged(tx *store.Tx, _ calls.Call) {
	tx.AfterCommit(func() {
		select {
		case r.changed <- struct{}{}:
		default:
		}
	})
}

func (r *rig) TurnSettled(tx *store.Tx, _ calls.Session, turn string) {
	r.hear(tx, msg.Text("settled "+turn))
}
func (r *rig) Remind(tx *store.Tx, call calls.Call)                     { r.hear(tx, msg.Text("remind "+call.ID)) }
func (r *rig) Announce(tx *store.Tx, _ calls.Session, news msg.Message) { r.hear(tx, news) }
func (*rig) Unposted(*store.Tx, string) bool                            { return false }
func (*rig) Members(context.Context, string) []string                   { return nil }

func (r *rig) hear(tx *store.Tx, news msg.Message) {
	tx.AfterCommit(func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.heard = append(r.heard, news)
	})
}

func (r *rig) timesHeard(reason error) int {
	synctest.Wait()
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(slices.DeleteFunc(slices.Clone(r.heard), func(news msg.Message) bool { return !gives(news, reason) }))
}

func (r *rig) update(fn func(*store.Tx)) {
	r.t.Helper()
	if err := r.store.Update(context.Background(), func(tx *store.Tx) error { fn(tx); return nil }); err != nil {
		r.t.Error(err)
	}
}

// try commits what fn did, as the gate's callers do even after a refusal.
func try[T any](r *rig, fn func(*store.Tx) (T, error)) (value T, refusal error) {
	r.update(func(tx *store.Tx) { value, refusal = fn(tx) })
	return value, refusal
}

func (r *rig) tap(button func(*store.Tx, calls.Caller, string) (calls.Call, error), by calls.Caller, call calls.Call) (calls.Call, error) {
	return try(r, func(tx *store.Tx) (calls.Call, error) { return button(tx, by, call.ID) })
}

func (r *rig) approve(by calls.Caller, call calls.Call) error {
	_, err := r.tap(r.Approve, by, call)
	return err
}

func (r *rig) reject(by calls.Caller, call calls.Call, note string) error {
	_, err := try(r, func(tx *store.Tx) (calls.Call, error) { return r.Reject(tx, by, call.ID, note) })
	return err
}

func (r *rig) edit(by calls.Caller, call calls.Call, arguments string) (calls.Call, error) {
	return try(r, func(tx *store.Tx) (calls.Call, error) { return r.Edit(tx, by, call.ID, parse(arguments)) })
}

func (r *rig) allow(by calls.Caller, a permissions.GrantRequest) (approvals.Granted, error) {
	return try(r, func(tx *store.Tx) (approvals.Granted, error) { return r.Grant(tx, by, a) })
}

func (r *rig) set(by calls.Caller, tool string, c permissions.LevelChange) {
	r.t.Helper()
	c.Tools = []string{tool}
	if done, err := try(r, func(tx *store.Tx) (permissions.LevelsSet, error) { return r.Permissions.SetLevel(tx, by, c) }); err != nil || len(done.Set) != 1 {
		r.t.Errorf("setting %+v gave %+v, %v", c, done, err)
	}
}

func (r *rig) submit(request calls.Request) (call calls.Call) {
	r.update(func(tx *store.Tx) { call = r.Submit(tx, request) })
	return call
}

func (r *rig) ask(by calls.Caller, tool, arguments string) calls.Call {
	return r.submit(calls.Request{Session: by.Session, Requester: by.Actor, Tool: tool, Args: parse(arguments)})
}

// turn submits the calls of one model reply, in the turn "t".
func (r *rig) turn(tools ...string) (made []calls.Call) {
	r.update(func(tx *store.Tx) {
		made = nil
		r.BeginTurn(tx, "t", "")
		for _, tool := range tools {
			made = append(made, r.Submit(tx, calls.Request{Session: thread, Requester: dev.Actor, Turn: "t", Tool: tool}))
		}
	})
	return made
}

func (r *rig) load(id string) (call calls.Call) {
	r.update(func(tx *store.Tx) { call, _ = calls.Get(tx, id) })
	return call
}

// rested waits, outside a bubble, until the call has ended or waits for people.
func (r *rig) rested(id string) calls.Call {
	r.t.Helper()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); {
		if call := r.load(id); call.State != calls.Approved && call.State != calls.Running {
			return call
		}
		select {
		case <-r.changed:
		case <-time.After(20 * time.Millisecond): // another replica may have it
		}
	}
	r.t.Fatalf("call %s never came to rest", id)
	return calls.Call{}
}

// quoting stands where a reason is wanted, for outside text that a message has to carry.
type quoting string

func (q quoting) Error() string { return string(q) }

// gives reports whether a message holds each of the reasons that is not nil.
func gives(m msg.Message, reasons ...error) bool {
	return !slices.ContainsFunc(reasons, func(reason error) bool {
		quote, isQuote := errors.AsType[quoting](reason)
		found := reason == nil || m.Has(reason)
		_ = m.Map(func(text string) string {
			found = found || isQuote && strings.Contains(text, string(quote))
			return text
		})
		return !found
	})
}

// want checks a call's state once the bubble is still, and the reasons in its Detail.
func (r *rig) want(call calls.Call, state calls.State, reasons ...error) calls.Call {
	r.t.Helper()
	synctest.Wait()
	if call = r.load(call.ID); call.State != state || !gives(call.Detail, reasons...) {
		r.t.Fatalf("%s is %s (%q; %s), want %s (%q)", call.Tool, call.State, call.Detail, call.Terms.Reason, state, reasons)
	}
	return call
}

func (r *rig) wantSent(want ...string) {
	r.t.Helper()
	synctest.Wait()
	if got := r.server.requests(); !slices.Equal(got, want) {
		r.t.Fatalf("the server got %q, want %q", got, want)
	}
}

func (r *rig) ok(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) refused(err error, reasons ...error) {
	r.t.Helper()
	if err == nil || !gives(msg.Of(err), reasons...) {
		r.t.Fatalf("got %v, want a refusal for %q", err, reasons)
	}
}

func (r *rig) story(call calls.Call) string {
	var events []string
	for entry, err := range r.log.Read(context.Background(), audit.Filter{Call: call.ID}) {
		r.ok(err)
		events = append(events, strings.TrimSuffix(string(entry.Event)+":"+string(entry.Result), ":"))
	}
	return strings.Join(events, " ")
}

func (r *rig) wantStory(call calls.Call, want string) {
	r.t.Helper()
	if got := r.story(call); got != want {
		r.t.Errorf("the log says %q, want %q", got, want)
	}
}
