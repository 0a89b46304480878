package policy

import (
	"io/fs"
	"slices"
	"time"

	"nodbot/approvals/args"
	"nodbot/approvals/effects"
	"nodbot/approvals/effects/files"
	"nodbot/approvals/msg"
	"nodbot/approvals/policy/match"
	"nodbot/approvals/tools"
)

// Rule is one entry of policy.tools.
type Rule struct {
	Source Source
	Match  match.Pattern
	When   match.Conditions
	Hours  match.Hours // the zero value is always
	// Chats, if any, are those whose requests it takes.
	Chats []string
	// Only, if not empty, holds for a call with no effect but these, and Does for one with any of these.
	Only, Does effects.Set
	// Hosts is where a fetch may go: names, "*.example.com" or "*". Nil means loopback.
	Hosts []string
	Level Level

	// Args is a fuse on auto, if it is not nil.
	Args  match.Conditions
	Limit Limit
	Risk  Risk // empty unless the rule states one
	Cost  Cost
	// UntrustedOutput is nil unless the rule states it.
	UntrustedOutput *bool

	Timeout        time.Duration // zero means the policy's
	RequestTimeout time.Duration // zero means the server's

	Approvals      int // at least 1
	NoSelfApproval bool
	// Approvers lists people, roles and user groups. Nil means every approver
	// and owner; an empty list means nobody.
	Approvers  []string
	BreakGlass bool
	// Route lists the chats that get the card instead of its session, and RouteApprovers.
	Route []string
	// Notify lists the people, roles and user groups that the card mentions.
	Notify []string
	// RemindBefore, if set, is how long before expiry a reminder mentions Notify and Escalate.
	RemindBefore time.Duration
	Escalate     []string

	// NewRules sets these.
	position int
	when     match.Compiled
	// unseen marks a copy that asks in a rule's place, for a folder that nobody has looked into.
	unseen bool
}

// inForce reports whether the rule holds in that chat at that time.
func (r *Rule) inForce(chat string, now time.Time) bool {
	return r.Hours.Contains(now) && (len(r.Chats) == 0 || slices.Contains(r.Chats, chat))
}

// RouteApprovers stands, in Rule.Route, for the approvers' direct messages.
const RouteApprovers = "approvers"

// Subject is a call, as rules look at it.
type Subject struct {
	Tool      string
	LocalName string
	Hints     tools.Hints
	Server    Server
	Args      args.Value
	// Chat is where it was asked for, and Effects what Policy.Judge made of it.
	Chat    string
	Effects effects.Report
	// Resolve follows the symlinks in an absolute path, whose end need not exist.
	// Nil leaves paths as they are spelled.
	Resolve func(path string) (string, error)
	// List reads a folder. It is nil where the server's files are not on this machine's disk.
	List func(folder string) ([]fs.DirEntry, error)
	// Found is a hook's answer to LookFor.
	Found *files.Found
}

func (s Subject) call() match.Call {
	server := match.Server{
		Builtin: s.Server.Builtin, Remote: s.Server.Remote, Base: s.Server.Base, Cwd: s.Server.Cwd, Home: s.Server.Home,
		Served: s.Server.Served, Roots: s.Server.Roots, Exclude: s.Server.Exclude, PathArgs: s.Server.PathArgs,
	}
	return match.Call{LocalName: s.LocalName, Server: server, Args: s.Args, Resolve: s.Resolve, List: s.List}
}

// OutsideRoots says which argument holds a path outside the server's Roots or in its Exclude, if one does.
func (s Subject) OutsideRoots() msg.Message { return s.call().OutsideRoots() }

// OnlyFile is the one file that the call's paths lead to, or "" if there is none or more.
func (s Subject) OnlyFile() string { return s.call().OnlyFile() }
