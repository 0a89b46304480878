// Package undo says whether a call can be reversed, and by which call, and keeps what that needs.
//
// Invariants:
//   - What is saved goes from the file server to the store and back, and nowhere else.
//   - It is encrypted, bounded in total, and expires.
package undo

import (
	"errors"
	"maps"
	"slices"
	"time"

	"nodbot/approvals/args"
	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/policy"
	"nodbot/approvals/tools"
	"nodbot/store"
)

// KeepFor is how long a call can be undone.
const KeepFor = 24 * time.Hour

// Saved holds the file server's inverses, by call. It has room for any one plan's.
var Saved = store.ExpiringBlobs{Name: "undo", MaxBytes: 256 << 20}

// HasInverse reports whether the call's tool can be reversed at all.
func HasInverse(p *policy.Policy, call calls.Call) bool {
	server := p.Servers[call.Server]
	_, named := server.Inverses[call.LocalName]
	return call.Kind == calls.ToolCall && call.Runner != calls.ByCaller && (named || server.Builtin && call.Changes())
}

// Foresee says why a call that waits on a card could not be undone, if so.
func Foresee(p *policy.Policy, call calls.Call) (obstacle msg.Message) {
	switch {
	case !HasInverse(p, call):
		return msg.NoInverse
	case p.Servers[call.Server].Builtin && !call.Card.Preview.Problem.IsZero():
		return msg.TargetNotSeen
	}
	return call.Card.NoUndo.Or(call.Card.Preview.Irreversible)
}

// Obstacle words the file server's reason why a change has no inverse.
func Obstacle(irreversible error) (obstacle msg.Message) {
	if errors.Is(irreversible, tools.ErrTooLargeToSave) {
		return msg.TooLargeToSave.With(tools.MaxSavedBytes>>20, tools.MaxSavedEntries)
	} else if irreversible != nil {
		return msg.CannotBeSaved
	}
	return obstacle
}

// Request is the call that reverses one that is done. For the file server that is the
// same call, made in reverse, so that the same rules and roots hold for it.
func Request(p *policy.Policy, done calls.Call) (r calls.Request, found bool) {
	r = calls.Request{Session: done.Session, Requester: done.Requester, Message: done.Message, Tool: done.Tool, Args: done.Args}
	if done.Undo.Saved || done.Kind == calls.PlanCall {
		return r, true
	}
	inverse, found := p.Servers[done.Server].Inverses[done.LocalName]
	r.Tool, r.Args = done.Server+"_"+inverse.Tool, args.Value{}
	for _, name := range slices.Sorted(maps.Keys(inverse.Args)) {
		if value, given := done.Args.Get(inverse.Args[name]); given {
			r.Args = r.Args.With(name, value)
		}
	}
	return r, found
}

// Load returns what the file server needs for an undo, or nil if that is no longer kept.
func Load(tx *store.Tx, original calls.Original) *tools.FileUndo {
	inverse, kept := Saved.Get(tx, original.ID)
	if !kept {
		return nil
	}
	return &tools.FileUndo{Inverse: inverse, Left: original.Left}
}
