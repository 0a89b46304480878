package permissions

import (
	"slices"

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

// LoadAlways returns the shapes that are allowed for the session's client, or else its chat.
func LoadAlways(tx *store.Tx, s calls.Session) []policy.Always {
	all, _ := always.Get(tx, alwaysKey(s))
	return all
}

// AllowAlways allows a call's shapes from now on, and returns the id under which they can be revoked.
func (m *Manager) AllowAlways(tx *store.Tx, by calls.Caller, call calls.Call, shapes []string) (string, error) {
	if err := m.People.May(tx, by, people.Grant); err != nil {
		return "", err
	}
	all, id, subject := LoadAlways(tx, call.Session), "a"+calls.NewID()[:5], call.Subject(m.People.Policy())
	for _, shape := range shapes {
		allowed := policy.AlwaysFor(subject, shape)
		allowed.ID, allowed.By, allowed.Created = id, by.Actor, tx.Now()
		all = append(slices.DeleteFunc(all, allowed.Same), allowed)
	}
	if len(all) > maxAlways {
		return "", msg.TooManyAlways.With(maxAlways)
	}
	always.Put(tx, alwaysKey(call.Session), all)
	entry := by.Entry(audit.Granted)
	entry.Tool, entry.Call, entry.Grant, entry.Detail = call.Tool, call.ID, id, DescribeAlways(call.Session, subject.Server.Project, shapes).String()
	m.People.Audit.Append(tx, entry)
	return id, nil
}

// DescribeAlways states which shapes are allowed, and where.
func DescribeAlways(s calls.Session, project string, shapes []string) msg.Message {
	where, quoted := msg.InThisChat, make([]msg.Message, len(shapes))
	if s.Client != "" {
		where = msg.ForClient.With(s.Client)
	}
	for i, shape := range shapes {
		quoted[i] = msg.Shape.With(shape)
	}
	if project == "" || s.Client == "" {
		return msg.AlwaysReach.With(msg.AndOf(quoted...), where)
	}
	return msg.AlwaysReachIn.With(msg.AndOf(quoted...), where, project)
}

// RevokeAlways ends the shapes with that id, or all for "", where the caller is.
func (m *Manager) RevokeAlways(tx *store.Tx, by calls.Caller, id string) (ended []policy.Always, err error) {
	if err := m.People.May(tx, by, people.Revoke); err != nil {
		return nil, err
	}
	kept := slices.DeleteFunc(LoadAlways(tx, by.Session), func(a policy.Always) bool {
		if id != "" && a.ID != id {
			return false
		}
		entry := by.Entry(audit.Revoked)
		entry.Server, entry.Grant, entry.Detail, ended = a.Server, a.ID, a.Shape, append(ended, a)
		m.People.Audit.Append(tx, entry)
		return true
	})
	if len(ended) > 0 {
		always.Put(tx, alwaysKey(by.Session), kept)
	}
	return ended, nil
}
