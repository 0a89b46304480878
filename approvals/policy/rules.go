package policy

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
)

// Models invent tool names, so what is remembered about names is bounded.
const (
	maxRememberedTools = 2048
	maxRememberedName  = 256
)

// Rules is policy.tools, in order. A nil *Rules has none. It is safe for concurrent use.
type Rules struct {
	all []*Rule

	mu     sync.RWMutex
	byTool map[string]*index
}

// NewRules keeps a copy of the list.
func NewRules(list []Rule) *Rules {
	rules := &Rules{byTool: map[string]*index{}}
	for _, rule := range list {
		rules.all = append(rules.all, &rule)
	}
	return rules
}

// All lists every rule. The result is shared: do not change it.
func (r *Rules) All() []*Rule {
	if r == nil {
		return nil
	}
	return slices.Clip(r.all)
}

// For lists, in order, the rules whose Match names the tool. The result is shared: do not change it.
func (r *Rules) For(tool string) []*Rule { return r.indexFor(tool).rules }

func (r *Rules) indexFor(tool string) *index {
	if len(r.All()) == 0 {
		return &index{}
	}
	r.mu.RLock()
	found, known := r.byTool[tool]
	r.mu.RUnlock()
	if known {
		return found
	}
	var rules []*Rule
	for _, rule := range r.all {
		if rule.Match.Matches(tool) {
			rules = append(rules, rule)
		}
	}
	found = newIndex(slices.Clip(rules))
	if len(tool) <= maxRememberedName {
		r.mu.Lock()
		defer r.mu.Unlock()
		if len(r.byTool) >= maxRememberedTools {
			clear(r.byTool)
		}
		r.byTool[strings.Clone(tool)] = found
	}
	return found
}

// Holds tests the rule's When and Hours.
func (r *Rule) Holds(s Subject, now time.Time) Truth {
	if !r.Hours.Contains(now) {
		return No
	}
	return r.When.Hold(s)
}

// Hidden warns of each rule that can never apply, because an earlier one takes all of its calls.
func (r *Rules) Hidden() []string {
	var warnings []string
	for i, rule := range r.All() {
		for _, earlier := range r.all[:i] {
			if earlier.Match.covers(rule.Match) && earlier.Hours.covers(rule.Hours) && earlier.When.impliedBy(rule.When) {
				warnings = append(warnings, fmt.Sprintf("%s: the rule for %s never applies, because the rule for %s on line %d takes all of its calls; move it above that one, or remove it",
					rule.Source, rule.Match, earlier.Match, earlier.Source.Line))
				break
			}
		}
	}
	return warnings
}

// Unmatched warns of each rule that names none of the tools.
func (r *Rules) Unmatched(tools []string) []string {
	var warnings []string
	for _, rule := range r.All() {
		if slices.ContainsFunc(tools, rule.Match.Matches) {
			continue
		}
		fix := "/mcp list shows the names"
		if nearest := Nearest(rule.Match.glob, tools); nearest != "" {
			fix = "did you mean " + nearest + "?"
		}
		warnings = append(warnings, fmt.Sprintf("%s: the rule for %s matches no tool; %s", rule.Source, rule.Match, fix))
	}
	return warnings
}
