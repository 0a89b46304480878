package permissions

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"nodbot/approvals/args"
	"nodbot/approvals/audit"
	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/people"
	"nodbot/approvals/pins"
	"nodbot/approvals/policy"
	"nodbot/approvals/policy/match"
	"nodbot/approvals/rich"
	"nodbot/approvals/tools"
	"nodbot/store"
)

const (
	maxGrants    = 100 // in one session, or one chat
	maxGrantArgs = 64 << 10
)

// GrantRequest is a grant as a person asks for it.
type GrantRequest struct {
	Tool string
	// With neither Uses nor For it is one call; with For alone, any number.
	Uses int
	For  time.Duration
	// To is a person's name, policy.ToAnyone, or empty for the default.
	To string
	// These are as in policy.Grant.
	Globs       map[string]string
	Exact, Like *args.Value
}

// PlacedGrant is a grant with its scope, and a session in which it holds.
type PlacedGrant struct {
	policy.Grant
	Where   policy.Origin
	Session calls.Session
}

// Grant makes one in the caller's session or, if the caller is in none, in the chat.
// caveat says why calls may need a card all the same.
func (m *Manager) Grant(tx *store.Tx, by calls.Caller, r GrantRequest) (made PlacedGrant, caveat msg.Message, err error) {
	if r.Uses == 0 && r.For == 0 {
		r.Uses = 1
	}
	if err := cmp.Or(m.People.May(tx, by, people.Grant), checkExtent(r.Uses, r.For)); err != nil {
		return made, caveat, err
	}
	p := m.People.Policy()
	if person, listed := p.Person(r.To); listed {
		r.To = person.Name
	} else if by.ChatWide {
		r.To = cmp.Or(r.To, by.Name)
	}
	tool, found := m.find(by.Session, r.Tool)
	if !found {
		return made, caveat, msg.ToolUnavailable.With(r.Tool)
	}
	if caveat, err = m.checkGrant(tx, p, by, r, tool); err != nil {
		return made, caveat, err
	}

	made = PlacedGrant{Where: by.Scope(), Session: by.Session, Grant: policy.Grant{
		ID: "g" + calls.NewID()[:5], Tool: tool.Name, Definition: calls.DefinitionOf(p, tool), By: by.Actor, To: r.To,
		Created: tx.Now(), Until: tx.Now().Add(cmp.Or(r.For, DefaultTime)), Uses: r.Uses,
		Globs: r.Globs, Exact: r.Exact, Like: r.Like,
	}}
	changeScope(tx, by.Session, made.Where, func(scope *policy.Scope) { scope.Grants = append(scope.Grants, made.Grant) })
	noteGrant(tx, by.Session)
	entry := by.Entry(audit.Granted)
	entry.Tool, entry.Grant, entry.Args = tool.Name, made.ID, cmp.Or(r.Exact, r.Like)
	entry.Detail = p.Printer(tx.Now()).String(m.DescribeGrant(made.Grant, made.Where.Where()))
	m.People.Audit.Append(tx, entry)
	return made, caveat, nil
}

// checkGrant refuses a grant that could never be used, and says what will still force a card.
func (m *Manager) checkGrant(tx *store.Tx, p *policy.Policy, by calls.Caller, r GrantRequest, tool tools.Tool) (caveat msg.Message, err error) {
	call := calls.Supposed(p, by, tool)
	if person, listed := p.Person(r.To); listed {
		call.Requester = policy.Actor{Name: person.Name, Role: person.Role}
	}
	scopes := Load(tx, by.Session)
	status := p.ForTool(call.Subject(p), scopes.State(tool.Name, tx.Now()), tx.Now())
	held := scopes.Session.Grants
	if by.ChatWide {
		held = scopes.Chat.Grants
	}

	switch {
	case status.Hard:
		return caveat, m.People.Refuse(tx, by, call, msg.CannotGrant.With(tool.Name, status.Reason))
	case !p.MayLift(status.Decision, by.Actor):
		return caveat, m.People.Refuse(tx, by, call, msg.CannotGrant.With(tool.Name, status.Floor.Refusal()))
	case !policy.Bounded(status.Risk, r.Uses):
		return caveat, m.People.Refuse(tx, by, call, msg.OnlyCountedGrants.With(tool.Name, policy.MaxHighRiskUses))
	case !status.Varies && !p.MayDecide(status.Quorum, by.Actor):
		return caveat, m.People.Refuse(tx, by, call, msg.GrantNotYourVote.With(status.RuleAt(), tool.Name))
	case !p.MayTurnOn(p.Servers[tool.Server], by.Name, by.Scope()):
		return caveat, m.People.Refuse(tx, by, call, msg.CannotGrant.With(tool.Name, msg.DebugOnlyOwner))
	case len(held) >= maxGrants:
		return caveat, msg.TooManyGrants.With(maxGrants)
	}
	if err := m.checkArguments(r, tool); err != nil {
		return caveat, err
	}

	switch {
	case status.Confirmed:
		caveat = msg.CallsStillNeedCard.With(status.NeverAuto)
	case pins.Of(tx, p, m.Tools.Known(), tool.Server).Changed(tool):
		caveat = msg.NextCallNeedsCard.With(msg.DefinitionChanged)
	case slices.Contains(scopes.Session.Unknown, tool.Name):
		caveat = msg.NextCallNeedsCard.With(msg.LastCallUnknown)
	case status.Quorum.Need > 1:
		caveat = msg.GrantCountsOnce.With(status.Quorum.Need)
	case status.Quorum.NoSelf:
		caveat = msg.GrantNotForOwn
	}
	return caveat, nil
}

func (m *Manager) checkArguments(r GrantRequest, tool tools.Tool) error {
	if fixed := cmp.Or(r.Exact, r.Like); fixed != nil && len(fixed.JSON()) > maxGrantArgs {
		return msg.GrantArgumentsTooLarge.With(maxGrantArgs)
	}
	for _, name := range slices.Sorted(maps.Keys(r.Globs)) {
		if _, err := match.Glob(r.Globs[name]); err != nil {
			return msg.GlobMatchesNothing.With(rich.Cut(name, 40), m.People.Redactor.Brief(err.Error(), 300))
		}
	}
	if r.Exact != nil && tool.InputSchema != nil {
		if err := args.Validate(tool.InputSchema, *r.Exact); err != nil {
			return msg.ArgumentsMatchNothing.With(err.Error())
		}
	}
	return nil
}

// SpendGrant uses up one call of a grant of the session or of its chat.
func SpendGrant(tx *store.Tx, s calls.Session, grant policy.Grant) {
	if grant.Uses == 0 {
		return
	}
	isIt, where := func(g policy.Grant) bool { return g.ID == grant.ID }, policy.FromChat
	if slices.ContainsFunc(LoadSession(tx, s).Grants, isIt) {
		where = policy.FromSession
	}
	changeScope(tx, s, where, func(scope *policy.Scope) {
		i := slices.IndexFunc(scope.Grants, isIt)
		if scope.Grants[i].Uses--; scope.Grants[i].Uses == 0 {
			scope.Grants = slices.Delete(scope.Grants, i, i+1)
		}
	})
}

// Revoke ends the grants that hold where the caller is and have that id or tool, or all for "".
// A caller who is in none of a chat's sessions reaches them all.
func (m *Manager) Revoke(tx *store.Tx, by calls.Caller, idOrTool string) ([]policy.Grant, error) {
	if err := m.People.May(tx, by, people.Revoke); err != nil {
		return nil, err
	}
	ended := slices.Concat(m.endGrants(tx, by, policy.FromSession, idOrTool), m.endGrants(tx, by, policy.FromChat, idOrTool))
	for _, grant := range m.GrantsBelow(tx, by) {
		if by.Session = grant.Session; names(idOrTool, grant.Grant) {
			ended = append(ended, m.endGrants(tx, by, policy.FromSession, grant.ID)...)
		}
	}
	return ended, nil
}

// GrantsBelow returns the grants of a chat's other sessions, for a caller who is in none of them.
func (m *Manager) GrantsBelow(tx *store.Tx, by calls.Caller) []PlacedGrant {
	if !by.ChatWide {
		return nil
	}
	return m.LiveGrants(tx, by.Session.Chat, math.MaxInt, func(grant PlacedGrant) bool {
		return grant.Where == policy.FromSession && grant.Session.ID() != by.Session.ID()
	})
}

func names(idOrTool string, grant policy.Grant) bool {
	return idOrTool == "" || grant.ID == idOrTool || grant.Tool == idOrTool
}

// RevokeSessionGrants is for a fresh start. Rejections and used-up limits stay.
func (m *Manager) RevokeSessionGrants(tx *store.Tx, by calls.Caller) ([]policy.Grant, error) {
	if err := m.People.May(tx, by, people.StartAfresh); err != nil {
		return nil, err
	}
	return m.endGrants(tx, by, policy.FromSession, ""), nil
}

func (m *Manager) endGrants(tx *store.Tx, by calls.Caller, where policy.Origin, idOrTool string) (ended []policy.Grant) {
	changeScope(tx, by.Session, where, func(scope *policy.Scope) {
		scope.Grants = slices.DeleteFunc(scope.Grants, func(grant policy.Grant) bool {
			if !names(idOrTool, grant) {
				return false
			}
			if !m.People.Policy().KeptRank(grant.By.Name, policy.Approver, grant.Created) {
				return true // it ended with its giver's role
			}
			entry := by.Entry(audit.Revoked)
			entry.Tool, entry.Grant, ended = grant.Tool, grant.ID, append(ended, grant)
			m.People.Audit.Append(tx, entry)
			scope.Revoked = append(scope.Revoked[max(0, len(scope.Revoked)+1-maxGrants):], grant.ID)
			return true
		})
	})
	if len(ended) > 0 {
		m.Gate.RecheckAt(tx, tx.Now())
	}
	return ended
}

// stopGrants ends a tool's grants in the scope, and voids there those of other scopes.
func stopGrants(scope *policy.Scope, tool string, now time.Time) {
	scope.Grants = slices.DeleteFunc(scope.Grants, func(g policy.Grant) bool { return g.Tool == tool })
	scope.Stops[tool] = policy.Stop{Grants: now, Calls: scope.Stops[tool].Calls}
}
