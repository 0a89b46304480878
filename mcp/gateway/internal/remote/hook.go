package remote

import (
	"encoding/json"

	"nodbot/approvals/effects/files"
)

// MaxLinks is the most Links in a Question.
const MaxLinks = 256

// Question is the body of POST /v1/hook.
type Question struct {
	Tool   string          `json:"tool"`
	Input  json.RawMessage `json:"input"`
	Reason string          `json:"reason,omitempty"`
	// Session is the agent's own. A card and its yes are for one session.
	Session string `json:"session,omitempty"`
	// Cwd is where the call's relative paths start, and Project where the rules' do.
	Cwd     string `json:"cwd,omitempty"`
	Project string `json:"project,omitempty"`
	// Links gives the real path of each symlink on the way to those folders and to the call's files.
	Links map[string]string `json:"links,omitempty"`
	// Home and Disk tell what the call's effects depend on.
	Home string          `json:"home,omitempty"`
	Disk *files.Snapshot `json:"disk,omitempty"`
	// Look offers to look at the disk if the rules need that, and Found is what was seen.
	Look  bool         `json:"look,omitempty"`
	Found *files.Found `json:"found,omitempty"`
	// Gateway is the name under which the client knows nodbot as an MCP server.
	Gateway string `json:"gateway,omitempty"`
	// Brief asks for an answer at once, even if it is Wait.
	Brief bool `json:"brief,omitempty"`
}

// Decision is what the hook is to do.
type Decision string

// The decisions.
const (
	Allow Decision = "allow"
	Deny  Decision = "deny"
	Wait  Decision = "wait" // ask again
	Pass  Decision = "pass" // the gateway will decide
	Look  Decision = "look" // ask again, with Found
)

// Answer is the reply to a Question.
type Answer struct {
	Decision Decision `json:"decision"`
	Reason   string   `json:"reason"`
	Call     string   `json:"call,omitempty"`
	// KeepChecks goes with an Allow that must not take the place of the agent's own checks.
	KeepChecks bool `json:"keep_checks,omitempty"`
	// Look goes with the decision of that name.
	Look *files.Look `json:"look,omitempty"`
}
