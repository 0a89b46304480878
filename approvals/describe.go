package approvals

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"nodbot/approvals/args"
	"nodbot/approvals/policy"
)

// DescribeGrant states exactly how far a grant reaches, with secrets masked.
func (g *Gate) DescribeGrant(grant policy.Grant, where policy.Origin, now time.Time) string {
	calls := "any number of calls"
	if grant.Uses > 0 {
		calls = policy.Count(grant.Uses, "call")
	}
	whom := map[string]string{policy.ToListed: "any listed person", policy.ToAnyone: "anyone, guests too"}[grant.To]
	with := "any arguments"
	switch {
	case grant.Exact != nil:
		with = "exactly the arguments " + g.maskedJSON(*grant.Exact)
	case grant.Like != nil:
		with = g.maskedJSON(*grant.Like) + " and any text"
	case len(grant.Globs) > 0:
		var held []string
		for _, name := range slices.Sorted(maps.Keys(grant.Globs)) {
			masked, _ := g.redactor.Args(args.Value{}.With(name, args.Text(grant.Globs[name])))
			held = append(held, name+"="+masked.Fields[0].Value.Text)
		}
		with = strings.Join(held, " and ") + ", the other arguments free"
	}
	return fmt.Sprintf("%s %s, asked for by %s, with %s, until %s", calls, where.Where(), cmp.Or(whom, grant.To), with, g.Clock(grant.Until, now))
}

func (g *Gate) maskedJSON(v args.Value) string {
	masked, _ := g.redactor.Args(v)
	return clip(masked.JSON(), 300)
}

// Clock spells a time for the team, with the day unless it is today.
func (g *Gate) Clock(t, now time.Time) string {
	zone := cmp.Or(g.Policy().Location, time.UTC)
	if t, now = t.In(zone), now.In(zone); t.YearDay() == now.YearDay() && t.Year() == now.Year() {
		return t.Format("15:04 MST")
	}
	return t.Format("Jan 2 15:04 MST")
}

// DescribeSetting states a setting's level, its scope and its end.
func (g *Gate) DescribeSetting(s policy.Setting, where policy.Origin, now time.Time) string {
	text := fmt.Sprintf("%s %s", s.Level, where.Where())
	switch {
	case s.Level == "":
		return "no longer set " + where.Where()
	case s.Counted:
		return fmt.Sprintf("%s for %s, until %s at the latest", text, policy.Count(s.Uses, "call"), g.Clock(s.Until, now))
	case s.Level == policy.Auto:
		return text + " " + g.DescribeEnd(s.Until, where, now)
	case where == policy.FromSession:
		return text + ", until that is changed or it has been idle for an hour"
	}
	return text + ", until that is changed"
}

// DescribeEnd states when a timed level ends, which in a session an idle hour may bring forward.
func (g *Gate) DescribeEnd(until time.Time, where policy.Origin, now time.Time) string {
	if where == policy.FromSession && until.Sub(now) > idleTime {
		return "until " + g.Clock(until, now) + ", or until it has been idle for an hour"
	}
	return "until " + g.Clock(until, now)
}
