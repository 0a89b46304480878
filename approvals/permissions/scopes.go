package permissions

import (
	"slices"
	"time"

	"nodbot/approvals/calls"
	"nodbot/approvals/policy"
	"nodbot/store"
)

const (
	idleTime = time.Hour
	// TouchEvery is how coarsely activity is recorded, so that calls do not contend for their session's key.
	TouchEvery = time.Minute
)

// Session is what the store knows of one session.
type Session struct {
	policy.Scope
	Active time.Time `json:"active"`
	// Waiting counts its pending calls. Since each new one changes it, it also guards scans of them.
	Waiting int `json:"waiting,omitempty"`
	// Carded holds the ids of its latest calls that got a card.
	Carded []string `json:"carded,omitempty"`
	// TurnedOff holds the ids of its latest calls whose receipts say that their tool is off.
	TurnedOff []string `json:"turned_off,omitempty"`
	// Declined lists the servers that the model asked for in vain.
	Declined []string `json:"declined,omitempty"`
	// Barred holds, for a client, the fingerprints of rejected calls.
	Barred []string `json:"barred,omitempty"`

	// The rest only restricts or warns, so idleness does not end it.
	Unknown       []string `json:"unknown,omitempty"` // tools whose last call ended so
	RejectedLikes []string `json:"rejected_likes,omitempty"`
	// Untrusted marks a client's conversation, which nodbot cannot see, for a while.
	Untrusted      string    `json:"untrusted,omitempty"`
	UntrustedUntil time.Time `json:"untrusted_until,omitzero"`
}

// Global is what holds everywhere.
type Global struct {
	policy.Scope
	Paused     bool                 `json:"paused,omitempty"`
	BoostUntil time.Time            `json:"boost_until,omitzero"`
	Incidents  map[string]time.Time `json:"incidents,omitempty"` // until when, by tool
}

const (
	sessions store.Table[Session]      = "session/"
	chats    store.Table[policy.Scope] = "chat/"
	global   store.Table[Global]       = "global"
	// AutoRuns holds the times of the latest auto calls, by session and tool.
	AutoRuns store.Table[[]time.Time] = "runs/"
)

// Scopes are the three that hold in a session.
type Scopes struct {
	Session Session
	Chat    policy.Scope
	Global  Global
}

// Load returns what holds in a session, whatever the tool.
func Load(tx *store.Tx, s calls.Session) Scopes {
	return Scopes{LoadSession(tx, s), loadChat(tx, s.Chat), LoadGlobal(tx)}
}

// State is what the scopes say of one tool.
func (s Scopes) State(tool string, now time.Time) policy.State {
	state := policy.State{
		Session: s.Session.Scope, Chat: s.Chat, Global: s.Global.Scope,
		Paused: s.Global.Paused, BoostUntil: s.Global.BoostUntil, IncidentUntil: s.Global.Incidents[tool],
		LastUnknown: slices.Contains(s.Session.Unknown, tool),
	}
	if now.Before(s.Session.UntrustedUntil) {
		state.Untrusted = s.Session.Untrusted
	}
	return state
}

// LoadSession returns the session's state, less the permissions that idleness has ended.
func LoadSession(tx *store.Tx, s calls.Session) Session {
	state, _ := sessions.Get(tx, s.ID())
	state.Grants = liveGrants(state.Grants, tx.Now())
	if tx.Now().Sub(state.Active) >= idleTime && state.Waiting == 0 && len(state.Grants) == 0 {
		state.Scope, state.Declined, state.Barred = policy.Scope{Stops: state.Stops}, nil, nil
	}
	return state
}

// ChangeSession also counts as activity.
func ChangeSession(tx *store.Tx, s calls.Session, change func(*Session)) {
	state := LoadSession(tx, s)
	if state.Active.IsZero() {
		sessionExpiry.Put(tx, s.ID(), tx.Now())
	}
	change(&state)
	state.Active = tx.Now()
	sessions.Put(tx, s.ID(), state)
}

// Touch notes that the session is in use.
func Touch(tx *store.Tx, s calls.Session) {
	if tx.Now().Sub(LoadSession(tx, s).Active) >= TouchEvery {
		ChangeSession(tx, s, func(*Session) {})
	}
}

// loadChat returns what is set for a chat, less the grants that have run out.
func loadChat(tx *store.Tx, chat string) policy.Scope {
	scope, _ := chats.Get(tx, chat)
	scope.Grants = liveGrants(scope.Grants, tx.Now())
	return scope
}

// LoadGlobal returns what holds everywhere.
func LoadGlobal(tx *store.Tx) Global {
	state, _ := global.Get(tx, "")
	return state
}

func changeGlobal(tx *store.Tx, change func(*Global)) {
	state := LoadGlobal(tx)
	change(&state)
	global.Put(tx, "", state)
}

// changeScope changes what is set for the session, for its chat, or everywhere.
func changeScope(tx *store.Tx, s calls.Session, where policy.Origin, change func(*policy.Scope)) {
	prepared := func(scope *policy.Scope) {
		if scope.Levels == nil {
			scope.Levels = map[string]policy.Setting{}
		}
		if scope.Stops == nil {
			scope.Stops = map[string]policy.Stop{}
		}
		change(scope)
	}
	switch where {
	case policy.FromGlobal:
		changeGlobal(tx, func(state *Global) { prepared(&state.Scope) })
	case policy.FromChat:
		scope := loadChat(tx, s.Chat)
		prepared(&scope)
		chats.Put(tx, s.Chat, scope)
	default:
		ChangeSession(tx, s, func(state *Session) { prepared(&state.Scope) })
	}
}

func liveGrants(grants []policy.Grant, now time.Time) []policy.Grant {
	return slices.DeleteFunc(grants, func(g policy.Grant) bool { return !now.Before(g.Until) })
}
