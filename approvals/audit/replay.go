package audit

import (
	"context"
	"iter"
	"slices"
)

// Outcome is what a policy does with a call.
type Outcome string

// The outcomes.
const (
	Run        Outcome = "run"
	Ask        Outcome = "ask"
	Refuse     Outcome = "refuse"
	CannotTell Outcome = "cannot tell" // only in Change.Now
)

// Replayer is a proposed policy.
type Replayer interface {
	// Needs lists the top-level arguments that the tool's rules and roots look at.
	Needs(tool string) []string
	// Outcome decides a Decided entry anew. What no config changes, such as a grant, a level set
	// in the chat or a tripped alarm, it must take from the log, or it shows as a change.
	Outcome(Entry) (outcome Outcome, reason string)
}

// Change is a logged call that a proposed policy decides differently, or may.
type Change struct {
	Entry    Entry
	Was, Now Outcome
	Reason   string
	// RejectedWouldRun says that a person rejected this call, and it would now run unasked.
	RejectedWouldRun bool
}

// Replay yields the calls that f selects and r would decide differently. An error is the last thing it yields.
func (l *Log) Replay(ctx context.Context, f Filter, r Replayer) iter.Seq2[Change, error] {
	f.Event = Decided
	return func(yield func(Change, error) bool) {
		for e, err := range l.Read(ctx, f) {
			if err != nil {
				yield(Change{}, err)
				return
			}
			if change, differs := replay(e, r); differs && !yield(change, nil) {
				return
			}
		}
	}
}

func replay(e Entry, r Replayer) (c Change, differs bool) {
	c = Change{Entry: e, Was: Ask}
	switch e.Result {
	case Auto, ByGrant:
		c.Was = Run
	case Blocked:
		c.Was = Refuse
	}
	needs := r.Needs(e.Tool)
	if i := slices.IndexFunc(needs, func(name string) bool { return e.Args == nil || e.Hides(name) }); i >= 0 {
		c.Now, c.Reason = CannotTell, "the log does not hold all of the argument "+needs[i]
		return c, true
	}
	c.Now, c.Reason = r.Outcome(e)
	c.RejectedWouldRun = e.Result == RejectedByUser && c.Now == Run
	return c, c.Now != c.Was
}
