package policy

import (
	"cmp"
	"math"
	"slices"
	"time"

	"nodbot/approvals/policy/match"
)

// Rules is policy.tools, in order. A nil *Rules has none. It is safe for concurrent use.
type Rules struct {
	all []*Rule
	// byText files each pattern under some text that all the names that it matches hold.
	byText  map[string][]*ruleGroup
	lengths []int // of those texts
}

// ruleGroup is the rules that have one pattern.
type ruleGroup struct {
	pattern match.Pattern
	rules   []*Rule
	// general are those of the rules that have no `when` or let a call through, and conditional those that look at a call.
	general, conditional []*Rule
}

func (g *ruleGroup) add(rule *Rule) {
	g.rules = append(g.rules, rule)
	if len(rule.When) == 0 || stricter(Off, rule.Level) {
		g.general = append(g.general, rule)
	}
	if len(rule.When) > 0 || rule.OnEffects() {
		g.conditional = append(g.conditional, rule)
	}
}

// NewRules keeps a copy of the list.
func NewRules(list []Rule) *Rules {
	r, groups := &Rules{byText: map[string][]*ruleGroup{}}, map[match.Pattern]*ruleGroup{}
	for i, rule := range list {
		rule.position, rule.when = i, rule.When.Compile()
		r.all = append(r.all, &rule)
		if groups[rule.Match] == nil {
			groups[rule.Match] = &ruleGroup{pattern: rule.Match}
			r.file(groups[rule.Match])
		}
		groups[rule.Match].add(&rule)
	}
	return r
}

// file picks the least used of a pattern's literal parts, so that few patterns share one.
func (r *Rules) file(group *ruleGroup) {
	text := slices.MinFunc(group.pattern.Literals(), func(a, b string) int {
		return cmp.Or(len(r.byText[a])-len(r.byText[b]), len(b)-len(a))
	})
	if r.byText[text] = append(r.byText[text], group); !slices.Contains(r.lengths, len(text)) {
		r.lengths = append(r.lengths, len(text))
	}
}

// All lists every rule. The result is shared: do not change it.
func (r *Rules) All() []*Rule {
	if r == nil {
		return nil
	}
	return slices.Clip(r.all)
}

// For lists, in order, the rules whose Match names the tool. The result is shared: do not change it.
func (r *Rules) For(tool string) []*Rule {
	var rules []*Rule
	for _, group := range r.groupsFor(tool) {
		rules = mergeRules(rules, group.rules)
	}
	return slices.Clip(rules)
}

// inGeneral is the first of the tool's rules that lets some call through, or else the one for all the
// rest. varies means that it or one before it looks at arguments. open means that its effects could be anything.
func (r *Rules) inGeneral(s Subject, open bool, now time.Time) (shown *Rule, varies bool) {
	inForce := func(rule *Rule) bool { return rule.inForce(s.Chat, now) }
	takes := func(rule *Rule) bool {
		return inForce(rule) && (!rule.OnEffects() || open && stricter(Off, rule.Level) || !open && rule.takesEffects(s.Effects))
	}
	_, inspected := s.reader()
	looks := func(rule *Rule) bool { return inForce(rule) && (len(rule.When) > 0 || inspected) }

	shown, firstLook := noRule, math.MaxInt
	for _, group := range r.groupsFor(s.Tool) {
		if i := slices.IndexFunc(group.general, takes); i >= 0 && (shown == noRule || group.general[i].position < shown.position) {
			shown = group.general[i]
		}
		if i := slices.IndexFunc(group.conditional, looks); i >= 0 {
			firstLook = min(firstLook, group.conditional[i].position)
		}
	}
	return shown, firstLook <= shown.position || shown == noRule && firstLook < math.MaxInt
}

func (r *Rules) groupsFor(tool string) []*ruleGroup {
	return r.groupsIn(tool, func(p match.Pattern) bool { return p.Matches(tool) })
}

// groupsIn lists the groups that are filed under a part of the name, and whose pattern fits.
func (r *Rules) groupsIn(name string, fits func(match.Pattern) bool) []*ruleGroup {
	if r == nil {
		return nil
	}
	var groups []*ruleGroup
	for _, length := range r.lengths {
		for at := 0; at+length <= len(name) && (length > 0 || at == 0); at++ {
			for _, group := range r.byText[name[at:at+length]] {
				if fits(group.pattern) && !slices.Contains(groups, group) {
					groups = append(groups, group)
				}
			}
		}
	}
	return groups
}

func mergeRules(a, b []*Rule) []*Rule {
	if len(a) == 0 {
		return b
	}
	merged := make([]*Rule, 0, len(a)+len(b))
	for len(a) > 0 && len(b) > 0 {
		if b[0].position < a[0].position {
			a, b = b, a
		}
		merged, a = append(merged, a[0]), a[1:]
	}
	return append(append(merged, a...), b...)
}
