package permissions

import (
	"slices"

	"nodbot/approvals/audit/report"
	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/policy"
	"nodbot/store"
)

// suggested holds each chat's latest suggestions, since a button can carry only an id.
const suggested store.Table[[]Suggested] = "suggested/"

const mostSuggested = 3

// Suggested is a habit that one tap would turn into an Always.
type Suggested struct {
	report.Habit
	ID string `json:"id"`
	// Identity is the server's when the suggestion was made.
	Identity string `json:"identity,omitempty"`
}

// Call is a call of that habit, with no arguments.
func (s Suggested) Call(chat string) calls.Call {
	call := calls.Call{Request: calls.Request{Session: calls.Session{Chat: chat, Client: s.Client}, Tool: s.Tool, Project: s.Project}, Server: s.Server}
	if s.Client != "" && s.Server == s.Client {
		call.Runner = calls.ByCaller
	}
	return call
}

// SuggestAlways picks the first few habits that are not allowed yet. They replace the chat's earlier suggestions.
func (m *Manager) SuggestAlways(tx *store.Tx, chat string, habits []report.Habit) (picked []Suggested) {
	p := m.People.Policy()
	for _, habit := range habits {
		s := Suggested{Habit: habit, ID: calls.NewID(), Identity: p.Servers[habit.Server].Identity}
		call := s.Call(chat)
		allowed, subject := LoadAlways(tx, call.Session), call.Subject(p)
		isNew := func(shape string) bool {
			return !slices.ContainsFunc(allowed, func(a policy.Always) bool { return a.Same(policy.AlwaysFor(subject, shape)) && p.Holds(a, tx.Now()) })
		}
		if len(picked) < mostSuggested && slices.ContainsFunc(habit.Shapes, isNew) {
			picked = append(picked, s)
		}
	}
	if len(picked) > 0 {
		suggested.Put(tx, chat, picked)
	}
	return picked
}

// TakeSuggestion allows what was suggested in the caller's chat under that id, once.
func (m *Manager) TakeSuggestion(tx *store.Tx, by calls.Caller, id string) (msg.Message, error) {
	all, _ := suggested.Get(tx, by.Session.Chat)
	i := slices.IndexFunc(all, func(s Suggested) bool { return s.ID == id })
	if i < 0 || all[i].Identity != m.People.Policy().Servers[all[i].Server].Identity {
		return msg.Message{}, msg.SuggestionGone
	}
	news, err := m.AllowAlways(tx, by, all[i].Call(by.Session.Chat), all[i].Shapes)
	if err == nil {
		suggested.Put(tx, by.Session.Chat, slices.Delete(all, i, i+1))
	}
	return news, err
}
