package people

import (
	"slices"

	"nodbot/approvals/audit"
	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/policy"
	"nodbot/approvals/rich"
	"nodbot/store"
)

// AllChats stands for every chat at once, where a chat's id is asked for.
const AllChats = ""

// ChatsOf lists what someone in the console may look at and set levels in: the chat
// that they signed in from or, for an owner, AllChats and then each one.
func (r *Roster) ChatsOf(by calls.Caller) []string {
	if !r.Has(by.Actor, SeeOtherChats) {
		return []string{by.Session.Chat}
	}
	chats := append([]string{AllChats}, r.Policy().Chats...)
	if !slices.Contains(chats, by.Session.Chat) {
		chats = append(chats, by.Session.Chat)
	}
	return chats
}

// IsGroup reports whether the config lists the chat. Any other is taken for someone's direct messages.
func (r *Roster) IsGroup(chat string) bool { return slices.Contains(r.Policy().Chats, chat) }

// sees is the one rule for what was done in a chat: everyone sees their own chat. An owner also sees
// the other groups, and from someone's direct messages what they have a say in.
func (r *Roster) sees(by calls.Caller, chat string, hasSay func() bool) bool {
	return chat == by.Session.Chat || r.Has(by.Actor, SeeOtherChats) && (r.IsGroup(chat) || hasSay())
}

// Sees reports whether the caller may see a call: it is theirs, its card was sent to them, or they see its chat.
func (r *Roster) Sees(by calls.Caller, call calls.Call) bool {
	person, _ := r.Policy().Person(by.Name)
	sentToThem := call.Card != nil && slices.ContainsFunc(call.Card.Audience, func(d calls.Destination) bool {
		return d.Chat != "" && d.Chat == by.Session.Chat || slices.Contains(person.IDs, d.User)
	})
	return call.ID != "" && (call.Requester.Name == by.Name || sentToThem ||
		r.sees(by, call.Session.Chat, func() bool { return r.MayDecide(by, call) }))
}

// SeesIn is Sees for a log entry or a grant, about a tool if one is named.
func (r *Roster) SeesIn(by calls.Caller, chat, tool string) bool {
	// The log does not keep a call's quorum, so every rule for the tool has to give them a say.
	return r.sees(by, chat, func() bool {
		p := r.Policy()
		return tool == "" || !slices.ContainsFunc(p.Rules.For(tool), func(rule *policy.Rule) bool {
			return rule.Approvers != nil && !p.MayDecide(policy.Quorum{Lists: [][]string{rule.Approvers}}, by.Actor)
		})
	})
}

// LogOf selects what the caller may see of a chat's log, with the changes that hold in every chat.
func (r *Roster) LogOf(by calls.Caller, chat string) audit.Filter {
	return audit.Filter{Only: func(e audit.Entry) bool {
		return e.Chat == "" && e.Call == "" || (chat == AllChats || chat == e.Chat) && r.SeesIn(by, e.Chat, e.Tool)
	}}
}

// WaitingFor returns the oldest waiting calls that someone in the console Sees.
func (r *Roster) WaitingFor(tx *store.Tx, by calls.Caller, limit int) []calls.Call {
	// Their own chat is asked too, so that a crowd elsewhere cannot hide its calls.
	waiting := slices.Concat(calls.WaitingAnywhere(tx, limit), calls.Waiting(tx, by, limit))
	return calls.Oldest(slices.DeleteFunc(waiting, func(call calls.Call) bool { return !r.Sees(by, call) || call.Card.Preparing }), limit)
}

// Show returns a call with its secrets, to its requester or someone who could decide it, and logs that.
func (r *Roster) Show(tx *store.Tx, by calls.Caller, id string) (calls.Call, error) {
	call, found := calls.Get(tx, id)
	decider := r.MayDecide(by, call) || r.Has(by.Actor, SeeOtherChats)
	switch {
	case !found:
		return calls.Call{}, msg.NoSuchCall.With(rich.Cut(id, 20))
	case !r.Sees(by, call):
		return calls.Call{}, r.Refuse(tx, by, calls.Call{ID: id}, msg.CallOfAnotherChat.With(id))
	case !decider && (call.Requester.Name != by.Name || !r.Has(by.Actor, UseCommands)):
		return calls.Call{}, r.Refuse(tx, by, call, msg.MayNotSeeCall.With(msg.Word(by.Role)))
	}
	for _, part := range append(slices.Clone(call.Steps), call) {
		if !decider && part.Card != nil && part.Card.Preview.Private {
			part.Card.Preview = calls.Preview{}
		}
	}
	entry := call.Entry(audit.Shown)
	entry.By = by.Name
	r.Audit.Append(tx, entry)
	return call, nil
}

// MayRead reports whether the reader could have called or approved what gave a result.
func (r *Roster) MayRead(reader policy.Actor, s calls.Source) bool {
	p := r.Policy()
	listed, barred := p.RoleHas(reader, s.Tool, s.Risk)
	own := reader.Name == s.Requester && reader.Role == s.Role
	return p.MayDecide(s.Quorum, reader) || !barred && (own || !s.Plan && (listed || !s.Personal))
}
