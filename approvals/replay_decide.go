package approvals

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"nodbot/approvals/args"
	"nodbot/approvals/audit"
	"nodbot/approvals/policy"
	"nodbot/approvals/policy/match"
)

// The log tells these refusals from the config's own only by their words. The replay's tests provoke each.
const (
	saysPaused      = "the bot is paused"
	saysOffGlobally = " turned it off everywhere"
	saysBarred      = "was rejected"
	saysSchema      = "the tool's schema"
	saysSessionFull = "calls already wait for a decision here"
	saysOverspent   = ", which would pass "
)

// needs lists the top-level arguments that the tool's rules look at.
func (s *simulation) needs(tool string) []string {
	var names []string
	for _, rule := range s.policy.Rules.For(tool) {
		for _, conditions := range []match.Conditions{rule.When, rule.Args} {
			for name, matcher := range conditions {
				if matcher.String() != match.Any().String() {
					top, _, _ := strings.Cut(strings.ReplaceAll(name, `\.`, "\x00"), ".")
					names = append(names, strings.ReplaceAll(top, "\x00", "."))
				}
			}
		}
		if len(rule.When) == 0 && rule.Hours == (match.Hours{}) {
			break
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// decide puts a call to the proposed policy, as of the time when it was made.
func (s *simulation) decide(e audit.Entry, now time.Time) verdict {
	if e.Risk == "" {
		// There was no such tool, or the card was about a server: no rule had a say.
		if e.Result == audit.Blocked {
			return verdict{outcome: audit.Refuse}
		}
		return verdict{outcome: audit.Ask}
	}
	call := loggedCall(e)
	subject := call.subject(s.policy)
	d := s.policy.Decide(subject, s.situation(e, now), now)
	v := verdict{outcome: audit.Outcome(d.Outcome), reason: d.Reason, cost: d.Cost, untrusted: d.UntrustedOutput, turn: e.Turn}
	switch {
	case d.Outcome == policy.Refuse:
	case refusedFor(e, saysSchema), d.Outcome == policy.Ask && refusedFor(e, saysSessionFull):
		v.outcome = audit.Refuse
	case e.Predecessor != "":
		v.outcome = audit.Ask // whatever its level
	}
	ranAuto := v.outcome == audit.Run && len(d.Grants) == 0
	if doubt := cmp.Or(s.hiddenArgument(e, call, subject.Subject), s.hiddenHistory(e, d, v, now)); doubt != "" {
		v.outcome, v.reason, ranAuto = audit.CannotTell, doubt, e.Result == audit.Auto
	}
	if ranAuto && d.Limit.Count > 0 {
		key, span := e.Session+"|"+e.Tool, s.policy.LimitSpan(e.Tool)
		s.autoRuns[key] = remember(within(s.autoRuns[key], span.Per, now), now, span.Count)
	}
	if ranAuto && d.From != policy.FromTriage {
		s.changeTurn(e.Turn, func(turn *turnState) { turn.Unattended++ })
	}
	return v
}

func loggedCall(e audit.Entry) Call {
	call := Call{Server: e.Server, LocalName: strings.TrimPrefix(e.Tool, e.Server+"_")}
	call.Tool, call.Requester = e.Tool, policy.Actor{Name: e.Requester, Role: e.Role}
	if e.Args != nil {
		call.Args = *e.Args
	}
	if e.Hints != nil {
		call.Hints = *e.Hints
	}
	if e.Session == policy.ClientPrefix+e.Server {
		call.Runner, call.Session.Client, call.Folder = ByCaller, e.Server, "/"
	}
	return call
}

func refusedFor(e audit.Entry, words string) bool {
	return e.Result == audit.Blocked && strings.Contains(e.Detail, words)
}

// situation is what the store knew when the call was made, as far as the log shows it.
func (s *simulation) situation(e audit.Entry, now time.Time) policy.Situation {
	turn, later := s.turns[e.Turn], now.Add(time.Hour)
	at := policy.Situation{
		Paused: refusedFor(e, saysPaused), IncidentUntil: s.incidents[e.Tool], Spent: s.ledger(e),
		AutoRuns: s.autoRuns[e.Session+"|"+e.Tool], Unattended: turn.Unattended, Untrusted: turn.Untrusted,
	}
	if refusedFor(e, saysBarred) {
		at.Barred = e.Detail
	}
	switch policy.Fuse(e.Fuse) {
	case policy.Changed:
		at.Changed = true
	case policy.AfterUnknown:
		at.LastUnknown = true
	case policy.AfterRejection:
		at.Rejected = "another call"
	case policy.AfterUntrusted:
		at.Untrusted = cmp.Or(at.Untrusted, "earlier on")
	case policy.HadIncident:
		if !now.Before(at.IncidentUntil) {
			at.IncidentUntil = later
		}
	default:
	}

	scopes := map[policy.Origin]*policy.Scope{policy.FromSession: &at.Session, policy.FromChat: &at.Chat, policy.FromGlobal: &at.Global}
	set := func(where policy.Origin, level policy.Level, by string) {
		scopes[where].Levels = map[string]policy.Setting{e.Tool: {Level: level, By: cmp.Or(by, "someone")}}
	}
	switch from := policy.Origin(e.LevelFrom); {
	case refusedFor(e, saysOffGlobally):
		set(policy.FromGlobal, policy.Off, strings.TrimSuffix(e.Detail, saysOffGlobally))
	case e.Level == policy.Off && e.Result != audit.Blocked && e.Result != audit.ByGrant:
		// A grant let it ask.
		set(policy.FromSession, policy.Manual, cmp.Or(s.policy.AtLeast(policy.Owner)...))
	case scopes[from] != nil && e.Level != policy.Blocked:
		set(from, e.Level, s.levels[levelKey(e, from)].By)
	case from == policy.FromTriage || from == policy.FromBoost:
		if from == policy.FromTriage {
			at.Session.TriageUntil = later
		} else {
			at.BoostUntil = later
		}
		// These hide the level beneath them, which may have been set in the chat.
		for where := range scopes {
			if setting := s.levels[levelKey(e, where)]; setting.Level == policy.Manual || setting.Level == policy.Auto {
				set(where, policy.Manual, setting.By)
			}
		}
	}
	if e.Result == audit.ByGrant {
		for name := range strings.SplitSeq(e.DecidedBy, ", ") {
			author := policy.Actor{Name: name, Groups: s.policy.ApproverGroups()}
			at.Session.Grants = append(at.Session.Grants, policy.Grant{ID: e.Grant, Tool: e.Tool, By: author, To: policy.ToAnyone, Created: now, Until: later, Uses: 1})
		}
	}
	return at
}

// hiddenArgument says which argument the decision needs and the log cannot give, if any.
func (s *simulation) hiddenArgument(e audit.Entry, call Call, subject policy.Subject) string {
	needs := s.needs(e.Tool)
	fenced := len(subject.Server.Roots)+len(subject.Server.Exclude) > 0
	for _, name := range needs {
		if e.Hides(name) {
			return "the log does not hold all of the argument " + name
		}
	}
	for _, field := range call.Args.Fields {
		switch {
		case fenced && e.Hides(field.Name) && holdsPath(subject, field):
			return "the log does not hold all of the path in " + field.Name + ", which roots and exclude look at"
		case call.Runner == ByCaller && slices.Contains(needs, field.Name) && holdsPath(subject, field):
			return "the log does not hold the client's folder, from which rules read the path in " + field.Name
		}
	}
	return ""
}

// holdsPath asks the fence itself, with a root that nothing lies in.
func holdsPath(subject policy.Subject, field args.Field) bool {
	subject.Args, subject.Resolve = args.Value{}.With(field.Name, field.Value), nil
	subject.Server.Roots, subject.Server.Exclude = []string{"/" + NewID()}, nil
	return subject.OutsideRoots() != ""
}

// hiddenHistory says what else the decision needs and the log cannot give, if anything.
func (s *simulation) hiddenHistory(e audit.Entry, d policy.Decision, v verdict, now time.Time) string {
	from, fuse := policy.Origin(e.LevelFrom), policy.Fuse(e.Fuse)
	trimmedWithin := func(period time.Duration) bool { return !s.trimmedAt.IsZero() && now.Sub(s.trimmedAt) < period }
	switch {
	case e.Level == policy.Blocked && !d.Hard && !refusedFor(e, saysSchema) && (from == policy.FromSession || from == policy.FromChat || from == policy.FromGlobal):
		return "the limit that refused it is gone, and the log does not hold the level that was set " + from.Where()
	case v.outcome == audit.Run && (fuse == policy.LimitUsed && d.Limit.Count > 0 || fuse == policy.LongChain) && trimmedWithin(s.policy.LimitSpan(e.Tool).Per):
		return "retention has removed earlier calls that count against its limit"
	case v.outcome != audit.Refuse && refusedFor(e, saysOverspent) && d.Cost > 0 && trimmedWithin(31*24*time.Hour):
		return "retention has removed earlier spending that counts against its budget"
	case v.outcome == audit.Refuse && !d.Hard && (from == policy.FromTriage || from == policy.FromBoost) && !s.trimmedAt.IsZero():
		return "retention may have removed a level that was set for it in the chat"
	}
	return ""
}
