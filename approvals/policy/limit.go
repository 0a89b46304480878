package policy

import (
	"slices"
	"time"

	"nodbot/approvals/msg"
)

// Message says "5 calls in 10 minutes".
func (l Limit) Message() msg.Message {
	if l.Count == 0 {
		return msg.NoLimit
	}
	return msg.Rate.With(msg.Calls.With(l.Count), msg.Duration(l.Per))
}

func (l Limit) String() string { return l.Message().String() }

// usedUp reports whether one more event would pass the limit, given the times of the latest, oldest first.
func (l Limit) usedUp(times []time.Time, now time.Time) bool {
	return l.Count > 0 && len(times) >= l.Count && now.Sub(times[len(times)-l.Count]) < l.Per
}

// LimitSpan is how many of a tool's auto calls, and for how long, any of its limits may look back on.
func (p *Policy) LimitSpan(tool string) Limit {
	span := noRule.Limit
	for _, rule := range p.Rules.For(tool) {
		span = Limit{max(span.Count, rule.Limit.Count), max(span.Per, rule.Limit.Per)}
	}
	return span
}

// StillCounting keeps those times of a tool's auto calls that one of its limits may look back on.
func (p *Policy) StillCounting(tool string, times []time.Time, now time.Time) []time.Time {
	span := p.LimitSpan(tool)
	times = slices.DeleteFunc(times, func(t time.Time) bool { return now.Sub(t) >= span.Per })
	return times[max(0, len(times)-span.Count):]
}
