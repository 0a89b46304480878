package approvals

import (
	"context"
	"slices"

	"nodbot/approvals/calls"
	"nodbot/approvals/policy"
	"nodbot/store"
)

// audience is where a call's card goes to be decided. A user group stands
// there for its members, until the card is prepared.
func audience(p *policy.Policy, call calls.Call, route []string) (to []calls.Destination) {
	for _, entry := range route {
		switch entry {
		case policy.RouteApprovers:
			names, groups := p.Voters(call.Terms.Quorum, call.Requesters())
			for _, name := range names {
				person, _ := p.Person(name)
				to = withUsers(to, person.IDs)
			}
			to = withUsers(to, groups)
		case call.Session.Chat:
			to = append(to, ownPlace(call))
		default:
			to = append(to, calls.Destination{Chat: entry})
		}
	}
	if len(to) == 0 {
		return unrouted(p, call)
	}
	return to
}

// unrouted is where a card goes that no route takes anywhere.
func unrouted(p *policy.Policy, call calls.Call) []calls.Destination {
	quorum := call.Terms.Quorum
	alone := quorum.Need <= 1 && p.MayApprove(quorum, p.Current(call.Requester), call.Requesters())
	if call.Session.Direct && !alone && p.ApprovalChat != "" {
		return []calls.Destination{{Chat: p.ApprovalChat}}
	}
	return []calls.Destination{ownPlace(call)}
}

func ownPlace(c calls.Call) calls.Destination {
	return calls.Destination{Chat: c.Session.Chat, Thread: c.Session.Thread}
}

func withUsers(to []calls.Destination, ids []string) []calls.Destination {
	for _, id := range ids {
		if direct := (calls.Destination{User: id}); !slices.Contains(to, direct) {
			to = append(to, direct)
		}
	}
	return to
}

func isGroup(d calls.Destination) bool { return policy.IsUserGroup(d.User) }

func groupsIn(audience []calls.Destination) (groups []string) {
	for _, d := range audience {
		if isGroup(d) {
			groups = append(groups, d.User)
		}
	}
	return groups
}

// onShift returns the accounts of those who may approve the call, given who is now in the groups of its audience.
func (g *Gate) onShift(ctx context.Context, call calls.Call) (ids []string) {
	p, groups := g.Policy(), groupsIn(call.Card.Audience)
	if len(groups) == 0 {
		return nil
	}
	members := map[string][]string{}
	for _, group := range groups {
		members[group] = g.observer.Members(ctx, group)
	}
	for _, person := range p.People {
		voter := policy.Actor{Name: person.Name, Role: person.Role, Groups: person.Among(groups, func(group string) []string { return members[group] })}
		if p.MayApprove(call.Terms.Quorum, voter, call.Requesters()) {
			ids = append(ids, person.IDs...)
		}
	}
	return ids
}

// expandGroups puts those accounts in the place of the groups in a waiting call's audience.
func expandGroups(tx *store.Tx, p *policy.Policy, call *calls.Call, ids []string) {
	if len(groupsIn(call.Card.Audience)) == 0 {
		return
	}
	calls.Unlist(tx, *call)
	if call.Card.Audience = withUsers(slices.DeleteFunc(call.Card.Audience, isGroup), ids); len(call.Card.Audience) == 0 {
		call.Card.Audience = unrouted(p, *call)
	}
	calls.List(tx, *call)
}
