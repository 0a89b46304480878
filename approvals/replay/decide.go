package replay

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"nodbot/approvals/args"
	"nodbot/approvals/audit"
	"nodbot/approvals/calls"
	"nodbot/approvals/effects"
	"nodbot/approvals/msg"
	"nodbot/approvals/policy"
	"nodbot/approvals/policy/match"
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
		if len(rule.When)+len(rule.Chats) == 0 && !rule.OnEffects() && rule.Hours == (match.Hours{}) {
			break
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// decide puts a call to the proposed policy, as of the time when it was made.
func (s *simulation) decide(e audit.Entry, now time.Time) outcome {
	if e.Risk == "" {
		// There was no such tool, or the card was about a server: no rule had a say.
		if e.Result == audit.Blocked {
			return outcome{Outcome: policy.Refuse}
		}
		return outcome{Outcome: policy.Ask}
	}
	call := loggedCall(e)
	call.Judge(s.policy)
	if e.Effects != nil && *e.Effects != call.Effects.Effects {
		// The log lacks the folder and the disk that it was judged on, and so any host too.
		call.Effects = effects.NewReport(effects.Part{Effects: *e.Effects, Hosts: []string{effects.AnyHost}})
	}
	subject := call.Subject(s.policy)
	subject.Found = foundNothing(subject)
	d := s.policy.Decide(subject, s.state(e, now), now)
	v := outcome{Outcome: d.Outcome, reason: d.Reason, cost: d.Cost, untrusted: d.UntrustedOutput, turn: e.Turn}
	switch {
	case d.Outcome == policy.Refuse:
	case refusedFor(e, msg.BadArguments.Key), d.Outcome == policy.Ask && refusedFor(e, msg.SessionFull.Key):
		v.Outcome = policy.Refuse
	case e.LevelFrom == string(policy.FromAlways) && e.Result == audit.Auto && d.From == policy.FromRule && !d.Quorum.Restricted() && (d.Fuse == "" || d.Fuse == policy.HighRisk):
		return outcome{Outcome: policy.Run, cost: d.Cost, untrusted: d.UntrustedOutput, turn: e.Turn} // its Always still holds
	case e.Predecessor != "":
		v.Outcome = policy.Ask // whatever its level
	}
	ranAuto := v.Outcome == policy.Run && len(d.Grants) == 0
	if doubt := s.hiddenArgument(e, call, subject.Subject).Or(s.hiddenHistory(e, d, v, now)); !doubt.IsZero() {
		v.Outcome, v.reason, ranAuto = CannotTell, doubt, e.Result == audit.Auto
	}
	if key := e.Session + "|" + e.Tool; ranAuto && d.CountsTowardLimit() {
		s.autoRuns[key] = s.policy.StillCounting(e.Tool, append(s.autoRuns[key], now), now)
	}
	if ranAuto && d.CountsAsUnattended() {
		s.changeTurn(e.Turn, func(t *turn) { t.Unattended++ })
	}
	return v
}

func loggedCall(e audit.Entry) calls.Call {
	call := calls.Call{Server: e.Server, LocalName: strings.TrimPrefix(e.Tool, e.Server+"_")}
	call.Tool, call.Session.Chat, call.Requester = e.Tool, e.Chat, policy.Actor{Name: e.Requester, Role: e.Role}
	if e.Args != nil {
		call.Args = *e.Args
	}
	if e.Hints != nil {
		call.Hints = *e.Hints
	}
	if e.Session == policy.ClientPrefix+e.Server {
		call.Runner, call.Session.Client, call.Folder = calls.ByCaller, e.Server, "/"
	}
	return call
}

func refusedFor(e audit.Entry, reason msg.Key) bool {
	return e.Result == audit.Blocked && e.Reason == reason
}

// state is what the store knew when the call was made, as far as the log shows it.
func (s *simulation) state(e audit.Entry, now time.Time) policy.State {
	soFar, later := s.turns[e.Turn], now.Add(time.Hour)
	at := policy.State{
		Paused: refusedFor(e, msg.Paused.Key), IncidentUntil: s.incidents[e.Tool], Spent: s.accounts().Ledger(s.policy, loggedCall(e).Caller(), now),
		AutoRuns: s.autoRuns[e.Session+"|"+e.Tool], Unattended: soFar.Unattended, Untrusted: soFar.Untrusted,
	}
	if refusedFor(e, msg.RejectedCall.Key) || refusedFor(e, msg.RejectedForTurn.Key) {
		at.Barred = msg.Message{Key: e.Reason}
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
		scopes[where].Levels = map[string]policy.Setting{e.Tool: {Level: level, By: cmp.Or(by, policy.Forgotten)}}
	}
	switch from := policy.Origin(e.LevelFrom); {
	case refusedFor(e, msg.OffEverywhere.Key):
		set(policy.FromGlobal, policy.Off, s.levels[levelKey(e, policy.FromGlobal)].By)
	case e.Level == policy.Off && e.Result != audit.Blocked && e.Result != audit.ByGrant:
		// A grant let it ask.
		set(policy.FromSession, policy.Manual, cmp.Or(s.policy.AtLeast(policy.Owner)...))
	case scopes[from] != nil && e.Level != policy.Blocked:
		set(from, e.Level, s.levels[levelKey(e, from)].By)
	case from == policy.FromLowRisk || from == policy.FromBoost:
		if from == policy.FromLowRisk {
			at.Session.LowRiskUntil = later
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
func (s *simulation) hiddenArgument(e audit.Entry, call calls.Call, subject policy.Subject) msg.Message {
	if e.Effects == nil && (len(e.Altered) > 0 || call.Runner == calls.ByCaller) && slices.ContainsFunc(s.policy.Rules.For(e.Tool), (*policy.Rule).OnEffects) {
		return msg.LogLacksEffects
	}
	needs := s.needs(e.Tool)
	confined := len(subject.Server.Roots)+len(subject.Server.Exclude) > 0
	for _, name := range needs {
		if e.Hides(name) {
			return msg.LogLacksArgument.With(name)
		}
	}
	for _, field := range call.Args.Fields {
		switch {
		case confined && e.Hides(field.Name) && holdsPath(subject, field):
			return msg.LogLacksPath.With(field.Name)
		case call.Runner == calls.ByCaller && slices.Contains(needs, field.Name) && holdsPath(subject, field):
			return msg.LogLacksFolder.With(field.Name)
		}
	}
	return msg.Message{}
}

// holdsPath asks the check of roots itself, with a root that nothing lies in.
func holdsPath(subject policy.Subject, field args.Field) bool {
	subject.Args, subject.Resolve = args.Value{}.With(field.Name, field.Value), nil
	subject.Server.Roots, subject.Server.Exclude = []string{"/" + calls.NewID()}, nil
	return !subject.OutsideRoots().IsZero()
}

// hiddenHistory says what else the decision needs and the log cannot give, if anything.
func (s *simulation) hiddenHistory(e audit.Entry, d policy.Decision, v outcome, now time.Time) msg.Message {
	from, fuse := policy.Origin(e.LevelFrom), policy.Fuse(e.Fuse)
	trimmedWithin := func(period time.Duration) bool { return !s.trimmedAt.IsZero() && now.Sub(s.trimmedAt) < period }
	switch {
	case e.Level == policy.Blocked && !d.Hard && !refusedFor(e, msg.BadArguments.Key) && (from == policy.FromSession || from == policy.FromChat || from == policy.FromGlobal):
		return msg.LogLacksLevel.With(from.Where())
	case v.Outcome == policy.Run && (fuse == policy.LimitUsed && d.Limit.Count > 0 || fuse == policy.LongChain) && trimmedWithin(s.policy.LimitSpan(e.Tool).Per):
		return msg.LogLacksCalls
	case v.Outcome != policy.Refuse && refusedFor(e, msg.OverBudget.Key) && d.Cost > 0 && trimmedWithin(31*24*time.Hour):
		return msg.LogLacksSpending
	case v.Outcome == policy.Refuse && !d.Hard && (from == policy.FromLowRisk || from == policy.FromBoost) && !s.trimmedAt.IsZero():
		return msg.LogMayLackLevel
	}
	return msg.Message{}
}
