package policy

import "time"

// Basis is how a call that has not started yet came to be let in.
type Basis struct {
	Created time.Time
	// Auto and Granted mean that it was allowed with no card.
	Auto, Granted bool
	// Opened means that a grant was spent on it, so its level does not matter.
	Opened bool
}

// Recheck holds a waiting or allowed call against the policy and situation as
// they are now. It gives Refuse, Run for an auto call, or Ask with the quorum
// that the call's votes have to meet.
func (p *Policy) Recheck(c Call, s Situation, b Basis, now time.Time) Decision {
	d := p.termsOf(c.Subject, p.rulesFor(c.Subject, now))
	// What the call itself used up, and a Reject of another call, do not count against it.
	p.setLevel(&d, c, s, now, func(setting Setting) bool {
		setting.Counted = setting.Counted && !b.Auto
		return setting.Rejected || setting.Ended(now)
	})
	if reason := p.toolLimit(c, s, d); reason != "" {
		return d.block(reason)
	}
	if reason := p.callLimit(c, s, d); reason != "" {
		return d.block(reason)
	}
	fuse, reason := alarmFor(c, s, d)
	d.Alarm = fuse != ""
	switch {
	case s.stop(c.Tool).Calls.After(b.Created):
		return d.with(Refuse, "the tool was turned off")
	case d.Level == Off && !b.Opened:
		return d.with(Refuse, d.Reason)
	case !b.Auto && !b.Granted && d.Alarm:
		d.Fuse = fuse
		return p.ask(d, c, reason)
	case !b.Auto && !b.Granted:
		return p.ask(d, c, d.Reason)
	}

	if fuse == "" && s.stop(c.Tool).Grants.After(b.Created) {
		fuse, reason = AfterRejection, "another call of it was rejected"
	}
	if fuse == "" && b.Granted && !b.Opened {
		return d.with(Refuse, "its grant has ended")
	} else if fuse == "" && b.Granted {
		return d.with(Ask, d.Reason)
	}
	if fuse == "" {
		fuse, reason = standingFuse(c, s, d, now)
	}
	if fuse == "" {
		fuse, reason = argsFuse(c, d)
	}
	switch {
	case fuse != "":
		return d.with(Refuse, "it now needs a card: "+reason)
	case d.Level != Auto:
		return d.with(Refuse, "it now needs a card: "+d.Reason)
	}
	return d.with(Run, d.Reason)
}
