package config

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const maxChangesShown = 20

// Changes says in a few words each how c differs from old. It shows values only where they
// cannot be secret, such as levels, ids and numbers; of the others it says just that they changed.
func (c *Config) Changes(old *Config) []string {
	changes := changesIn("", cmp.Or(old.root, &node{}), cmp.Or(c.root, &node{}))
	if old.Env.Model != c.Env.Model {
		changes = append(changes, "NODBOT_MODEL changed")
	}
	if old.Model.Key != c.Model.Key || old.Model.BaseURL != c.Model.BaseURL {
		changes = append(changes, "the model's key or address changed")
	}
	if more := len(changes) - maxChangesShown; more > 0 {
		changes = append(changes[:maxChangesShown], fmt.Sprintf("and %d more", more))
	}
	return changes
}

func changesIn(path string, old, now *node) (changes []string) {
	before, named := old.parts()
	after, alsoNamed := now.parts()
	switch {
	case old.spelled() == now.spelled():
		return nil
	case old.kind == scalar && now.kind == scalar && old.public && now.public && old.raw != now.raw:
		return []string{fmt.Sprintf("%s: %.40s → %.40s", path, old.raw, now.raw)}
	case !named || !alsoNamed:
		return []string{path + " changed"}
	}
	within := func(e entry) string { return fmt.Sprintf("%.200s", strings.TrimPrefix(path+e.key, ".")) }
	left := map[string]*node{}
	for _, e := range before {
		left[e.key] = e.value
	}
	var kept []string
	for _, e := range after {
		if was := left[e.key]; was != nil {
			changes, kept = append(changes, changesIn(within(e), was, e.value)...), append(kept, e.key)
		} else {
			changes = append(changes, within(e)+" added"+e.summary())
		}
		delete(left, e.key)
	}
	var order []string
	for _, e := range before {
		if left[e.key] != nil {
			changes = append(changes, within(e)+" removed"+e.summary())
		} else {
			order = append(order, e.key)
		}
	}
	if now.kind == list && !slices.Equal(order, kept) {
		changes = append(changes, path+" reordered")
	}
	return changes
}

// parts are a mapping's values as ".key", or a list's items as "[name]" if each has a name that may be shown.
func (n *node) parts() (parts []entry, named bool) {
	for _, e := range n.entries {
		if !strings.HasPrefix(e.key, "x-") || n.name != "" {
			parts = append(parts, entry{key: "." + e.key, value: e.value})
		}
	}
	seen := map[string]int{}
	for _, item := range n.items {
		name := item.shown()
		for _, e := range item.entries {
			if strings.EqualFold(e.key, "match") || strings.EqualFold(e.key, "cron") {
				name = e.value.shown()
			}
		}
		if name == "" {
			return nil, false
		}
		if seen[name]++; seen[name] > 1 {
			name += fmt.Sprint(" #", seen[name])
		}
		parts = append(parts, entry{key: "[" + name + "]", value: item})
	}
	return parts, n.kind != scalar
}

// shown is a value or a list of values as written, if it is public.
func (n *node) shown() string {
	if n.public && n.kind == scalar {
		return n.raw
	}
	var items []string
	for _, item := range n.items {
		items = append(items, item.shown())
	}
	if slices.Contains(items, "") {
		return ""
	}
	return strings.Join(items, ", ")
}

// summary gives what is public of a part that came or went, and is not in its name already.
func (e entry) summary() string {
	var values []string
	if shown := e.value.shown(); shown != "" && e.key[0] != '[' {
		values = append(values, shown)
	}
	for _, own := range e.value.entries {
		if shown := own.value.shown(); shown != "" && !strings.HasPrefix(e.key, "["+shown) {
			values = append(values, own.key+": "+shown)
		}
	}
	if len(values) == 0 {
		return ""
	}
	return fmt.Sprintf(" (%.120s)", strings.Join(values, ", "))
}

// spelled differs for values that differ, in their variables too.
func (n *node) spelled() string {
	parts := []string{strconv.Quote(n.raw), strconv.Quote(n.filled)}
	for _, item := range n.items {
		parts = append(parts, item.spelled())
	}
	for _, e := range n.entries {
		parts = append(parts, e.key, e.value.spelled())
	}
	return "(" + strings.Join(parts, "") + ")"
}
