package commands

import (
	"slices"

	"nodbot/approvals/msg"
	"nodbot/approvals/policy"
	"nodbot/approvals/rich"
)

// Explain words what the policy makes of a tool, or of one call of it, for a requester.
func Explain(p *policy.Policy, tool string, requester policy.Actor, o policy.ToolPolicy) rich.Text {
	verdict := map[policy.Outcome]string{
		policy.Run: "would run with no card", policy.Ask: "would need a card", policy.Refuse: "would be refused",
		"": "is " + string(o.Level),
	}[o.Outcome]
	text := rich.Text{rich.Line(rich.Code(tool), rich.Plainf(" %s for the role %s: %s.", verdict, requester.Role, o.Reason))}
	fact := func(format string, args ...any) { text = append(text, rich.Bullet(rich.Plainf(format, args...))) }

	if o.Hard {
		fact("That is a hard limit: no tap or grant overrides it.")
	}
	if at := o.RuleAt(); at == "" {
		fact("Rule: none in policy.tools applies.")
	} else {
		fact("Rule: %s (match: %s, level: %s).", at, o.Rule.Match, o.Rule.Level)
	}
	if o.Rule.Risk != "" {
		fact("Risk: %s, as stated by risk: at %s.", o.Risk, o.RuleAt())
	} else {
		fact("Risk: %s, by its name and annotations.", o.Risk)
	}
	if o.Hard {
		return text
	}

	if o.Level == policy.Auto && !o.NeverAuto.IsZero() {
		fact("It needs a card all the same: %s.", o.NeverAuto)
	} else if o.Level == policy.Auto && o.Limit.Count > 0 {
		fact("Limit: %s in a session, then a card.", o.Limit)
	}
	if o.Level == policy.Auto && o.Rule.Args != nil {
		fact("Auto only for these arguments: %s.", o.Rule.Args)
	}
	if o.Outcome == policy.Ask || (o.Outcome == "" && (o.Level == policy.Manual || !o.NeverAuto.IsZero()) && o.Usable()) {
		people, groups := p.Voters(o.Quorum, []string{requester.Name})
		if voters := slices.Concat(people, groups); len(voters) > 0 {
			fact("A card needs %s, from %s.", policy.Count(o.Quorum.Need, "approval"), msg.Or(voters).String())
		} else {
			fact("Nobody could approve its card.")
		}
	}
	if o.Cost > 0 {
		fact("Cost: %s a call.", o.Cost)
	}
	if o.Granted {
		fact("A live grant reaches it.")
	}
	if o.Varies {
		fact("Other arguments fall under other rules. Give them as JSON to see which.")
	}
	return text
}
