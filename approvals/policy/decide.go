package policy

import (
	"cmp"
	"slices"
	"time"

	"nodbot/approvals/effects"
	"nodbot/approvals/msg"
)

// Outcome is what happens to a call.
type Outcome string

// The outcomes.
const (
	Run    Outcome = "run"
	Ask    Outcome = "ask"
	Refuse Outcome = "refuse"
)

// Fuse names what forced a card. Values are logged: never change one.
type Fuse string

// Alarms force a card whatever the grant or level.
const (
	MustConfirm    Fuse = "must_confirm"
	Changed        Fuse = "definition_changed"
	AfterUnknown   Fuse = "last_call_unknown"
	AfterRejection Fuse = "after_rejection"
)

// Fuses turn auto into a card.
const (
	HighRisk       Fuse = "high_risk"
	NeedsQuorum    Fuse = "quorum"
	OutsideArgs    Fuse = "args"
	UnseenFolder   Fuse = "unseen_folder"
	LimitUsed      Fuse = "limit"
	HadIncident    Fuse = "incident"
	LongChain      Fuse = "max_unattended"
	AfterUntrusted Fuse = "untrusted_output"
	DebugServer    Fuse = "debug_server"
	AutoEnded      Fuse = "auto_ended"
)

// Decision is an outcome with everything that it rests on.
type Decision struct {
	Outcome Outcome
	Reason  msg.Message
	// Hard marks a refusal that no tap or grant overrides.
	Hard bool
	Fuse Fuse
	// Grants are to be spent. Unless Fuse is an alarm, each is a vote.
	Grants []Grant
	Alarm  bool
	// Effects are what it was decided on.
	Effects effects.Set
	// Shapes are what Always would allow, if its card may offer that.
	Shapes []string

	Level Level
	From  Origin
	// Floor is what an owner has set beneath it, if anything.
	Floor Floor
	// Rule is never nil; RuleAt tells whether the config has it.
	Rule            *Rule
	Risk            Risk
	Quorum          Quorum
	Limit           Limit
	Cost            Cost
	Timeout         time.Duration
	UntrustedOutput bool

	rules []*Rule
	// global is the setting in force everywhere, whatever narrower ones say.
	global Setting
}

// CountsTowardLimit reports whether an auto call under this decision uses up its tool's `limit`.
func (d Decision) CountsTowardLimit() bool { return d.Limit.Count > 0 }

// CountsAsUnattended reports whether an auto call under this decision counts toward `max_unattended`.
func (d Decision) CountsAsUnattended() bool {
	return d.From != FromLowRisk && d.From != FromAlways && !d.Rule.freely()
}

// Decide says what happens to a new call.
func (p *Policy) Decide(c Call, s State, now time.Time) Decision {
	f := p.gather(c, s, now, p.rulesFor(c.Subject, now), func(setting Setting) bool { return setting.Ended(now) })
	f.grants = p.grantsFor(c, s, f.Decision, now)
	return f.decide()
}

// Basis is how a call that has not started yet came to be let in.
type Basis struct {
	Created time.Time
	// Auto and Granted mean that it was allowed with no card.
	Auto, Granted bool
	// GrantHolds means that a grant was spent on it, and has neither lapsed nor lost its author.
	GrantHolds bool
}

func (b Basis) unasked() bool { return b.Auto || b.Granted }

// Recheck holds a waiting or allowed call against the policy and the state as they are now.
// One that was allowed with no card, and would now need one, is refused.
func (p *Policy) Recheck(c Call, s State, b Basis, now time.Time) Decision {
	// What the call itself used up, what was read after it was made, and a Reject of another call do not count against it.
	s.AutoRuns, s.Unattended, s.Untrusted, s.Barred = nil, 0, "", none
	f := p.gather(c, s, now, p.rulesFor(c.Subject, now), func(setting Setting) bool {
		setting.Counted = setting.Counted && !b.Auto
		return setting.Rejected || setting.Ended(now)
	})
	f.basis = b
	d := f.decide()
	if d.Outcome == Ask && b.unasked() {
		d.Outcome, d.Reason = Refuse, msg.NowNeedsCard.With(d.Reason)
	}
	return d
}

// ToolPolicy is how a tool stands for a requester, before any arguments are known.
type ToolPolicy struct {
	// Decision has no Outcome. Its Level is Blocked under a hard limit.
	Decision
	// Varies means that other arguments may fall under another rule.
	Varies bool
	// NeverAuto says why even auto would mean a card, if it would.
	NeverAuto msg.Message
	// Confirmed means that not even a grant spares it a card.
	Confirmed bool
	// Granted means that a live grant reaches the tool.
	Granted bool
	// Closed means that it is off only because the config leaves it so, and any approver could turn it on.
	Closed bool
}

// Usable reports whether some call of the tool could run. Only such tools are offered.
func (t ToolPolicy) Usable() bool { return !t.Hard && (t.Level != Off || t.Granted) }

// ForTool says how the call's tool stands, whatever its arguments and whatever has just happened.
// A pause is left out too: it refuses calls, with its own reason, and turns no tool off.
func (p *Policy) ForTool(c Call, s State, now time.Time) ToolPolicy {
	s.Paused, s.LastUnknown, s.Untrusted = false, false, ""
	var open bool
	c.Effects, open = c.usualEffects()
	shown, varies := p.Rules.inGeneral(c.Subject, open, now)
	if open {
		c.Effects.Effects = shown.Only
	}
	f := p.gather(c, s, now, []*Rule{shown}, func(setting Setting) bool { return setting.Ended(now) })
	t := ToolPolicy{Decision: f.Decision, Varies: varies}

	f.anyArguments, f.Level = true, Auto
	switch ifAuto := f.decide(); ifAuto.Outcome {
	case Refuse:
		t.Decision, t.Outcome = ifAuto, ""
		return t
	case Ask:
		t.NeverAuto, t.Confirmed = ifAuto.Reason, ifAuto.Alarm
	case Run:
	}
	t.Granted = slices.ContainsFunc(p.LiveGrants(s, now), func(g Grant) bool {
		return p.reaches(g, c) && p.MayLift(t.Decision, g.By) && p.MayTurnOn(c.Server, g.By.Name, s.ScopeOf(g))
	})
	t.Closed = !t.Usable() && (t.From == FromDefault || t.From == FromRule) && shown.Level == Off && p.MayTurnOn(c.Server, "", FromSession)
	return t
}

// gather finds a call's terms and its level. It passes over the settings for which skip holds.
func (p *Policy) gather(c Call, s State, now time.Time, rules []*Rule, skip func(Setting) bool) *facts {
	f := &facts{policy: p, call: c, state: s, now: now, Decision: p.termsOf(c.Subject, rules)}
	p.setLevel(&f.Decision, c, s, now, skip)
	f.applyAlways()
	return f
}

// decide goes through the checks.
func (f *facts) decide() Decision {
	d := f.Decision
	var first check
	for _, first = range checks {
		if d.Reason = first.reason(f); !d.Reason.IsZero() {
			break
		}
	}
	d.Fuse = cmp.Or(first.fuse, d.Fuse)

	switch first.result {
	case hardLimit:
		d.Outcome, d.Hard, d.Level, d.Fuse = Refuse, true, Blocked, ""
	case refusal:
		d.Outcome = Refuse
	case run:
		d.Outcome, d.Grants, d.Fuse = Run, f.grants, ""
	case alarm:
		if d.Outcome, d.Alarm = Ask, true; d.Level == Off {
			d.Grants = f.grants[:min(1, len(f.grants))] // it let the tool ask, and is used up by that
		}
	case card:
		if d.Outcome, d.Grants, d.Shapes = Ask, f.grants, f.offered; len(f.grants) > 0 {
			d.Reason = msg.GrantIsOneVote.With(d.Quorum.Need)
		}
	}
	if d.Outcome == Ask && !f.anyArguments {
		if why := f.policy.unreachable(d.Quorum, f.call.Requesters()); !why.IsZero() {
			d.Outcome, d.Reason, d.Grants = Refuse, why, nil
		}
	}
	return d
}
