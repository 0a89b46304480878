package match

import (
	"maps"
	"slices"
	"strings"

	"nodbot/approvals/args"
	"nodbot/approvals/msg"
)

// Conditions maps an argument's name to its test. "a.b" is b inside a, or inside
// each item of the list a; `a\.b` is a key that has a dot in it.
type Conditions map[string]Matcher

// Hold tests the arguments that c names, and ignores the others.
func (c Conditions) Hold(s Call) Truth { return s.Meets(c.Compile()) }

// condition is one entry of Conditions, with its name read.
type condition struct {
	*argumentName
	matcher Matcher
}

// Compiled is Conditions with their names read, for testing many calls.
type Compiled []condition

// OnPath reports whether a condition is on `path` or the like, under another name than except.
func (c Compiled) OnPath(except string) bool {
	return slices.ContainsFunc(c, func(c condition) bool { return c.anyPath && c.name != except })
}

// OnWildPath reports whether such a condition picks paths by a wildcard, and not by their folder.
func (c Compiled) OnWildPath() bool {
	return slices.ContainsFunc(c, func(c condition) bool { return c.anyPath && c.matcher.wild != nil })
}

// Compile reads the names.
func (c Conditions) Compile() Compiled {
	var list Compiled
	for name, matcher := range c {
		list = append(list, condition{readName(name), matcher})
	}
	return list
}

// Meets is Hold for compiled conditions.
func (s *Call) Meets(conditions Compiled) Truth {
	truth := Yes
	for i := 0; i < len(conditions) && truth != No; i++ {
		c := &conditions[i]
		if a := (argument{s, c.argumentName}); c.anyPath && s.asPath != nil {
			truth = min(truth, c.matcher.test(a, *s.asPath))
		} else {
			truth = min(truth, c.matcher.at(a, &s.Args, c.steps))
		}
	}
	return truth
}

// readings keeps what was made of a call's values, so that many rules cost one reading.
type readings struct {
	lines     map[string]shellLine
	addresses map[string]*webAddress
	paths     map[string]*pathReading
	watched   map[string]watchedLink
	use       *folderUse
}

func remembered[T any](known *map[string]T, text string, read func(string) T) T {
	value, found := (*known)[text]
	if !found {
		if value = read(text); *known == nil {
			*known = map[string]T{}
		}
		(*known)[text] = value
	}
	return value
}

// Outside says why the arguments are not surely within c, or "" if they are or c is nil.
// The reason names an argument and never its value.
func (c Conditions) Outside(s Call) msg.Message {
	if c == nil {
		return none
	}
	names := slices.Sorted(maps.Keys(c))
	listed := make([][]string, len(names))
	for i, name := range names {
		listed[i] = splitArgumentName(name)
	}
	if name, found := unlistedArgument(s.Args, nil, listed); found {
		return msg.ArgumentUnlisted.With(quoted(name))
	}
	for i, name := range names {
		matcher, given, a := c[name], Any(), argument{&s, readName(name)}
		if matcher.key == "any" || matcher.at(a, &s.Args, listed[i]) == Yes {
			continue
		}
		// What a server does without the argument is unknown, and often the widest thing.
		if given.at(a, &s.Args, listed[i]) != Yes {
			return msg.ArgumentMissing.With(quoted(name), matcher.String())
		}
		return msg.ArgumentOutside.With(quoted(name), matcher.String())
	}
	return none
}

// String is the conditions in the config's syntax.
func (c Conditions) String() string { return "{" + strings.Join(c.Entries(), ", ") + "}" }

// Entries is each condition in the config's syntax.
func (c Conditions) Entries() []string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(c)) {
		parts = append(parts, name+": "+c[name].String())
	}
	return parts
}

// ImpliedBy reports whether c surely holds wherever other does.
func (c Conditions) ImpliedBy(other Conditions) bool {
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
func (m *Matcher) at(a argument, v *args.Value, steps []string) Truth {
	if len(steps) == 0 {
		return m.test(a, *v)
	}
	if v.Kind == args.Array && len(v.Items) > 0 {
		return agreeOn(v.Items, func(item args.Value) Truth { return m.at(a, &item, steps) })
	}
	truth := m.missing
	for i := range v.Fields {
		field := &v.Fields[i]
		if field.Name == steps[0] {
			truth = m.at(a, &field.Value, steps[1:])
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
