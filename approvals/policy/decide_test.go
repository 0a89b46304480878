package policy

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"nodbot/approvals/args"
	"nodbot/approvals/msg"
	"nodbot/approvals/policy/match"
)

var noon = time.Date(2030, 1, 7, 12, 0, 0, 0, time.UTC)

// scene starts as a member's call of a medium-risk tool that one rule makes auto.
type scene struct {
	Policy
	call  Call
	state State
	rules []Rule
}

type change func(*scene)

func stage(changes []change) *scene {
	s := &scene{
		Policy: Policy{MaxUnattended: 10, Roles: map[string]Role{}, People: []Person{
			{Name: "lead", Role: "owner"}, {Name: "oncall", Role: "approver"}, {Name: "dev", Role: "member"},
		}},
		call: Call{ServerName: "fs", Requester: Actor{Name: "dev", Role: "member"}, Subject: Subject{
			Tool: "fs_note", LocalName: "note", Server: Server{Enabled: true, Base: "/data"}, Args: built(args.Parse([]byte(`{"path":"docs/a"}`))),
		}},
		rules: []Rule{{Match: theTool[0], Level: Auto, Risk: Medium, Approvals: 1, Limit: Limit{2, time.Minute}, Source: Source{"nodbot.yaml", 7}}},
	}
	for _, change := range changes {
		change(s)
	}
	s.Rules = NewRules(s.rules)
	return s
}

var theTool = []match.Pattern{built(match.ParsePattern("fs:note"))}

func ruled(level Level) change { return func(s *scene) { s.rules[0].Level = level } }
func risk(r Risk) change       { return func(s *scene) { s.rules[0].Risk = r } }
func listed(role Role) change  { return func(s *scene) { s.Roles[s.call.Requester.Role] = role } }

func set(where Origin, setting Setting) change {
	return func(s *scene) {
		setting.By = "lead"
		map[Origin]*Scope{FromSession: &s.state.Session, FromChat: &s.state.Chat, FromGlobal: &s.state.Global}[where].Levels = map[string]Setting{"fs_note": setting}
	}
}

func grantBy(by string, g Grant) change {
	return func(s *scene) {
		g.ID, g.Tool, g.By, g.Created = "g"+by, "fs_note", Actor{Name: by}, noon.Add(-time.Minute)
		if g.Until.IsZero() {
			g.Until = noon.Add(time.Minute)
		}
		s.state.Session.Grants = append(s.state.Session.Grants, g)
	}
}

func first(level Level, when match.Matcher) change {
	return func(s *scene) {
		s.rules = append([]Rule{{Match: theTool[0], Level: level, Risk: Medium, When: match.Conditions{"path": when}, Source: Source{"nodbot.yaml", 6}}}, s.rules...)
	}
}

func noRules(s *scene)     { s.rules = nil }
func asGuest(s *scene)     { s.call.Requester = Actor{Name: "slack:U9", Role: "guest"} }
func pause(s *scene)       { s.state.Paused = true }
func quorumOfTwo(s *scene) { s.rules[0].Approvals = 2 }
func notOneself(s *scene)  { s.rules[0].NoSelfApproval, s.call.Editors = true, []string{"lead"} }
func confirmed(s *scene)   { s.call.Server.MustConfirm = theTool }
func rejection(s *scene)   { s.state.Rejected = "fs_write" }
func atLimit(s *scene)     { s.state.AutoRuns = []time.Time{noon, noon} }
func tenInARow(s *scene)   { s.state.Unattended = 10 }
func untrusted(s *scene)   { s.state.Untrusted = "web_fetch" }
func incident(s *scene)    { s.state.IncidentUntil = noon.Add(30 * 24 * time.Hour) }
func lowRiskAuto(s *scene) { s.state.Session.LowRiskUntil = noon.Add(time.Minute) }
func boost(s *scene)       { s.state.BoostUntil = noon.Add(time.Minute) }
func debugging(s *scene)   { s.call.Server.Debug = true }
func otherArgs(s *scene)   { s.rules[0].Args = match.Conditions{"path": built(match.Under("src"))} }
func twoPaths(s *scene)    { s.call.Args = built(args.Parse([]byte(`{"path":["docs/a","src/b"]}`))) }

func turnedOff(s *scene) {
	s.state.Chat.Stops = map[string]Stop{"fs_note": {Grants: noon, Calls: noon}}
}

var (
	aGrant    = grantBy("lead", Grant{Uses: 1})
	endedAuto = Setting{Level: Auto, Until: noon, Before: &Setting{Level: Off, By: "lead"}}
)

type verdict struct {
	name    string
	given   []change
	outcome Outcome
	// reason is the entry that has to be in it, and value a part that only its values can give.
	reason error
	value  string
}

func (v verdict) check(t *testing.T, d Decision) {
	t.Helper()
	if d.Outcome != v.outcome || !d.Reason.Has(v.reason) || !strings.Contains(d.Reason.String(), v.value) {
		t.Errorf("got %s (%s), want %s (%s, with %q)", d.Outcome, d.Reason, v.outcome, v.reason, v.value)
	}
}

func TestHardLimitsBeatEveryPermission(t *testing.T) {
	for _, tt := range []verdict{
		{"a disabled server", []change{func(s *scene) { s.call.Server.Enabled = false }}, Refuse, msg.ServerDisabled, ""},
		{"a pause", []change{pause}, Refuse, msg.Paused, ""},
		{"forever_blocked", []change{listed(Role{ForeverBlocked: theTool, PermanentlyAllowed: theTool})}, Refuse, msg.ListedInRole, "forever_blocked"},
		{"level: blocked", []change{ruled(Blocked)}, Refuse, msg.RuleSays, "nodbot.yaml:7"},
		{"a block on one path of several", []change{twoPaths, first(Blocked, built(match.Under("src")))}, Refuse, msg.RuleSays, "nodbot.yaml:6"},
		{"a global off", []change{set(FromGlobal, Setting{Level: Off})}, Refuse, msg.OffEverywhere, ""},
		{"a global off whose auto has ended", []change{set(FromGlobal, endedAuto)}, Refuse, msg.OffEverywhere, ""},
		{"roots", []change{func(s *scene) { s.call.Server.Roots = []string{"/data/src"} }}, Refuse, msg.PathOutsideRoots, ""},
		{"exclude", []change{func(s *scene) { s.call.Server.Exclude = []string{"a"} }}, Refuse, msg.PathExcluded, ""},
		{"the schema", []change{func(s *scene) { s.call.Schema = json.RawMessage(`{"required":["body"]}`) }}, Refuse, msg.BadArguments, "body"},
		{"a budget", []change{func(s *scene) { s.rules[0].Cost, s.ChatBudget.Daily.Cost = 3, 2 }}, Refuse, msg.ChatDaily, ""},
		{"a guest outside the lists", []change{asGuest}, Refuse, msg.NotListedForGuest, ""},
		{"a guest at high risk", []change{asGuest, listed(Role{PermanentlyAllowed: theTool}), risk(High)}, Refuse, msg.HighRiskForGuest, ""},
	} {
		t.Run(tt.name, func(t *testing.T) {
			s := stage(append(tt.given, grantBy("lead", Grant{Uses: 1, To: ToAnyone}), set(FromSession, Setting{Level: Auto}), lowRiskAuto, boost))
			for _, d := range []Decision{s.Decide(s.call, s.state, noon), s.Recheck(s.call, s.state, Basis{Created: noon, GrantHolds: true}, noon)} {
				if tt.check(t, d); !d.Hard || d.Grants != nil {
					t.Errorf("hard: %t, grants spent: %v", d.Hard, d.Grants)
				}
			}
		})
	}
}

func TestDecide(t *testing.T) {
	manual := ruled(Manual)
	for _, tt := range []verdict{
		{"alarm: must_confirm", []change{aGrant, confirmed}, Ask, msg.MustConfirm, ""},
		{"alarm: a changed definition", []change{aGrant, func(s *scene) { s.state.Changed = true }}, Ask, msg.DefinitionChanged, ""},
		{"alarm: an unknown outcome", []change{aGrant, func(s *scene) { s.state.LastUnknown = true }}, Ask, msg.LastCallUnknown, ""},
		{"alarm: a rejection", []change{aGrant, rejection}, Ask, msg.AfterRejection, "fs_write"},
		{"alarm: a rejection spares low risk", []change{rejection, risk(Low)}, Run, msg.RuleSays, ""},
		{"alarm: off stays off", []change{ruled(Off), confirmed}, Refuse, msg.RuleSays, ""},

		{"grant: runs a tool that is off", []change{ruled(Off), aGrant}, Run, msg.CoveredByGrant, "glead"},
		{"grant: not once it has ended", []change{manual, grantBy("lead", Grant{Until: noon})}, Ask, msg.RuleSays, ""},
		{"grant: not after an off", []change{manual, aGrant, turnedOff}, Ask, msg.RuleSays, ""},
		{"grant: not another person's", []change{manual, grantBy("lead", Grant{To: "oncall"})}, Ask, msg.RuleSays, ""},
		{"grant: not for other arguments", []change{manual, grantBy("lead", Grant{Globs: map[string]string{"path": "src/**"}})}, Ask, msg.RuleSays, ""},
		{"grant: not for more arguments than it fixed", []change{manual, grantBy("lead", Grant{Exact: &args.Value{}})}, Ask, msg.RuleSays, ""},
		{"grant: not for another definition", []change{manual, grantBy("lead", Grant{Definition: "older"})}, Ask, msg.RuleSays, ""},
		{"grant: not by someone who is now a member", []change{manual, grantBy("dev", Grant{})}, Ask, msg.RuleSays, ""},
		{"grant: not uncounted at high risk", []change{risk(High), grantBy("lead", Grant{})}, Ask, msg.HighRisk, ""},
		{"grant: not for a guest", []change{asGuest, listed(Role{RequireApproval: theTool}), aGrant}, Ask, msg.ListedInRole, ""},
		{"grant: is one vote", []change{quorumOfTwo, aGrant, aGrant}, Ask, msg.GrantIsOneVote, ""},
		{"grant: two people's are two", []change{quorumOfTwo, aGrant, grantBy("oncall", Grant{})}, Run, msg.CoveredByGrant, ""},
		{"grant: is no self-approval", []change{manual, notOneself, aGrant}, Ask, msg.RuleSays, ""},

		{"level: off with no rule", []change{noRules}, Refuse, msg.NoRule, ""},
		{"level: the first rule that holds", []change{first(Manual, built(match.Under("docs")))}, Ask, msg.RuleSays, "nodbot.yaml:6"},
		{"level: not one that does not", []change{first(Manual, built(match.Under("src")))}, Run, msg.RuleSays, "nodbot.yaml:7"},
		{"level: not outside its hours", []change{func(s *scene) { s.rules[0].Hours = built(match.ParseHours("13:00-17:00", time.UTC)) }}, Refuse, msg.NoRule, ""},
		{"level: the role before the rule", []change{manual, atLimit, listed(Role{PermanentlyAllowed: theTool})}, Run, msg.ListedInRole, "permanently_allowed"},
		{"level: the strictest list", []change{listed(Role{PermanentlyAllowed: theTool, RequireApproval: theTool})}, Ask, msg.ListedInRole, "require_approval"},
		{"level: global before the role", []change{listed(Role{PermanentlyAllowed: theTool}), set(FromGlobal, Setting{Level: Manual})}, Ask, msg.Everywhere, ""},
		{"level: chat before global", []change{set(FromGlobal, Setting{Level: Manual}), set(FromChat, Setting{Level: Off})}, Refuse, msg.InThisChat, ""},
		{"level: session before chat", []change{set(FromChat, Setting{Level: Off}), set(FromSession, Setting{Level: Auto})}, Run, msg.InThisSession, ""},
		{"level: the one before an auto that ended", []change{set(FromSession, endedAuto)}, Refuse, msg.AutoEnded, ""},
		{"level: a guest borrows none", []change{asGuest, listed(Role{RequireApproval: theTool}), set(FromSession, Setting{Level: Auto}), boost}, Ask, msg.ListedInRole, ""},
		{"level: a boost lifts manual", []change{manual, boost}, Run, msg.Boosted, ""},
		{"level: nothing lifts off", []change{ruled(Off), risk(Low), boost, lowRiskAuto}, Refuse, msg.RuleSays, ""},
		{"level: low-risk auto has no limits", []change{manual, risk(Low), lowRiskAuto, atLimit, tenInARow}, Run, msg.LowRiskRunsFreely, ""},
		{"level: low-risk auto is for low risk", []change{manual, lowRiskAuto}, Ask, msg.RuleSays, ""},
		{"level: a debug server is off", []change{debugging}, Refuse, msg.DebugOnlyOwner, ""},

		{"fuse: a debug server that an owner turned on", []change{debugging, set(FromSession, Setting{Level: Auto})}, Ask, msg.DebugNeverAuto, ""},
		{"fuse: high risk", []change{risk(High)}, Ask, msg.HighRisk, ""},
		{"fuse: a quorum", []change{quorumOfTwo}, Ask, msg.NeedsQuorum, ""},
		{"fuse: named approvers", []change{manual, boost, func(s *scene) { s.rules[0].Approvers = []string{"lead"} }}, Ask, msg.NamesApprovers, ""},
		{"fuse: args, whatever set the level", []change{otherArgs, set(FromSession, Setting{Level: Auto})}, Ask, msg.OutsideArgs, ""},
		{"fuse: the limit", []change{atLimit}, Ask, msg.LimitUsed, "2 calls in 1 minute"},
		{"fuse: the limit of a rule that may apply", []change{atLimit, twoPaths, first(Auto, built(match.Under("docs")))}, Ask, msg.LimitUsed, "2 calls in 1 minute"},
		{"fuse: an incident", []change{incident}, Ask, msg.HadIncident, "30 days"},
		{"fuse: a long chain", []change{tenInARow}, Ask, msg.LongChain, "10"},
		{"fuse: untrusted output", []change{untrusted}, Ask, msg.AfterUntrusted, "web_fetch"},
		{"fuse: untrusted output spares low risk", []change{untrusted, risk(Low)}, Run, msg.RuleSays, ""},

		{"quorum: out of this requester's reach", []change{quorumOfTwo, notOneself}, Refuse, msg.OnlyTheseCanApprove, "oncall"},
		{"quorum: an empty list is nobody", []change{manual, func(s *scene) { s.rules[0].Approvers = []string{} }}, Refuse, msg.NobodyCanApprove, ""},
	} {
		t.Run(tt.name, func(t *testing.T) {
			s := stage(tt.given)
			tt.check(t, s.Decide(s.call, s.state, noon))
		})
	}
}

func TestRecheck(t *testing.T) {
	created := noon.Add(-time.Second)
	for basis, verdicts := range map[Basis][]verdict{
		{Created: created}: {
			{"a card stays one under auto", nil, Ask, msg.RuleSays, ""},
			{"a card outlives another's rejection", []change{set(FromSession, Setting{Level: Off, Rejected: true})}, Ask, msg.RuleSays, ""},
			{"a card ends with the auto that let it ask", []change{set(FromSession, endedAuto)}, Refuse, msg.AutoEnded, ""},
			{"a card ends with its rule", []change{noRules}, Refuse, msg.NoRule, ""},
			{"a card ends with an off, even one since lifted", []change{turnedOff}, Refuse, msg.TurnedOffSince, ""},
		},
		{Created: created, Auto: true}: {
			{"auto is not undone by what it used up", []change{atLimit, tenInARow}, Run, msg.RuleSays, ""},
			{"auto ends with manual", []change{ruled(Manual)}, Refuse, msg.NowNeedsCard, ""},
			{"auto ends with an incident", []change{incident}, Refuse, msg.HadIncident, ""},
			{"auto ends with narrower args", []change{otherArgs}, Refuse, msg.OutsideArgs, ""},
		},
		{Created: created, Granted: true, GrantHolds: true}: {
			{"a spent grant needs no level", []change{ruled(Off)}, Run, msg.RuleSays, ""},
			{"a spent grant yields to an alarm", []change{rejection}, Refuse, msg.AfterRejection, ""},
		},
	} {
		for _, tt := range verdicts {
			t.Run(tt.name, func(t *testing.T) {
				s := stage(tt.given)
				tt.check(t, s.Recheck(s.call, s.state, basis, noon))
			})
		}
	}
}

func TestForTool(t *testing.T) {
	type summary struct {
		level                     Level
		usable, varies, neverAuto bool
	}
	for _, tt := range []struct {
		name  string
		given []change
		want  summary
	}{
		{"auto", nil, summary{level: Auto, usable: true}},
		{"off", []change{ruled(Off)}, summary{level: Off}},
		{"a grant makes off visible", []change{ruled(Off), aGrant}, summary{level: Off, usable: true}},
		{"another's grant does not", []change{ruled(Off), grantBy("lead", Grant{To: "oncall"})}, summary{level: Off}},
		{"nor one under a hard limit", []change{ruled(Blocked), aGrant}, summary{level: Blocked}},
		{"blocked for some arguments", []change{first(Blocked, built(match.Under("docs")))}, summary{level: Auto, usable: true, varies: true}},
		{"allowed for some arguments", []change{ruled(Blocked), first(Manual, built(match.Under("src")))}, summary{level: Manual, usable: true, varies: true}},
		{"high risk", []change{risk(High)}, summary{level: Auto, usable: true, neverAuto: true}},
		{"must_confirm", []change{confirmed}, summary{level: Auto, usable: true, neverAuto: true}},
	} {
		t.Run(tt.name, func(t *testing.T) {
			s := stage(tt.given)
			o := s.ForTool(s.call, s.state, noon)
			if got := (summary{o.Level, o.Usable(), o.Varies, !o.NeverAuto.IsZero()}); got != tt.want {
				t.Errorf("got %+v, want %+v", got, tt.want)
			}
		})
	}
}
