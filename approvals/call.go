package approvals

import (
	"crypto/rand"
	"slices"
	"time"
	"unicode/utf8"

	"nodbot/approvals/args"
	"nodbot/approvals/audit"
	"nodbot/approvals/policy"
	"nodbot/store"
	"nodbot/store/work"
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
	ToolCall   Kind = ""
	AccessCall Kind = "access" // turns a server's tools on in the session
	AcceptCall Kind = "accept" // pins a server's changed definitions
)

// Runner says who runs a call once it is allowed. Values are stored: never change one.
type Runner string

// The runners.
const (
	ByWorker  Runner = ""
	ByGateway Runner = "gateway" // the request that waits for it
	ByCaller  Runner = "caller"  // someone outside; the call ends as Released
)

// Request asks for a tool to be called.
type Request struct {
	Session   Session      `json:"session"`
	Requester policy.Actor `json:"requester"`
	// Turn is the agent's turn that waits for the result, if any.
	Turn string `json:"turn,omitempty"`
	// Message is the id of the chat message that led to it.
	Message string `json:"message,omitempty"`
	Runner  Runner `json:"runner,omitempty"`
	// Folder is where a caller that runs the tool itself takes relative paths from.
	Folder string `json:"folder,omitempty"`
	// Project, if set, is where the rules' relative paths start for that caller, wherever it has moved to.
	Project string `json:"project,omitempty"`
	// Links gives the real path of each symlink that the caller met on the way to the call's files.
	Links map[string]string `json:"links,omitempty"`

	Tool string     `json:"tool"`
	Args args.Value `json:"args"`
	// Words are the requester's own, and Reason is the model's.
	Words  string `json:"words,omitempty"`
	Reason string `json:"reason,omitempty"`
	// Borrowed names the arguments whose values came from a tool's output and not from the requester.
	Borrowed []string `json:"borrowed,omitempty"`
}

// Call is a request, with all that has become of it.
type Call struct {
	ID    string `json:"id"`
	Kind  Kind   `json:"kind,omitempty"`
	State State  `json:"state"`
	Request

	Server      string       `json:"server,omitempty"`
	LocalName   string       `json:"local_name,omitempty"`
	Description string       `json:"description,omitempty"`
	Hints       policy.Hints `json:"hints,omitzero"`
	// Definition binds the tool's definition and its server's identity.
	Definition string `json:"definition,omitempty"`

	Terms Terms `json:"terms"`
	// Card is nil unless people were asked.
	Card  *Card         `json:"card,omitempty"`
	Votes []policy.Vote `json:"votes,omitempty"`
	// Grant is the id of a grant that was spent on it.
	Grant      string     `json:"grant,omitempty"`
	GrantTerms GrantTerms `json:"grant_terms,omitzero"`
	Order      Order      `json:"order,omitzero"`
	// Restored means that it was open in a backup, and so may have run since.
	Restored bool `json:"restored,omitempty"`
	// ResultSize is in bytes.
	ResultSize int `json:"result_size,omitempty"`

	Created time.Time `json:"created"`
	// Deadline is for the decision, and once that is made, for the start.
	Deadline time.Time `json:"deadline,omitzero"`
	Decided  time.Time `json:"decided,omitzero"`
	Started  time.Time `json:"started,omitzero"`
	Ended    time.Time `json:"ended,omitzero"`

	Decision  audit.Result `json:"decision,omitempty"`
	DecidedBy []string     `json:"decided_by,omitempty"`
	// Detail says why it ended as it did: a note, a cause or an error.
	Detail string `json:"detail,omitempty"`
	// Progress is the latest word on a call that is allowed and not yet done.
	Progress string `json:"progress,omitempty"`
	// TurnedOff means that its rejection still keeps the tool, or this call, from asking again.
	TurnedOff bool `json:"turned_off,omitempty"`

	// Run is the id of the agent's run that a call of AskAgent began.
	Run string `json:"run,omitempty"`

	Editors     []string `json:"editors,omitempty"`
	Predecessor string   `json:"predecessor,omitempty"`
	Successor   string   `json:"successor,omitempty"`
}

// GrantTerms are kept with a call, since a grant that is used up is removed.
type GrantTerms struct {
	By    policy.Actor `json:"by"`
	To    string       `json:"to,omitempty"`
	Until time.Time    `json:"until"`
}

// Terms are what the policy said of a call.
type Terms struct {
	Risk   policy.Risk   `json:"risk,omitempty"`
	Level  policy.Level  `json:"level,omitempty"`
	From   policy.Origin `json:"from,omitempty"`
	Fuse   policy.Fuse   `json:"fuse,omitempty"`
	Alarm  bool          `json:"alarm,omitempty"`
	Reason string        `json:"reason,omitempty"`
	Rule   string        `json:"rule,omitempty"`
	Quorum policy.Quorum `json:"quorum"`
	Cost   policy.Cost   `json:"cost,omitempty"`

	Timeout         time.Duration `json:"timeout,omitempty"`
	RequestTimeout  time.Duration `json:"request_timeout,omitempty"`
	UntrustedOutput bool          `json:"untrusted_output,omitempty"`
}

// Card is what people are shown about a call, beyond the call itself.
type Card struct {
	// Audience is where it may be decided.
	Audience []Destination `json:"audience"`
	Label    string        `json:"label,omitempty"`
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
	// Trail is the turn's latest calls before this one.
	Trail    []Step   `json:"trail,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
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

// Requesters names everyone who had a hand in the call.
func (c Call) Requesters() []string { return append([]string{c.Requester.Name}, c.Editors...) }

// shownTo reports whether the caller is somewhere that the card was sent to be decided.
func (c Call) shownTo(by Caller) bool {
	return c.Card != nil && (by.Console || slices.ContainsFunc(c.Card.Audience, func(d Destination) bool {
		return (d.Chat != "" && d.Chat == by.Session.Chat) || (d.User != "" && by.Session.Direct && d.User == by.ID)
	}))
}

const (
	calls   store.Table[Call]   = "call/*/record"
	results store.Table[Result] = "call/*/result"
	// openCalls is by session and call id, waitingCalls by chat or user, time and call id.
	openCalls    store.Table[string] = work.Keys + "open/"
	waitingCalls store.Table[string] = "waiting/"
)

// idAlphabet leaves out the letters that are read as others.
const idAlphabet = "23456789abcdefghjkmnpqrstuvwxyz"

// NewID returns a random id that is short enough to type on a phone.
func NewID() string {
	id := make([]byte, 8)
	_, _ = rand.Read(id) // never fails
	for i, b := range id {
		id[i] = idAlphabet[int(b)%len(idAlphabet)]
	}
	return string(id)
}

func (g *Gate) newCall(tx *store.Tx, r Request) Call {
	r.Words, r.Reason = g.brief(r.Words, maxWords), g.brief(r.Reason, maxWords)
	for {
		id := NewID()
		tx.ExpectNew(id)
		if _, taken := calls.Get(tx, id); !taken {
			return Call{ID: id, Request: r, Created: tx.Now()}
		}
	}
}

// maxWords is the most characters that are kept of a text, and so the longest note.
const maxWords = 1000

// checkNote refuses what a person typed, rather than lose its end.
func checkNote(note string) error {
	if length := utf8.RuneCountInString(note); length > maxWords {
		return refusal("That is %d characters, and a note has at most %d, so nothing was done. Shorten it.", length, maxWords)
	}
	return nil
}

// brief masks the secrets in s before it cuts it, since half a secret would not be recognised.
func (g *Gate) brief(s string, limit int) string { return clip(g.redactor.Text(s), limit) }

// clip cuts s to at most limit characters.
func clip(s string, limit int) string {
	count := 0
	for i := range s {
		if count++; count == limit && len([]rune(s[i:min(i+8, len(s))])) > 1 {
			return s[:i] + "…"
		}
	}
	return s
}
