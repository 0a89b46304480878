package policy

import (
	"path"
	"slices"
	"time"

	"nodbot/approvals/args"
	"nodbot/approvals/policy/match"
)

// forRules is the call as `when` reads it. The built-in move has no argument
// `path`, and would otherwise carry a file past every rule that guards one.
func (s Subject) forRules() Subject {
	source, hasSource := s.Args.Get("source")
	destination, hasDestination := s.Args.Get("destination")
	if s.Server.Builtin && hasSource && hasDestination {
		s.Args = s.Args.With("path", args.Value{Kind: args.Array, Items: []args.Value{source, destination}})
	}
	return s
}

// askedMoreBy reports whether a rule with a `when` would make the terms stricter.
func (d *Decision) askedMoreBy(rule *Rule) bool {
	return len(rule.When) > 0 && !slices.Contains(d.rules, rule) && (stricter(rule.Level, d.Rule.Level) ||
		rule.Approvals > d.Quorum.Need || (rule.NoSelfApproval && !d.Quorum.NoSelf) || rule.Approvers != nil)
}

// rulesForOtherPaths finds the rules on `path` that are stricter than the call's own, and that
// another of its paths falls under, or something in a folder that it works through.
func (p *Policy) rulesForOtherPaths(s Subject, call *match.Call, all, own []*Rule) (found []*Rule) {
	onPath := func(except string) bool {
		return slices.ContainsFunc(all, func(rule *Rule) bool { return rule.when.OnPath(except) })
	}
	if s.Server.Builtin || !onPath("") {
		return nil // forRules and MayTouch hold the built-in server to them
	}
	terms := p.termsOf(s, own)
	stricterFor := func(call *match.Call) []*Rule {
		return slices.DeleteFunc(firstRules(call, all), func(rule *Rule) bool { return !rule.when.OnPath("") || !terms.askedMoreBy(rule) })
	}
	add := func(rules []*Rule) {
		found = append(found, slices.DeleteFunc(rules, func(rule *Rule) bool { return slices.Contains(found, rule) })...)
	}
	paths, only := call.Paths()
	if len(paths) > 0 && onPath(only) {
		add(stricterFor(call.WithPaths(paths)))
	}
	p.rulesForReach(s, call, all, stricterFor, add)
	if !call.LooksInside() {
		return found
	}

	wild := slices.DeleteFunc(slices.Clone(all), func(rule *Rule) bool { return !rule.when.OnWildPath() || !terms.askedMoreBy(rule) })
	if len(wild) == 0 {
		return found
	}
	rulesAt := func(file string) []*Rule {
		if entry := call.AtEntry(file); firstRules(entry, wild)[0] != noRule {
			return stricterFor(entry)
		}
		return nil
	}
	whole := call.WalkInside(paths, func(file string) bool { return len(rulesAt(file)) > 0 }, func(file string) bool {
		add(rulesAt(file))
		return !slices.ContainsFunc(found, func(rule *Rule) bool { return rule.Level == Blocked })
	})
	if !whole {
		add(wild)
	}
	return found
}

// MayTouch is for a server that walks the folder that an allowed call names. The test that it
// returns takes an entry's absolute path, with no link on the way to it, and the argument that
// led there. An entry is out of reach if it is outside the roots or excluded, or if naming it
// would have put the call under a stricter rule's `when`.
func (p *Policy) MayTouch(s Subject, now time.Time) func(argument, file string) bool {
	allowed := p.termsOf(s, p.rulesFor(s, now))
	asksMore := allowed.askedMoreBy
	ruled := slices.ContainsFunc(p.Rules.For(s.Tool), asksMore)
	limited := len(s.Server.Exclude) > 0 || !slices.Equal(s.Server.Roots, []string{s.Server.Base})
	resolve := match.Snapshot()

	return func(argument, file string) bool {
		entry := s
		entry.List = nil // what it resolves holds for this walk only
		entry.Args = s.Args.With(argument, args.Text(file))
		// A walk follows no link, so an entry stands for itself.
		entry.Resolve = func(name string) (string, error) {
			if name == file || name == path.Dir(file) {
				return name, nil
			}
			return resolve(name)
		}
		if limited && !entry.OutsideRoots().IsZero() && !entry.call().LeadsToRoot(file) {
			return false
		}
		return !ruled || !slices.ContainsFunc(p.rulesFor(entry, now), asksMore)
	}
}
