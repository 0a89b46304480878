package approvals

import (
	"cmp"
	"slices"
	"strings"

	"nodbot/approvals/audit"
	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/people"
	"nodbot/approvals/policy"
	"nodbot/store"
)

// MayBreakGlass refuses unless the caller can pass the call's quorum alone.
func (g *Gate) MayBreakGlass(tx *store.Tx, by calls.Caller, id string) (calls.Call, error) {
	call, err := g.approvable(tx, by, id)
	if err != nil {
		return call, err
	}
	if !call.Terms.Quorum.BreakGlass {
		return call, g.People.Refuse(tx, by, call, msg.NoBreakGlass)
	}
	return call, g.People.May(tx, by, people.BreakGlass)
}

// BreakGlass lets an owner pass a quorum alone, for a reason that everyone is told.
func (g *Gate) BreakGlass(tx *store.Tx, by calls.Caller, id, reason string) (calls.Call, error) {
	call, err := g.MayBreakGlass(tx, by, id)
	if err := cmp.Or(err, calls.CheckNote(reason)); err != nil {
		return call, err
	}
	if reason = g.redactor.Text(strings.TrimSpace(reason)); reason == "" {
		return call, msg.GlassNeedsReason
	}
	entry := call.Entry(audit.BreakGlass)
	entry.By, entry.Detail = by.Name, reason
	g.audit.Append(tx, entry)

	places := []calls.Session{call.Session}
	for _, d := range append(slices.Clone(call.Card.Audience), calls.Destination{Chat: g.Policy().ApprovalChat}) {
		if d.Chat != "" && !slices.ContainsFunc(places, func(s calls.Session) bool { return s.Chat == d.Chat }) {
			places = append(places, calls.Session{Chat: d.Chat})
		}
	}
	for _, place := range places {
		g.observer.Announce(tx, place, msg.GlassBroken.With(by.String(), call.Tool, id, reason))
	}
	err = g.vote(tx, by, &call, policy.Vote{By: by.Actor, At: tx.Now(), BreakGlass: reason})
	return call, err
}
