package commands

import (
	"context"
	"slices"

	"nodbot/approvals/people"
	"nodbot/approvals/policy"
)

// tail is what may follow a verb's target, besides flags.
type tail int

const (
	nothing tail = iota
	freeText
	callArguments
)

// verb is one command: how it is typed, how help tells of it, and what it does.
type verb struct {
	name    string
	aliases []string
	// target names what it is about, such as "TOOL". In brackets, it is optional.
	target string
	tail   tail
	flags  []string
	usage  string // after the name and the target

	summary string
	// rank is the least for which help lists it.
	rank policy.Rank

	ability      people.Ability
	needsCatalog bool
	// permits marks a command that lets something happen, and so must not be acted on late.
	permits bool
	// prepare, if set, does slow work before the transaction.
	prepare func(*invocation, context.Context) error
	run     func(*invocation) (Reply, error)
}

var scopeFlags = []string{"chat", "global", "client"}

func verbs() []*verb {
	talk, use := people.Talk, people.UseCommands
	guest, member, approver, owner := policy.Guest, policy.Member, policy.Approver, policy.Owner
	return []*verb{
		{name: "status", flags: []string{"client"}, summary: "what holds here: levels, grants, waiting calls", rank: member, ability: use, needsCatalog: true, run: (*invocation).status},
		{name: "list", aliases: []string{"ls", "tools"}, target: "[TOOL]", flags: []string{"client"}, summary: "tools, with their levels and risks", rank: member, ability: use, needsCatalog: true, run: (*invocation).list},
		{name: "pending", flags: []string{"client"}, summary: "calls that wait for a decision", rank: member, ability: use, run: (*invocation).pending},
		{name: "servers", summary: "connections, and their last errors", rank: member, ability: use, run: (*invocation).servers},
		{name: "run", target: "TOOL", tail: callArguments, usage: "KEY=VALUE…", summary: "call a tool yourself, through the same gate", rank: member, ability: use, permits: true, needsCatalog: true, run: (*invocation).call},
		{name: "why", aliases: []string{"explain"}, target: "TOOL", tail: callArguments, flags: []string{"client"}, usage: "[JSON]", summary: "what would happen here, and which rule decides", rank: member, ability: use, needsCatalog: true, run: (*invocation).why},
		{name: "show", target: "ID", summary: "a call's whole arguments and result, privately", rank: member, ability: use, run: (*invocation).show},
		{name: "audit", aliases: []string{"log"}, flags: []string{"since", "tool", "by", "last", "to", "of"}, usage: "[--since D] [--tool T] [--by PERSON] [--last N] [--to CHAT] [--of CHAT|all]", summary: "post what happened in this chat", rank: member, ability: use, prepare: (*invocation).readAudit, run: (*invocation).audit},
		{name: "suggest", flags: []string{"of"}, usage: "[--of CHAT|all]", summary: "policy changes that the last week supports", rank: member, ability: use, needsCatalog: true, prepare: (*invocation).readSuggestions, run: (*invocation).asPrepared},
		{name: "console", summary: "get a link that signs you in to the console", rank: member, ability: use, run: (*invocation).console},
		{name: "edit", target: "ID", tail: callArguments, usage: "KEY=VALUE…", summary: "change a waiting call's arguments", rank: member, ability: use, permits: true, run: (*invocation).edit},
		{name: "withdraw", target: "ID", summary: "take back a call of yours", rank: guest, ability: talk, run: (*invocation).withdraw},
		{name: "stop", aliases: []string{"cancel"}, flags: []string{"client"}, summary: "end the turn, and cancel its calls", rank: guest, ability: talk, run: (*invocation).stop},
		{name: "new", aliases: []string{"clear"}, flags: []string{"client"}, summary: "start afresh, and end this session's grants", rank: member, ability: use, run: (*invocation).renew},

		{name: "approve", target: "ID", summary: "approve a waiting call", rank: approver, ability: talk, permits: true, run: (*invocation).approve},
		{name: "reject", aliases: []string{"deny"}, target: "ID", tail: freeText, usage: "[note]", summary: "reject it; with a note, the model may ask again", rank: approver, ability: talk, run: (*invocation).reject},
		{name: "on", target: "TOOL", flags: []string{"client", "once"}, summary: "let the next call run without a card", rank: approver, ability: people.Grant, permits: true, needsCatalog: true, run: (*invocation).allow},
		{name: "allow", aliases: []string{"grant"}, target: "TOOL", flags: []string{"once", "times", "for", "arg", "args", "args-file", "to", "client"}, usage: "[--once | --times N] [--for D] [--arg KEY=GLOB]… [--args JSON | --args-file FILE] [--to PERSON|anyone]", summary: "let matching calls run without a card", rank: approver, ability: people.Grant, permits: true, needsCatalog: true, run: (*invocation).allow},
		{name: "revoke", target: "TOOL|ID|all", flags: []string{"client"}, summary: "end grants", rank: approver, ability: people.Revoke, run: (*invocation).revoke},
		{name: "off", target: "TOOL", flags: scopeFlags, usage: "[--chat | --global]", summary: "hide a tool, end its grants, cancel its waiting calls", rank: approver, ability: people.SetLevels, needsCatalog: true, run: setLevel(policy.Off)},
		{name: "manual", target: "TOOL", flags: scopeFlags, usage: "[--chat | --global]", summary: "ask with a card each time", rank: approver, ability: people.SetLevels, permits: true, needsCatalog: true, run: setLevel(policy.Manual)},
		{name: "auto", target: "[TOOL]", flags: slices.Concat(scopeFlags, []string{"once", "times", "for", "risk"}), usage: "[--risk low] [--times N] [--for D] [--chat | --global]", summary: "run without a card, for a while", rank: approver, ability: people.SetLevels, permits: true, needsCatalog: true, run: setLevel(policy.Auto)},
		{name: "reset", target: "[TOOL]", flags: slices.Concat(scopeFlags, []string{"risk"}), usage: "[--risk low] [--chat | --global]", summary: "go back to the config's level", rank: approver, ability: people.SetLevels, permits: true, needsCatalog: true, run: setLevel("")},
		{name: "incident", target: "TOOL", tail: freeText, usage: "[note]", summary: "no auto for 30 days; an owner lifts that with incident clear TOOL", rank: approver, ability: use, needsCatalog: true, run: (*invocation).incident},
		{name: "pause", summary: "stop every tool call everywhere", rank: approver, ability: use, run: (*invocation).pause},
		{name: "reconnect", target: "SERVER", summary: "try a server again", rank: approver, ability: people.Reconnect, prepare: (*invocation).reconnect, run: (*invocation).asPrepared},

		{name: "resume", aliases: []string{"unpause"}, summary: "end a pause", rank: owner, ability: use, permits: true, run: (*invocation).resume},
		{name: "reload", summary: "read the config again", rank: owner, ability: people.Reload, prepare: (*invocation).reload, run: (*invocation).asPrepared},
		{name: "accept", target: "SERVER", summary: "review a server's changed tools on one card", rank: owner, ability: use, needsCatalog: true, run: (*invocation).accept},
		{name: "break-glass", aliases: []string{"break_glass", "breakglass"}, target: "ID", tail: freeText, usage: "REASON", summary: "pass a quorum alone, where the rule allows it", rank: owner, ability: use, permits: true, run: (*invocation).breakGlass},

		{name: "whoami", summary: "your id and role, and this chat's id", rank: guest, ability: talk, run: (*invocation).whoami},
		{name: "help", target: "[COMMAND]", summary: "this list, or one command's flags", rank: guest, ability: talk, run: (*invocation).help},
	}
}

func findVerb(name string) *verb {
	for _, v := range verbs() {
		if v.name == name || slices.Contains(v.aliases, name) {
			return v
		}
	}
	return nil
}

func verbNames() []string {
	var names []string
	for _, v := range verbs() {
		names = append(names, v.name)
	}
	return names
}

// synopsis is the command without its flags.
func (v *verb) synopsis() string {
	if v.target == "" {
		return "/mcp " + v.name
	}
	return "/mcp " + v.name + " " + v.target
}

func (v *verb) fullUsage() string {
	if v.usage == "" {
		return v.synopsis()
	}
	return v.synopsis() + " " + v.usage
}
