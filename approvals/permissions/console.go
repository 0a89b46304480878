package permissions

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/people"
	"nodbot/approvals/policy"
	"nodbot/approvals/rich"
	"nodbot/store"
)

// Switch is how a tool's level stands in one chat or in all, and where it could be put.
type Switch struct {
	ToolStatus
	// Setting is what a person set in exactly this scope, if that is in force.
	Setting policy.Setting
	// OffEverywhere marks the one hard limit that a switch sets and lifts.
	OffEverywhere bool
	// Barred says, for each level that would be refused here, why.
	Barred map[policy.Level]msg.Message
	// Narrower lists the settings that win over this one: in a chat, or in its own session.
	Narrower []ChatSetting
}

// ChatSetting is a setting with the chat that it holds in.
type ChatSetting struct {
	PlacedSetting
	Chat string
}

// within puts someone in the console where their change is to hold, as if they had typed it there.
func (m *Manager) within(by calls.Caller, chat string) (calls.Caller, policy.Origin) {
	if chat == people.AllChats {
		by.Session = calls.Session{}
		return by, policy.FromGlobal
	}
	by.Session, by.Console = calls.Session{Chat: chat, Direct: !m.People.IsGroup(chat)}, false
	return by, policy.FromChat
}

// MaySetLevels reports whether the caller may move the switches of a chat, or of all.
func (m *Manager) MaySetLevels(by calls.Caller, chat string) bool {
	return slices.Contains(m.People.ChatsOf(by), chat) && m.People.Has(by.Actor, people.SetLevels)
}

// Switches describes each known tool in one of the caller's chats.
func (m *Manager) Switches(tx *store.Tx, by calls.Caller, chat string) (switches []Switch) {
	settings := map[string][]ChatSetting{}
	for _, id := range m.People.ChatsOf(by) {
		if id != chat && chat != people.AllChats {
			continue
		}
		for _, s := range m.Status(tx, calls.Session{Chat: id}).Levels {
			if s.Where != policy.FromGlobal || id == chat {
				settings[s.Tool] = append(settings[s.Tool], ChatSetting{s, id})
			}
		}
	}

	by, where := m.within(by, chat)
	scopes := Load(tx, by.Session)
	for _, status := range m.ToolStatuses(tx, by) {
		s := Switch{ToolStatus: status, OffEverywhere: status.Reason.Is(msg.OffEverywhere), Barred: map[policy.Level]msg.Message{}}
		for _, level := range []policy.Level{policy.Manual, policy.Auto} {
			if why := m.barsLevel(tx, by, scopes, s.Tool.Name, LevelChange{Level: level, Where: where}); !why.IsZero() {
				s.Barred[level] = why
			}
		}
		for _, setting := range settings[s.Tool.Name] {
			if setting.Where == where {
				s.Setting = setting.Setting
			} else if setting.Where != policy.FromGlobal && !s.Hard {
				s.Narrower = append(s.Narrower, setting)
			}
		}
		switches = append(switches, s)
	}
	return switches
}

// SetToolLevel sets a tool's level from the console, in a chat or in all, and tells the chats that
// it holds in. An empty level goes back to the config's. It returns what they were told.
func (m *Manager) SetToolLevel(tx *store.Tx, by calls.Caller, chat, tool string, level policy.Level, duration time.Duration) (news msg.Message, err error) {
	consequence, isLevel := map[policy.Level]msg.Message{
		"": {}, policy.Off: msg.OffEndsAll, policy.Manual: msg.ManualKeepsOff, policy.Auto: msg.AutoKeepsStricter,
	}[level]
	switch _, known := m.Tools.Known().Find(tool); {
	case !slices.Contains(m.People.ChatsOf(by), chat):
		return news, cmp.Or[error](m.People.May(tx, by, people.SetLevelsElsewhere), msg.NoSuchChatInConsole.With(rich.Cut(chat, 60)))
	case !known:
		return news, msg.NoSuchToolInConsole.With(rich.Cut(tool, 60))
	case !isLevel:
		return news, msg.NotALevel
	}
	by, where := m.within(by, chat)
	done, err := m.SetLevel(tx, by, LevelChange{Tools: []string{tool}, Level: level, Where: where, For: duration})
	if err != nil {
		return news, err
	} else if len(done.Skipped) > 0 {
		return news, done.Skipped[0]
	}

	news = msg.Join(msg.SetInConsole.With(by.String(), tool, DescribeSetting(done.Setting, by.Session, where, tx.Now())), consequence)
	if chat == people.AllChats {
		m.announceEverywhere(tx, news, "")
	} else {
		m.Gate.Announce(tx, by.Session, news)
	}
	return news, nil
}

// GrantsOf returns up to limit of a chat's live grants, as far as the caller may see them.
func (m *Manager) GrantsOf(tx *store.Tx, by calls.Caller, chat string, limit int) []PlacedGrant {
	return m.LiveGrants(tx, chat, limit, func(grant PlacedGrant) bool { return m.People.SeesIn(by, grant.Session.Chat, grant.Tool) })
}

// EndGrant revokes a grant from the console, and tells the session that had it. It returns what that was told.
func (m *Manager) EndGrant(tx *store.Tx, by calls.Caller, id string) (news msg.Message, err error) {
	if err := m.People.May(tx, by, people.Revoke); err != nil {
		return news, err
	}
	found := m.LiveGrants(tx, m.People.ChatsOf(by)[0], 1, func(grant PlacedGrant) bool {
		return grant.ID == id && m.People.SeesIn(by, grant.Session.Chat, grant.Tool)
	})
	if len(found) == 0 {
		return m.endAlways(tx, by, id)
	}
	if by.Session = found[0].Session; found[0].Where == policy.FromChat {
		by.Session.Thread = ""
	}
	m.endGrants(tx, by, found[0].Where, id)
	news = msg.GrantEndedInConsole.With(by.String(), id, found[0].Tool)
	m.Gate.Announce(tx, by.Session, news)
	return news, nil
}

// AlwaysSeenBy returns what is allowed always in the caller's chats.
func (m *Manager) AlwaysSeenBy(tx *store.Tx, by calls.Caller, chat string) (taps []Allowed) {
	for _, id := range m.People.ChatsOf(by) {
		if id != people.AllChats && (chat == people.AllChats || chat == id) {
			taps = append(taps, m.AlwaysOf(tx, calls.Session{Chat: id})...)
		}
	}
	return taps
}

func (m *Manager) endAlways(tx *store.Tx, by calls.Caller, id string) (msg.Message, error) {
	for _, tap := range m.AlwaysSeenBy(tx, by, people.AllChats) {
		if by.Session = tap.Session; tap.ID == id {
			_, err := m.RevokeAlways(tx, by, id)
			news := msg.GrantEndedInConsole.With(by.String(), id, strings.Join(tap.Shapes, ", "))
			m.Gate.Announce(tx, by.Session, news)
			return news, err
		}
	}
	return msg.Message{}, msg.GrantAlreadyEnded
}
