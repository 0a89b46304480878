package policy

import (
	"fmt"
	"time"

	"nodbot/approvals/args"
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

// ChangedReason goes with the alarm Changed.
const ChangedReason = "its definition has changed since it was first seen"

// Fuses turn auto into a card.
const (
	HighRisk       Fuse = "high_risk"
	NeedsQuorum    Fuse = "quorum"
	OutsideArgs    Fuse = "args"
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
	// Reason is a clause about the tool, such as "it is high-risk, so it is never auto".
	Reason string
	// Hard marks a refusal that no tap or grant overrides.
	Hard bool
	Fuse Fuse
	// Grants are to be spent. Unless Fuse is an alarm, each is a vote.
	Grants []Grant
	Alarm  bool

	Level Level
	From  Origin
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

// Decide says what happens to a new call.
func (p *Policy) Decide(c Call, s Situation, now time.Time) Decision {
	d := p.termsOf(c.Subject, p.rulesFor(c.Subject, now))
	p.setLevel(&d, c, s, now, func(setting Setting) bool { return setting.Ended(now) })
	if reason := p.toolLimit(c, s, d); reason != "" {
		return d.block(reason)
	}
	if s.Barred != "" {
		return d.with(Refuse, s.Barred)
	}
	// Before the arguments are checked, so that an error tells nothing of a tool that is off.
	grants := p.grantsFor(c, s, d, now)
	if d.Level == Off && len(grants) == 0 {
		return d.with(Refuse, d.Reason)
	}
	if reason := p.callLimit(c, s, d); reason != "" {
		return d.block(reason)
	}

	if alarm, reason := alarmFor(c, s, d); alarm != "" {
		if d.Level == Off {
			d.Grants = grants[:1] // it let the tool ask, and is used up by that
		}
		d.Alarm, d.Fuse = true, alarm
		return p.ask(d, c, reason)
	}
	if len(grants) >= d.Quorum.Need {
		d.Grants, d.Fuse = grants, ""
		return d.with(Run, fmt.Sprintf("grant %s by %s covers it", grants[0].ID, grants[0].By))
	}
	reason := d.Reason
	if d.Level == Auto {
		if d.Fuse, reason = p.fuseFor(c, s, d, now); d.Fuse == "" {
			return d.with(Run, d.Reason)
		}
	}
	if d.Grants = grants; len(grants) > 0 {
		reason = fmt.Sprintf("a grant is one vote, and it needs %d", d.Quorum.Need)
	}
	return p.ask(d, c, reason)
}

func (d Decision) with(outcome Outcome, reason string) Decision {
	d.Outcome, d.Reason = outcome, reason
	return d
}

func (d Decision) block(reason string) Decision {
	d.Hard, d.Level, d.Fuse = true, Blocked, ""
	return d.with(Refuse, reason)
}

func (p *Policy) ask(d Decision, c Call, reason string) Decision {
	if why := p.unreachable(d.Quorum, c.Requesters()); why != "" {
		d.Grants = nil
		return d.with(Refuse, why)
	}
	return d.with(Ask, reason)
}

// toolLimit is the hard limit that bars the tool under these terms, or "".
func (p *Policy) toolLimit(c Call, s Situation, d Decision) string {
	role, guest := p.Roles[c.Requester.Role], p.Rank(c.Requester) == Guest
	switch {
	case !c.Server.Enabled:
		return fmt.Sprintf("its server %s is disabled", c.ServerName)
	case s.Paused:
		return "the bot is paused, until an owner types /mcp resume"
	case matchesAny(role.ForeverBlocked, c.Tool):
		return listedIn("forever_blocked", c.Requester.Role, role)
	case d.Rule.Level == Blocked:
		return d.ruleSays()
	case d.global.Level == Off:
		return d.global.By + " turned it off everywhere"
	case guest && d.Risk == High:
		return "it is high-risk, and a guest may not use such a tool"
	case guest && !matchesAny(role.RequireApproval, c.Tool) && !matchesAny(role.PermanentlyAllowed, c.Tool):
		return "a guest may use only the tools that their role lists"
	}
	return ""
}

// callLimit is the hard limit that bars these arguments or this expense, or "".
func (p *Policy) callLimit(c Call, s Situation, d Decision) string {
	if c.Schema != nil {
		if err := args.Validate(c.Schema, c.Args); err != nil {
			return err.Error()
		}
	}
	if reason := c.OutsideRoots(); reason != "" {
		return reason
	}
	if budget := p.overspent(s.Spent, d.Cost); budget != "" {
		return fmt.Sprintf("it costs %s, which would pass %s", d.Cost, budget)
	}
	return ""
}

func alarmFor(c Call, s Situation, d Decision) (Fuse, string) {
	switch {
	case s.Changed:
		return Changed, ChangedReason
	case s.LastUnknown:
		return AfterUnknown, "nobody knows whether its last call here ran, so this one might repeat it"
	case s.Rejected != "" && d.Risk != Low:
		return AfterRejection, s.Rejected + " was rejected earlier in this turn"
	case matchesAny(c.Server.MustConfirm, c.LocalName, c.Tool):
		return MustConfirm, "its server lists it under must_confirm"
	}
	return "", ""
}

// standingFuse is a fuse that holds for every call of the tool under these terms.
func standingFuse(c Call, s Situation, d Decision, now time.Time) (Fuse, string) {
	switch {
	case d.Risk == High:
		return HighRisk, "it is high-risk, so it is never auto"
	case c.Server.Debug:
		return DebugServer, "its server is in debug mode, so it is never auto"
	case d.Quorum.Need > 1:
		return NeedsQuorum, fmt.Sprintf("it needs %d approvals, so it is never auto", d.Quorum.Need)
	case d.Quorum.Restricted() && d.Rule.Level != Auto:
		return NeedsQuorum, fmt.Sprintf("the rule at %s says who must approve it, so it is never auto", d.rules[0].Source)
	case now.Before(s.IncidentUntil):
		return HadIncident, "it had an incident, so it is not auto for another " + SpellDuration(max(s.IncidentUntil.Sub(now).Round(time.Hour), time.Hour))
	}
	return "", ""
}

func argsFuse(c Call, d Decision) (Fuse, string) {
	for _, rule := range d.rules {
		if rule.Args == nil {
			continue
		}
		if why := rule.Args.Outside(c.call()); why != "" {
			return OutsideArgs, fmt.Sprintf("the rule at %s makes it auto only for other arguments: %s", rule.Source, why)
		}
	}
	return "", ""
}

func (p *Policy) fuseFor(c Call, s Situation, d Decision, now time.Time) (Fuse, string) {
	if fuse, reason := standingFuse(c, s, d, now); fuse != "" {
		return fuse, reason
	}
	if fuse, reason := argsFuse(c, d); fuse != "" {
		return fuse, reason
	}
	switch {
	case s.Untrusted != "" && d.Risk != Low:
		return AfterUntrusted, "the conversation holds untrusted text, from " + s.Untrusted
	case d.From != FromTriage && p.MaxUnattended > 0 && s.Unattended >= p.MaxUnattended:
		return LongChain, Count(s.Unattended, "call") + " in a row ran with nobody looking"
	}
	for _, rule := range d.rules {
		if d.Limit.Count > 0 && rule.Limit.usedUp(s.AutoRuns, now) {
			return LimitUsed, fmt.Sprintf("its limit of %s is used up", rule.Limit)
		}
	}
	return "", ""
}

// usedUp reports whether one more event would pass the limit, given the times of the latest, oldest first.
func (l Limit) usedUp(times []time.Time, now time.Time) bool {
	return l.Count > 0 && len(times) >= l.Count && now.Sub(times[len(times)-l.Count]) < l.Per
}
