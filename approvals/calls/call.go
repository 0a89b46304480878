// Package calls holds the nouns of the gate: who asks, where, for what, and what became of it.
//
// Invariants:
//   - A call's request never changes. Anything else is a successor, with a new id and no votes.
//   - Only the gate writes a call.
package calls

import (
	"time"

	"nodbot/approvals/audit"
	"nodbot/approvals/effects"
	"nodbot/approvals/msg"
	"nodbot/approvals/policy"
	"nodbot/approvals/rich"
	"nodbot/approvals/tools"
)

// State is where a call stands. Values are stored: never change one.
type State string

// A call goes from Pending to Approved to Running, and may end from each.
const (
	Pending  State = "pending"
	Approved State = "approved"
	Running  State = "running"

	Succeeded State = "succeeded"
	Failed    State = "failed"
	Unknown   State = "unknown"
	Released  State = "released"
	Rejected  State = "rejected"
	Expired   State = "expired"
	Cancelled State = "cancelled"
	Blocked   State = "blocked"
)

// Open reports whether the call has yet to end.
func (s State) Open() bool { return s == Pending || s == Approved || s == Running }

// Kind says what a yes brings about. Values are stored: never change one.
type Kind string

// The kinds of call.
const (
	ToolCall     Kind = ""
	AccessCall   Kind = "access"   // turns a server's tools on in the session
	AcceptCall   Kind = "accept"   // pins a server's changed definitions
	PlanCall     Kind = "plan"     // allows its steps, in order
	UndoCall     Kind = "undo"     // reverses another call
	QuestionCall Kind = "question" // answers what a server asked during another call
)

// Call is a request, with all that has become of it.
type Call struct {
	ID    string `json:"id"`
	Kind  Kind   `json:"kind,omitempty"`
	State State  `json:"state"`
	Request

	Server      string      `json:"server,omitempty"`
	LocalName   string      `json:"local_name,omitempty"`
	Description string      `json:"description,omitempty"`
	Hints       tools.Hints `json:"hints,omitzero"`
	// Definition binds the tool's definition and its server's identity.
	Definition string `json:"definition,omitempty"`

	// Effects is what it does. Its texts come from the arguments, secrets and all.
	Effects effects.Report `json:"effects,omitzero"`
	Terms   Terms          `json:"terms"`
	// Card is nil unless people were asked.
	Card  *Card         `json:"card,omitempty"`
	Votes []policy.Vote `json:"votes,omitempty"`
	// Grant is the id of a grant that was spent on it.
	Grant      string     `json:"grant,omitempty"`
	GrantTerms GrantTerms `json:"grant_terms,omitzero"`
	Order      Order      `json:"order,omitzero"`

	Created time.Time `json:"created"`
	// Deadline is for the decision, and once that is made, for the start.
	Deadline time.Time `json:"deadline,omitzero"`
	Decided  time.Time `json:"decided,omitzero"`
	Started  time.Time `json:"started,omitzero"`
	Ended    time.Time `json:"ended,omitzero"`

	Decision  audit.Result `json:"decision,omitempty"`
	DecidedBy []string     `json:"decided_by,omitempty"`
	// Detail says why it ended as it did: a note, a cause or an error.
	Detail msg.Message `json:"detail,omitzero"`
	// Progress is the latest word on a call that is allowed and not yet done.
	Progress msg.Message `json:"progress,omitzero"`
	// ResultSize is in bytes.
	ResultSize int `json:"result_size,omitempty"`
	// TurnedOff means that its rejection still keeps the tool, or this call, from asking again.
	TurnedOff bool `json:"turned_off,omitempty"`
	// Restored means that it was open in a backup, and so may have run since.
	Restored bool `json:"restored,omitempty"`
	// Run is the id of the agent's run that a call of tools.AskAgent began.
	Run string `json:"run,omitempty"`

	// Question belongs to a QuestionCall. Questions counts those that this call's server has asked.
	Question  *Question `json:"question,omitempty"`
	Questions int       `json:"questions,omitempty"`

	// StepIDs belong to a plan, and Get fills in its Steps. Plan is set on each of them.
	StepIDs []string `json:"steps,omitempty"`
	Steps   []Call   `json:"-"`
	Plan    string   `json:"plan,omitempty"`

	Undo   Undo     `json:"undo,omitzero"`
	Undoes Original `json:"undoes,omitzero"`

	Editors     []string `json:"editors,omitempty"`
	Predecessor string   `json:"predecessor,omitempty"`
	Successor   string   `json:"successor,omitempty"`

	held []byte
}

// Terms are what the policy said of a call.
type Terms struct {
	Risk   policy.Risk   `json:"risk,omitempty"`
	Level  policy.Level  `json:"level,omitempty"`
	From   policy.Origin `json:"from,omitempty"`
	Fuse   policy.Fuse   `json:"fuse,omitempty"`
	Alarm  bool          `json:"alarm,omitempty"`
	Reason msg.Message   `json:"reason,omitzero"`
	Rule   string        `json:"rule,omitempty"`
	Quorum policy.Quorum `json:"quorum"`
	Cost   policy.Cost   `json:"cost,omitempty"`
	// Shapes are what Always would allow. With none, it is not on offer.
	Shapes []string `json:"shapes,omitempty"`

	Timeout         time.Duration `json:"timeout,omitempty"`
	RequestTimeout  time.Duration `json:"request_timeout,omitempty"`
	UntrustedOutput bool          `json:"untrusted_output,omitempty"`
}

// TermsOf is what a call keeps of a decision.
func TermsOf(d policy.Decision) Terms {
	return Terms{
		Risk: d.Risk, Level: d.Level, From: d.From, Fuse: d.Fuse, Alarm: d.Alarm, Reason: d.Reason, Rule: d.RuleAt(),
		Quorum: d.Quorum, Cost: d.Cost, Timeout: d.Timeout, RequestTimeout: d.Rule.RequestTimeout,
		UntrustedOutput: d.UntrustedOutput, Shapes: d.Shapes,
	}
}

// GrantTerms are kept with a call, since a grant that is used up is removed.
type GrantTerms struct {
	By    policy.Actor `json:"by"`
	To    string       `json:"to,omitempty"`
	Until time.Time    `json:"until"`
}

// Order is how a call stands to the earlier ones of its reply.
type Order struct {
	// WaitsFor has to end before this call starts.
	WaitsFor Earlier `json:"waits_for,omitzero"`
	// Stopper did not succeed after people had said yes to both, so this call will not run.
	Stopper Earlier `json:"stopper,omitzero"`
	// AfterFailure means that an earlier change did not succeed while this one waited for people.
	AfterFailure bool `json:"after_failure,omitempty"`
	// TargetChanged means that an earlier call has changed this one's target.
	TargetChanged bool `json:"target_changed,omitempty"`
}

// Earlier names a call that stands before another in the same reply.
type Earlier struct {
	ID   string `json:"id"`
	Tool string `json:"tool"`
}

// Requesters names everyone who had a hand in the call.
func (c Call) Requesters() []string { return append([]string{c.Requester.Name}, c.Editors...) }

// AskedFor names the tools that an AccessCall would turn on.
func (c Call) AskedFor() (names []string) {
	list, _ := c.Args.Get("tools")
	for _, item := range list.Items {
		names = append(names, item.Text)
	}
	return names
}

// Outcome tells someone who came too late what became of the call.
func (c Call) Outcome() msg.Message {
	switch {
	case c.Successor != "":
		return msg.AlreadyReplaced.With(c.ID, c.Successor)
	case c.State == Rejected:
		return msg.AlreadyRejected.With(c.ID, msg.And(c.DecidedBy))
	case c.State == Expired:
		return msg.AlreadyExpired.With(c.ID)
	case c.State == Cancelled || c.State == Blocked:
		return msg.WillNotRun.With(c.ID, c.Detail)
	case c.State == Pending:
		return msg.StillWaits.With(c.ID)
	case len(c.DecidedBy) == 0:
		return msg.NeededNoApproval.With(c.ID)
	}
	return msg.AlreadyApproved.With(c.ID, msg.And(c.DecidedBy))
}

// MaxWords is the most characters that are kept of a text, and so the longest note.
const MaxWords = 1000

// CheckNote refuses what a person typed, rather than lose its end.
func CheckNote(note string) error {
	if length := rich.Length(note); length > MaxWords {
		return msg.NoteTooLong.With(length, MaxWords)
	}
	return nil
}
