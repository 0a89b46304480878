package commands

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"nodbot/approvals"
	"nodbot/approvals/audit"
	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/people"
	"nodbot/approvals/policy"
	"nodbot/approvals/redact"
	"nodbot/store"
)

// Runner carries commands out.
type Runner struct {
	Gate     *approvals.Gate
	Audit    *audit.Log
	Redactor *redact.Redactor
	Host     Host
}

// Host is what commands need of the bot around them.
type Host struct {
	// StopTurns ends the session's turns that the caller may stop, and says how many.
	StopTurns func(*store.Tx, calls.Caller) int
	// ClearHistory forgets the session's earlier turns, and reports whether it kept some that are others'.
	ClearHistory func(*store.Tx, calls.Caller) (kept bool)
	// CardLink is the URL of a call's card, if it has one in the chat or elsewhere.
	CardLink func(tx *store.Tx, call, chat string) string
	// Schedules lists those that the caller may see, and RunSchedule fires one of them. Its error is a reply.
	Schedules   func(*store.Tx, calls.Caller) []Schedule
	RunSchedule func(tx *store.Tx, by calls.Caller, name string) error
	// Reload reads the config again on every replica, and returns this one's warnings.
	Reload func(ctx context.Context, by string) ([]string, error)
	// ConsoleLink makes a link that signs the caller in. Its error is a reply.
	ConsoleLink func(*store.Tx, calls.Caller) (string, error)
}

// Sender is who typed a command, with what the bot knows of where.
type Sender struct {
	calls.Caller
	// Message is the id of the message that held it.
	Message string
	// Handle is their Telegram username, and About whom the message mentions or replies to.
	Handle string
	About  people.Account
	// Typed is when it was sent.
	Typed time.Time
	// Unlisted means that the bot does not work in this chat.
	Unlisted bool
	// Hint is the platform's advice about its set-up, if it has any.
	Hint msg.Message
	// Attachment returns the file of that name on the message, or nil if there is none.
	Attachment func(ctx context.Context, name string) ([]byte, error) `json:"-"`
}

// invocation is one command on its way from preparation to reply.
type invocation struct {
	*Runner
	Command
	sender Sender
	// by is the sender in the session that the command is about.
	by calls.Caller
	tx *store.Tx
	// printer speaks to the chat that will read the reply.
	printer msg.Printer

	// rest is what remains to do after the preparation, unless that failed.
	rest    step
	failure error
}

// Ready reports whether the command can be carried out at once, with no Prepare.
func (r *Runner) Ready(c Command) bool {
	known := r.Gate.Servers.Known()
	_, found := known.Find(c.target)
	return c.verb.prepare == nil && c.argsFile == "" && (!c.verb.needsCatalog || known.Complete || found)
}

// Run carries out a command that is Ready.
func (r *Runner) Run(tx *store.Tx, from Sender, c Command) Reply {
	return invocation{Runner: r, Command: c, sender: from, rest: c.verb.run}.finish(tx)
}

// Prepare does a command's slow part, and returns the rest, to be run in a transaction.
func (r *Runner) Prepare(ctx context.Context, from Sender, c Command) func(*store.Tx) Reply {
	in := invocation{Runner: r, Command: c, sender: from, by: from.Caller, rest: c.verb.run}
	if !r.Gate.People.Has(from.Actor, c.verb.ability) || (in.crossesChats() && !r.Gate.People.Has(from.Actor, people.SeeOtherChats)) {
		// Should a reload give them the right meanwhile, the rest must not run without its slow part.
		in.failure = msg.RoleJustChanged
		return in.finish
	}
	if c.verb.needsCatalog {
		r.Gate.Servers.Catalog(ctx)
	}
	if c.argsFile != "" {
		in.failure = in.readArgsFile(ctx)
	}
	if c.verb.prepare != nil {
		in.rest, in.failure = c.verb.prepare(&in, ctx)
	}
	return in.finish
}

func (in invocation) finish(tx *store.Tx) Reply {
	in.tx, in.by, in.printer = tx, in.sender.Caller, in.Gate.Printer(tx, in.sender.Session.Chat)
	return in.carryOut().In(in.printer)
}

func (in *invocation) carryOut() Reply {
	tx := in.tx
	err := in.Gate.People.May(tx, in.by, in.verb.ability)
	if err == nil && in.verb.permits {
		err = in.checkAge()
	}
	if err == nil && in.crossesChats() {
		err = in.Gate.People.May(tx, in.by, people.SeeOtherChats)
	}
	if err == nil && in.client != "" {
		err = in.enterClient()
	}
	if err := cmp.Or(err, in.failure); err != nil {
		return Refusal(err)
	}
	reply, err := in.rest(in)
	if err != nil {
		return Refusal(err)
	}
	return reply
}

func (in *invocation) checkAge() error {
	return in.Gate.People.CheckCommandAge(in.tx, in.by, in.tx.Now().Sub(in.sender.Typed))
}

// enterClient points the command at a client's session, in which nobody can type.
func (in *invocation) enterClient() error {
	clients := in.Gate.Policy().Clients
	name, err := pick(in.client, slices.Sorted(maps.Keys(clients)), msg.UnknownClient, msg.ConfigListsClients)
	if err != nil {
		return err
	}
	if clients[name].Chat != in.by.Session.Chat {
		if err := in.Gate.People.May(in.tx, in.by, people.ReachClients); err != nil {
			return err
		}
	}
	in.by.Session, in.by.ChatWide = calls.Session{Chat: clients[name].Chat, Client: name}, false
	return nil
}

// requester is whose calls the session's replies tell of.
func (in *invocation) requester() policy.Actor {
	if client := in.by.Session.Client; client != "" {
		return in.Gate.Policy().Current(policy.Actor{Name: policy.ClientPrefix + client})
	}
	return in.by.Actor
}

// here words the scope that the command applies to.
func (in *invocation) here() msg.Message { return in.by.Session.Where(in.by.Scope()) }

// clientFlag points a command that a reply offers at the requester's own session.
func clientFlag(requester policy.Actor) string {
	if client, is := strings.CutPrefix(requester.Name, policy.ClientPrefix); is {
		return " --client " + client
	}
	return ""
}
