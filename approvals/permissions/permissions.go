// Package permissions keeps what people have allowed and forbidden from the chat: grants, levels and pauses.
//
// Invariants:
//   - A change and its log entry are one commit: the caller's.
//   - Nothing here lets a call run. The policy is handed these facts, below its hard limits.
package permissions

import (
	"time"

	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/people"
	"nodbot/approvals/policy"
	"nodbot/approvals/tools"
	"nodbot/store"
)

// Manager changes and reports permissions.
type Manager struct {
	People *people.Roster
	Tools  tools.Directory
	Gate   Gate
}

// Gate is what a change of permissions needs of the calls that are under way.
type Gate interface {
	// LevelsChanged ends the calls of tools that are now off in the caller's session, and says how many.
	LevelsChanged(tx *store.Tx, by calls.Caller, level policy.Level, tools []string) int
	// RecheckAt has every open call held against the permissions at that time.
	RecheckAt(tx *store.Tx, at time.Time)
	Announce(tx *store.Tx, session calls.Session, news msg.Message)
}

// Limits on what people hand out in the chat.
const (
	DefaultTime = 10 * time.Minute
	maxTime     = 7 * 24 * time.Hour
	maxUses     = 1000
)

func checkExtent(uses int, duration time.Duration) error {
	if uses < 0 || duration < 0 {
		return msg.ExtentNotPositive
	}
	if uses > maxUses || duration > maxTime {
		return msg.ExtentTooLarge.With(maxUses, maxTime)
	}
	return nil
}

func (m *Manager) announceEverywhere(tx *store.Tx, news msg.Message, except string) {
	for _, chat := range m.People.Policy().Chats {
		if chat != except {
			m.Gate.Announce(tx, calls.Session{Chat: chat}, news)
		}
	}
}

// find returns a tool that the session can call.
func (m *Manager) find(session calls.Session, name string) (tools.Tool, bool) {
	return m.Tools.Known().FindFor(session.Client, name)
}
