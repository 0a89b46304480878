// Package policy decides what happens to a tool call.
//
// Invariants:
//   - Decide is pure: it has no store, no clock and no chat, and reaches the
//     file system only through Subject.Resolve and Subject.List.
//   - Every decision carries its reason.
//   - Doubt means no: a rule that may or may not apply counts where it
//     restricts, and does not count where it permits.
package policy

import (
	"time"

	"nodbot/approvals/effects/judge"
	"nodbot/approvals/msg"
	"nodbot/approvals/policy/match"
)

// Policy is everything in the config that says who may do what. It is immutable once built.
type Policy struct {
	Chats        []string
	People       []Person
	IgnoreGuests bool
	Clients      map[string]Client
	// Roles holds custom roles, and the lists of built-in ones.
	Roles   map[string]Role
	Servers map[string]Server
	Rules   *Rules
	// Programs knows the user's own tables too.
	Programs judge.Judge

	Timeout       time.Duration
	RejectForTurn bool // on_reject: turn
	MaxUnattended int
	ApprovalChat  string
	ArgsDir       string // absolute, or empty if there is none

	// Rate limits each person's requests.
	Rate         Limit
	PersonBudget Budget
	ChatBudget   Budget
	Location     *time.Location
	// Language is that of the chats which have chosen none.
	Language msg.Language
}

// Printer words messages for the team, as read at now.
func (p *Policy) Printer(now time.Time) msg.Printer {
	return msg.Printer{Language: p.Language, Zone: p.Location, Now: now}
}

// Defaults for what the config leaves out.
const (
	DefaultTimeout       = 10 * time.Minute
	DefaultMaxUnattended = 10
)

// Default limits.
var (
	DefaultLimit      = Limit{Count: 5, Per: 10 * time.Minute} // auto calls per session and tool
	DefaultRate       = Limit{Count: 60, Per: time.Minute}     // requests per person
	DefaultClientRate = Limit{Count: 600, Per: time.Minute}
)

// Limit allows Count events in any period of Per. The zero Limit allows any number.
type Limit struct {
	Count int           `json:"count"`
	Per   time.Duration `json:"per"`
}

// Cost is an amount of the team's currency, in millionths.
type Cost int64

// Spend is what was used, or in a Budget what may be; there, zero means no limit.
type Spend struct {
	Tokens int64 `json:"tokens,omitempty"`
	Cost   Cost  `json:"cost,omitempty"`
}

// Budget limits spending by calendar day and month, in the policy's time zone.
type Budget struct{ Daily, Monthly Spend }

// Source is where something stands in the config.
type Source struct {
	File string // its base name
	Line int
}

// Person is one human with one vote, on whichever platform.
type Person struct {
	Name string
	Role string
	IDs  []string
	// Lost is when they were last deprived of each rank in the chat, by its name.
	Lost map[string]time.Time
}

// Client is another agent that is let in through the gateway and the hook.
type Client struct {
	Role string
	Chat string
	Rate Limit
}

// Rank is what a role may do in the chat. Each includes the ones before it.
type Rank int

// The ranks, which are also the built-in roles.
const (
	Guest Rank = iota
	Member
	Approver
	Owner
)

// Role is a rank with lists of tools. The strictest list that names a tool wins.
type Role struct {
	Rank               Rank
	PermanentlyAllowed []match.Pattern
	RequireApproval    []match.Pattern
	ForeverBlocked     []match.Pattern
	Source             Source
}

// Server is what the policy knows of a tool server.
type Server struct {
	Enabled bool
	Builtin bool
	Remote  bool
	Client  bool // it stands for a hook client's own tools
	Debug   bool // mode: debug
	Label   string
	// Identity is a hash of where calls go: the command line and environment, or the URL.
	Identity string

	// Base is the absolute folder that the server takes relative paths from.
	Base string
	// Cwd, if set, replaces Base for the paths in a call, and not for those in rules.
	Cwd string
	// Project, if set, is the folder in which a write is an edit.
	Project string
	// Home is the folder that "~" means to the server.
	Home string
	// Served are the folders in a server's arguments. It may take relative paths from them.
	Served []string
	// Roots are absolute. With none, only Exclude limits paths.
	Roots    []string
	Exclude  []string // globs
	PathArgs []string

	MustConfirm []match.Pattern // of the server's own or the full names
	Brief       bool            // description_policy: brief
	// Inspect and Previews are by the server's own tool names.
	Inspect  map[string]judge.Tool
	Previews map[string]Preview
	Inverses map[string]Inverse
}

// Preview says how to learn what a call would do. Either DryRun or Read is set.
type Preview struct {
	// DryRun names the argument that makes the tool only report its effect.
	DryRun string
	// Read names a tool of the same server that shows the target as it is.
	Read string
	// Args maps each of Read's arguments to the call's argument that gives its value.
	Args map[string]string
	// Content names the call's argument that replaces what Read shows; the two are diffed.
	Content string
	// OrRead names a tool to try with the same arguments where Read fails, as on a folder.
	OrRead string
}

// Level is how freely a tool may be used. Values are stored: never change one.
type Level string

// The levels, from the most to the least free.
const (
	Auto    Level = "auto"
	Manual  Level = "manual"
	Off     Level = "off"
	Blocked Level = "blocked"
)

// Risk is how much harm a tool could do. Values are stored: never change one.
type Risk string

// The risks.
const (
	Low    Risk = "low"
	Medium Risk = "medium"
	High   Risk = "high"
)
