package calls

import (
	"cmp"
	"time"

	"nodbot/approvals/audit"
	"nodbot/approvals/effects"
	"nodbot/approvals/effects/files"
	"nodbot/approvals/policy"
	"nodbot/approvals/policy/match"
	"nodbot/approvals/rich"
	"nodbot/approvals/tools"
)

// Bind ties a call to a tool as it is defined now.
func (c *Call) Bind(p *policy.Policy, tool tools.Tool) {
	c.Tool, c.Server, c.LocalName = tool.Name, tool.Server, tool.LocalName
	c.Description, c.Hints = rich.Cut(tool.Description, 300), tool.Hints
	c.Definition = DefinitionOf(p, tool)
}

// DefinitionOf changes whenever the tool or its server does.
func DefinitionOf(p *policy.Policy, tool tools.Tool) string {
	return tool.Hash + "@" + p.Servers[tool.Server].Identity
}

// Supposed is a call of the tool, with no arguments, by whoever asks in the caller's session.
func Supposed(p *policy.Policy, by Caller, tool tools.Tool) Call {
	call := Call{Request: Request{Session: by.Session, Requester: by.Actor}}
	if client := by.Session.Client; client != "" {
		call.Requester = policy.Actor{Name: policy.ClientPrefix + client}
		if tool.Server == client {
			call.Runner = ByCaller
		}
	}
	call.Bind(p, tool)
	return call
}

// Subject is the call as the policy looks at it. It has no schema: a stored
// call has met its own, and is bound to it.
func (c Call) Subject(p *policy.Policy) policy.Call {
	subject := policy.Subject{Tool: c.Tool, LocalName: c.LocalName, Hints: c.Hints, Server: p.Servers[c.Server], Args: c.Args, Chat: c.Session.Chat, Effects: c.Effects}
	if c.Runner == ByCaller {
		// The caller's own tools work on the caller's machine, which nodbot cannot look at.
		_, listed := p.Clients[c.Session.Client]
		project := cmp.Or(c.Project, c.Folder)
		subject.Server = policy.Server{Enabled: listed, Client: true, Base: project, Project: project, Cwd: c.Folder, Home: c.Home}
		subject.Resolve, subject.Found = c.FollowLinks, c.Found
	} else if !subject.Server.Remote {
		subject.Resolve, subject.List = match.Snapshot(), match.ListOnDisk
	}
	return policy.Call{
		Subject: subject, ServerName: c.Server, Definition: c.Definition,
		Requester: p.Current(c.Requester), Editors: c.Editors,
	}
}

// Judge works out the call's effects, with the disk as it is now.
func (c *Call) Judge(p *policy.Policy) {
	subject := c.Subject(p).Subject
	var disk files.Disk
	if c.Runner == ByCaller && c.Disk != nil {
		disk = c.Disk
	} else if c.Runner != ByCaller && !subject.Server.Remote {
		disk = files.Local{}
	}
	c.Effects = p.Judge(subject, disk).Brief()
}

// Changes reports whether the call may change anything.
func (c Call) Changes() bool {
	return !c.Effects.Effects.Only(effects.Read | effects.Fetch | effects.Secret)
}

// Basis is how the call came to be let in, for a second look at it.
func (c Call) Basis(p *policy.Policy, now time.Time) policy.Basis {
	terms := c.GrantTerms
	return policy.Basis{
		Created: c.Created, Auto: c.Decision == audit.Auto, Granted: c.Decision == audit.ByGrant && c.Card == nil,
		// An inverse need not be on: its tap stands for a grant.
		GrantHolds: c.IsUndo() || c.Grant != "" && (terms.Until.IsZero() || now.Before(terms.Until) && p.KeptRank(terms.By.Name, policy.Approver, c.Created)),
	}
}

// Source is what decides who may read a call's result. It is small, and outlives the call.
type Source struct {
	Tool      string        `json:"tool"`
	Requester string        `json:"requester"`
	Role      string        `json:"role"`
	Quorum    policy.Quorum `json:"quorum"`
	Risk      policy.Risk   `json:"risk"`
	// Personal means that the tool was the requester's alone: by their role, or by a grant to them.
	Personal bool `json:"personal,omitempty"`
	// Plan means that it holds the results of several tools.
	Plan bool `json:"plan,omitempty"`
}

// Source is the call as the source of a result.
func (c Call) Source() Source {
	return Source{
		Tool: c.Tool, Requester: c.Requester.Name, Role: c.Requester.Role, Quorum: c.Terms.Quorum, Risk: c.Terms.Risk,
		Plan: c.Kind == PlanCall, Personal: c.Terms.From == policy.FromRole || c.GrantTerms.To == c.Requester.Name,
	}
}
