package policy

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"nodbot/approvals/args"
)

// Conditions maps an argument's name to its test. "a.b" is b inside a, or inside
// each item of the list a; `a\.b` is a key that has a dot in it.
type Conditions map[string]Matcher

// Hold tests the arguments that c names, and ignores the others.
func (c Conditions) Hold(s Subject) Truth {
	truth := Yes
	for name, matcher := range c {
		if truth = min(truth, matcher.at(&s, name, s.Args, splitArgumentName(name))); truth == No {
			break
		}
	}
	return truth
}

// Outside says why the arguments are not surely within c, or "" if they are or c is nil.
// The reason names an argument and never its value.
func (c Conditions) Outside(s Subject) string {
	if c == nil {
		return ""
	}
	names := slices.Sorted(maps.Keys(c))
	listed := make([][]string, len(names))
	for i, name := range names {
		listed[i] = splitArgumentName(name)
	}
	if name, found := unlistedArgument(s.Args, nil, listed); found {
		return fmt.Sprintf("the argument %.60q is not one that the rule lists", name)
	}
	for i, name := range names {
		matcher := c[name]
		if matcher.key == "any" || matcher.at(&s, name, s.Args, listed[i]) == Yes {
			continue
		}
		// What a server does without the argument is unknown, and often the widest thing.
		if Any().at(&s, name, s.Args, listed[i]) != Yes {
			return fmt.Sprintf("the argument %q is missing, and the rule wants %s", name, matcher)
		}
		return fmt.Sprintf("the argument %q is outside %s", name, matcher)
	}
	return ""
}

// String is the conditions in the config's syntax.
func (c Conditions) String() string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(c)) {
		parts = append(parts, name+": "+c[name].String())
	}
	return "{" + strings.Join(parts, ", ") + "}"
}

// impliedBy reports whether c surely holds wherever other does.
func (c Conditions) impliedBy(other Conditions) bool {
	for name, matcher := range c {
		if same, ok := other[name]; !ok || same.key != matcher.key || same.operand != matcher.operand {
			return false
		}
	}
	return true
}

func splitArgumentName(name string) []string {
	steps := strings.Split(strings.ReplaceAll(name, `\.`, "\x00"), ".")
	for i, step := range steps {
		steps[i] = strings.ReplaceAll(step, "\x00", ".")
	}
	return steps
}

// at tests whatever the steps lead to from v.
func (m Matcher) at(s *Subject, name string, v args.Value, steps []string) Truth {
	if len(steps) == 0 {
		return m.test(argument{s, name}, v)
	}
	if v.Kind == args.Array && len(v.Items) > 0 {
		return agreeOn(v.Items, func(item args.Value) Truth { return m.at(s, name, item, steps) })
	}
	truth := m.missing
	for _, field := range v.Fields {
		if field.Name == steps[0] {
			truth = m.at(s, name, field.Value, steps[1:])
			continue
		}
		// Some servers ignore letter case, and some take "a.b" for a nested key.
		head, _, dotted := strings.Cut(field.Name, ".")
		if strings.EqualFold(field.Name, steps[0]) || dotted && strings.EqualFold(head, steps[0]) && overlaps(field.Name, steps) {
			return Maybe
		}
	}
	return truth
}

func overlaps(dottedKey string, steps []string) bool {
	key, name := strings.ToLower(dottedKey)+".", strings.ToLower(strings.Join(steps, "."))+"."
	return strings.HasPrefix(key, name) || strings.HasPrefix(name, key)
}

// unlistedArgument finds a part of v, which stands at the given place, that no listed name covers.
func unlistedArgument(v args.Value, place []string, listed [][]string) (string, bool) {
	leadsOn := len(place) == 0
	for _, steps := range listed {
		if slices.Equal(steps, place) {
			return "", false
		}
		leadsOn = leadsOn || len(steps) > len(place) && slices.Equal(steps[:len(place)], place)
	}
	if !leadsOn || v.Kind != args.Object && v.Kind != args.Array {
		return strings.Join(place, "."), true
	}
	for _, item := range v.Items {
		if name, found := unlistedArgument(item, place, listed); found {
			return name, true
		}
	}
	for _, field := range v.Fields {
		if name, found := unlistedArgument(field.Value, append(slices.Clip(place), field.Name), listed); found {
			return name, true
		}
	}
	return "", false
}

// agreeOn is Yes or No if every reading is, and otherwise Maybe.
func agreeOn[T any](readings []T, test func(T) Truth) Truth {
	truth := Maybe
	for i, reading := range readings {
		next := test(reading)
		if next == Maybe || i > 0 && next != truth {
			return Maybe
		}
		truth = next
	}
	return truth
}

func surely(holds bool) Truth {
	if holds {
		return Yes
	}
	return No
}

func perhaps(holds bool) Truth { return min(surely(holds), Maybe) }
