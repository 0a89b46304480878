package approvals

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"nodbot/approvals/policy"
	"nodbot/store"
)

// Switch is how a tool's level stands in one chat or in AllChats, and where it could be put.
type Switch struct {
	Standing
	// Setting is what a person set in exactly this scope, if that is in force.
	Setting policy.Setting
	// OffEverywhere marks the one hard limit that a switch sets and lifts.
	OffEverywhere bool
	// Barred says, for each level that the gate would refuse here, why.
	Barred map[policy.Level]string
	// Narrower lists the settings that win over this one: in a chat, or in its own session.
	Narrower []ChatSetting
}

// ChatSetting is a setting with the chat that it holds in.
type ChatSetting struct {
	PlacedSetting
	Chat string
}

// within puts someone in the console where their change is to hold, as if they had typed it there.
func (g *Gate) within(by Caller, chat string) (Caller, policy.Origin) {
	if chat == AllChats {
		by.Session = Session{}
		return by, policy.FromGlobal
	}
	by.Session, by.Console = Session{Chat: chat, Direct: !g.IsGroup(chat)}, false
	return by, policy.FromChat
}

// MaySetLevels reports whether the caller may move the switches of a chat, or of AllChats.
func (g *Gate) MaySetLevels(by Caller, chat string) bool {
	return slices.Contains(g.ChatsOf(by), chat) && g.Has(by.Actor, SetLevels)
}

// Switches describes each known tool in one of the caller's chats. A pause is left out of account.
func (g *Gate) Switches(tx *store.Tx, by Caller, chat string) []Switch {
	settings := map[string][]ChatSetting{}
	for _, id := range g.ChatsOf(by) {
		if id == chat || chat == AllChats {
			for _, s := range g.Status(tx, Session{Chat: id}).Levels {
				if s.Where != policy.FromGlobal || id == chat {
					settings[s.Tool] = append(settings[s.Tool], ChatSetting{s, id})
				}
			}
		}
	}
	by, where := g.within(by, chat)
	p, around := g.Policy(), loadSurroundings(tx, by.Session, "")
	around.global.Paused = false

	var switches []Switch
	for _, standing := range g.Survey(tx, by.Session, by.Actor, "") {
		name := standing.Tool.Name
		call := supposedCall(p, by, standing.Tool)
		situation := around.situation(tx, name)
		standing.Outlook = p.Survey(call.subject(p), situation, tx.Now())
		s := Switch{Standing: standing, Barred: map[policy.Level]string{}}
		situation.Global = policy.Scope{}
		s.OffEverywhere = s.Hard && !p.Survey(call.subject(p), situation, tx.Now()).Hard

		for _, level := range []policy.Level{policy.Manual, policy.Auto} {
			if why := g.barsLevel(tx, by, around, name, LevelChange{Level: level, Where: where}); why != "" {
				s.Barred[level] = why
			}
		}
		for _, setting := range settings[name] {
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

// Flip sets a tool's level from the console, in a chat or in AllChats, and tells the chats that
// it holds in. An empty level goes back to the config's. It returns what they were told.
func (g *Gate) Flip(tx *store.Tx, by Caller, chat, tool string, level policy.Level, duration time.Duration) (string, error) {
	if !slices.Contains(g.ChatsOf(by), chat) {
		if err := g.permit(tx, by, policy.Owner, "set a level outside the chat that they signed in from"); err != nil {
			return "", err
		}
		return "", refusal("The config has no chat %s. Reload the page.", clip(chat, 60))
	}
	if _, known := g.Known().Find(tool); !known {
		return "", refusal("There is no tool %s now. Reload the page.", clip(tool, 60))
	}
	if !slices.Contains([]policy.Level{"", policy.Off, policy.Manual, policy.Auto}, level) {
		return "", refusal("A level is off, manual or auto.")
	}
	by, where := g.within(by, chat)
	done, err := g.SetLevel(tx, by, LevelChange{Tools: []string{tool}, Level: level, Where: where, For: duration})
	if err != nil {
		return "", err
	} else if len(done.Skipped) > 0 {
		return "", errors.New(done.Skipped[0])
	}

	news := fmt.Sprintf("%s used the console: %s is %s.", by.Actor, tool, g.DescribeSetting(done.Setting, where, tx.Now()))
	switch level {
	case policy.Off:
		news += " Its grants have ended, and no waiting call of it will run."
	case policy.Manual:
		news += " Where a chat or thread has turned it off, it stays off."
	case policy.Auto:
		news += " A chat or thread that has a stricter level keeps it."
	default:
	}
	if chat == AllChats {
		g.announceEverywhere(tx, news, "")
	} else {
		g.observer.Announce(tx, by.Session, news)
	}
	return news, nil
}

// EndGrant revokes a grant from the console, and tells the session that had it. It returns what that was told.
func (g *Gate) EndGrant(tx *store.Tx, by Caller, id string) (string, error) {
	if err := g.May(tx, by, RevokeGrants); err != nil {
		return "", err
	}
	found := g.liveGrants(tx, g.ChatsOf(by)[0], 1, func(grant PlacedGrant) bool {
		return grant.ID == id && g.seesIn(by, grant.Session.Chat, grant.Tool)
	})
	if len(found) == 0 {
		return "", refusal("That grant has ended already.")
	}
	if by.Session = found[0].Session; found[0].Where == policy.FromChat {
		by.Session.Thread = ""
	}
	if _, err := g.Revoke(tx, by, id); err != nil {
		return "", err
	}
	news := fmt.Sprintf("%s used the console: grant %s for %s has ended.", by.Actor, id, found[0].Tool)
	g.observer.Announce(tx, by.Session, news)
	return news, nil
}
