package policy

import (
	"cmp"
	"slices"
	"time"

	"nodbot/approvals/msg"
	"nodbot/approvals/policy/match"
)

var (
	levelOrder = []Level{Auto, Manual, Off, Blocked}
	riskOrder  = []Risk{Low, Medium, High}
	// noRule is what holds where policy.tools is silent.
	noRule = &Rule{Level: Off, Limit: DefaultLimit, Approvals: 1}
)

func stricter(a, b Level) bool { return slices.Index(levelOrder, a) > slices.Index(levelOrder, b) }

// manyRules is the most rules of one tool whose own paths are followed afresh for each decision.
const manyRules = 64

// rulesFor returns the rules that may apply to the call: those for its arguments as
// they are named, after any stricter ones for the other paths that it touches.
func (p *Policy) rulesFor(s Subject, now time.Time) []*Rule {
	all := p.Rules.For(s.Tool)
	// What is left differs only by `when`.
	if unmet := func(rule *Rule) bool { return !rule.inForce(s.Chat, now) || !rule.takesEffects(s.Effects) }; slices.ContainsFunc(all, unmet) {
		all = slices.DeleteFunc(slices.Clone(all), unmet)
	}
	call := s.forRules().call()
	if len(all) > manyRules {
		call.ReuseRulePaths()
	}
	rules := firstRules(&call, all)
	return append(p.rulesForOtherPaths(s, &call, all, rules), rules...)
}

// firstRules returns those of the rules that may apply, up to the first that surely does.
func firstRules(call *match.Call, all []*Rule) []*Rule {
	var rules []*Rule
	for _, rule := range all {
		switch call.Meets(rule.when) {
		case match.Yes:
			return append(rules, rule)
		case match.Maybe:
			rules = append(rules, rule)
		case match.No:
		}
	}
	return append(rules, noRule)
}

// termsOf starts a decision from the strictest of each of the rules' terms.
func (p *Policy) termsOf(s Subject, rules []*Rule) Decision {
	d := Decision{Effects: s.Effects.Effects, Rule: rules[0], Risk: Low, Quorum: Quorum{Need: 1, BreakGlass: true}, rules: rules}
	for _, rule := range rules {
		if stricter(rule.Level, d.Rule.Level) {
			d.Rule = rule
		}
		risk := s.riskUnder(rule)
		if slices.Index(riskOrder, risk) > slices.Index(riskOrder, d.Risk) {
			d.Risk = risk
		}
		d.Cost = max(d.Cost, rule.Cost)
		d.Quorum.Need = max(d.Quorum.Need, rule.Approvals)
		d.Quorum.NoSelf = d.Quorum.NoSelf || rule.NoSelfApproval
		d.Quorum.BreakGlass = d.Quorum.BreakGlass && rule.BreakGlass
		if rule.Approvers != nil {
			d.Quorum.Lists = append(d.Quorum.Lists, rule.Approvers)
		}
		if rule.UntrustedOutput != nil {
			d.UntrustedOutput = d.UntrustedOutput || *rule.UntrustedOutput
		} else if s.Server.Remote || (s.Hints.OpenWorld != nil && *s.Hints.OpenWorld) {
			d.UntrustedOutput = true
		}
	}
	d.Limit = d.Rule.Limit
	for _, rule := range rules {
		d.Limit = cmp.Or(d.Limit, rule.Limit)
	}
	d.Timeout = cmp.Or(d.Rule.Timeout, p.Timeout, DefaultTimeout)
	return d
}

// RuleAt is where the rule that applies stands, or "" if none does.
func (d Decision) RuleAt() string {
	if d.Rule == nil || d.Rule == noRule {
		return ""
	}
	return d.Rule.Source.String()
}

// ruleSays is what policy.tools makes of the call.
func (d Decision) ruleSays() msg.Message {
	says := msg.NoRule
	if d.Rule != noRule {
		says = msg.RuleSays.With(d.RuleAt(), msg.Word(d.Rule.Level))
	}
	if len(d.rules) > 1 && d.Rule.guardsPath() {
		return msg.ReachesGuardedPath.With(says)
	} else if len(d.rules) > 1 {
		return msg.RuleFitsInPart.With(says, d.rules[0].Source.String())
	}
	return says
}

func matchesAny(patterns []match.Pattern, names ...string) bool {
	return slices.ContainsFunc(patterns, func(p match.Pattern) bool { return slices.ContainsFunc(names, p.Matches) })
}
