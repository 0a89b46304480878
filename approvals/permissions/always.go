package permissions

import (
	"slices"
	"strings"

	"nodbot/approvals/audit"
	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/people"
	"nodbot/approvals/policy"
	"nodbot/store"
)

// always is by client or chat.
const always store.Table[[]policy.Always] = "always/"

// maxAlways is how many shapes one client or chat may have.
const maxAlways = 1000

func alwaysKey(s calls.Session) string {
	if s.Client != "" {
		return s.ID()
	}
	return s.Chat
}

// LoadAlways returns the shapes that were allowed for the session's client, or else its chat.
func LoadAlways(tx *store.Tx, s calls.Session) []policy.Always {
	all, _ := always.Get(tx, alwaysKey(s))
	return all
}

// Allowed is what one tap on Always allowed.
type Allowed struct {
	policy.Always
	Shapes  []string
	Session calls.Session
}

// Describe states the shapes, where they hold, and until when.
func (a Allowed) Describe() msg.Message {
	return msg.AlwaysUntil.With(quoteShapes(a.Shapes), alwaysPlace(a.Session, a.Project), a.Until)
}

// allowedIn returns what holds for the session's client, or else its chat.
func (m *Manager) allowedIn(tx *store.Tx, s calls.Session) (taps []Allowed) {
	for _, a := range LoadAlways(tx, s) {
		if !m.People.Policy().Holds(a, tx.Now()) {
			continue
		}
		if len(taps) == 0 || taps[len(taps)-1].ID != a.ID {
			taps = append(taps, Allowed{Always: a, Session: calls.Session{Chat: s.Chat, Client: s.Client}})
		}
		taps[len(taps)-1].Shapes = append(taps[len(taps)-1].Shapes, a.Shape)
	}
	return taps
}

// AlwaysOf returns what holds for the session and, in a chat, for the clients whose cards go there.
func (m *Manager) AlwaysOf(tx *store.Tx, s calls.Session) []Allowed {
	taps := m.allowedIn(tx, s)
	if s.Client != "" {
		return taps
	}
	for name, client := range m.People.Policy().Clients {
		if client.Chat == s.Chat {
			taps = append(taps, m.allowedIn(tx, calls.Session{Chat: s.Chat, Client: name})...)
		}
	}
	slices.SortStableFunc(taps, func(a, b Allowed) int { return strings.Compare(a.Session.Client, b.Session.Client) })
	return taps
}

// AllowAlways allows shapes where the call ran, and returns what the chat is to be told.
func (m *Manager) AllowAlways(tx *store.Tx, by calls.Caller, call calls.Call, shapes []string) (msg.Message, error) {
	if err := m.People.May(tx, by, people.Grant); err != nil {
		return msg.Message{}, err
	}
	id, subject := "a"+calls.NewID()[:5], call.Subject(m.People.Policy())
	all := slices.DeleteFunc(LoadAlways(tx, call.Session), func(a policy.Always) bool { return !tx.Now().Before(a.Until) })
	for _, shape := range shapes {
		allowed := policy.AlwaysFor(subject, shape)
		allowed.ID, allowed.By, allowed.Since, allowed.Until = id, by.Actor, tx.Now(), tx.Now().Add(policy.AlwaysTime)
		all = append(slices.DeleteFunc(all, allowed.Same), allowed)
	}
	if len(all) > maxAlways {
		return msg.Message{}, msg.TooManyAlways.With(maxAlways)
	}
	always.Put(tx, alwaysKey(call.Session), all)
	entry, reach := by.Entry(audit.Granted), DescribeAlways(call.Session, subject.Server.Project, shapes)
	entry.Tool, entry.Call, entry.Grant, entry.Detail = call.Tool, call.ID, id, reach.String()
	m.People.Audit.Append(tx, entry)
	return msg.AlwaysFromCard.With(by.String(), reach, id), nil
}

// DescribeAlways states what a tap on Always would allow.
func DescribeAlways(s calls.Session, project string, shapes []string) msg.Message {
	return msg.AlwaysReach.With(quoteShapes(shapes), alwaysPlace(s, project), int(policy.AlwaysTime.Hours()/24))
}

func quoteShapes(shapes []string) msg.Message {
	quoted := make([]msg.Message, len(shapes))
	for i, shape := range shapes {
		quoted[i] = msg.ShapeOf(shape)
	}
	return msg.AndOf(quoted...)
}

func alwaysPlace(s calls.Session, project string) msg.Message {
	switch {
	case s.Client == "":
		return msg.InThisChat
	case project == "":
		return msg.ForClient.With(s.Client)
	}
	return msg.InProject.With(msg.ForClient.With(s.Client), project)
}

// RevokeAlways ends what has that id, or all for "", of what AlwaysOf returns for the caller.
func (m *Manager) RevokeAlways(tx *store.Tx, by calls.Caller, id string) (ended []Allowed, err error) {
	if err := m.People.May(tx, by, people.Revoke); err != nil {
		return nil, err
	}
	for _, tap := range m.AlwaysOf(tx, by.Session) {
		if id != "" && tap.ID != id {
			continue
		}
		always.Put(tx, alwaysKey(tap.Session), slices.DeleteFunc(LoadAlways(tx, tap.Session), func(a policy.Always) bool { return a.ID == tap.ID }))
		entry := by.Entry(audit.Revoked)
		entry.Server, entry.Grant, entry.Detail, ended = tap.Server, tap.ID, tap.Describe().String(), append(ended, tap)
		m.People.Audit.Append(tx, entry)
	}
	return ended, nil
}
