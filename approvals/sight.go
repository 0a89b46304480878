package approvals

import (
	"slices"

	"nodbot/approvals/audit"
	"nodbot/approvals/policy"
	"nodbot/store"
)

// AllChats stands for every chat at once, where a chat's id is asked for.
const AllChats = ""

// ChatsOf lists what someone in the console may look at and set levels in: the chat
// that they signed in from or, for an owner, AllChats and then each one.
func (g *Gate) ChatsOf(by Caller) []string {
	if !g.Has(by.Actor, SeeOtherChats) {
		return []string{by.Session.Chat}
	}
	chats := append([]string{AllChats}, g.Policy().Chats...)
	if !slices.Contains(chats, by.Session.Chat) {
		chats = append(chats, by.Session.Chat)
	}
	return chats
}

// IsGroup reports whether the config lists the chat. Any other is taken for someone's direct messages.
func (g *Gate) IsGroup(chat string) bool { return slices.Contains(g.Policy().Chats, chat) }

// sees is the one rule for what was done in a chat: everyone sees their own chat. An owner also sees
// the other groups, and from someone's direct messages what they have a say in.
func (g *Gate) sees(by Caller, chat string, hasSay func() bool) bool {
	return chat == by.Session.Chat || g.Has(by.Actor, SeeOtherChats) && (g.IsGroup(chat) || hasSay())
}

// seesIn is sees for a log entry or a grant, about a tool if one is named.
func (g *Gate) seesIn(by Caller, chat, tool string) bool {
	// The log does not keep a call's quorum, so every rule for the tool has to give them a say.
	return g.sees(by, chat, func() bool {
		p := g.Policy()
		return tool == "" || !slices.ContainsFunc(p.Rules.For(tool), func(rule *policy.Rule) bool {
			return rule.Approvers != nil && !p.MayDecide(policy.Quorum{Lists: [][]string{rule.Approvers}}, by.Actor)
		})
	})
}

// Sees reports whether the caller may see a call: it is theirs, its card was sent to them, or they see its chat.
func (g *Gate) Sees(by Caller, call Call) bool {
	person, _ := g.Policy().Person(by.Name)
	sentToThem := call.Card != nil && slices.ContainsFunc(call.Card.Audience, func(d Destination) bool {
		return d.Chat != "" && d.Chat == by.Session.Chat || slices.Contains(person.IDs, d.User)
	})
	return call.ID != "" && (call.Requester.Name == by.Name || sentToThem ||
		g.sees(by, call.Session.Chat, func() bool { return g.MayDecide(by, call) }))
}

// LogOf selects what the caller may see of a chat's log, with the changes that hold in every chat.
func (g *Gate) LogOf(by Caller, chat string) audit.Filter {
	return audit.Filter{Only: func(e audit.Entry) bool {
		if e.Chat == "" && e.Call == "" {
			return true
		}
		return (chat == AllChats || chat == e.Chat) && g.seesIn(by, e.Chat, e.Tool)
	}}
}

// GrantsOf returns up to limit of a chat's live grants, as far as the caller may see them.
func (g *Gate) GrantsOf(tx *store.Tx, by Caller, chat string, limit int) []PlacedGrant {
	return g.liveGrants(tx, chat, limit, func(grant PlacedGrant) bool { return g.seesIn(by, grant.Session.Chat, grant.Tool) })
}

// MayDecide reports whether the caller has a say in the call.
func (g *Gate) MayDecide(by Caller, call Call) bool {
	return g.Policy().MayDecide(call.Terms.Quorum, by.Actor)
}

// WaitingFor returns the oldest waiting calls that someone in the console Sees.
func (g *Gate) WaitingFor(tx *store.Tx, by Caller, limit int) []Call {
	// Their own chat is asked too, so that a crowd elsewhere cannot hide its calls.
	atHome := by
	atHome.Console = false
	waiting := slices.DeleteFunc(slices.Concat(g.Waiting(tx, by, limit), g.Waiting(tx, atHome, limit)), func(call Call) bool {
		return !g.Sees(by, call) || call.Card.Preparing
	})
	slices.SortFunc(waiting, oldestFirst)
	waiting = slices.CompactFunc(waiting, func(a, b Call) bool { return a.ID == b.ID })
	return waiting[:min(limit, len(waiting))]
}

// Source is what decides who may read a call's result. It is small, and outlives the call.
type Source struct {
	Tool      string        `json:"tool"`
	Server    string        `json:"server"`
	Requester string        `json:"requester"`
	Role      string        `json:"role"`
	Quorum    policy.Quorum `json:"quorum"`
	Risk      policy.Risk   `json:"risk"`
	// Personal means that the tool was the requester's alone: by their role, or by a grant to them.
	Personal bool `json:"personal,omitempty"`
}

// Source is the call as the source of a result.
func (c Call) Source() Source {
	return Source{
		Tool: c.Tool, Server: c.Server, Requester: c.Requester.Name, Role: c.Requester.Role, Quorum: c.Terms.Quorum, Risk: c.Terms.Risk,
		Personal: c.Terms.From == policy.FromRole || c.GrantTerms.To == c.Requester.Name,
	}
}

// MayRead reports whether the reader could have called or approved what gave a result.
func (g *Gate) MayRead(reader policy.Actor, s Source) bool {
	p := g.Policy()
	if p.MayDecide(s.Quorum, reader) {
		return true
	}
	listed, barred := p.RoleHas(reader, s.Tool, s.Risk)
	own := reader.Name == s.Requester && reader.Role == s.Role
	return !barred && (own || listed || !s.Personal)
}
