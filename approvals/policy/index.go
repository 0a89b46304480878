package policy

import (
	"maps"
	"slices"

	"nodbot/approvals/args"
)

// leastDrawer is the fewest rules for which a look-up is cheaper than trying each.
const leastDrawer = 2

// index holds one tool's rules, so that a call is tried on few of them. It only
// passes over rules that surely do not hold: the matchers judge the rest.
type index struct {
	rules []*Rule
	// unfiled and the drawers hold positions in rules.
	unfiled []int
	drawers []*drawer
}

// drawer files the rules that test one argument in the same way.
type drawer struct {
	label
	steps []string
	all   []int
	byKey map[string][]int
	// lengths are those of the keys, which are looked for at the start of a text or a command.
	lengths []int
}

type label struct {
	argument string
	kind     clueKind
	folder   string
}

func newIndex(rules []*Rule) *index {
	x, drawers := &index{rules: rules}, map[label]*drawer{}
	for i, rule := range rules {
		name, clues := rule.When.bestClues()
		if clues == nil {
			x.unfiled = append(x.unfiled, i)
		}
		for _, c := range clues {
			l := label{name, c.kind, c.folder}
			if drawers[l] == nil {
				drawers[l] = &drawer{label: l, steps: splitArgumentName(name), byKey: map[string][]int{}}
			}
			drawers[l].file(c.key, i)
		}
	}
	for _, d := range drawers {
		if len(d.all) < leastDrawer {
			x.unfiled = append(x.unfiled, d.all...)
		} else {
			x.drawers = append(x.drawers, d)
		}
	}
	return x
}

// bestClues picks one condition that has clues, since a rule is No as soon as one of them is.
func (c Conditions) bestClues() (string, []clue) {
	for _, name := range slices.Sorted(maps.Keys(c)) {
		if clues := c[name].cluesAt(argument{&Subject{}, name}); clues != nil {
			return name, clues
		}
	}
	return "", nil
}

func (d *drawer) file(key string, position int) {
	d.all, d.byKey[key] = append(d.all, position), append(d.byKey[key], position)
	if !slices.Contains(d.lengths, len(key)) {
		d.lengths = append(d.lengths, len(key))
	}
}

// candidates lists, in order, the rules that the call may fall under.
func (x *index) candidates(s *Subject) []*Rule {
	if len(x.drawers) == 0 {
		return x.rules
	}
	positions := slices.Clone(x.unfiled)
	for _, d := range x.drawers {
		positions = append(positions, d.lookUp(s)...)
	}
	slices.Sort(positions)
	var rules []*Rule
	for _, i := range slices.Compact(positions) {
		rules = append(rules, x.rules[i])
	}
	return rules
}

// lookUp finds the argument's values as a matcher would, and then the rules that they lead to.
func (d *drawer) lookUp(s *Subject) []int {
	var found []int
	seen := map[string]bool{}
	take := func(key string) {
		if filed := d.byKey[key]; filed != nil && !seen[key] {
			found, seen[key] = append(found, filed...), true
		}
	}
	probe := Matcher{check: eachItem(func(a argument, v args.Value) Truth {
		leads, ok := d.leads(a, v)
		for _, lead := range leads {
			if d.kind == hostClue || d.kind == pathClue {
				take(lead)
				continue
			}
			for _, length := range d.lengths {
				take(lead[:min(length, len(lead))])
			}
		}
		return perhaps(!ok)
	})}
	if probe.at(s, d.argument, s.Args, d.steps) != No {
		return d.all
	}
	return found
}

func (d *drawer) leads(a argument, v args.Value) ([]string, bool) {
	switch {
	case v.Kind != args.String:
		return nil, false
	case d.kind == pathClue:
		return a.pathLeads(v.Text, d.folder)
	case d.kind == commandClue:
		return commandLeads(v.Text)
	case d.kind == hostClue:
		return hostLeads(v.Text)
	}
	return a.textLeads(v.Text)
}
