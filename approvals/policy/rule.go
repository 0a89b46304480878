package policy

import (
	"io/fs"
	"time"

	"nodbot/approvals/args"
)

// Rule is one entry of policy.tools.
type Rule struct {
	Source Source
	Match  Pattern
	When   Conditions
	Hours  Hours // the zero value is always
	Level  Level

	// Args is a fuse on auto, if it is not nil.
	Args  Conditions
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
	when     []condition
}

// RouteApprovers stands, in Rule.Route, for the approvers' direct messages.
const RouteApprovers = "approvers"

// Subject is a call, as rules look at it.
type Subject struct {
	Tool      string
	LocalName string
	Hints     Hints
	Server    Server
	Args      args.Value
	// Resolve follows the symlinks in an absolute path, whose end need not exist.
	// Nil leaves paths as they are spelled.
	Resolve func(path string) (string, error)
	// List reads a folder. It is nil where the server's files are not on this machine's disk.
	List func(folder string) ([]fs.DirEntry, error)

	// asPath, if set, is what a condition on `path` reads in place of that argument.
	asPath *args.Value
	// reuseAt, if set, is the time of a decision that may reuse where the rules' paths last led.
	reuseAt time.Time
	seen    readings
}

// Truth is the result of a test that cannot always be sure.
type Truth int

// Maybe covers a list of which only some items match, a path that matches in
// only some of its readings, and a value that the matcher cannot read.
const (
	No Truth = iota
	Maybe
	Yes
)
