package config

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"nodbot/approvals/platform"
	"nodbot/approvals/policy"
)

var (
	// builtInRoles are in the order of their ranks.
	builtInRoles = []string{"guest", "member", "approver", "owner"}

	dashes = strings.NewReplacer("–", "-", "—", "-", "−", "-")
)

func cleanID(text string) string { return platform.CleanID(dashes.Replace(text)) }

// rejoined undoes YAML's reading of `slack: C0OPS`, with a space, as a mapping.
func (n *node) rejoined() *node {
	if n == nil || len(n.entries) != 1 || n.entries[0].value.kind != scalar {
		return n
	}
	return &node{loader: n.loader, kind: scalar, line: n.line, name: n.name, raw: n.entries[0].key + ":" + n.entries[0].value.raw}
}

func (n *node) id(valid func(string) bool, what, examples string) string {
	return parse(n.rejoined().shownInChanges(), "", func(text string) (string, error) {
		if id := cleanID(text); valid(id) {
			return id, nil
		}
		return "", fmt.Errorf("%.40q is not the id of %s; write one such as %s, which /mcp whoami shows", text, what, examples)
	})
}

func (n *node) chat() string { return n.id(platform.IsChat, "a chat", platform.ChatExamples) }

func (n *node) listedChat() string {
	id := n.chat()
	if id != "" && !slices.Contains(n.Policy.Chats, id) {
		n.fail("the bot does not work in %s; add it to chats", id)
	}
	return id
}

// RoleNames lists the built-in roles by rank, and then the custom ones.
func (c *Config) RoleNames() []string {
	names := slices.Clone(builtInRoles)
	for _, name := range slices.Sorted(maps.Keys(c.Policy.Roles)) {
		if !slices.Contains(builtInRoles, name) {
			names = append(names, name)
		}
	}
	return names
}

func asRole(into *string) value {
	*into = "member"
	return as(roleShape, into, func(n *node) string {
		return parse(n.shownInChanges(), "member", func(text string) (string, error) {
			if role := spelling(text, n.RoleNames()); role != "" {
				return role, nil
			}
			return "", fmt.Errorf("there is no role %.40q, built in or under policy.roles; %s", text, suggest(text, n.RoleNames()))
		})
	})
}

func plainName(name string) bool {
	odd := func(r rune) bool {
		return !unicode.In(r, unicode.L, unicode.M, unicode.N) && !strings.ContainsRune("_.@' -", r)
	}
	return name != "" && utf8.RuneCountInString(name) <= 64 && !strings.ContainsFunc(name, odd)
}

// named lists a mapping's entries, whose keys are names that people type.
func (n *node) named() []entry {
	seen := map[string]entry{}
	for _, e := range n.pairs() {
		if first, twice := seen[strings.ToLower(e.key)]; twice && first.key != e.key {
			n.failAt(e.line, "%q differs from %q on line %d only by letter case; rename one", e.key, first.key, first.line)
		}
		if !plainName(e.key) {
			n.failAt(e.line, "%s: %.70q will not do as a name; use up to 64 letters, digits, dots, dashes and underscores", n.name, e.key)
		}
		seen[strings.ToLower(e.key)] = e
	}
	return n.pairs()
}

func (l *loader) readChats(n *node) {
	seen := map[string]bool{"": true}
	for _, id := range each(n, (*node).chat) {
		if !seen[id] {
			seen[id] = true
			l.Policy.Chats, l.Policy.ApprovalChat = append(l.Policy.Chats, id), cmp.Or(l.Policy.ApprovalChat, id)
		}
	}
}

func personKeys(p *policy.Person, ids *[]*node) table {
	return table{
		{"role", asRole(&p.Role), "A built-in role, or one under policy.roles."},
		{"ids", as(textsShape, ids, (*node).list), "Such as " + platform.PersonExamples + "."},
	}
}

func (l *loader) readPeople(n *node) {
	owners := map[string]string{}
	for _, e := range n.named() {
		person, ids := policy.Person{Name: e.key}, []*node(nil)
		personKeys(&person, &ids).read(e.value)
		if len(ids) == 0 {
			l.failAt(e.line, `%s has no ids; add ids: ["slack:U0123"], with what /mcp whoami shows them`, e.key)
		}
		for _, item := range ids {
			id := item.id(platform.IsPerson, "a person", platform.PersonExamples)
			if owner, taken := owners[id]; taken && owner != e.key {
				item.fail("%s is already %s's, and one account has one vote; list it once", id, owner)
			} else if id != "" && !taken {
				owners[id], person.IDs = e.key, append(person.IDs, id)
			}
		}
		l.Policy.People = append(l.Policy.People, person)
	}
}

func roleKeys(r *policy.Role, like *string) table {
	return table{
		{"like", asWord(like, builtInRoles...), "The built-in role whose rank it has."},
		{"permanently_allowed", asList(&r.PermanentlyAllowed, (*node).pattern), "Tools that are auto for this role."},
		{"require_approval", asList(&r.RequireApproval, (*node).pattern), "Tools that get a card for this role."},
		{"forever_blocked", asList(&r.ForeverBlocked, (*node).pattern), "Tools that this role can never use."},
	}
}

func (l *loader) readRoles(n *node) {
	for _, e := range n.named() {
		role, name, like := policy.Role{Source: l.source(e.line)}, e.key, ""
		f := roleKeys(&role, &like).read(e.value)
		if builtIn := spelling(name, builtInRoles); builtIn != "" {
			name, like = builtIn, builtIn
			if !f["like"].absent() {
				f["like"].fail("a built-in role keeps its rank; remove this, or give the role another name")
			}
		} else if nearest := policy.Nearest(name, builtInRoles); nearest != "" && like == "" {
			e.value.warn("this is a new role, whose lists do not bind the role %s; correct its name, or add like: member", nearest)
		}
		role.Rank = policy.Rank(slices.Index(builtInRoles, cmp.Or(like, "member")))
		l.Policy.Roles[name] = role
	}
}

// audience is a person, a role or a user group.
func (n *node) audience() string {
	var names []string
	for _, person := range n.Policy.People {
		names = append(names, person.Name)
	}
	names = append(names, n.RoleNames()...)
	return parse(n.rejoined().shownInChanges(), "", func(text string) (string, error) {
		id := cleanID(text)
		if platform.IsUserGroup(id) {
			return id, nil
		}
		if name := spelling(text, names); name != "" {
			return name, nil
		}
		if person, listed := n.Policy.Person(id); listed {
			return person.Name, nil
		}
		return "", fmt.Errorf("%.40q is no listed person, role or user group (slack:S0123); %s", text, suggest(text, names))
	})
}
