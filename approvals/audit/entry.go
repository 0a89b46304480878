// Package audit is the record of what was asked, decided and run.
//
// Invariants:
//   - An entry is committed with the change that it records, or neither is.
//   - Secrets are masked before an entry is signed or stored.
//   - No entry is ever rewritten. Retention removes only the oldest, once sealed.
package audit

import (
	"time"

	"nodbot/approvals/args"
	"nodbot/approvals/effects"
	"nodbot/approvals/msg"
	"nodbot/approvals/policy"
	"nodbot/approvals/tools"
)

// Event says what an entry records. Values are stored: never change one.
type Event string

// The events.
const (
	Requested   Event = "requested"   // a call waits for people
	Voted       Event = "voted"       // Result is the vote's direction
	Decided     Event = "decided"     // a call may run, or never will
	Started     Event = "started"     // its request is about to be sent
	Finished    Event = "finished"    // a call that was allowed has ended
	LateResult  Event = "late_result" // of a call that had ended as unknown
	Previewed   Event = "previewed"   // a dry run or a read was made for a card
	Edited      Event = "edited"      // Successor replaces the call
	BreakGlass  Event = "break_glass" // an owner passed a quorum alone
	Refused     Event = "refused"     // By tried what they may not
	Granted     Event = "granted"
	Revoked     Event = "revoked"
	LevelSet    Event = "level_set"
	Incident    Event = "incident"
	Cleared     Event = "incident_cleared"
	Paused      Event = "paused"
	Resumed     Event = "resumed"
	Reloaded    Event = "reloaded"
	Accepted    Event = "accepted" // a changed definition
	Shown       Event = "shown"    // By saw a call's whole arguments
	ModelUsed   Event = "model_used"
	SignedIn    Event = "signed_in"    // to the console
	Alerted     Event = "alert"        // an alert fired, changed or ended
	ScheduleRun Event = "schedule_run" // By fired a schedule out of its turn
	Imported    Event = "imported"     // the store was restored from an export

	Paired        Event = "paired"     // By became the first owner
	PersonSet     Event = "person_set" // someone was given a role
	PersonRemoved Event = "person_removed"
	ChatAdded     Event = "chat_added"
	ChatRemoved   Event = "chat_removed"
	LanguageSet   Event = "language_set"
)

// Result is how a call was decided or ended. Values are stored: never change one.
type Result string

// Results of Decided.
const (
	ApprovedByUser Result = "approved_by_user"
	RejectedByUser Result = "rejected_by_user"
	Timeout        Result = "timeout"
	Auto           Result = "auto"
	ByGrant        Result = "granted"
	Blocked        Result = "blocked"
	Cancelled      Result = "cancelled" // also of Finished: allowed, but never started
)

// Results of Finished.
const (
	Succeeded Result = "succeeded"
	Failed    Result = "failed"
	Unknown   Result = "unknown"
	Released  Result = "released"
)

// Entry is one line of the log. A Decided entry stands alone: it repeats the
// call's fields and holds what the decision rested on.
type Entry struct {
	Seq   uint64    `json:"seq,omitempty"`
	Time  time.Time `json:"time"`
	Event Event     `json:"event"`

	Call      string `json:"call,omitempty"`
	Session   string `json:"session,omitempty"`
	Chat      string `json:"chat,omitempty"`
	Requester string `json:"requester,omitempty"`
	Role      string `json:"role,omitempty"`
	Tool      string `json:"tool,omitempty"`
	Server    string `json:"server,omitempty"`

	Args *args.Value `json:"args,omitempty"`
	// Altered lists the places in Args that were masked or cut, as JSON pointers.
	Altered []string `json:"altered,omitempty"`

	Result Result `json:"result,omitempty"`
	// DecidedBy names the people whose votes or grant decided, joined by ", ".
	DecidedBy string `json:"decided_by,omitempty"`
	WaitedMS  *int64 `json:"waited_ms,omitempty"`
	// Rule is where the deciding rule stands, such as "nodbot.yaml:12".
	Rule string `json:"rule,omitempty"`
	// Reason names why it was decided, refused or ended so. Detail has that in words.
	Reason  msg.Key  `json:"reason,omitempty"`
	Context *Context `json:"context,omitempty"`

	// Effects is nil where none were judged, and empty for bookkeeping.
	Effects *effects.Set `json:"effects,omitempty"`
	Risk    policy.Risk  `json:"risk,omitempty"`
	Level   policy.Level `json:"level,omitempty"`
	Fuse    string       `json:"fuse,omitempty"` // the alarm or fuse that forced a card
	Hints   *tools.Hints `json:"hints,omitempty"`
	Offer   *Offer       `json:"always,omitempty"`
	// LevelFrom is a policy.Origin.
	LevelFrom string `json:"level_from,omitempty"`

	// By is who acted, in entries that are not a call's decision.
	By string `json:"by,omitempty"`
	// Detail is the reason, the note, the error, or a grant's or level's scope, in words.
	Detail    string `json:"detail,omitempty"`
	Grant     string `json:"grant,omitempty"`
	Successor string `json:"successor,omitempty"`
	// Turn is the agent's turn that made the call, and Predecessor the call that it asks again for.
	Turn        string `json:"turn,omitempty"`
	Predecessor string `json:"predecessor,omitempty"`
	// Plan is the call that this one is a step of, and Undoes the one that it reverses.
	Plan   string `json:"plan,omitempty"`
	Undoes string `json:"undoes,omitempty"`

	RanMS  int64 `json:"ran_ms,omitempty"`
	Tokens int64 `json:"tokens,omitempty"`
	// Cost is in the team's currency: on Started a tool's, on ModelUsed the model's.
	Cost float64 `json:"cost,omitempty"`
}

// Context is what led to a call.
type Context struct {
	Request string `json:"request,omitempty"`
	Reason  string `json:"reason,omitempty"`
}

// Offer is what a tap on the card's Always would allow.
type Offer struct {
	Shapes  []string `json:"shapes"`
	Project string   `json:"project,omitempty"`
	// ProjectCode says that this runs code which the agent can edit.
	ProjectCode bool `json:"project_code,omitempty"`
}
