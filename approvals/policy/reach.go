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

// askedMoreBy reports whether a rule with a `when` would make the terms stricter.
func (d *Decision) askedMoreBy(rule *Rule) bool {
	return len(rule.When) > 0 && !slices.Contains(d.rules, rule) && (stricter(rule.Level, d.Rule.Level) ||
		rule.Approvals > d.Quorum.Need || (rule.NoSelfApproval && !d.Quorum.NoSelf) || rule.Approvers != nil)
}

// rulesForOtherPaths finds the rules on `path` that are stricter than the call's own, and that
// another of its paths falls under, or something in a folder that it works through.
func (p *Policy) rulesForOtherPaths(s *Subject, all, own []*Rule, now time.Time) []*Rule {
	if s.Server.Builtin {
		return nil // forRules and Reach hold it to them
	}
	var terms *Decision
	guards := func(rule *Rule) bool {
		if !slices.ContainsFunc(rule.when, func(c condition) bool { return c.anyPath }) {
			return false
		}
		if terms == nil {
			terms = new(p.termsOf(*s, own))
		}
		return terms.askedMoreBy(rule)
	}
	if !slices.ContainsFunc(all, guards) {
		return nil
	}
	var found []*Rule
	hold := func(s *Subject, paths args.Value) []*Rule {
		s.asPath = &paths
		return slices.DeleteFunc(s.firstRules(all, now), func(rule *Rule) bool { return !guards(rule) })
	}
	add := func(rules []*Rule) {
		found = append(found, slices.DeleteFunc(rules, func(rule *Rule) bool { return slices.Contains(found, rule) })...)
	}

	paths, named := args.Value{Kind: args.Array}, ""
	for name, text := range s.paths(s.use().carries) {
		paths.Items, named = append(paths.Items, args.Text(text)), name
	}
	readAlready := len(paths.Items) == 1 && !slices.ContainsFunc(all, func(rule *Rule) bool {
		return slices.ContainsFunc(rule.when, func(c condition) bool { return c.anyPath && c.name != named })
	})
	if len(paths.Items) > 0 && !readAlready {
		add(hold(s, paths))
	}

	if !s.looksInside() {
		return found
	}
	wild := slices.DeleteFunc(slices.Clone(all), func(rule *Rule) bool {
		return !slices.ContainsFunc(rule.when, func(c condition) bool { return c.anyPath && c.matcher.wild }) || !guards(rule)
	})
	if len(wild) == 0 {
		return found
	}
	// An entry stands for itself, and not for what is below it: the walk gets there.
	entry := Subject{Server: s.Server, Args: s.Args, Resolve: s.Resolve}
	entry.seen.use = &folderUse{}
	rulesAt := func(file string) []*Rule {
		entry.seen.paths = map[string]*pathReading{file: {files: []string{file}, folded: []string{foldText(file)}, ok: true}}
		if entry.asPath = new(args.Text(file)); entry.firstRules(wild, now)[0] == noRule {
			return nil
		}
		return hold(&entry, args.Text(file))
	}
	for _, folder := range paths.Items {
		whole := s.walkInside(folder.Text, func(file string) bool { return len(rulesAt(file)) > 0 }, func(file string) bool {
			add(rulesAt(file))
			return !slices.ContainsFunc(found, func(rule *Rule) bool { return rule.Level == Blocked })
		})
		if !whole {
			add(slices.Clone(wild))
		}
	}
	return found
}

// Reach is for a server that walks the folder that an allowed call names. The test that it
// returns takes an entry's absolute path, with no link on the way to it, and the argument that
// led there. An entry is out of reach if it is outside the roots or excluded, or if naming it
// would have put the call under a stricter rule's `when`.
func (p *Policy) Reach(s Subject, now time.Time) func(argument, file string) bool {
	allowed := p.termsOf(s, p.rulesFor(s, now))
	asksMore := allowed.askedMoreBy
	ruled := slices.ContainsFunc(p.Rules.For(s.Tool), asksMore)
	fenced := len(s.Server.Exclude) > 0 || !slices.Equal(s.Server.Roots, []string{s.Server.Base})
	resolve := Snapshot()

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
