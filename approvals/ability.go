package approvals

import (
	"time"

	"nodbot/approvals/policy"
	"nodbot/store"
)

// Ability is something that people may do which can be checked before any work is done for them.
type Ability struct {
	rank   policy.Rank
	action string
}

// The abilities.
var (
	Talk          = Ability{policy.Guest, "talk to the bot"}
	UseCommands   = Ability{policy.Member, "use this command"}
	GrantTools    = Ability{policy.Approver, "grant a tool"}
	RevokeGrants  = Ability{policy.Approver, "revoke a grant"}
	SetLevels     = Ability{policy.Approver, "set a tool's level"}
	Reconnect     = Ability{policy.Approver, "reconnect a server"}
	Reload        = Ability{policy.Owner, "reload the config"}
	SeeOtherChats = Ability{policy.Owner, "see another chat's log, or post a log elsewhere"}
	ReachClients  = Ability{policy.Owner, "reach a client from outside its own chat"}
)

// May refuses, and logs, unless the caller has the ability.
func (g *Gate) May(tx *store.Tx, by Caller, a Ability) error {
	return g.permit(tx, by, a.rank, a.action)
}

// Has reports whether the actor has the ability.
func (g *Gate) Has(actor policy.Actor, a Ability) bool { return g.Policy().Rank(actor) >= a.rank }

// Timely refuses, and logs, a permission that was typed so long ago that its author may no longer mean it.
func (g *Gate) Timely(tx *store.Tx, by Caller, age time.Duration) error {
	if age <= DefaultPermissionTime {
		return nil
	}
	return g.Refuse(tx, by, Call{}, "That command reached me %s late, so I did not act on it. If you still mean it, type it again.", policy.SpellDuration(age.Round(time.Minute)))
}

// permit refuses, and logs, unless the caller has the rank. action completes "may …".
func (g *Gate) permit(tx *store.Tx, by Caller, rank policy.Rank, action string) error {
	p := g.Policy()
	if p.Rank(by.Actor) >= rank {
		return nil
	}
	advice := "Nobody has that role yet: add someone under people in the config."
	if names := p.AtLeast(rank); len(names) > 0 {
		advice = "Ask " + policy.Either(names) + "."
	}
	who := map[policy.Rank]string{policy.Member: "a listed person", policy.Approver: "an approver or an owner", policy.Owner: "an owner"}
	return g.Refuse(tx, by, Call{}, "Only %s may %s, and your role is %s. %s", who[rank], action, by.Role, advice)
}
