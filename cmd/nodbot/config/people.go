package config

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"nodbot/approvals/policy"
)

const minTokenLength = 16

var (
	// builtInRoles are in the order of their ranks.
	builtInRoles = []string{"guest", "member", "approver", "owner"}

	chatID  = regexp.MustCompile(`^(slack:[CGD][A-Z0-9]+|telegram:-?[1-9]\d*|web:\S+)$`)
	userID  = regexp.MustCompile(`^(slack:[UW][A-Z0-9]+|telegram:[1-9]\d*|web:\S+)$`)
	groupID = regexp.MustCompile(`^slack:S[A-Z0-9]+$`)

	dashes = strings.NewReplacer("–", "-", "—", "-", "−", "-")
)

func cleanID(text string) string {
	platform, id, _ := strings.Cut(text, ":")
	platform, id = strings.ToLower(strings.TrimSpace(platform)), dashes.Replace(strings.TrimSpace(id))
	// Without a digit it is a name, such as slack:general, and must not pass for an id.
	if platform == "slack" && strings.ContainsAny(id, "0123456789") {
		id = strings.ToUpper(id)
	}
	return platform + ":" + id
}

// rejoined undoes YAML's reading of `slack: C0OPS`, with a space, as a mapping.
func (n *node) rejoined() *node {
	if n == nil || len(n.entries) != 1 || n.entries[0].value.kind != scalar {
		return n
	}
	return &node{loader: n.loader, kind: scalar, line: n.line, name: n.name, raw: n.entries[0].key + ":" + n.entries[0].value.raw}
}

func (n *node) id(shape *regexp.Regexp, what, examples string) string {
	return parse(n.rejoined(), "", func(text string) (string, error) {
		if id := cleanID(text); shape.MatchString(id) {
			return id, nil
		}
		return "", fmt.Errorf("%.40q is not the id of %s; write one such as %s, which /mcp whoami shows", text, what, examples)
	})
}

func (n *node) chat() string { return n.id(chatID, "a chat", "slack:C0123 or telegram:-100123") }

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

func (n *node) role() string {
	return parse(n, "member", func(text string) (string, error) {
		if role := spelling(text, n.RoleNames()); role != "" {
			return role, nil
		}
		return "", fmt.Errorf("there is no role %.40q, built in or under policy.roles; %s", text, suggest(text, n.RoleNames()))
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
			l.Policy.Chats = append(l.Policy.Chats, id)
		}
	}
}

func (l *loader) readPeople(n *node) {
	owners := map[string]string{}
	for _, e := range n.named() {
		f := e.value.fields("role", "ids")
		person := policy.Person{Name: e.key, Role: f["role"].role()}
		ids := f["ids"].list()
		if len(ids) == 0 {
			l.failAt(e.line, `%s has no ids; add ids: ["slack:U0123"], with what /mcp whoami shows them`, e.key)
		}
		for _, item := range ids {
			id := item.id(userID, "a person", "slack:U0123 or telegram:123456")
			if owner, taken := owners[id]; taken && owner != e.key {
				item.fail("%s is already %s's, and one account has one vote; list it once", id, owner)
			} else if id != "" && !taken {
				owners[id], person.IDs = e.key, append(person.IDs, id)
			}
		}
		l.Policy.People = append(l.Policy.People, person)
	}
}

func (l *loader) readRoles(n *node) {
	l.Policy.Roles = map[string]policy.Role{}
	for _, e := range n.named() {
		f := e.value.fields("like", "permanently_allowed", "require_approval", "forever_blocked")
		name, like := e.key, "member"
		if builtIn := spelling(name, builtInRoles); builtIn != "" {
			name, like = builtIn, builtIn
			if !f["like"].absent() {
				f["like"].fail("a built-in role keeps its rank; remove this, or give the role another name")
			}
		} else if stated := f["like"].choice(builtInRoles...); stated != "" {
			like = stated
		} else if nearest := policy.Nearest(name, builtInRoles); nearest != "" {
			e.value.warn("this is a new role, whose lists do not bind the role %s; correct its name, or add like: member", nearest)
		}
		l.Policy.Roles[name] = policy.Role{
			Rank:               policy.Rank(slices.Index(builtInRoles, like)),
			PermanentlyAllowed: each(f["permanently_allowed"], (*node).pattern),
			RequireApproval:    each(f["require_approval"], (*node).pattern),
			ForeverBlocked:     each(f["forever_blocked"], (*node).pattern),
			Source:             l.source(e.line),
		}
	}
}

// audience is a person, a role or a user group.
func (n *node) audience() string {
	var names []string
	for _, person := range n.Policy.People {
		names = append(names, person.Name)
	}
	names = append(names, n.RoleNames()...)
	return parse(n.rejoined(), "", func(text string) (string, error) {
		id := cleanID(text)
		if groupID.MatchString(id) {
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

func (l *loader) readClients(n *node) {
	l.Policy.Clients, l.ClientTokens = map[string]policy.Client{}, map[string]string{}
	holders := map[string]string{}
	for _, e := range n.named() {
		f := e.value.fields("token", "role", "chat", "rate")
		client := policy.Client{Role: f["role"].role(), Chat: f["chat"].listedChat(), Rate: parse(f["rate"], policy.DefaultClientRate, policy.ParseLimit)}
		if f["chat"].absent() {
			if client.Chat = l.Policy.ApprovalChat; client.Chat == "" {
				e.value.warn("this client's cards have no chat to go to; list one under chats")
			}
		}
		for _, server := range l.Servers {
			if strings.EqualFold(server.Name, e.key) {
				l.failAt(e.line, "the client %s is named like a server, so rules could not tell their tools apart; rename one", e.key)
			}
		}
		const fix = "make one with `openssl rand -hex 24`"
		token := f["token"].word()
		switch holder, shared := holders[token]; {
		case f["token"].absent():
			l.failAt(e.line, "the client %s has no token; %s", e.key, fix)
		case token == "":
		case len(token) < minTokenLength || strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }):
			f["token"].fail("a token needs at least %d ASCII characters and no spaces; %s", minTokenLength, fix)
		case shared:
			f["token"].fail("the client %s has the same one, so the two could not be told apart; %s", holder, fix)
		}
		l.secrets.add(token)
		holders[token], l.ClientTokens[e.key], l.Policy.Clients[e.key] = e.key, token, client
	}
	if len(l.ClientTokens) > 0 && l.Env.HTTPAddr == "" {
		n.warn("they have no port to connect to; set NODBOT_HTTP_ADDR, such as 127.0.0.1:8080")
	}
}
