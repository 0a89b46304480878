package effects

import (
	"cmp"
	"slices"
)

// Report is what a call does.
type Report struct {
	Effects Set    `json:"effects"`
	Parts   []Part `json:"parts,omitempty"` // in the order in which they run
}

// Part is one thing that a call does: a command of a pipeline, a redirect, a file written.
// Its texts come from the arguments, so they need masking and escaping before they are shown.
type Part struct {
	Source  string `json:"source,omitempty"`
	Effects Set    `json:"effects"`
	// Action and Targets tell of the gravest effect. Paths in the project are relative to it.
	Action  Action   `json:"action,omitempty"`
	Targets []string `json:"targets,omitempty"`
	// Object stands in for Targets where only a tool's name tells: "pull request" for merge_pull_request.
	Object string `json:"object,omitempty"`
	// Hosts is where a fetch goes: in lower case, without ports. A fetch always has one.
	Hosts []string `json:"hosts,omitempty"`
	Cause Cause    `json:"cause,omitzero"`
	// Shape is what Always would allow, compared as a whole. If empty, Always is not on offer.
	Shape string `json:"shape,omitempty"`
	// ProjectCode says that the part runs code which the agent can edit.
	ProjectCode bool `json:"project_code,omitempty"`
}

// AnyHost stands in Hosts for a place that has no name here, such as a search engine.
const AnyHost = "*"

// NewReport sums up parts, and takes the shape from those that must never have one.
func NewReport(parts ...Part) Report {
	report := Report{Parts: parts}
	for i, part := range parts {
		report.Effects |= part.Effects
		if part.Effects.Has(Destroy | Secret) {
			parts[i].Shape = ""
		}
	}
	return report
}

// Beyond returns the parts that have an effect other than those allowed, the gravest first.
func (r Report) Beyond(allowed Set) []Part {
	parts := slices.DeleteFunc(slices.Clone(r.Parts), func(p Part) bool { return p.Effects.Only(allowed) })
	slices.SortStableFunc(parts, func(a, b Part) int { return cmp.Compare(b.Effects.Gravest(), a.Effects.Gravest()) })
	return parts
}

// HasShape reports whether Always could cover any part.
func (r Report) HasShape() bool {
	return slices.ContainsFunc(r.Parts, func(p Part) bool { return p.Shape != "" })
}

// RunsProjectCode reports whether a part with one of these shapes runs code that the agent can edit.
func (r Report) RunsProjectCode(shapes []string) bool {
	return slices.ContainsFunc(r.Parts, func(p Part) bool { return p.ProjectCode && slices.Contains(shapes, p.Shape) })
}

// Brief leaves out all plain reads but the first, if the call does more than read. That changes no decision.
func (r Report) Brief() Report {
	if r.Effects == Read {
		return r
	}
	first := slices.IndexFunc(r.Parts, func(p Part) bool { return p.Effects == Read })
	brief := Report{Effects: r.Effects}
	for i, part := range r.Parts {
		if i == first || !part.Effects.Only(Read) {
			brief.Parts = append(brief.Parts, part)
		}
	}
	return brief
}

// Hosts lists every host that the call fetches from.
func (r Report) Hosts() []string {
	var hosts []string
	for _, part := range r.Parts {
		hosts = append(hosts, part.Hosts...)
	}
	slices.Sort(hosts)
	return slices.Compact(hosts)
}

// Add joins another finding to the part. The graver of the two gives the action and targets.
func (p *Part) Add(other Part) {
	switch mine, theirs := p.Effects.Gravest(), other.Effects.Gravest(); {
	case other.Action == "":
	case theirs > mine || p.Action == "":
		p.Action, p.Targets = other.Action, slices.Clip(other.Targets)
	case theirs == mine && other.Action == p.Action:
		p.Targets = append(p.Targets, other.Targets...)
	}
	p.Effects |= other.Effects
	p.Hosts = append(p.Hosts, other.Hosts...)
	p.ProjectCode = p.ProjectCode || other.ProjectCode
	if p.Cause.Kind == "" {
		p.Cause = other.Cause
	}
}

// Action is the verb with which a card leads. Values are stored: never change one.
type Action string

// The actions. With Run, the one target is the command.
const (
	Look    Action = "read"
	Reveal  Action = "reveal"
	Get     Action = "fetch"
	Send    Action = "send"
	Write   Action = "write"
	Move    Action = "move"
	Delete  Action = "delete"
	Discard Action = "discard"
	Run     Action = "run"
	Create  Action = "create"
	Update  Action = "update"
	Start   Action = "start"
	Stop    Action = "stop"
	Restart Action = "restart"
	Scale   Action = "scale"
	Apply   Action = "apply"
	Install Action = "install"
	Remove  Action = "uninstall"
	Commit  Action = "commit"
	Push    Action = "push"
	// These come from SQL alone. Their target is a table.
	AddRows    Action = "add_rows"
	DeleteRows Action = "delete_rows"
)

// Actions lists the actions that a table may give.
var Actions = []Action{
	Look, Reveal, Get, Send, Write, Move, Delete, Discard, Run, Create,
	Update, Start, Stop, Restart, Scale, Apply, Install, Remove, Commit, Push,
}

// Cause says why a part is unknown, or why a write is more than an edit.
type Cause struct {
	Kind CauseKind `json:"kind"`
	// Subject is the program, flag, word or path at issue.
	Subject string `json:"subject,omitempty"`
}

// CauseKind is a kind of cause. Values are stored: never change one.
type CauseKind string

// The kinds of cause.
const (
	UnlistedTool    CauseKind = "tool"
	UnlistedProgram CauseKind = "program"
	UnlistedCommand CauseKind = "subcommand"
	UnlistedFlag    CauseKind = "flag"
	BadArgument     CauseKind = "argument" // missing, surplus, or of a form that is not understood
	RunsCode        CauseKind = "code"     // a script, a build, inline code
	Dynamic         CauseKind = "dynamic"  // a word whose value is known only when it runs
	Environment     CauseKind = "environment"
	Syntax          CauseKind = "syntax"
	TooLarge        CauseKind = "limit"
	MayReveal       CauseKind = "may_reveal" // a search that could take in a credential
	OutsideProject  CauseKind = "outside"
	RunsLater       CauseKind = "runs_later"
	Protected       CauseKind = "protected" // a credential or a device is written
)

// Doubt is a finding of Unknown.
func Doubt(kind CauseKind, subject string) Part {
	return Part{Effects: Unknown, Cause: Cause{kind, subject}}
}
