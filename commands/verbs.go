package commands

import (
	"context"
	"slices"

	"nodbot/approvals/msg"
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

	// about and example are for help. An example leaves out "/mcp".
	about   msg.Message
	example string

	// ability says who may type it, and for whom help lists it.
	ability      people.Ability
	needsCatalog bool
	// permits marks a command that lets something happen, and so must not be acted on late.
	permits bool
	// A verb has run, or else prepare, which does slow work before the transaction and returns the rest.
	run     step
	prepare func(*invocation, context.Context) (step, error)
}

// step is the part of a command that is done in a transaction.
type step func(*invocation) (Reply, error)

var scopeFlags = []string{"chat", "global", "client"}

func verbs() []*verb {
	return []*verb{
		{
			name: "status", flags: []string{"client"},
			about:   msg.AboutStatus,
			ability: people.UseCommands, needsCatalog: true, run: (*invocation).status,
		},
		{
			name: "list", aliases: []string{"ls", "tools"}, target: "[TOOL]", flags: []string{"client"},
			about: msg.AboutList, example: "list fs_*",
			ability: people.UseCommands, needsCatalog: true, run: (*invocation).list,
		},
		{
			name: "pending", flags: []string{"client"},
			about:   msg.AboutPending,
			ability: people.UseCommands, run: (*invocation).pending,
		},
		{
			name:    "servers",
			about:   msg.AboutServers,
			ability: people.UseCommands, run: (*invocation).servers,
		},
		{
			name: "schedules", aliases: []string{"schedule"}, target: "[run NAME]", tail: freeText,
			about: msg.AboutSchedules, example: "schedules run weekly-audit",
			ability: people.UseCommands, run: (*invocation).schedules,
		},
		{
			name: "run", target: "TOOL", tail: callArguments, usage: "KEY=VALUE…",
			about: msg.AboutRun, example: "run fs_read path=notes.txt",
			ability: people.UseCommands, permits: true, needsCatalog: true, run: (*invocation).call,
		},
		{
			name: "why", aliases: []string{"explain"}, target: "TOOL", tail: callArguments, flags: []string{"client"}, usage: "[JSON]",
			about: msg.AboutWhy, example: "why fs_write path=notes.txt content=hello",
			ability: people.UseCommands, needsCatalog: true, run: (*invocation).why,
		},
		{
			name: "show", target: "ID",
			about: msg.AboutShow, example: "show k7m2xq",
			ability: people.UseCommands, run: (*invocation).show,
		},
		{
			name: "audit", aliases: []string{"log"}, flags: []string{"since", "tool", "by", "last", "to", "of"}, usage: "[--since D] [--tool T] [--by PERSON] [--last N] [--to CHAT] [--of CHAT|all]",
			about: msg.AboutAudit, example: "audit --since 7d --tool fs_write",
			ability: people.UseCommands, prepare: (*invocation).readAudit,
		},
		{
			name: "suggest", flags: []string{"of"}, usage: "[--of CHAT|all]",
			about:   msg.AboutSuggest,
			ability: people.UseCommands, needsCatalog: true, prepare: (*invocation).readSuggestions,
		},
		{
			name:    "console",
			about:   msg.AboutConsole,
			ability: people.UseCommands, run: (*invocation).console,
		},
		{
			name: "edit", target: "ID", tail: callArguments, usage: "KEY=VALUE…",
			about: msg.AboutEdit, example: "edit k7m2xq path=draft.txt",
			ability: people.UseCommands, permits: true, run: (*invocation).edit,
		},
		{
			name: "withdraw", target: "ID",
			about: msg.AboutWithdraw, example: "withdraw k7m2xq",
			ability: people.Talk, run: (*invocation).withdraw,
		},
		{
			name: "stop", aliases: []string{"cancel"}, flags: []string{"client"},
			about:   msg.AboutStop,
			ability: people.Talk, run: (*invocation).stop,
		},
		{
			name: "new", aliases: []string{"clear"}, flags: []string{"client"},
			about:   msg.AboutNew,
			ability: people.StartAfresh, run: (*invocation).startAfresh,
		},

		{
			name: "approve", target: "ID",
			about: msg.AboutApprove, example: "approve k7m2xq",
			ability: people.Talk, permits: true, run: (*invocation).approve,
		},
		{
			name: "reject", aliases: []string{"deny"}, target: "ID", tail: freeText, usage: "[note]",
			about: msg.AboutReject, example: "reject k7m2xq use staging instead",
			ability: people.Talk, run: (*invocation).reject,
		},
		{
			name: "undo", target: "ID",
			about: msg.AboutUndo, example: "undo k7m2xq",
			ability: people.Talk, permits: true, needsCatalog: true, run: (*invocation).undo,
		},
		{
			name: "on", target: "TOOL", flags: []string{"once", "client"},
			about: msg.AboutOn, example: "on fs_write",
			ability: people.Grant, permits: true, needsCatalog: true, run: (*invocation).allow,
		},
		{
			name: "allow", aliases: []string{"grant"}, target: "TOOL", flags: []string{"once", "times", "for", "arg", "args", "args-file", "to", "client"}, usage: "[--once | --times N] [--for D] [--arg KEY=GLOB]… [--args JSON | --args-file FILE] [--to PERSON|anyone]",
			about: msg.AboutAllow, example: "allow fs_write --times 3 --for 1h --arg path=docs/**",
			ability: people.Grant, permits: true, needsCatalog: true, run: (*invocation).allow,
		},
		{
			name: "revoke", target: "TOOL|ID|all", flags: []string{"client"},
			about: msg.AboutRevoke, example: "revoke all",
			ability: people.Revoke, run: (*invocation).revoke,
		},
		{
			name: "off", target: "TOOL", flags: scopeFlags, usage: "[--chat | --global]",
			about: msg.AboutOff, example: "off fs_delete --chat",
			ability: people.SetLevels, needsCatalog: true, run: setLevel(policy.Off),
		},
		{
			name: "manual", target: "TOOL", flags: scopeFlags, usage: "[--chat | --global]",
			about: msg.AboutManual, example: "manual fs_write",
			ability: people.SetLevels, permits: true, needsCatalog: true, run: setLevel(policy.Manual),
		},
		{
			name: "auto", target: "[TOOL]", flags: slices.Concat(scopeFlags, []string{"once", "times", "for", "risk"}), usage: "[--risk low] [--times N] [--for D] [--chat | --global]",
			about: msg.AboutAuto, example: "auto fs_read --for 30m",
			ability: people.SetLevels, permits: true, needsCatalog: true, run: setLevel(policy.Auto),
		},
		{
			name: "reset", target: "[TOOL]", flags: slices.Concat(scopeFlags, []string{"risk"}), usage: "[--risk low] [--chat | --global]",
			about: msg.AboutReset, example: "reset fs_read",
			ability: people.SetLevels, permits: true, needsCatalog: true, run: setLevel(""),
		},
		{
			name: "incident", target: "TOOL", tail: freeText, usage: "[note]",
			about: msg.AboutIncident, example: "incident fs_move it moved the wrong folder",
			ability: people.ReportIncidents, needsCatalog: true, run: (*invocation).incident,
		},
		{
			name:    "pause",
			about:   msg.AboutPause,
			ability: people.Pause, run: (*invocation).pause,
		},
		{
			name: "reconnect", target: "SERVER",
			about: msg.AboutReconnect, example: "reconnect fs",
			ability: people.Reconnect, prepare: (*invocation).reconnect,
		},

		{
			name: "resume", aliases: []string{"unpause"},
			about:   msg.AboutResume,
			ability: people.Resume, permits: true, run: (*invocation).resume,
		},
		{
			name:    "reload",
			about:   msg.AboutReload,
			ability: people.Reload, prepare: (*invocation).reload,
		},
		{
			name: "accept", target: "SERVER",
			about: msg.AboutAccept, example: "accept fs",
			ability: people.AcceptChanges, needsCatalog: true, run: (*invocation).accept,
		},
		{
			name: "break-glass", aliases: []string{"break_glass", "breakglass"}, target: "ID", tail: freeText, usage: "REASON",
			about: msg.AboutBreakGlass, example: "break-glass k7m2xq the site is down",
			ability: people.BreakGlass, permits: true, run: (*invocation).breakGlass,
		},

		{
			name: "people", target: "[add|remove]", tail: freeText, usage: "@SOMEONE [ROLE]",
			about: msg.AboutPeople, example: "people add @someone approver",
			ability: people.UseCommands, run: (*invocation).people,
		},
		{
			name: "chats", target: "[add|remove]", tail: freeText,
			about: msg.AboutChats, example: "chats add",
			ability: people.ManageChats, run: (*invocation).chats,
		},
		{
			name: "language", aliases: []string{"lang", "语言"}, target: "[en|zh]",
			about: msg.AboutLanguage, example: "language zh",
			ability: people.UseCommands, run: (*invocation).language,
		},
		{
			name: "pair", target: "[CODE]", tail: freeText,
			about: msg.AboutPair, example: "pair 7KQ2M9XW4RTB",
			ability: people.Talk, run: (*invocation).pair,
		},
		{
			name:    "whoami",
			about:   msg.AboutWhoami,
			ability: people.Talk, run: (*invocation).whoami,
		},
		{
			name: "help", target: "[COMMAND|all]",
			about: msg.AboutHelp, example: "help allow",
			ability: people.Talk, run: (*invocation).help,
		},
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
