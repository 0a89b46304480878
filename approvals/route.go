package approvals

import (
	"context"
	"slices"

	"nodbot/approvals/policy"
	"nodbot/store"
)

// Directory is an Observer that also knows who is in a user group.
type Directory interface {
	// Members returns the accounts in a group. One that cannot be read has none.
	Members(ctx context.Context, group string) []string
}

// audience is where a call's card goes to be decided. A user group stands
// there for its members, until the card is prepared.
func audience(p *policy.Policy, call Call, route []string) (to []Destination) {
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
			to = append(to, call.ownPlace())
		default:
			to = append(to, Destination{Chat: entry})
		}
	}
	if len(to) == 0 {
		return unrouted(p, call)
	}
	return to
}

// unrouted is where a card goes that no route takes anywhere.
func unrouted(p *policy.Policy, call Call) []Destination {
	quorum := call.Terms.Quorum
	alone := quorum.Need <= 1 && p.MayApprove(quorum, p.Current(call.Requester), call.Requesters())
	if call.Session.Direct && !alone && p.ApprovalChat != "" {
		return []Destination{{Chat: p.ApprovalChat}}
	}
	return []Destination{call.ownPlace()}
}

func (c Call) ownPlace() Destination {
	return Destination{Chat: c.Session.Chat, Thread: c.Session.Thread}
}

func withUsers(to []Destination, ids []string) []Destination {
	for _, id := range ids {
		if direct := (Destination{User: id}); !slices.Contains(to, direct) {
			to = append(to, direct)
		}
	}
	return to
}

func (d Destination) isGroup() bool { return policy.IsUserGroup(d.User) }

func (c Card) groups() (groups []string) {
	for _, d := range c.Audience {
		if d.isGroup() {
			groups = append(groups, d.User)
		}
	}
	return groups
}

// onShift returns the accounts of those who may approve the call, given who is now in the groups of its audience.
func (g *Gate) onShift(ctx context.Context, call Call) (ids []string) {
	p, groups := g.Policy(), call.Card.groups()
	directory, known := g.observer.(Directory)
	if !known || len(groups) == 0 {
		return nil
	}
	members := map[string][]string{}
	for _, group := range groups {
		members[group] = directory.Members(ctx, group)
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
func (g *Gate) expandGroups(tx *store.Tx, call *Call, ids []string) {
	if len(call.Card.groups()) == 0 {
		return
	}
	for _, key := range call.waitingKeys() {
		waitingCalls.Delete(tx, key)
	}
	if call.Card.Audience = withUsers(slices.DeleteFunc(call.Card.Audience, Destination.isGroup), ids); len(call.Card.Audience) == 0 {
		call.Card.Audience = unrouted(g.Policy(), *call)
	}
	call.fileAsWaiting(tx)
}
