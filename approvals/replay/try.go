package replay

import (
	"time"

	"nodbot/approvals/args"
	"nodbot/approvals/calls"
	"nodbot/approvals/effects"
	"nodbot/approvals/effects/files"
	"nodbot/approvals/msg"
	"nodbot/approvals/policy"
	"nodbot/approvals/tools"
)

// Recorded is a call that an agent made somewhere.
type Recorded struct {
	Tool         string
	Input        args.Value
	Cwd, Project string
	// Unreadable says why there is no Input.
	Unreadable error
}

// Tried is what the policy would do with one.
type Tried struct {
	Call     calls.Call
	Decision policy.Decision
	// NeedCard holds the parts that ask, the gravest first.
	NeedCard []effects.Part
}

// Trial puts recorded calls to a policy, each as the first of a session. It runs and stores nothing.
type Trial struct {
	Policy *policy.Policy
	// Client, if set, is the hook client whose own tools they are. Else Find gives nodbot's.
	Client string
	Find   func(name string) tools.Tool
	// Learn takes every Always on offer as tapped, for the calls after it.
	Learn bool

	always []policy.Always
}

// Try decides one call.
func (t *Trial) Try(r Recorded, now time.Time) Tried {
	p := t.Policy
	// A schedule is the one requester whose role needs no entry in the config.
	anyone := policy.Actor{Name: policy.SchedulePrefix + "try", Role: policy.Member.String()}
	by := calls.Caller{Actor: anyone, Session: calls.Session{Chat: p.ApprovalChat}}
	var tool tools.Tool
	if t.Client != "" {
		by.Session = calls.Session{Client: t.Client, Chat: p.Clients[t.Client].Chat}
		tool, _ = tools.Catalog{}.FindFor(t.Client, t.Client+"_"+r.Tool)
	} else {
		tool = t.Find(r.Tool)
	}
	call := calls.Supposed(p, by, tool)
	if tool.Name == "" || r.Unreadable != nil {
		why := msg.NoSuchTool
		if r.Unreadable != nil {
			why = msg.BadArguments.With(r.Unreadable.Error())
		}
		call.Tool, call.Effects = r.Tool, effects.NewReport(effects.Doubt(effects.UnlistedTool, r.Tool))
		return Tried{Call: call, Decision: policy.Decision{Outcome: policy.Refuse, Reason: why}}
	}
	call.Args, call.Folder, call.Project = r.Input, r.Cwd, r.Project
	call.Judge(p)

	subject := call.Subject(p)
	subject.Schema, subject.Found = tool.InputSchema, foundNothing(subject)
	tried := Tried{Call: call, Decision: p.Decide(subject, policy.State{Always: t.always}, now), NeedCard: p.NeedCard(subject.Subject, now)}
	for _, shape := range tried.Decision.Shapes {
		if allowed := policy.AlwaysFor(subject, shape); t.Learn {
			allowed.ID, allowed.By, allowed.Until = "learned", anyone, now.Add(policy.AlwaysTime)
			t.always = append(t.always, allowed)
		}
	}
	return tried
}

// foundNothing stands in for the look at its disk that a hook would have taken.
func foundNothing(call policy.Call) *files.Found { return &files.Found{Whole: call.Server.Client} }
