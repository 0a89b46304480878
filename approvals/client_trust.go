package approvals

import (
	"cmp"
	"slices"
	"time"

	"nodbot/approvals/audit"
	"nodbot/approvals/calls"
	"nodbot/approvals/effects/files"
	"nodbot/approvals/effects/judge"
	"nodbot/approvals/permissions"
	"nodbot/approvals/policy"
	"nodbot/store"
)

// untrustedTime is how long untrusted output marks a client's session, whose conversation nodbot cannot see.
const untrustedTime = 30 * time.Minute

func markUntrusted(tx *store.Tx, client calls.Session, source string) {
	permissions.ChangeSession(tx, client, func(s *permissions.Session) { s.Untrusted, s.UntrustedUntil = source, tx.Now().Add(untrustedTime) })
}

// UntrustedIn names the tool whose untrusted output a client is taken to hold now, or "".
func UntrustedIn(tx *store.Tx, client calls.Session) string {
	return permissions.Load(tx, client).State("", tx.Now()).Untrusted
}

// Vouches reports whether a hook's released call may skip its agent's own checks. It may not if it
// leaves the project with nobody's yes, under a rule that says nothing of its arguments.
func (g *Gate) Vouches(call calls.Call) bool {
	namesArguments := func(rule *policy.Rule) bool {
		return rule.Source.String() == call.Terms.Rule && len(rule.Args)+len(rule.When) > 0
	}
	if call.Decision != audit.Auto || slices.ContainsFunc(g.Policy().Rules.For(call.Tool), namesArguments) {
		return true
	}
	tool, _ := judge.AgentTool(call.LocalName)
	place := files.Place{Cwd: call.Folder, Project: cmp.Or(call.Project, call.Folder), Home: call.Home, Disk: cmp.Or(call.Disk, &files.Snapshot{})}
	return !g.Policy().Programs.LeavesProject(tool, call.Args, place)
}

// Delivered notes that a client has had the outcome of a call's Run, so that the same
// request is a new call. untrusted names the source of any untrusted text that the run read.
func Delivered(tx *store.Tx, call calls.Call, untrusted string) {
	forgetJoin(tx, call)
	// What the run only inherited from the client must not keep the mark alive for ever.
	if untrusted != "" && untrusted != UntrustedIn(tx, call.Session) {
		markUntrusted(tx, call.Session, untrusted)
	}
}
