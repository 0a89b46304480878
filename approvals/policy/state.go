package policy

import (
	"encoding/json"
	"iter"
	"slices"
	"time"

	"nodbot/approvals/args"
	"nodbot/approvals/msg"
)

// Call is a request to use a tool.
type Call struct {
	Subject
	// ServerName and Schema are the tool's. With no schema, any arguments are valid.
	ServerName string
	Schema     json.RawMessage
	// Definition changes whenever the tool or its server does.
	Definition string
	Requester  Actor
	// Editors changed the arguments, and so count as requesters too.
	Editors []string
}

// Requesters names everyone who had a hand in the call.
func (c Call) Requesters() []string { return append([]string{c.Requester.Name}, c.Editors...) }

// State is all that the store knows that bears on one call.
type State struct {
	Session, Chat, Global Scope

	// Always holds the shapes that are allowed for the client or the chat.
	Always []Always

	Paused bool
	// BoostUntil is when manual tools stop counting as auto.
	BoostUntil time.Time
	// IncidentUntil is when this tool may be auto again.
	IncidentUntil time.Time
	// Changed means that the tool's definition is not the one first seen.
	Changed bool
	// LastUnknown means that this tool's last call in the session ended unknown.
	LastUnknown bool
	// AutoRuns holds the times of this tool's latest auto calls in the session, oldest first.
	AutoRuns []time.Time
	Spent    Ledger

	// Unattended counts the turn's auto calls since a person last approved one.
	Unattended int
	// Rejected names a tool that got a plain Reject in this turn.
	Rejected string
	// Barred, if set, says why a rejection covers this very call.
	Barred msg.Message
	// Untrusted names the source of untrusted output in the conversation.
	Untrusted string
}

// Scopes yields the three, the widest first.
func (s State) Scopes() iter.Seq2[Origin, Scope] {
	return func(yield func(Origin, Scope) bool) {
		_ = yield(FromGlobal, s.Global) && yield(FromChat, s.Chat) && yield(FromSession, s.Session)
	}
}

// IsRevoked reports whether someone ended that grant.
func (s State) IsRevoked(grant string) bool {
	return slices.Contains(s.Session.Revoked, grant) || slices.Contains(s.Chat.Revoked, grant)
}

// Scope holds what people have set for a session, a chat or everywhere.
type Scope struct {
	Levels map[string]Setting `json:"levels,omitempty"`
	Grants []Grant            `json:"grants,omitempty"`
	// Floors are by tool.
	Floors map[string]Floor `json:"floors,omitempty"`
	// Stops are by tool. They outlast the level that came with them, so that what
	// was ended in a wider or narrower scope does not come back.
	Stops map[string]Stop `json:"stops,omitempty"`
	// Revoked holds the ids of the latest grants that someone ended, for the calls that they had let in.
	Revoked []string `json:"revoked,omitempty"`
	// Tightened is when each tool was last set to manual or off, for a chat or everywhere.
	// That ends whatever made it freer there before.
	Tightened map[string]time.Time `json:"tightened,omitempty"`
	// From LowRiskSince to LowRiskUntil, low-risk tools run freely.
	LowRiskSince time.Time `json:"triage_since,omitzero"`
	LowRiskUntil time.Time `json:"triage_until,omitzero"`
	LowRiskBy    string    `json:"triage_by,omitempty"`
}

// Stop voids a tool's grants, and calls, made before those times.
type Stop struct {
	Grants time.Time `json:"grants"`
	Calls  time.Time `json:"calls,omitzero"`
}

// Setting is a level that someone set.
type Setting struct {
	Level Level     `json:"level"`
	By    string    `json:"by"`
	At    time.Time `json:"at,omitzero"`
	// Role is its author's then. Only a schedule's is not looked up afresh.
	Role string `json:"role,omitempty"`
	// Until and Uses end an auto; Before then holds again.
	Until   time.Time `json:"until,omitzero"`
	Counted bool      `json:"counted,omitempty"`
	Uses    int       `json:"uses,omitempty"`
	// Rejected marks an off that came from a Reject, which spares waiting calls.
	Rejected bool     `json:"rejected,omitempty"`
	Before   *Setting `json:"before,omitempty"`
}

// Ended reports whether an auto has run out of time or of calls.
func (s Setting) Ended(now time.Time) bool {
	return (!s.Until.IsZero() && !now.Before(s.Until)) || (s.Counted && s.Uses <= 0)
}

// Whom a grant covers, besides one person by name.
const (
	ToListed = ""       // everyone but guests
	ToAnyone = "anyone" // guests too, within their lists
)

// MaxHighRiskUses is the most calls that one grant gives a high-risk tool.
const MaxHighRiskUses = 10

// Grant is one vote, cast in advance.
type Grant struct {
	ID      string    `json:"id"`
	Tool    string    `json:"tool"`
	By      Actor     `json:"by"`
	To      string    `json:"to,omitempty"`
	Created time.Time `json:"created"`
	Until   time.Time `json:"until"`
	// Uses is how many calls are left. Zero means uncounted: a grant that is used up is removed.
	Uses int `json:"uses,omitempty"`
	// Definition is that of the tool when the grant was made.
	Definition string `json:"definition"`

	// Globs and Like hold some arguments, and leave the others free. Exact holds them all.
	Globs map[string]string `json:"globs,omitempty"`
	Like  *args.Value       `json:"like,omitempty"`
	Exact *args.Value       `json:"exact,omitempty"`
}

// Ledger is what the requester and the chat have spent so far.
type Ledger struct{ Person, Chat Budget }
