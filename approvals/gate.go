// Package approvals is the gate: the only way from a request to a tool.
//
// Invariants:
//   - No tool runs without a rule, a grant or a person's yes.
//   - A call never changes. What runs is the stored arguments, on the stored
//     definition; anything else is a successor with a new id and no votes.
//   - A call is claimed in the store before its request is sent, and only once.
//     If its outcome is then lost it ends as unknown, and is never retried.
//   - A change, its audit entry and the work that follows from it are one commit.
//   - Doubt means no.
//
// Methods that take a transaction join the caller's. An error from one of them
// is a refusal, in words for the person who asked; it may have been logged, so
// the caller still commits.
package approvals

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"

	"nodbot/approvals/audit"
	"nodbot/approvals/policy"
	"nodbot/approvals/redact"
	"nodbot/store"
	"nodbot/store/work"
)

// Options are what a Gate is made of. All are required.
type Options struct {
	Store    *store.Store
	Worker   *work.Worker
	Tools    Tools
	Policy   *policy.Policy
	Audit    *audit.Log
	Redactor *redact.Redactor
	Log      *slog.Logger
}

// Observer is told of changes within the commit that makes them.
type Observer interface {
	// CallChanged follows every change to a call.
	CallChanged(tx *store.Tx, call Call)
	// TurnSettled means that the last open call of a turn has ended.
	TurnSettled(tx *store.Tx, session Session, turn string)
	// Remind means that a waiting call is about to expire.
	Remind(tx *store.Tx, call Call)
	// Announce has something for everyone in a session to know.
	Announce(tx *store.Tx, session Session, text string)
}

// Gate decides, records and runs tool calls.
type Gate struct {
	store    *store.Store
	worker   *work.Worker
	tools    Tools
	audit    *audit.Log
	redactor *redact.Redactor
	log      *slog.Logger
	observer Observer
	policy   atomic.Pointer[policy.Policy]
}

const (
	runTask      work.Kind = "run"
	expireTask   work.Kind = "expire"
	remindTask   work.Kind = "remind"
	previewTask  work.Kind = "preview"
	recheckTask  work.Kind = "recheck"
	endBoostTask work.Kind = "end-boost"
)

// New returns a gate and gives the worker its tasks. Call Observe before using either.
func New(o Options) *Gate {
	g := &Gate{store: o.Store, worker: o.Worker, tools: o.Tools, audit: o.Audit, redactor: o.Redactor, log: o.Log}
	g.policy.Store(o.Policy)
	// Calls that queue for one slow server must leave room for the others'.
	o.Worker.Handle(runTask, 1024, g.run)
	o.Worker.Handle(previewTask, 256, g.prepareCard)
	o.Worker.Handle(expireTask, 64, g.expire)
	o.Worker.Handle(remindTask, 16, g.remind)
	o.Worker.Handle(recheckTask, 2, g.recheckOpenCalls)
	o.Worker.Handle(endBoostTask, 1, g.endBoost)
	o.Worker.OnGiveUp(runTask, g.giveUp)
	o.Worker.OnGiveUp(previewTask, g.giveUp)
	return g
}

// Observe sets the one observer.
func (g *Gate) Observe(o Observer) { g.observer = o }

// Policy is the policy in force.
func (g *Gate) Policy() *policy.Policy { return g.policy.Load() }

// Catalog lists the tools, and may wait for a server that was never asked.
func (g *Gate) Catalog(ctx context.Context) Catalog { return g.tools.Catalog(ctx) }

// Known is the catalog as far as it needs no waiting.
func (g *Gate) Known() Catalog { return g.tools.Known() }

// Servers describes the servers' connections on this replica.
func (g *Gate) Servers() []ServerStatus { return g.tools.Status() }

// Reconnect tries a server afresh.
func (g *Gate) Reconnect(ctx context.Context, server string) error {
	return g.tools.Reconnect(ctx, server)
}

// Caller is someone who acts in a session.
type Caller struct {
	policy.Actor
	Session Session
	// ChatWide marks a command that was typed in a chat but in none of its sessions.
	ChatWide bool
	// Console marks someone who is signed in to the console, and so in no chat.
	Console bool
}

// Refuse logs that the caller was refused something, about a call if it has an id.
func (g *Gate) Refuse(tx *store.Tx, by Caller, call Call, format string, args ...any) error {
	err := errors.New(g.redactor.Text(fmt.Sprintf(format, args...)))
	entry := by.entry(audit.Refused)
	entry.Call, entry.Tool, entry.Detail = call.ID, call.Tool, err.Error()
	g.audit.Append(tx, entry)
	return err
}

// refusal is a sentence for a person, about something that needs no log entry.
func refusal(format string, args ...any) error { return fmt.Errorf(format, args...) }

func (c Caller) entry(event audit.Event) audit.Entry {
	return audit.Entry{Event: event, Session: c.Session.ID(), Chat: c.Session.Chat, By: c.Name, Role: c.Role}
}

func (g *Gate) record(tx *store.Tx, by Caller, event audit.Event, tool, detail string) {
	entry := by.entry(event)
	entry.Tool, entry.Detail = tool, detail
	g.audit.Append(tx, entry)
}
