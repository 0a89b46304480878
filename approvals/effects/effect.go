// Package effects names what a tool call does. Package judge works it out.
//
// Invariants, here and in the packages below:
//   - A verdict comes from the call's arguments: no model is asked and nothing is run.
//   - Only what is known to be harmless is called harmless. Doubt is Unknown.
package effects

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// Set is a set of effects. The empty set is an agent's own bookkeeping.
type Set uint8

// The effects, from the mildest to the gravest. Each is a set of one; join them with |.
const (
	Read    Set = 1 << iota // looks, and changes nothing
	Fetch                   // an HTTP GET or HEAD, and nothing more
	Edit                    // creates or changes files inside the project
	Unknown                 // cannot be told
	Change                  // changes any other state
	Secret                  // reads or prints a credential
	Destroy                 // deletes or discards
)

var (
	// Names are stored: never change one.
	names  = []string{"read", "edit", "fetch", "change", "destroy", "secret", "unknown"}
	byName = []Set{Read, Edit, Fetch, Change, Destroy, Secret, Unknown}
)

// Parse returns the set of the named effects.
func Parse(list ...string) (Set, error) {
	var set Set
	for _, name := range list {
		i := slices.Index(names, strings.ToLower(strings.TrimSpace(name)))
		if i < 0 {
			return 0, fmt.Errorf("%q is not an effect; use %s", name, strings.Join(names, ", "))
		}
		set |= byName[i]
	}
	return set, nil
}

// Has reports whether s holds any of the effects.
func (s Set) Has(effects Set) bool { return s&effects != 0 }

// Only reports whether s holds no effect but those allowed.
func (s Set) Only(allowed Set) bool { return s&^allowed == 0 }

// Gravest is the effect that most needs a decision. Single effects compare with <.
func (s Set) Gravest() Set {
	for s&(s-1) != 0 {
		s &= s - 1
	}
	return s
}

// Names lists the effects in the manual's order. It is never nil.
func (s Set) Names() []string {
	list := []string{}
	for i, effect := range byName {
		if s.Has(effect) {
			list = append(list, names[i])
		}
	}
	return list
}

func (s Set) String() string { return strings.Join(s.Names(), ", ") }

// MarshalJSON writes a list of names.
func (s Set) MarshalJSON() ([]byte, error) { return json.Marshal(s.Names()) }

// UnmarshalJSON reads a list of names.
func (s *Set) UnmarshalJSON(data []byte) (err error) {
	var list []string
	if err := json.Unmarshal(data, &list); err != nil {
		return err
	}
	*s, err = Parse(list...)
	return err
}
