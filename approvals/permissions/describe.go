package permissions

import (
	"maps"
	"slices"
	"time"

	"nodbot/approvals/args"
	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/policy"
	"nodbot/approvals/rich"
)

// DescribeGrant states exactly how far a grant reaches, with secrets masked.
func (m *Manager) DescribeGrant(grant policy.Grant, where msg.Message) msg.Message {
	count, whom, with := msg.AnyNumberOfCalls, msg.Text(grant.To), msg.AnyArguments
	if grant.Uses > 0 {
		count = msg.Calls.With(grant.Uses)
	}
	switch grant.To {
	case policy.ToListed:
		whom = msg.AnyListedPerson
	case policy.ToAnyone:
		whom = msg.AnyoneAtAll
	}
	masked := func(v args.Value) args.Value {
		v, _ = m.People.Redactor.Args(v)
		return v
	}
	switch {
	case grant.Exact != nil:
		with = msg.ExactArguments.With(rich.Cut(masked(*grant.Exact).JSON(), 300))
	case grant.Like != nil:
		with = msg.AndAnyText.With(rich.Cut(masked(*grant.Like).JSON(), 300))
	case len(grant.Globs) > 0:
		var held []string
		for _, name := range slices.Sorted(maps.Keys(grant.Globs)) {
			held = append(held, name+"="+masked(args.Value{}.With(name, args.Text(grant.Globs[name]))).Fields[0].Value.Text)
		}
		with = msg.OthersFree.With(msg.And(held))
	}
	return msg.GrantReach.With(msg.CallsIn.With(count, where), whom, with, grant.Until)
}

// DescribeSetting states a setting's level, its scope as seen from a session, and its end.
func DescribeSetting(s policy.Setting, from calls.Session, scope policy.Origin, now time.Time) msg.Message {
	level, where := msg.Word(s.Level), from.Where(scope)
	switch {
	case s.Level == "":
		return msg.LevelUnset.With(where)
	case s.Counted:
		return msg.LevelCounted.With(level, where, msg.Calls.With(s.Uses), s.Until)
	case s.Level == policy.Auto:
		return msg.LevelTimed.With(level, where, DescribeEnd(s.Until, scope, now))
	case scope == policy.FromSession:
		return msg.LevelUntilIdle.With(level, where)
	}
	return msg.LevelLasting.With(level, where)
}

// DescribeEnd states when a timed level ends, which in a session an idle hour may bring forward.
func DescribeEnd(until time.Time, scope policy.Origin, now time.Time) msg.Message {
	if scope == policy.FromSession && until.Sub(now) > idleTime {
		return msg.UntilOrIdle.With(until)
	}
	return msg.Until.With(until)
}
