package policy

import (
	"path"
	"slices"
	"time"

	"nodbot/approvals/args"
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

// Reach is for a server that walks the folder that an allowed call names. The test that it
// returns takes an entry's absolute path, with no link on the way to it, and the argument that
// led there. An entry is out of reach if it is outside the roots or excluded, or if naming it
// would have put the call under a stricter rule's `when`.
func (p *Policy) Reach(s Subject, now time.Time) func(argument, file string) bool {
	allowed := p.termsOf(s, p.rulesFor(s, now))
	asksMore := func(rule *Rule) bool {
		return len(rule.When) > 0 && !slices.Contains(allowed.rules, rule) && (stricter(rule.Level, allowed.Rule.Level) ||
			rule.Approvals > allowed.Quorum.Need || (rule.NoSelfApproval && !allowed.Quorum.NoSelf) || rule.Approvers != nil)
	}
	ruled := slices.ContainsFunc(p.Rules.For(s.Tool), asksMore)
	fenced := len(s.Server.Exclude) > 0 || !slices.Equal(s.Server.Roots, []string{s.Server.Base})
	resolve := Snapshot()

	return func(argument, file string) bool {
		entry := s
		entry.Args = s.Args.With(argument, args.Text(file))
		// A walk follows no link, so an entry stands for itself.
		entry.Resolve = func(name string) (string, error) {
			if name == file || name == path.Dir(file) {
				return name, nil
			}
			return resolve(name)
		}
		if fenced && entry.OutsideRoots() != "" && !entry.leadsToRoot(file) {
			return false
		}
		return !ruled || !slices.ContainsFunc(p.rulesFor(entry, now), asksMore)
	}
}

// leadsToRoot reports whether a reading walk has to pass through the folder to get to one of the roots.
func (s Subject) leadsToRoot(folder string) bool {
	return slices.ContainsFunc(s.Server.Roots, func(root string) bool {
		return slices.ContainsFunc(s.pathForms(root, s.pathBase()), func(form string) bool {
			return form != folder && pathWithin(folder, form) && !s.takesAlong(folder, form)
		})
	})
}
