package policy

import (
	"slices"
	"time"

	"nodbot/approvals/msg"
)

// Origin says what set a tool's level. Values are logged: never change one.
type Origin string

// The origins, in the order in which they win.
const (
	FromAlways  Origin = "always"
	FromLowRisk Origin = "triage"
	FromBoost   Origin = "signal"
	FromSession Origin = "session"
	FromChat    Origin = "chat"
	FromGlobal  Origin = "global"
	FromRole    Origin = "role"
	FromRule    Origin = "rule"
	FromDefault Origin = "default"
)

// BoostTime is how long the operator's signal makes manual tools auto.
const BoostTime = 10 * time.Minute

// Where words a scope: "in this session".
func (o Origin) Where() msg.Message {
	return map[Origin]msg.Message{FromSession: msg.InThisSession, FromChat: msg.InThisChat, FromGlobal: msg.Everywhere}[o]
}

// MayTurnOn reports whether what that person allowed, in that scope, counts for a server.
// On one in debug mode only what an owner did in one session does.
func (p *Policy) MayTurnOn(server Server, by string, where Origin) bool {
	return !server.Debug || where == FromSession && p.HasRank(by, Owner)
}

// setLevel fills in the level, with its origin and reason. It passes over the
// settings for which skip holds.
func (p *Policy) setLevel(d *Decision, c Call, s State, now time.Time, skip func(Setting) bool) {
	p.configuredLevel(d, c)
	guest, configured := p.Rank(c.Requester) == Guest, *d
	endedBy, setBy := "", Actor{}

	// From the widest, so that each setting is seen against the level beneath it.
	for origin, scope := range s.Scopes() {
		if len(scope.Levels) == 0 {
			continue
		}
		void := func(setting Setting) bool { return skip(setting) || p.Orphaned(setting, origin, d.Level) }
		setting, found := s.InForce(origin, c.Tool, void)
		if latest := scope.Levels[c.Tool]; latest.Level == Auto && void(latest) {
			endedBy = latest.By
		} else if found {
			endedBy = ""
		}
		if !found {
			continue
		} else if origin == FromGlobal {
			d.global = setting
		}
		d.Level, d.From = setting.Level, origin
		d.Reason = msg.SetByPerson.With(setting.By, msg.Word(setting.Level), origin.Where())
		if setting.Rejected {
			d.Reason = msg.OffByRejection.With(setting.By)
		}
		setBy = Actor{Name: setting.By, Role: setting.Role}
	}
	p.holdToFloor(d, s, c.Tool, &setBy)
	if endedBy != "" && d.Level != Auto {
		d.Reason, d.Fuse = msg.AutoEnded.With(endedBy, d.Reason), AutoEnded
	}

	lifts := func(since, until time.Time) bool {
		return now.Before(until) && !since.Before(s.Chat.Tightened[c.Tool]) && !since.Before(s.Global.Tightened[c.Tool])
	}
	freed := func(scope Scope) bool {
		return lifts(scope.LowRiskSince, p.LowRiskUntil(scope)) && p.MayLift(*d, Actor{Name: scope.LowRiskBy})
	}
	switch {
	case d.Level != Off && !p.MayTurnOn(c.Server, setBy.Name, d.From):
		d.Level, d.Reason = Off, msg.DebugOnlyOwner
	case guest:
		// A level that was set for the team is not a guest's to borrow.
		if stricter(configured.Level, d.Level) {
			*d = configured
		}
	case d.Level != Off && d.Risk == Low && (freed(s.Session) || freed(s.Chat)):
		d.Level, d.From, d.Reason = Auto, FromLowRisk, msg.LowRiskRunsFreely
	case d.Level == Manual && d.From != FromRole && lifts(s.BoostUntil.Add(-BoostTime), s.BoostUntil):
		d.Level, d.From, d.Reason = Auto, FromBoost, msg.Boosted
	}
	if d.From == FromLowRisk || (d.From == FromRole && d.Level == Auto) {
		d.Limit = Limit{}
	}
}

// Orphaned reports whether a setting makes a tool freer than the level beneath it, though
// its author could no longer set it. What they restricted stays.
func (p *Policy) Orphaned(s Setting, where Origin, beneath Level) bool {
	rank := Approver
	if where == FromGlobal {
		rank = Owner
	}
	return (s.Level == Auto || stricter(beneath, s.Level)) && s.By != Forgotten && !p.KeptRank(s.By, rank, s.At)
}

// Forgotten stands in a replay for an author whom the log no longer names. No person's name has brackets.
const Forgotten = "someone (no longer in the log)"

// LowRiskUntil is when low-risk tools stop running freely in a scope. That also ends with its author's role.
func (p *Policy) LowRiskUntil(s Scope) time.Time {
	if s.LowRiskBy != "" && !p.KeptRank(s.LowRiskBy, Approver, s.LowRiskSince) {
		return time.Time{}
	}
	return s.LowRiskUntil
}

// InForce is the tool's setting in one scope. It passes over those for which skip holds, and
// those that a stricter level, set later for a wider scope, has overruled.
func (s State) InForce(where Origin, tool string, skip func(Setting) bool) (Setting, bool) {
	scopes := []Scope{s.Session, s.Chat, s.Global}[slices.Index([]Origin{FromSession, FromChat, FromGlobal}, where):]
	return scopes[0].inForce(tool, func(setting Setting) bool {
		return skip(setting) || slices.ContainsFunc(scopes[1:], func(wider Scope) bool {
			if !setting.At.Before(wider.Tightened[tool]) {
				return false
			}
			// An auto ends for good. A manual holds again once the off is lifted, since the config may say auto.
			over, _ := wider.inForce(tool, skip)
			return setting.Level == Auto || (setting.Level == Manual && over.Level == Off)
		})
	})
}

// inForce is the tool's latest setting that is not passed over.
func (s Scope) inForce(tool string, skip func(Setting) bool) (Setting, bool) {
	latest, found := s.Levels[tool]
	for setting := &latest; found && setting != nil; setting = setting.Before {
		if !skip(*setting) {
			return *setting, true
		}
	}
	return Setting{}, false
}

func (p *Policy) configuredLevel(d *Decision, c Call) {
	role := p.Roles[c.Requester.Role]
	switch {
	case matchesAny(role.RequireApproval, c.Tool):
		d.Level, d.From, d.Reason = Manual, FromRole, msg.ListedInRole.With(c.Requester.Role, "require_approval", role.Source.String())
	case matchesAny(role.PermanentlyAllowed, c.Tool):
		d.Level, d.From, d.Reason = Auto, FromRole, msg.ListedInRole.With(c.Requester.Role, "permanently_allowed", role.Source.String())
	case d.Rule == noRule:
		d.Level, d.From, d.Reason = Off, FromDefault, d.ruleSays()
	default:
		d.Level, d.From, d.Reason = d.Rule.Level, FromRule, d.ruleSays()
	}
}
