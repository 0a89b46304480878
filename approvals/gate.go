// Package approvals is the gate: the only way from a request to a tool.
//
// A call travels through submit.go, ask.go, vote.go, run.go and finish.go.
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
// Methods that take a transaction join the caller's. An error from one of them is a
// msg.Message for the person who asked; it may have been logged, so the caller still commits.
package approvals

import (
	"context"
	"log/slog"
	"slices"

	"nodbot/approvals/audit"
	"nodbot/approvals/budget"
	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/people"
	"nodbot/approvals/permissions"
	"nodbot/approvals/policy"
	"nodbot/approvals/redact"
	"nodbot/approvals/tools"
	"nodbot/store"
	"nodbot/store/work"
)

// Options are what a Gate is made of. All are required.
type Options struct {
	Store    *store.Store
	Worker   *work.Worker
	Tools    tools.Servers
	Policy   *policy.Policy
	Audit    *audit.Log
	Redactor *redact.Redactor
	Log      *slog.Logger
}

// Observer is told of changes within the commit that makes them.
type Observer interface {
	// CallChanged follows every change to a call.
	CallChanged(tx *store.Tx, call calls.Call)
	// TurnSettled means that the last open call of a turn has ended.
	TurnSettled(tx *store.Tx, session calls.Session, turn string)
	// Remind means that a waiting call is about to expire.
	Remind(tx *store.Tx, call calls.Call)
	// Announce has something for everyone in a session to know.
	Announce(tx *store.Tx, session calls.Session, news msg.Message)
	// Unposted reports whether a call's card has yet to reach anyone who can decide it.
	Unposted(tx *store.Tx, id string) bool
	// Members returns the accounts in a user group. One that cannot be read has none.
	Members(ctx context.Context, group string) []string
}

// Gate decides, records and runs tool calls.
type Gate struct {
	People      *people.Roster
	Permissions *permissions.Manager
	Budget      *budget.Meter
	// Servers tells of the tools and their connections. Only the gate can call one.
	Servers tools.Directory

	store    *store.Store
	worker   *work.Worker
	tools    tools.Servers
	audit    *audit.Log
	redactor *redact.Redactor
	log      *slog.Logger
	observer Observer
	policy   people.InForce
}

const (
	runTask      work.Kind = "run"
	expireTask   work.Kind = "expire"
	remindTask   work.Kind = "remind"
	previewTask  work.Kind = "preview"
	recheckTask  work.Kind = "recheck"
	orphansTask  work.Kind = "orphans"
	endBoostTask work.Kind = "end-boost"
)

// New returns a gate and gives the worker its tasks. Call Observe before using either.
func New(o Options) *Gate {
	g := &Gate{Servers: o.Tools, store: o.Store, worker: o.Worker, tools: o.Tools, audit: o.Audit, redactor: o.Redactor, log: o.Log}
	g.policy.Store(o.Policy)
	o.Store.OnBegin(g.policy.Follow)
	g.People = &people.Roster{
		Policy: g.Policy, InForce: &g.policy, Audit: o.Audit, Redactor: o.Redactor,
		RolesChanged: g.policyChanged,
	}
	g.Permissions = &permissions.Manager{People: g.People, Tools: o.Tools, Gate: openCalls{g}}
	g.Budget = &budget.Meter{People: g.People, Announce: openCalls{g}.Announce}

	// Calls that queue for one slow server must leave room for the others'.
	o.Worker.Handle(runTask, 1024, g.run)
	o.Worker.Handle(previewTask, 256, g.prepareCard)
	o.Worker.Handle(expireTask, 64, g.expire)
	o.Worker.Handle(absenceTask, 16, g.noteAbsence)
	o.Worker.Handle(remindTask, 16, g.remind)
	o.Worker.Handle(recheckTask, 2, g.recheckOpenCalls)
	o.Worker.Handle(orphansTask, 1, func(ctx context.Context, _ *work.Job) error { return g.Permissions.EndOrphans(ctx, g.store) })
	o.Worker.Handle(endBoostTask, 1, g.endBoost)
	o.Worker.OnGiveUp(runTask, g.giveUp)
	o.Worker.OnGiveUp(previewTask, g.giveUp)
	return g
}

// Observe sets the one observer.
func (g *Gate) Observe(o Observer) { g.observer = o }

// Policy is the policy in force.
func (g *Gate) Policy() *policy.Policy { return g.policy.Load() }

// save stores a call, and tells whoever follows it.
func (g *Gate) save(tx *store.Tx, call calls.Call) {
	calls.Records.Put(tx, call.ID, call)
	if call.Runner != calls.ByWorker && call.Card != nil || call.Kind == calls.QuestionCall {
		tx.Notify(callTopic + call.ID)
	}
	g.observer.CallChanged(tx, call)
}

func (g *Gate) load(ctx context.Context, id string) (call calls.Call, err error) {
	err = g.store.View(ctx, func(tx *store.Tx) error {
		call, _ = calls.Get(tx, id)
		return nil
	})
	return call, err
}

// whileIn is a transaction that changes a call only if it is still in that state.
func whileIn(id string, state calls.State, change func(*store.Tx, *calls.Call)) func(*store.Tx) error {
	return func(tx *store.Tx) error {
		if call, _ := calls.Get(tx, id); call.State == state {
			change(tx, &call)
		}
		return nil
	}
}

// remember adds an item to a list that keeps only its latest.
func remember[T any](list []T, item T, keep int) []T {
	list = append(list, item)
	return list[max(0, len(list)-keep):]
}

func without(list []string, item string) []string {
	return slices.DeleteFunc(list, func(s string) bool { return s == item })
}
