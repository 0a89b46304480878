package report

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"nodbot/approvals/audit"
	"nodbot/approvals/policy"
	"nodbot/approvals/policy/match"
)

// MinApprovals is how often a tool must have been approved for auto to be suggested.
const MinApprovals = 10

// ToolState is a tool as the config has it now.
type ToolState struct {
	Name  string
	Risk  policy.Risk
	Level policy.Level
}

// Suggestion is a change to the config that the log supports.
type Suggestion struct {
	Tool  string
	Level policy.Level // Auto or Off
	// Approved counts the approvals that an auto rests on.
	Approved int
	// Config is one item for policy.tools. It belongs just above the tool's present rule, which Above names if the log does.
	Config string
	Above  string
	// CardsSaved counts the logged cards that the rule would have spared.
	CardsSaved int
	// Free lists the arguments that the rule does not limit: they varied too much, or were masked or cut.
	Free []string
}

// usage is what the log says of one tool.
type usage struct {
	used, doubted  bool
	approved, peak int
	rule           string
	rate           rates
	arguments      map[string]*argumentUse
	conditions     match.Conditions // set if auto is to be suggested
	saved          int
}

// Suggest proposes auto for manual tools that were always approved, most cards saved first, and then off
// for tools never used, if the log covers the whole period. Approvals count where f selects them; a use or an objection counts wherever period does, which must take in all of f.
func Suggest(ctx context.Context, l *audit.Log, f, period audit.Filter, tools []ToolState) ([]Suggestion, error) {
	f, err := f.Prepared()
	if err != nil {
		return nil, err
	}
	start, err := Start(ctx, l)
	if err != nil {
		return nil, err
	}
	// That a young log has no use of a tool says nothing about it.
	covered := !start.After(period.Since)
	uses := map[string]*usage{}
	for _, tool := range tools {
		uses[tool.Name] = &usage{rate: rates{window: policy.DefaultLimit.Per}, arguments: map[string]*argumentUse{}}
	}
	anyCall := false
	var last uint64
	err = audit.Each(l.Read(ctx, period), func(e audit.Entry) error {
		anyCall, last = anyCall || e.Event == audit.Decided, e.Seq
		if u := uses[e.Tool]; u != nil {
			u.add(e, sparable(e) && f.Matches(e))
		}
		return nil
	})
	if err != nil || !anyCall {
		return nil, err
	}
	for _, tool := range tools {
		if u := uses[tool.Name]; tool.Level == policy.Manual && tool.Risk != policy.High && !u.doubted && u.approved >= MinApprovals {
			u.conditions = narrowest(u.arguments, u.approved)
		}
	}
	// The rule is tried on the calls, with the matchers that would enforce it.
	err = audit.Each(l.Read(ctx, period), func(e audit.Entry) error {
		if u := uses[e.Tool]; u != nil && u.conditions != nil && e.Seq <= last && sparable(e) && f.Matches(e) && covers(u.conditions, e) {
			u.saved++
		}
		return nil
	})
	if err != nil {
		return nil, err
	}

	var suggestions []Suggestion
	for _, tool := range tools {
		switch u := uses[tool.Name]; {
		case !pastable(tool.Name) || !f.MatchesTool(tool.Name):
		case u.saved > 0:
			suggestions = append(suggestions, u.auto(tool.Name))
		case covered && !u.used && (tool.Level == policy.Manual || tool.Level == policy.Auto):
			suggestions = append(suggestions, Suggestion{
				Tool: tool.Name, Level: policy.Off,
				Config: fmt.Sprintf(`- {match: %s, level: "off"}`, toolPattern(tool.Name)),
			})
		}
	}
	slices.SortFunc(suggestions, func(a, b Suggestion) int { return cmp.Or(b.CardsSaved-a.CardsSaved, cmp.Compare(a.Tool, b.Tool)) })
	return suggestions, nil
}

// sparable reports whether an approval's card came from the config's level, which is all that a new rule changes.
// A step had no card of its own.
func sparable(e audit.Entry) bool {
	return e.Event == audit.Decided && e.Result == audit.ApprovedByUser && e.Fuse == "" && e.Plan == "" && e.Args != nil && (e.LevelFrom == "" || e.LevelFrom == "rule")
}

func (u *usage) add(e audit.Entry, evidence bool) {
	u.used = u.used || e.Call != "" || e.Event == audit.Decided
	if e.Result == audit.RejectedByUser || e.Result == audit.Timeout || e.Event == audit.Edited || e.Event == audit.Incident || e.Event == audit.BreakGlass ||
		e.Risk == policy.High || len(e.Deciders()) > 1 {
		u.doubted = true
	}
	if !evidence {
		return
	}
	u.approved++
	u.rule, u.peak = e.Rule, max(u.peak, u.rate.add(e.Session, e.Time))
	for _, field := range e.Args.Fields {
		if u.arguments[field.Name] == nil {
			if len(u.arguments) == maxArguments {
				continue
			}
			u.arguments[field.Name] = &argumentUse{}
		}
		u.arguments[field.Name].add(field.Value, e.Hides(field.Name))
	}
}

func (u *usage) auto(tool string) Suggestion {
	s := Suggestion{
		Tool: tool, Level: policy.Auto, Above: u.rule, CardsSaved: u.saved, Approved: u.approved,
	}
	var tests []string
	for _, name := range slices.Sorted(maps.Keys(u.conditions)) {
		tests = append(tests, yamlText(name)+": "+u.conditions[name].String())
		if isFree(u.conditions[name]) {
			s.Free = append(s.Free, name)
		}
	}
	s.Config = fmt.Sprintf("- {match: %s, level: auto, limit: %d/%.0fm, args: {%s}}",
		toolPattern(tool), max(u.peak, policy.DefaultLimit.Count), policy.DefaultLimit.Per.Minutes(), strings.Join(tests, ", "))
	return s
}
