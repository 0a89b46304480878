package permissions

import (
	"cmp"
	"time"

	"nodbot/approvals/audit"
	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/people"
	"nodbot/approvals/policy"
	"nodbot/store"
)

// LevelChange sets the level of some tools.
type LevelChange struct {
	Tools []string
	// Level is Off, Manual or Auto, or empty to go back to the config's.
	Level policy.Level
	// Where is FromSession, FromChat or FromGlobal.
	Where policy.Origin
	// Uses and For end an auto. For has a default.
	Uses int
	For  time.Duration
}

// LevelsSet is what came of a LevelChange.
type LevelsSet struct {
	Where   policy.Origin
	Setting policy.Setting
	Set     []string
	// Skipped says, for each tool that was left as it is, why.
	Skipped []msg.Message
	// Cancelled counts the session's calls that ended by it.
	Cancelled int
}

// SetLevel changes levels. A tool for which the level could not take effect is skipped.
func (m *Manager) SetLevel(tx *store.Tx, by calls.Caller, c LevelChange) (LevelsSet, error) {
	ability := people.SetLevels
	if c.Where == policy.FromGlobal {
		ability = people.SetLevelsEverywhere
	}
	if err := cmp.Or(m.People.May(tx, by, ability), checkExtent(c.Uses, c.For)); err != nil {
		return LevelsSet{}, err
	}
	if c.Where == "" || c.Where == policy.FromSession {
		c.Where = by.Scope()
	}
	done := LevelsSet{Where: c.Where, Setting: policy.Setting{Level: c.Level, By: by.Name, Role: by.Role}}
	if c.Level == policy.Auto {
		done.Setting.Until = tx.Now().Add(cmp.Or(c.For, DefaultTime))
		done.Setting.Counted, done.Setting.Uses = c.Uses > 0, c.Uses
	}

	scopes := Load(tx, by.Session)
	for _, name := range c.Tools {
		if why := m.barsLevel(tx, by, scopes, name, c); !why.IsZero() {
			refusal := msg.CannotBeLevel.With(name, msg.Word(c.Level), why)
			if c.Level == "" {
				refusal = msg.CannotBeReset.With(name, why)
			}
			err := m.People.Refuse(tx, by, calls.Call{Request: calls.Request{Tool: name}}, refusal)
			done.Skipped = append(done.Skipped, msg.Of(err))
		} else {
			done.Set = append(done.Set, name)
		}
	}
	if len(done.Set) == 0 {
		return done, nil
	}
	m.PutLevels(tx, by, c.Where, done.Setting, done.Set...)
	m.putFloors(tx, by, c, done.Set)

	done.Cancelled = m.Gate.LevelsChanged(tx, by, c.Level, done.Set)
	if c.Level == policy.Auto {
		m.Gate.RecheckAt(tx, done.Setting.Until)
	} else if c.Level == "" || (c.Level == policy.Off && c.Where != policy.FromSession) {
		m.Gate.RecheckAt(tx, tx.Now())
	}
	return done, nil
}

// barsLevel says why a tool cannot be made freer, if it cannot.
func (m *Manager) barsLevel(tx *store.Tx, by calls.Caller, scopes Scopes, name string, c LevelChange) (why msg.Message) {
	byOwner := m.barsLifting(by, scopes.State(name, tx.Now()), name, c)
	if c.Level == "" || c.Level == policy.Off {
		return byOwner
	}
	tool, found := m.find(by.Session, name)
	if !found {
		return msg.NotAvailableNow
	}
	p, state := m.People.Policy(), scopes.State(name, tx.Now())
	if c.Where == policy.FromGlobal {
		state.Global = policy.Scope{}
	}
	switch status := p.ForTool(calls.Supposed(p, by, tool).Subject(p), state, tx.Now()); {
	case status.Hard:
		return status.Reason
	case !byOwner.IsZero():
		return byOwner
	case !p.MayTurnOn(p.Servers[tool.Server], by.Name, c.Where):
		return msg.DebugOnlyOwner
	case c.Level == policy.Auto:
		return status.NeverAuto
	}
	return why
}

// PutLevels stores and logs a setting for each tool, with no check. One with no level removes what is there.
func (m *Manager) PutLevels(tx *store.Tx, by calls.Caller, where policy.Origin, setting policy.Setting, tools ...string) {
	changeScope(tx, by.Session, where, func(scope *policy.Scope) {
		for _, tool := range tools {
			putLevel(scope, tool, setting, tx.Now())
			if where != policy.FromSession && (setting.Level == policy.Manual || setting.Level == policy.Off) {
				if scope.Tightened == nil {
					scope.Tightened = map[string]time.Time{}
				}
				scope.Tightened[tool] = tx.Now()
			}
		}
	})
	// A narrower setting where the caller stands would hide what they just asked for.
	// An auto ends, though, and the level before it must still be there then.
	if where != policy.FromSession && setting.Level != policy.Auto && !by.Console {
		changeScope(tx, by.Session, policy.FromSession, func(scope *policy.Scope) {
			for _, tool := range tools {
				delete(scope.Levels, tool)
			}
		})
	}
	entry := by.Entry(audit.LevelSet)
	entry.Level, entry.LevelFrom = setting.Level, string(where)
	entry.Detail = m.People.Policy().Printer(tx.Now()).String(DescribeSetting(setting, calls.Session{}, where, tx.Now()))
	for _, entry.Tool = range tools {
		m.People.Audit.Append(tx, entry)
	}
}

func putLevel(scope *policy.Scope, tool string, setting policy.Setting, now time.Time) {
	before, found := scope.Levels[tool]
	switch {
	case setting.Level == "":
		delete(scope.Levels, tool)
		return
	case setting.Rejected && found && before.Rejected, setting.Level == policy.Auto && found && before.Level == policy.Auto:
		setting.Before = before.Before
	case setting.Rejected && found:
		setting.Before = &before
	case setting.Level == policy.Auto && found:
		before.Before = nil
		setting.Before = &before
	case setting.Level == policy.Off && !setting.Rejected:
		stopGrants(scope, tool, now)
		scope.Stops[tool] = policy.Stop{Grants: now, Calls: now}
	}
	setting.At = now
	scope.Levels[tool] = setting
}

// HoldRejection ends a rejected tool's grants in the session and, if asked, turns it off there. Waiting calls stay.
func HoldRejection(tx *store.Tx, s calls.Session, by, tool string, turnOff bool) {
	changeScope(tx, s, policy.FromSession, func(scope *policy.Scope) {
		if stopGrants(scope, tool, tx.Now()); turnOff {
			putLevel(scope, tool, policy.Setting{Level: policy.Off, By: by, Rejected: true}, tx.Now())
		}
	})
}

// SpendAuto uses up one call of an auto that someone set for a number of them.
func SpendAuto(tx *store.Tx, s calls.Session, tool string, where policy.Origin) {
	if where != policy.FromSession && where != policy.FromChat && where != policy.FromGlobal {
		return
	}
	changeScope(tx, s, where, func(scope *policy.Scope) {
		if setting := scope.Levels[tool]; setting.Counted {
			setting.Uses--
			scope.Levels[tool] = setting
		}
	})
}

// FreeLowRisk lets low-risk tools that are not off run freely where the caller is, and says until when.
func (m *Manager) FreeLowRisk(tx *store.Tx, by calls.Caller, duration time.Duration) (time.Time, error) {
	if err := cmp.Or(m.People.May(tx, by, people.SetLevels), checkExtent(0, duration)); err != nil {
		return time.Time{}, err
	}
	until := tx.Now().Add(cmp.Or(duration, DefaultTime))
	m.putLowRisk(tx, by, until, msg.LowRiskAuto.With(by.Scope().Where(), DescribeEnd(until, by.Scope(), tx.Now())))
	return until, nil
}

// ResetLowRisk ends what FreeLowRisk began where the caller is, in the session and in its chat.
func (m *Manager) ResetLowRisk(tx *store.Tx, by calls.Caller) error {
	if err := m.People.May(tx, by, people.SetLevels); err != nil {
		return err
	}
	m.putLowRisk(tx, by, time.Time{}, msg.LowRiskBack.With(by.Scope().Where()))
	if by.ChatWide = true; tx.Now().Before(loadChat(tx, by.Session.Chat).LowRiskUntil) {
		m.putLowRisk(tx, by, time.Time{}, msg.LowRiskBack.With(msg.InThisChat))
	}
	return nil
}

func (m *Manager) putLowRisk(tx *store.Tx, by calls.Caller, until time.Time, detail msg.Message) {
	changeScope(tx, by.Session, by.Scope(), func(scope *policy.Scope) {
		scope.LowRiskSince, scope.LowRiskUntil, scope.LowRiskBy = tx.Now(), until, by.Name
	})
	m.People.Record(tx, by, audit.LevelSet, "", detail)
}
