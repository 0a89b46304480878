package approvals

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"nodbot/approvals/args"
	"nodbot/approvals/audit"
	"nodbot/approvals/policy"
	"nodbot/approvals/policy/match"
	"nodbot/store"
)

// Limits on what people hand out in the chat.
const (
	DefaultPermissionTime = 10 * time.Minute
	maxPermissionTime     = 7 * 24 * time.Hour
	maxUses               = 1000
	maxGrants             = 100 // in one session, or one chat
	maxGrantArgs          = 64 << 10
)

// Allowance is a grant as a person asks for it.
type Allowance struct {
	Tool string
	// With neither Uses nor For it is one call; with For alone, any number.
	Uses int
	For  time.Duration
	// To is a person's name, policy.ToAnyone, or empty for the default.
	To    string
	Globs map[string]string
	Exact *args.Value

	like *args.Value
}

// Allowed is what came of an Allowance.
type Allowed struct {
	Grant policy.Grant
	Where policy.Origin
	// Covered are the waiting calls that it covers. If that is just one, a use was spent on it.
	Covered []Call
	// Caveat says why calls may need a card all the same.
	Caveat string
}

// Allow makes a grant in the caller's session or, if the caller is in none, in the chat.
func (g *Gate) Allow(tx *store.Tx, by Caller, a Allowance) (Allowed, error) {
	allowed, err := g.makeGrant(tx, by, a)
	if err != nil {
		return allowed, err
	}
	p, waiting := g.Policy(), openIn(tx, by.Session)
	if by.ChatWide {
		waiting = g.Waiting(tx, by, MaxWaiting)
	}
	for _, call := range waiting {
		if call.State != Pending || call.Kind != ToolCall || call.Terms.Alarm || call.Restored || !call.shownTo(by) ||
			call.Session.Chat != by.Session.Chat || !tx.Now().Before(call.Deadline) {
			continue
		}
		// An alarm may have gone off since the card was posted, and then only a tap will do.
		d := g.review(tx, p, call)
		if d.Alarm {
			continue
		}
		voted := slices.ContainsFunc(call.Votes, func(v policy.Vote) bool { return v.By.Name == by.Name })
		if d.Outcome != policy.Refuse && !voted && p.Covers(allowed.Grant, call.subject(p), d) {
			call.Terms.Quorum = d.Quorum
			allowed.Covered = append(allowed.Covered, call)
		}
	}
	if len(allowed.Covered) != 1 {
		return allowed, nil
	}
	call := &allowed.Covered[0]
	call.Grant, call.Card.Preparing = allowed.Grant.ID, call.Card.Preparing && call.Terms.Quorum.Need > len(call.Votes)+1
	call.GrantTerms = GrantTerms{by.Actor, allowed.Grant.To, allowed.Grant.Until}
	useGrant(tx, call.Session, call.Grant)
	return allowed, g.vote(tx, by, call, policy.Vote{By: by.Actor, At: tx.Now(), Grant: call.Grant})
}

func (g *Gate) makeGrant(tx *store.Tx, by Caller, a Allowance) (Allowed, error) {
	if err := g.May(tx, by, GrantTools); err != nil {
		return Allowed{}, err
	}
	if a.Uses == 0 && a.For == 0 {
		a.Uses = 1
	}
	if err := checkExtent(a.Uses, a.For); err != nil {
		return Allowed{}, err
	}
	p := g.Policy()
	allowed := Allowed{Where: policy.FromSession}
	if person, listed := p.Person(a.To); listed {
		a.To = person.Name
	}
	if by.ChatWide {
		allowed.Where, a.To = policy.FromChat, cmp.Or(a.To, by.Name)
	}
	tool, found := g.Find(by.Session, a.Tool)
	if !found {
		return Allowed{}, refusal("%s is not available now. /mcp servers says why.", a.Tool)
	}
	caveat, err := g.vetGrant(tx, p, by, a, tool)
	if err != nil {
		return Allowed{}, err
	}

	allowed.Caveat, allowed.Grant = caveat, policy.Grant{
		ID: "g" + NewID()[:5], Tool: tool.Name, Definition: definitionOf(p, tool), By: by.Actor, To: a.To,
		Created: tx.Now(), Until: tx.Now().Add(cmp.Or(a.For, DefaultPermissionTime)), Uses: a.Uses,
		Globs: a.Globs, Exact: a.Exact, Like: a.like,
	}
	changeScope(tx, by.Session, allowed.Where, func(scope *policy.Scope) { scope.Grants = append(scope.Grants, allowed.Grant) })
	noteGrant(tx, by.Session)
	entry := by.entry(audit.Granted)
	entry.Tool, entry.Grant, entry.Args = tool.Name, allowed.Grant.ID, cmp.Or(a.Exact, a.like)
	entry.Detail = g.DescribeGrant(allowed.Grant, allowed.Where, tx.Now())
	g.audit.Append(tx, entry)
	return allowed, nil
}

func checkExtent(uses int, duration time.Duration) error {
	if uses < 0 || duration < 0 {
		return refusal("A permission needs a count and a time above zero, such as --times 3 or --for 10m.")
	}
	if uses > maxUses || duration > maxPermissionTime {
		return refusal("A permission from the chat covers at most %d calls and %s. For more, write a rule in the config.", maxUses, policy.SpellDuration(maxPermissionTime))
	}
	return nil
}

// vetGrant refuses a grant that could never be used, and words what will still force a card.
func (g *Gate) vetGrant(tx *store.Tx, p *policy.Policy, by Caller, a Allowance, tool Tool) (caveat string, err error) {
	call := supposedCall(p, by, tool)
	if person, listed := p.Person(a.To); listed {
		call.Requester = policy.Actor{Name: person.Name, Role: person.Role}
	}
	around := loadSurroundings(tx, by.Session, "")
	outlook := p.Survey(call.subject(p), around.situation(tx, tool.Name), tx.Now())
	held := around.session.Grants
	if by.ChatWide {
		held = around.chat.Grants
	}

	switch {
	case outlook.Hard:
		return "", g.Refuse(tx, by, call, "%s cannot be granted: %s.", tool.Name, outlook.Reason)
	case outlook.Risk == policy.High && (a.Uses == 0 || a.Uses > policy.MaxHighRiskUses):
		return "", g.Refuse(tx, by, call, "%s is high-risk, so it takes only counted grants, of %d calls at most. Give --times with a number up to that.", tool.Name, policy.MaxHighRiskUses)
	case !outlook.Varies && !p.MayDecide(outlook.Quorum, by.Actor):
		return "", g.Refuse(tx, by, call, "A grant is your vote, and the rule at %s does not list you among the approvers of %s.", outlook.RuleAt(), tool.Name)
	case p.Servers[tool.Server].Debug && (p.Rank(by.Actor) < policy.Owner || by.ChatWide):
		return "", g.Refuse(tx, by, call, "%s is on a server in debug mode, so only an owner can turn it on, and only in one session.", tool.Name)
	case len(held) >= maxGrants:
		return "", refusal("There are %d grants here already, which is the limit. End some with /mcp revoke.", maxGrants)
	}
	if fixed := cmp.Or(a.Exact, a.like); fixed != nil && len(fixed.JSON()) > maxGrantArgs {
		return "", refusal("A grant can fix at most %d bytes of arguments. Approve such calls one by one.", maxGrantArgs)
	}
	for _, name := range slices.Sorted(maps.Keys(a.Globs)) {
		if _, err := match.Glob(a.Globs[name]); err != nil {
			return "", refusal("No call could match --arg %s: %s.", clip(name, 40), g.brief(err.Error(), 300))
		}
	}
	if a.Exact != nil && tool.InputSchema != nil {
		if err := args.Validate(tool.InputSchema, *a.Exact); err != nil {
			return "", refusal("No call could match those arguments: %v.", err)
		}
	}

	switch {
	case outlook.Confirmed:
		return "Its calls still need a card: " + outlook.NeverAuto + ".", nil
	case g.hasChanged(tx, p, tool):
		return "Its next call still needs a card: " + policy.ChangedReason + ".", nil
	case slices.Contains(around.session.Unknown, tool.Name):
		return "Its next call still needs a card, since nobody knows whether its last one ran.", nil
	case outlook.Quorum.Need > 1:
		return fmt.Sprintf("It counts as your one vote of the %d that a call needs.", outlook.Quorum.Need), nil
	case outlook.Quorum.NoSelf:
		return "It does not cover your own requests, which someone else has to approve.", nil
	}
	return "", nil
}

// useGrant spends one use of a grant of the session or of its chat.
func useGrant(tx *store.Tx, s Session, id string) {
	isIt := func(g policy.Grant) bool { return g.ID == id }
	where, grants := policy.FromSession, loadSession(tx, s).Grants
	if !slices.ContainsFunc(grants, isIt) {
		where, grants = policy.FromChat, loadChat(tx, s.Chat).Grants
	}
	if grants[slices.IndexFunc(grants, isIt)].Uses == 0 {
		return
	}
	changeScope(tx, s, where, func(scope *policy.Scope) {
		i := slices.IndexFunc(scope.Grants, isIt)
		if scope.Grants[i].Uses--; scope.Grants[i].Uses == 0 {
			scope.Grants = slices.Delete(scope.Grants, i, i+1)
		}
	})
}
