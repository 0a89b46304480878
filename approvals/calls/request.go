package calls

import (
	"path"
	"strings"

	"nodbot/approvals/args"
	"nodbot/approvals/effects/files"
	"nodbot/approvals/msg"
	"nodbot/approvals/policy"
	"nodbot/approvals/policy/match"
	"nodbot/approvals/redact"
	"nodbot/approvals/rich"
)

// Session is a Slack thread, a Telegram chat or topic, a direct message, or a gateway client.
type Session struct {
	// Chat and Thread are where its cards and answers go.
	Chat   string `json:"chat"`
	Thread string `json:"thread,omitempty"`
	Direct bool   `json:"direct,omitempty"`
	Client string `json:"client,omitempty"`
}

// ID names the session in the store and in the log.
func (s Session) ID() string {
	switch {
	case s.Client != "":
		return policy.ClientPrefix + s.Client
	case s.Direct || s.Thread == "":
		return s.Chat
	default:
		return s.Chat + "/" + s.Thread
	}
}

// Key is the prefix of the session's rows in a table.
func (s Session) Key() string { return s.ID() + "|" }

// Where names a scope of the session. Nobody types in a client's, so that one is not "this session".
func (s Session) Where(scope policy.Origin) msg.Message {
	if scope == policy.FromSession && s.Client != "" {
		return msg.ForClient.With(s.Client)
	}
	return scope.Where()
}

// Caller is someone who acts in a session.
type Caller struct {
	policy.Actor
	Session Session
	// ChatWide marks a command that was typed in a chat but in none of its sessions.
	ChatWide bool
	// Console marks someone who is signed in to the console, and so in no chat.
	Console bool
}

// Scope is what the caller's commands apply to unless they say otherwise.
func (c Caller) Scope() policy.Origin {
	if c.ChatWide {
		return policy.FromChat
	}
	return policy.FromSession
}

// Runner says who runs a call once it is allowed. Values are stored: never change one.
type Runner string

// The runners.
const (
	ByWorker  Runner = ""
	ByGateway Runner = "gateway" // the request that waits for it
	ByCaller  Runner = "caller"  // someone outside; the call ends as Released
)

// Request asks for a tool to be called.
type Request struct {
	Session   Session      `json:"session"`
	Requester policy.Actor `json:"requester"`
	// Turn is the agent's turn that waits for the result, if any.
	Turn string `json:"turn,omitempty"`
	// Message is the id of the chat message that led to it.
	Message string `json:"message,omitempty"`
	Runner  Runner `json:"runner,omitempty"`
	// AgentSession is the client's own session that waits for the call, if it has named one.
	AgentSession string `json:"agent_session,omitempty"`
	// Folder is where a caller that runs the tool itself takes relative paths from.
	Folder string `json:"folder,omitempty"`
	// Project, if set, is where the rules' relative paths start for that caller, wherever it has moved to.
	Project string `json:"project,omitempty"`
	// Links gives the real path of each symlink that the caller met on the way to the call's files.
	Links map[string]string `json:"links,omitempty"`
	// Home and Disk are what that caller told of its machine, for judging the call's effects.
	Home string          `json:"home,omitempty"`
	Disk *files.Snapshot `json:"disk,omitempty"`
	// Found is what it saw when the rules on paths had it look.
	Found *files.Found `json:"found,omitempty"`

	Tool string     `json:"tool"`
	Args args.Value `json:"args"`
	// Masked means that a restore without the key left masks in Args, so that it can never run.
	Masked bool `json:"masked,omitempty"`

	// Words are the requester's own, and Reason is the model's.
	Words  string `json:"words,omitempty"`
	Reason string `json:"reason,omitempty"`
	// Borrowed names the arguments whose values came from a tool's output and not from the requester.
	Borrowed []string `json:"borrowed,omitempty"`
}

// Caller is the requester, in the request's session.
func (r Request) Caller() Caller { return Caller{Actor: r.Requester, Session: r.Session} }

// Fingerprint is equal for requests of the same tool with the same arguments.
func (r Request) Fingerprint() string { return r.Tool + "|" + r.Args.Hash() }

// LooseFingerprint is equal for requests that "like this" would cover together.
func (r Request) LooseFingerprint() string { return r.Tool + "|" + match.FixedArguments(r.Args).Hash() }

// Target is the value of the first deciding argument, masked and short, or "".
func (r Request) Target(redactor *redact.Redactor) string {
	masked, _ := redactor.Args(r.Args)
	for _, field := range masked.Fields {
		if match.Deciding(field.Name) && field.Value.Kind == args.String {
			return rich.Cut(field.Value.Text, 60)
		} else if match.Deciding(field.Name) {
			return rich.Cut(field.Value.JSON(), 60)
		}
	}
	return ""
}

// FollowLinks resolves an absolute path on the caller's machine, as far as the caller told of its symlinks.
func (r Request) FollowLinks(file string) (string, error) {
	resolved := "/"
	for step := range strings.SplitSeq(file, "/") {
		resolved = path.Join(resolved, step)
		if target, isLink := r.Links[resolved]; isLink {
			resolved = path.Clean(target)
		}
	}
	return resolved, nil
}
