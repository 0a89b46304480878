package approvals

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"nodbot/approvals/audit"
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
	Skipped []string
	// Cancelled counts the session's calls that ended by it.
	Cancelled int
}

// SetLevel changes levels. A tool for which the level could not take effect is skipped.
func (g *Gate) SetLevel(tx *store.Tx, by Caller, c LevelChange) (LevelsSet, error) {
	ability := SetLevels
	if c.Where == policy.FromGlobal {
		ability = Ability{policy.Owner, "set a level everywhere"}
	}
	if err := cmp.Or(g.May(tx, by, ability), checkExtent(c.Uses, c.For)); err != nil {
		return LevelsSet{}, err
	}
	if c.Where == "" || c.Where == policy.FromSession {
		c.Where = by.Scope()
	}
	done := LevelsSet{Where: c.Where, Setting: policy.Setting{Level: c.Level, By: by.Name}}
	if c.Level == policy.Auto {
		done.Setting.Until = tx.Now().Add(cmp.Or(c.For, DefaultPermissionTime))
		done.Setting.Counted, done.Setting.Uses = c.Uses > 0, c.Uses
	}
	around := loadSurroundings(tx, by.Session, "")
	for _, name := range c.Tools {
		if why := g.barsLevel(tx, by, around, name, c); why != "" {
			done.Skipped = append(done.Skipped, g.Refuse(tx, by, Call{Request: Request{Tool: name}}, "%s cannot be %s: %s.", name, c.Level, why).Error())
		} else {
			done.Set = append(done.Set, name)
		}
	}
	g.putLevels(tx, by, c.Where, done.Setting, done.Set...)

	for _, call := range openIn(tx, by.Session) {
		if c.Level == policy.Off && call.State != Running && slices.Contains(done.Set, call.Tool) {
			g.cancel(tx, &call, by.Name, by.String()+" turned the tool off")
			done.Cancelled++
		}
	}
	if c.Level == policy.Auto && len(done.Set) > 0 {
		g.recheckAt(tx, done.Setting.Until)
	} else if c.Level == "" || (c.Level == policy.Off && c.Where != policy.FromSession) {
		g.recheckEverywhere(tx)
	}
	return done, nil
}

// barsLevel says why a tool cannot be made freer, or "".
func (g *Gate) barsLevel(tx *store.Tx, by Caller, around surroundings, name string, c LevelChange) string {
	if c.Level == "" || c.Level == policy.Off {
		return ""
	}
	tool, found := g.Find(by.Session, name)
	if !found {
		return "it is not available now"
	}
	p := g.Policy()
	call := supposedCall(p, by, tool)
	s := around.situation(tx, name)
	s.Paused = false
	if c.Where == policy.FromGlobal {
		s.Global = policy.Scope{}
	}
	switch outlook := p.Survey(call.subject(p), s, tx.Now()); {
	case outlook.Hard:
		return outlook.Reason
	case p.Servers[tool.Server].Debug && (p.Rank(by.Actor) < policy.Owner || c.Where != policy.FromSession):
		return "its server is in debug mode, so only an owner can turn it on, and only in one session"
	case c.Level == policy.Auto && outlook.NeverAuto != "":
		return outlook.NeverAuto
	}
	return ""
}

// putLevels stores and logs a setting for each tool. One with no level removes what is there.
func (g *Gate) putLevels(tx *store.Tx, by Caller, where policy.Origin, setting policy.Setting, tools ...string) {
	if len(tools) == 0 {
		return
	}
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

	entry := by.entry(audit.LevelSet)
	entry.Level, entry.LevelFrom, entry.Detail = setting.Level, string(where), g.DescribeSetting(setting, where, tx.Now())
	for _, entry.Tool = range tools {
		g.audit.Append(tx, entry)
	}
}

func putLevel(scope *policy.Scope, tool string, setting policy.Setting, now time.Time) {
	before, found := scope.Levels[tool]
	switch {
	case setting.Level == "":
		delete(scope.Levels, tool)
		return
	case setting.Level == policy.Off:
		stopGrants(scope, tool, now)
		scope.Stops[tool] = policy.Stop{Grants: now, Calls: now}
	case setting.Level == policy.Auto && found && before.Level == policy.Auto:
		setting.Before = before.Before
	case setting.Level == policy.Auto && found:
		before.Before = nil
		setting.Before = &before
	}
	setting.At = now
	scope.Levels[tool] = setting
}

// Triage lets low-risk tools that are not off run freely where the caller is, and says until when.
func (g *Gate) Triage(tx *store.Tx, by Caller, duration time.Duration) (time.Time, error) {
	if err := cmp.Or(g.May(tx, by, SetLevels), checkExtent(0, duration)); err != nil {
		return time.Time{}, err
	}
	until := tx.Now().Add(cmp.Or(duration, DefaultPermissionTime))
	g.putTriage(tx, by, until, "low-risk tools are auto with no limit %s "+g.DescribeEnd(until, by.Scope(), tx.Now()))
	return until, nil
}

// EndTriage ends what Triage began where the caller is, in the session and in its chat.
func (g *Gate) EndTriage(tx *store.Tx, by Caller) error {
	if err := g.May(tx, by, SetLevels); err != nil {
		return err
	}
	const detail = "low-risk tools are back at their levels %s"
	g.putTriage(tx, by, time.Time{}, detail)
	if tx.Now().Before(loadChat(tx, by.Session.Chat).TriageUntil) {
		by.ChatWide = true
		g.putTriage(tx, by, time.Time{}, detail)
	}
	return nil
}

func (g *Gate) putTriage(tx *store.Tx, by Caller, until time.Time, detail string) {
	where := by.Scope()
	changeScope(tx, by.Session, where, func(scope *policy.Scope) {
		scope.TriageSince, scope.TriageUntil, scope.TriageBy = tx.Now(), until, by.Name
	})
	g.record(tx, by, audit.LevelSet, "", fmt.Sprintf(detail, where.Where()))
}

// Scope is what the caller's commands apply to unless they say otherwise.
func (c Caller) Scope() policy.Origin {
	if c.ChatWide {
		return policy.FromChat
	}
	return policy.FromSession
}
