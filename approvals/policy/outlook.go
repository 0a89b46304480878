package policy

import (
	"slices"
	"time"
)

// Outlook is how a tool stands for a requester, before any arguments are known.
type Outlook struct {
	// Decision has no Outcome. Its Level is Blocked under a hard limit.
	Decision
	// Varies means that other arguments may fall under another rule.
	Varies bool
	// NeverAuto says why even auto would mean a card, if it would.
	NeverAuto string
	// Confirmed means that not even a grant spares it a card.
	Confirmed bool
	// Granted means that a live grant reaches the tool.
	Granted bool
}

// Usable reports whether some call of the tool could run. Only such tools are offered.
func (o Outlook) Usable() bool { return !o.Hard && (o.Level != Off || o.Granted) }

// Survey says how the call's tool stands. It ignores the call's arguments.
func (p *Policy) Survey(c Call, s Situation, now time.Time) Outlook {
	var o Outlook
	shown, varies := p.Rules.inGeneral(c.Tool, now)
	o.Varies = varies
	o.Decision = p.termsOf(c.Subject, []*Rule{shown})
	p.setLevel(&o.Decision, c, s, now, func(setting Setting) bool { return setting.Ended(now) })
	if o.Confirmed = matchesAny(c.Server.MustConfirm, c.LocalName, c.Tool); o.Confirmed {
		_, o.NeverAuto = alarmFor(c, Situation{}, o.Decision)
	} else {
		_, o.NeverAuto = standingFuse(c, s, o.Decision, now)
	}
	if reason := p.toolLimit(c, s, o.Decision); reason != "" {
		o.Decision = o.block(reason)
	} else if s.Barred != "" {
		o.Level, o.Reason = Off, s.Barred
	} else {
		o.Granted = slices.ContainsFunc(s.LiveGrants(now), func(g Grant) bool { return p.reaches(g, c) })
	}
	return o
}
