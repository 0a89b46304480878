package policy

import (
	"slices"
	"strings"
	"time"

	"nodbot/approvals/platform"
)

var rankNames = []string{Guest: "guest", Member: "member", Approver: "approver", Owner: "owner"}

func (r Rank) String() string { return rankNames[r] }

// Actor is whoever asks, votes or commands.
type Actor struct {
	// Name is a listed person's name, a guest's id, or the name of something
	// that is no person, such as "client:ci". One name is one vote.
	Name string `json:"name"`
	Role string `json:"role"`
	// ID is the platform account that was used, and Label a guest's name there.
	ID    string `json:"id,omitempty"`
	Label string `json:"label,omitempty"`
	// Groups are the user groups that the actor was in at the time.
	Groups []string `json:"groups,omitempty"`
}

// Prefixes of the names of actors that are no people.
const (
	ClientPrefix   = "client:"
	SchedulePrefix = "schedule:"
)

// String is the actor's name for people. A guest chooses their own, so it is marked.
func (a Actor) String() string {
	if a.Name != a.ID {
		return a.Name
	}
	if a.Label == "" {
		return a.ID + " (guest)"
	}
	return a.Label + " (guest)"
}

// Identify says who is behind a platform account. Anyone not listed is a guest.
func (p *Policy) Identify(id, label string) Actor {
	for _, person := range p.People {
		if slices.Contains(person.IDs, id) {
			return Actor{Name: person.Name, Role: person.Role, ID: id}
		}
	}
	return Actor{Name: id, Role: Guest.String(), ID: id, Label: label}
}

// Person finds a listed person by name, in any letter case, or by one of their ids.
func (p *Policy) Person(nameOrID string) (Person, bool) {
	for _, person := range p.People {
		if person.Name == nameOrID || slices.Contains(person.IDs, nameOrID) {
			return person, true
		}
	}
	for _, person := range p.People {
		if strings.EqualFold(person.Name, nameOrID) {
			return person, true
		}
	}
	return Person{}, false
}

// Current gives a remembered actor the role that this policy has for them.
func (p *Policy) Current(a Actor) Actor {
	if strings.HasPrefix(a.Name, SchedulePrefix) {
		return a
	}
	a.Role = Guest.String()
	if name, ok := strings.CutPrefix(a.Name, ClientPrefix); ok {
		if client, listed := p.Clients[name]; listed {
			a.Role = client.Role
		}
	} else if person, listed := p.Person(a.Name); listed {
		a.Role = person.Role
	}
	return a
}

// Rank is what the actor may do in the chat. An unknown role is a guest's.
func (p *Policy) Rank(a Actor) Rank {
	if i := slices.Index(rankNames, a.Role); i >= 0 {
		return Rank(i)
	}
	return p.Roles[a.Role].Rank
}

// RoleHas says whether the actor's role lists a tool as theirs to use, and whether it bars the tool.
func (p *Policy) RoleHas(a Actor, tool string, risk Risk) (listed, barred bool) {
	role := p.Roles[a.Role]
	listed = matchesAny(role.RequireApproval, tool) || matchesAny(role.PermanentlyAllowed, tool)
	return listed, matchesAny(role.ForeverBlocked, tool) || p.Rank(a) == Guest && (!listed || risk == High)
}

// HasRank reports whether whoever acted under that name still has the rank. A schedule's role is checked each time that it acts.
func (p *Policy) HasRank(name string, rank Rank) bool {
	return strings.HasPrefix(name, SchedulePrefix) || p.Rank(p.Current(Actor{Name: name})) >= rank
}

// KeptRank is HasRank without a break since that time, so that what ended with a role does not come back with it.
func (p *Policy) KeptRank(name string, rank Rank, since time.Time) bool {
	person, _ := p.Person(name)
	return p.HasRank(name, rank) && (since.IsZero() || !since.Before(person.Lost[rank.String()]))
}

// AtLeast names the people of that rank or above.
func (p *Policy) AtLeast(rank Rank) []string {
	var names []string
	for _, person := range p.People {
		if p.Rank(person.actor()) >= rank {
			names = append(names, person.Name)
		}
	}
	return names
}

// Named returns the people that a list of people and roles stands for, and the user groups in it.
func (p *Policy) Named(list []string) (people []Person, groups []string) {
	for _, person := range p.People {
		if p.lists(list, person.actor()) {
			people = append(people, person)
		}
	}
	for _, entry := range list {
		if IsUserGroup(entry) {
			groups = append(groups, entry)
		}
	}
	return people, groups
}

// ApproverGroups lists the user groups whose members some rule lets decide.
func (p *Policy) ApproverGroups() []string {
	var groups []string
	for _, rule := range p.Rules.All() {
		for _, entry := range rule.Approvers {
			if IsUserGroup(entry) && !slices.Contains(groups, entry) {
				groups = append(groups, entry)
			}
		}
	}
	return groups
}

// IsUserGroup reports whether an id is a user group's.
func IsUserGroup(id string) bool { return platform.IsUserGroup(id) }

// Among returns those of the user groups that have one of the person's accounts as a member.
func (person Person) Among(groups []string, members func(group string) []string) (in []string) {
	for _, group := range groups {
		platform, _, _ := strings.Cut(group, ":")
		isMember := func(id string) bool {
			return strings.HasPrefix(id, platform+":") && slices.Contains(members(group), id)
		}
		if slices.ContainsFunc(person.IDs, isMember) {
			in = append(in, group)
		}
	}
	return in
}

// lists reports whether a list of people, roles and groups takes in the actor.
// A built-in role takes in the ranks above it.
func (p *Policy) lists(list []string, a Actor) bool {
	return slices.ContainsFunc(list, func(entry string) bool {
		if rank := slices.Index(rankNames, entry); rank >= 0 && entry != a.Name {
			return p.Rank(a) >= Rank(rank)
		}
		return entry == a.Name || entry == a.Role || slices.Contains(a.Groups, entry)
	})
}

func (person Person) actor() Actor { return Actor{Name: person.Name, Role: person.Role} }
