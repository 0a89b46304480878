package calls

import (
	"time"

	"nodbot/approvals/alert"
	"nodbot/approvals/msg"
	"nodbot/approvals/policy"
)

// Card is what people are shown about a call, beyond the call itself.
type Card struct {
	// Audience is where it may be decided.
	Audience []Destination `json:"audience"`
	Label    string        `json:"label,omitempty"`
	// Alert is set in an alert's thread.
	Alert alert.Alert `json:"alert,omitzero"`
	// Notify is mentioned on the card, and Escalate too in its reminder.
	Notify   []string `json:"notify,omitempty"`
	Escalate []string `json:"escalate,omitempty"`
	// RemindBefore is how long before the deadline that reminder is due, if there is one.
	RemindBefore time.Duration `json:"remind_before,omitempty"`

	// Preparing holds the card back until its preview is known.
	Preparing bool    `json:"preparing,omitempty"`
	Preview   Preview `json:"preview,omitzero"`
	// Change is a diff of the tool's definition since it was pinned.
	Change string `json:"change,omitempty"`
	// NoUndo says why the inverse that the config names would be refused, if so.
	NoUndo msg.Message `json:"no_undo,omitzero"`
	// Trail is the turn's latest calls before this one.
	Trail    []Step        `json:"trail,omitempty"`
	Warnings []msg.Message `json:"warnings,omitempty"`
}

// Destination is a chat, a thread in one, or one user's direct messages.
type Destination struct {
	Chat   string `json:"chat,omitempty"`
	Thread string `json:"thread,omitempty"`
	User   string `json:"user,omitempty"`
}

// Step is an earlier call, in brief and with secrets masked.
type Step struct {
	Tool   string `json:"tool"`
	Target string `json:"target,omitempty"`
}

// Preview is what a call would do, with secrets masked.
type Preview struct {
	Text msg.Message `json:"text,omitzero"`
	// Headline is set where the preview tells better than the arguments what the call does.
	Headline msg.Message `json:"headline,omitzero"`
	// Secrets counts the masks in Text.
	Secrets int `json:"secrets,omitempty"`
	// Diff means that Text is the hunks of a unified diff, and notes that start with a backslash.
	Diff bool `json:"diff,omitempty"`
	// Covers names the arguments whose whole effect the diff shows. Only nodbot's own diffs cover any.
	Covers []string `json:"covers,omitempty"`
	// Problem says why there is no Text.
	Problem msg.Message `json:"problem,omitzero"`
	// Hash changes with the call's target. It is empty if the call has no preview.
	Hash string `json:"hash,omitempty"`
	// Lines changes with the lines that a diff adds and removes, and not with where they stand.
	Lines string `json:"lines,omitempty"`
	// Irreversible says why the built-in server could not undo the call, if so.
	Irreversible msg.Message `json:"irreversible,omitzero"`
	// Private keeps Text for those who may decide, since the requester could not have read the target.
	Private bool `json:"private,omitempty"`
}

// NewFileNote is a line in the diff of a file that does not exist yet.
const NewFileNote = `\ New file`

const untried = "none"

// NoPreview stands for one that could not even be tried.
func NoPreview(problem msg.Message) Preview { return Preview{Problem: problem, Hash: untried} }

// SawTarget reports whether the server answered, so that Hash tells of the target.
func (p Preview) SawTarget() bool { return p.Hash != "" && p.Hash != untried }

// Previewed reports whether people were shown the call's target, so that their yes holds only while it stays so.
func (c Call) Previewed() bool { return c.Card != nil && c.Card.Preview.SawTarget() }

// NeedsOwnTap reports whether a waiting call's card says something that whoever approves has to see.
func (c Call) NeedsOwnTap() bool {
	return c.State == Pending && (!c.Card.Preview.Problem.IsZero() || c.Card.Change != "" || c.Restored || c.Order.AfterFailure)
}

// Editable reports whether the call is of a kind whose arguments people may change.
func (c Call) Editable() bool {
	return (c.Kind == ToolCall || c.Kind == QuestionCall) && c.Runner != ByCaller && len(c.Args.Fields) > 0
}

// MayAskAgain reports whether the call expired unanswered, and can be put to people once more.
func (c Call) MayAskAgain() bool {
	return c.State == Expired && c.Kind == ToolCall && c.Runner == ByWorker && c.Card != nil && c.Successor == ""
}

// CardIsLate reports whether a card that appeared now would have lost some of its time.
func (c Call) CardIsLate(now time.Time) bool {
	// A second's grace spares a card that is posted at once a further commit.
	return c.State == Pending && c.Deadline.Sub(now) < c.Terms.Timeout-time.Second
}

// GrantOffer is a permission that a card offers along with its approval. Values are on buttons: never change one.
type GrantOffer string

// The offers.
const (
	Always         GrantOffer = "always" // its Terms.Shapes, for good
	MoreLikeThis   GrantOffer = "more"   // MoreUses further calls like this one
	AWhileLikeThis GrantOffer = "while"  // any number like it, for a while
	LowRiskAuto    GrantOffer = "triage" // low-risk tools run freely for a while
)

// MoreUses is how many calls MoreLikeThis adds.
const MoreUses = 5

// GrantOffers lists what the call's card may offer. None is offered where it would not spare a card.
func (c Call) GrantOffers() []GrantOffer {
	if c.State != Pending || c.Kind != ToolCall || c.Terms.Alarm || c.Terms.Quorum.Need > 1 {
		return nil
	}
	offers := []GrantOffer{MoreLikeThis}
	if len(c.Terms.Shapes) > 0 && !c.Restored {
		offers = []GrantOffer{Always, MoreLikeThis}
	}
	if c.Terms.Risk != policy.High {
		offers = append(offers, AWhileLikeThis)
	}
	if c.Terms.Risk == policy.Low && (c.Terms.Fuse == policy.LimitUsed || c.Terms.Fuse == policy.LongChain) {
		offers = append(offers, LowRiskAuto)
	}
	return offers
}
