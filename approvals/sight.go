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

// seesIn reports whether the caller may see what was done in a chat, about a tool if one is named.
func (g *Gate) seesIn(by Caller, chat, tool string) bool {
	switch {
	case chat == by.Session.Chat:
		return true
	case !g.Has(by.Actor, SeeOtherChats):
		return false
	case tool == "" || g.IsGroup(chat):
		return true
	}
	// The log does not keep a call's quorum, so every rule for the tool has to give them a say.
	p := g.Policy()
	return !slices.ContainsFunc(p.Rules.For(tool), func(rule *policy.Rule) bool {
		return rule.Approvers != nil && !p.MayDecide(policy.Quorum{Lists: [][]string{rule.Approvers}}, by.Actor)
	})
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
	return call.Card != nil && g.Policy().MayDecide(call.Terms.Quorum, by.Actor)
}

// Sees reports whether someone in the console may see a call's card: it is theirs, they could
// decide it, or it comes from no one else's direct messages and is in a chat that they may see.
func (g *Gate) Sees(by Caller, call Call) bool {
	switch {
	case call.Card == nil:
		return false
	case call.Requester.Name == by.Name || g.MayDecide(by, call):
		return true
	case call.Session.Direct:
		return false
	}
	return g.seesIn(by, call.Session.Chat, "") || slices.ContainsFunc(call.Card.Audience, func(d Destination) bool { return d.Chat == by.Session.Chat })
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
