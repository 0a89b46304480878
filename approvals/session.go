package approvals

import (
	"slices"
	"time"

	"nodbot/approvals/policy"
	"nodbot/store"
)

// Session is a Slack thread, a Telegram chat or topic, a direct message, or a gateway client.
type Session struct {
	// Chat and Thread are where its cards and answers go.
	Chat   string `json:"chat"`
	Thread string `json:"thread,omitempty"`
	Direct bool   `json:"direct,omitempty"`
	Client string `json:"client,omitempty"`
}

// ID names the session in the store and in the log.
func (s Session) ID() string {
	switch {
	case s.Client != "":
		return policy.ClientPrefix + s.Client
	case s.Direct || s.Thread == "":
		return s.Chat
	default:
		return s.Chat + "/" + s.Thread
	}
}

// key is the prefix of the session's rows in a table.
func (s Session) key() string { return s.ID() + "|" }

const (
	idleTime = time.Hour
	// Activity is recorded this coarsely, so that calls do not contend for their session's key.
	touchEvery      = time.Minute
	rememberedCards = 5
)

type sessionState struct {
	policy.Scope
	Active time.Time `json:"active"`
	// Waiting counts its pending calls. Since each new one changes it, it also guards scans of them.
	Waiting int `json:"waiting,omitempty"`
	// Carded holds the ids of its latest calls that got a card.
	Carded []string `json:"carded,omitempty"`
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

type globalState struct {
	policy.Scope
	Paused     bool                 `json:"paused,omitempty"`
	BoostUntil time.Time            `json:"boost_until,omitzero"`
	Incidents  map[string]time.Time `json:"incidents,omitempty"` // until when, by tool
}

const (
	sessions store.Table[sessionState] = "session/"
	chats    store.Table[policy.Scope] = "chat/"
	global   store.Table[globalState]  = "global"
	// autoRuns is by session and tool.
	autoRuns store.Table[[]time.Time] = "runs/"
)

// loadSession returns the session's state, less the permissions that idleness has ended.
func loadSession(tx *store.Tx, s Session) sessionState {
	state, _ := sessions.Get(tx, s.ID())
	state.Grants = liveGrants(state.Grants, tx.Now())
	if tx.Now().Sub(state.Active) >= idleTime && state.Waiting == 0 && len(state.Grants) == 0 {
		state.Scope, state.Declined, state.Barred = policy.Scope{Stops: state.Stops}, nil, nil
	}
	return state
}

func changeSession(tx *store.Tx, s Session, change func(*sessionState)) {
	state := loadSession(tx, s)
	if state.Active.IsZero() {
		sessionShelf.Put(tx, s.ID(), tx.Now())
	}
	change(&state)
	state.Active = tx.Now()
	sessions.Put(tx, s.ID(), state)
}

func touchSession(tx *store.Tx, s Session) {
	if tx.Now().Sub(loadSession(tx, s).Active) >= touchEvery {
		changeSession(tx, s, func(*sessionState) {})
	}
}

// loadChat returns what is set for a chat, less the grants that have run out.
func loadChat(tx *store.Tx, chat string) policy.Scope {
	scope, _ := chats.Get(tx, chat)
	scope.Grants = liveGrants(scope.Grants, tx.Now())
	return scope
}

func changeGlobal(tx *store.Tx, change func(*globalState)) {
	state, _ := global.Get(tx, "")
	change(&state)
	global.Put(tx, "", state)
}

// changeScope changes what is set for the session, for its chat, or everywhere.
func changeScope(tx *store.Tx, s Session, where policy.Origin, change func(*policy.Scope)) {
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
		changeGlobal(tx, func(state *globalState) { prepared(&state.Scope) })
	case policy.FromChat:
		scope := loadChat(tx, s.Chat)
		prepared(&scope)
		chats.Put(tx, s.Chat, scope)
	default:
		changeSession(tx, s, func(state *sessionState) { prepared(&state.Scope) })
	}
}

func liveGrants(grants []policy.Grant, now time.Time) []policy.Grant {
	return slices.DeleteFunc(grants, func(g policy.Grant) bool { return !now.Before(g.Until) })
}

// remember adds an item to a list that keeps only its latest.
func remember[T any](list []T, item T, keep int) []T {
	list = append(list, item)
	return list[max(0, len(list)-keep):]
}

// within keeps the times that are less than age ago.
func within(times []time.Time, age time.Duration, now time.Time) []time.Time {
	return slices.DeleteFunc(times, func(t time.Time) bool { return now.Sub(t) >= age })
}

func without(list []string, item string) []string {
	return slices.DeleteFunc(list, func(s string) bool { return s == item })
}
