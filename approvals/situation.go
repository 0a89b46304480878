package approvals

import (
	"cmp"
	"slices"

	"nodbot/approvals/args"
	"nodbot/approvals/policy"
	"nodbot/approvals/policy/match"
	"nodbot/store"
)

// surroundings is what the store knows of a session and a turn, whatever the tool.
type surroundings struct {
	session sessionState
	chat    policy.Scope
	global  globalState
	turn    turnState
}

func loadSurroundings(tx *store.Tx, s Session, turn string) surroundings {
	around := surroundings{session: loadSession(tx, s), chat: loadChat(tx, s.Chat), turn: loadTurn(tx, turn)}
	around.global, _ = global.Get(tx, "")
	return around
}

func (a surroundings) situation(tx *store.Tx, tool string) policy.Situation {
	s := policy.Situation{
		Session: a.session.Scope, Chat: a.chat, Global: a.global.Scope,
		Paused: a.global.Paused, BoostUntil: a.global.BoostUntil, IncidentUntil: a.global.Incidents[tool],
		LastUnknown: slices.Contains(a.session.Unknown, tool),
		Unattended:  a.turn.Unattended, Rejected: a.turn.Rejected, Untrusted: a.turn.Untrusted,
	}
	if tx.Now().Before(a.session.UntrustedUntil) {
		s.Untrusted = a.session.Untrusted
	}
	if slices.Contains(a.turn.Barred, tool) {
		s.Barred = "it was rejected, and stays off for the rest of this turn"
	}
	return s
}

// situationOf gathers all that bears on a call.
func (g *Gate) situationOf(tx *store.Tx, p *policy.Policy, call Call) policy.Situation {
	around := loadSurroundings(tx, call.Session, call.Turn)
	s := around.situation(tx, call.Tool)
	if len(around.session.Barred) > 0 && slices.Contains(around.session.Barred, fingerprint(call.Tool, call.Args)) {
		s.Barred = "this very call was rejected"
	}
	if slices.ContainsFunc(p.Rules.For(call.Tool), func(r *policy.Rule) bool { return r.Cost > 0 }) {
		s.Spent = loadLedger(tx, p, call.Requester, call.Session)
	}
	return s
}

func fingerprint(tool string, arguments args.Value) string { return tool + "|" + arguments.Hash() }

// bind ties a call to a tool as it is defined now.
func (c *Call) bind(p *policy.Policy, tool Tool) {
	c.Tool, c.Server, c.LocalName = tool.Name, tool.Server, tool.LocalName
	c.Description, c.Hints = clip(tool.Description, 300), tool.Hints
	c.Definition = definitionOf(p, tool)
}

func definitionOf(p *policy.Policy, tool Tool) string {
	return tool.Hash + "@" + p.Servers[tool.Server].Identity
}

// subject is the call as the policy looks at it. It has no schema: a stored
// call has met its own, and is bound to it.
func (c Call) subject(p *policy.Policy) policy.Call {
	server := p.Servers[c.Server]
	if c.Runner == ByCaller {
		// The caller's own tools work on the caller's machine, out of nodbot's sight.
		_, listed := p.Clients[c.Session.Client]
		server = policy.Server{Enabled: listed, Base: cmp.Or(c.Project, c.Folder), Cwd: c.Folder}
	}
	subject := policy.Subject{Tool: c.Tool, LocalName: c.LocalName, Hints: c.Hints, Server: server, Args: c.Args}
	if c.Runner == ByCaller {
		subject.Resolve = c.followLinks
	} else if !server.Remote {
		subject.Resolve, subject.List = match.Snapshot(), match.ListOnDisk
	}
	return policy.Call{
		Subject: subject, ServerName: c.Server, Definition: c.Definition,
		Requester: p.Current(c.Requester), Editors: c.Editors,
	}
}

// decide asks the policy about a new call of the tool that it is bound to.
func (g *Gate) decide(tx *store.Tx, p *policy.Policy, call Call, tool Tool) policy.Decision {
	subject := call.subject(p)
	subject.Schema = tool.InputSchema
	s := g.situationOf(tx, p, call)
	s.Changed = g.hasChanged(tx, p, tool)
	s.AutoRuns, _ = autoRuns.Get(tx, call.Session.key()+call.Tool)
	return p.Decide(subject, s, tx.Now())
}

func termsOf(d policy.Decision) Terms {
	return Terms{
		Risk: d.Risk, Level: d.Level, From: d.From, Fuse: d.Fuse, Alarm: d.Alarm, Reason: d.Reason, Rule: d.RuleAt(),
		Quorum: d.Quorum, Cost: d.Cost, Timeout: d.Timeout, RequestTimeout: d.Rule.RequestTimeout,
		UntrustedOutput: d.UntrustedOutput,
	}
}
