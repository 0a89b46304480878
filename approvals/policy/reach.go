package policy

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"nodbot/approvals/effects/files"
	"nodbot/approvals/effects/judge"
	"nodbot/approvals/msg"
	"nodbot/approvals/policy/match"
)

// reach is what a call touches beyond what its arguments name, or below folders that WalkInside cannot list.
func (p *Policy) reach(s Subject, call *match.Call) (reach files.Reach) {
	tool, _ := s.reader()
	switch {
	case s.Server.Builtin:
	case tool.Kind == judge.Shell || tool.Kind == judge.Patch || tool.Kind == judge.Search && s.Server.Client:
		reach = p.Programs.Reach(tool, s.Args, s.place())
	case s.List == nil:
		for _, tree := range call.Trees() {
			reach.Trees = append(reach.Trees, cmp.Or(s.place().Abs(tree), tree))
		}
	}
	return reach
}

// LookFor says what a hook must find out on its disk before its call can be held to the rules on paths, if anything.
func (p *Policy) LookFor(s Subject) *files.Look {
	rules := slices.DeleteFunc(slices.Clone(p.Rules.For(s.Tool)), func(rule *Rule) bool { return !rule.guardsPath() })
	// An MCP tool's files may be on another machine.
	if _, own := s.reader(); !own || len(rules) == 0 {
		return nil
	}
	look := lookUnder(rules, p.reach(s, new(s.call())))
	if len(look.Paths)+len(look.Trees) == 0 {
		return nil
	}
	return &look
}

func (r *Rule) guardsPath() bool {
	return r.when.OnPath("") && (r.Level != Auto || r.Approvals > 1 || r.NoSelfApproval || r.Approvers != nil)
}

func lookUnder(rules []*Rule, reach files.Reach) files.Look {
	look := files.Look{Reach: reach}
	for _, rule := range rules {
		if rule.guardsPath() {
			look.Globs = append(look.Globs, rule.when.Sieves()...)
		}
	}
	slices.Sort(look.Globs)
	look.Globs = slices.Compact(look.Globs)
	return look
}

// found is what the disk says, as far as nodbot can see it or was told.
func (s Subject) found(look files.Look) *files.Found {
	if s.List != nil {
		return look.Find()
	}
	return cmp.Or(s.Found, &files.Found{})
}

// rulesForReach gives add the rules that stricterFor finds for what the call reaches.
// Where nobody has seen what a folder holds, a rule that might apply does so as one that asks.
func (p *Policy) rulesForReach(s Subject, call *match.Call, all []*Rule, stricterFor func(*match.Call) []*Rule, add func([]*Rule)) {
	reach := p.reach(s, call)
	if len(reach.Paths)+len(reach.Trees) == 0 {
		return
	}
	found := s.found(lookUnder(all, reach))
	var sure []*Rule
	hold := func(call *match.Call) {
		for _, rule := range stricterFor(call) {
			if !slices.Contains(sure, rule) {
				sure = append(sure, rule)
			}
		}
	}
	// One at a time, since a rule that permits some of them must not hide a later one for those.
	for _, file := range slices.Concat(reach.Paths, found.Paths) {
		hold(call.WithPaths([]string{file}))
	}
	for _, tree := range slices.Concat(reach.Trees, found.Trees) {
		hold(call.Through([]string{tree}))
	}
	for _, entry := range found.Below {
		if call.Exposes(entry) {
			hold(call.AtEntry(strings.TrimSuffix(entry, "/")))
		}
	}
	add(slices.Clone(sure))
	if folders := reach.Folders(); !found.Whole && len(folders) > 0 {
		for _, rule := range stricterFor(call.Unseen(folders)) {
			if !slices.Contains(sure, rule) {
				asking := *rule
				asking.Level, asking.unseen = Manual, true
				add([]*Rule{&asking})
			}
		}
	}
}

// excludedInCommand holds the paths in a command to the server's Exclude.
func (p *Policy) excludedInCommand(s Subject) msg.Message {
	tool, _ := s.reader()
	if tool.Kind != judge.Shell || len(s.Server.Exclude) == 0 {
		return none
	}
	call := s.call()
	reach := p.reach(s, &call)
	found := s.found(files.Look{Reach: reach})
	return call.Excluded(tool.Subject[0], slices.Concat(reach.Paths, found.Paths), slices.Concat(reach.Trees, found.Trees))
}

// unseenFolder applies to a call that works through a folder which may hold something protected.
func unseenFolder(f *facts) msg.Message {
	if i := slices.IndexFunc(f.rules, func(rule *Rule) bool { return rule.unseen }); i >= 0 {
		return msg.FolderUnseen.With(f.rules[i].Source.String())
	}
	if f.anyArguments || f.call.List != nil || len(f.call.Server.Exclude) == 0 {
		return none
	}
	call := f.call.call()
	if pattern := call.ExcludedAnywhere(); pattern != "" && len(f.policy.reach(f.call.Subject, &call).Folders()) > 0 {
		return msg.FolderUnseen.With(strconv.Quote(pattern))
	}
	return none
}
