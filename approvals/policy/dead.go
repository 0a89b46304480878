package policy

import (
	"fmt"
	"slices"

	"nodbot/approvals/effects"
	"nodbot/approvals/policy/match"
)

// shelf holds the rules of one pattern that need one condition and one chat, either of which may be none.
// A rule can only be hidden by one on a shelf whose needs it shares.
type shelf struct {
	pattern         match.Pattern
	condition, chat string
}

// Hidden warns of each rule that can never apply, because an earlier one takes all of its calls.
func (r *Rules) Hidden() []string {
	var warnings []string
	earlier, used := map[shelf][]*Rule{}, map[string]int{}
	for _, rule := range r.All() {
		conditions := rule.When.Entries()
		if first := r.firstOver(rule, conditions, earlier); first != rule {
			warnings = append(warnings, fmt.Sprintf("%s: the rule for %s never applies, because the rule for %s on line %d takes all of its calls; move it above that one, or remove it",
				rule.Source, rule.Match, first.Match, first.Source.Line))
			continue
		}
		at := shelf{pattern: rule.Match}
		if len(conditions) > 0 {
			at.condition = slices.MinFunc(conditions, func(a, b string) int { return used[a] - used[b] })
			used[at.condition]++
		}
		if len(rule.Chats) == 0 {
			earlier[at] = append(earlier[at], rule)
		}
		for _, at.chat = range rule.Chats {
			earlier[at] = append(earlier[at], rule)
		}
	}
	return warnings
}

// firstOver is the first rule that takes all of a rule's calls, which may be that rule.
func (r *Rules) firstOver(rule *Rule, conditions []string, earlier map[shelf][]*Rule) *Rule {
	first := rule
	conditions, chats := append([]string{""}, conditions...), append([]string{""}, rule.Chats[:min(1, len(rule.Chats))]...)
	for _, group := range r.groupsIn(rule.Match.Glob(), func(p match.Pattern) bool { return p.Covers(rule.Match) }) {
		for _, condition := range conditions {
			for _, chat := range chats {
				shelved := earlier[shelf{group.pattern, condition, chat}]
				if i := slices.IndexFunc(shelved, rule.hiddenBy); i >= 0 && shelved[i].position < first.position {
					first = shelved[i]
				}
			}
		}
	}
	return first
}

func (r *Rule) hiddenBy(earlier *Rule) bool {
	return earlier.takesAllOf(r) && earlier.Hours.Covers(r.Hours) && earlier.When.ImpliedBy(r.When)
}

// takesAllOf reports whether the rule's chats and effects hold wherever the other's do.
func (r *Rule) takesAllOf(other *Rule) bool {
	elsewhere := func(chat string) bool { return !slices.Contains(r.Chats, chat) }
	if len(r.Chats) > 0 && (len(other.Chats) == 0 || slices.ContainsFunc(other.Chats, elsewhere)) {
		return false
	}
	only := r.Only == 0 || other.Only != 0 && other.Only.Only(r.Only)
	does := r.Does == 0 || other.Does != 0 && other.Does.Only(r.Does)
	return !r.OnEffects() || only && does && (slices.Equal(r.Hosts, other.Hosts) || other.Only != 0 && !other.Only.Has(effects.Fetch))
}

// mostGuesses is how many rules get a guess at what was meant, since each guess reads every name.
const mostGuesses = 20

// Unmatched warns of each rule that names none of the tools.
func (r *Rules) Unmatched(tools []string) []string {
	matched := map[match.Pattern]bool{}
	for _, tool := range tools {
		for _, group := range r.groupsFor(tool) {
			matched[group.pattern] = true
		}
	}
	var warnings []string
	for _, rule := range r.All() {
		if matched[rule.Match] {
			continue
		}
		if len(warnings) == mostGuesses {
			tools = nil
		}
		fix := "/mcp list shows the names"
		if nearest := Nearest(rule.Match.Glob(), tools); nearest != "" {
			fix = "did you mean " + nearest + "?"
		}
		warnings = append(warnings, fmt.Sprintf("%s: the rule for %s matches no tool; %s", rule.Source, rule.Match, fix))
	}
	return warnings
}
