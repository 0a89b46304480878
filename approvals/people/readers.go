package people

import (
	"slices"
	"strings"

	"nodbot/approvals/calls"
	"nodbot/approvals/effects"
	"nodbot/approvals/policy"
)

// ReadersAt lists who may be looking at the copy of a card that went there. No platform tells a bot
// all of a group's members, so they are taken to be every listed person on it, and whoever asked there.
func ReadersAt(p *policy.Policy, call calls.Call, to calls.Destination) (readers []policy.Actor) {
	if to.User != "" {
		return []policy.Actor{p.Identify(to.User, "")}
	}
	if to.Chat == call.Session.Chat && call.Requester.ID != "" {
		if readers = []policy.Actor{p.Current(call.Requester)}; call.Session.Direct {
			return readers
		}
	}
	platform, _, _ := strings.Cut(to.Chat, ":")
	for _, person := range p.People {
		if slices.ContainsFunc(person.IDs, func(id string) bool { return strings.HasPrefix(id, platform+":") }) {
			readers = append(readers, policy.Actor{Name: person.Name, Role: person.Role})
		}
	}
	return readers
}

// Options are what at least one reader of a card could do with it, so that it shows no button that can only be refused.
type Options struct {
	Approve, Grant, BreakGlass, Edit, Withdraw, Show, AskAgain, LetAskAgain bool
}

// OptionsOf gives each reader the benefit of the doubt about user groups, which are looked up only at a tap.
func OptionsOf(p *policy.Policy, call calls.Call, readers []policy.Actor) (can Options) {
	quorum, anyDecides := call.Terms.Quorum, false
	_, groups := p.Named(slices.Concat(quorum.Lists...))
	for _, reader := range readers {
		reader.Groups = groups
		has := func(a Ability) bool { return p.Rank(reader) >= a.Rank }
		decides, approves := p.MayDecide(quorum, reader), p.MayApprove(quorum, reader, call.Requesters())
		own := reader.Name == call.Requester.Name
		anyDecides = anyDecides || decides

		can.Approve = can.Approve || approves
		can.Grant = can.Grant || approves && has(Grant) && p.MayTurnOn(p.Servers[call.Server], reader.Name, policy.FromSession)
		can.BreakGlass = can.BreakGlass || has(BreakGlass)
		can.Edit = can.Edit || decides || own && has(UseCommands)
		can.Withdraw = can.Withdraw || slices.Contains(call.Requesters(), reader.Name)
		can.Show = can.Show || decides || own && has(UseCommands) || has(SeeOtherChats)
		can.AskAgain = can.AskAgain || decides || own
		can.LetAskAgain = can.LetAskAgain || has(LetAskAgain)
	}
	// Where nobody has a say, the refusal tells how to mend the config.
	can.Approve = can.Approve || !anyDecides
	return can
}

// AllMayRead reports whether a call's result may stand on a card that these readers see in a chat.
// Outside the call's own chat, only its requester and its deciders may read it.
func (r *Roster) AllMayRead(readers []policy.Actor, chat string, call calls.Call) bool {
	if len(readers) == 0 || call.Card.Preview.Private || call.Effects.Effects.Has(effects.Secret) {
		return false
	}
	return !slices.ContainsFunc(readers, func(reader policy.Actor) bool {
		involved := reader.Name == call.Requester.Name || r.Policy().MayDecide(call.Terms.Quorum, reader)
		return !r.MayRead(reader, call.Source()) || !involved && chat != call.Session.Chat
	})
}

// Called is whom a waiting card mentions: those on a rule's list, less any who have had their say or may not give it.
// If that leaves no decider where one was meant, or where no person asked, it is all who can still approve.
func Called(p *policy.Policy, call calls.Call, list []string) (called []policy.Person, groups []string) {
	quorum := call.Terms.Quorum
	voters, voterGroups := p.Voters(quorum, call.Requesters())
	canStill := func(person policy.Person) bool {
		return slices.Contains(voters, person.Name) && !slices.ContainsFunc(call.Votes, func(v policy.Vote) bool { return v.By.Name == person.Name })
	}
	wanted := call.Requester.ID == "" && call.Runner == calls.ByWorker
	called, groups = p.Named(list)
	called = slices.DeleteFunc(called, func(person policy.Person) bool {
		done := p.MayDecide(quorum, policy.Actor{Name: person.Name, Role: person.Role}) && !canStill(person)
		wanted = wanted || done
		return done
	})
	if !wanted || len(groups) > 0 || slices.ContainsFunc(called, canStill) {
		return called, groups
	}
	for _, person := range p.People {
		if canStill(person) {
			called = append(called, person)
		}
	}
	return called, voterGroups
}
