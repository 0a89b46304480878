package main

import (
	"slices"

	"nodbot/approvals/calls"
	"nodbot/approvals/permissions"
	"nodbot/approvals/policy"
	"nodbot/store"
)

// statusesByChat says how each tool stands for a member: in any chat, and then in each chat that one of its rules names.
func (in inspection) statusesByChat(tx *store.Tx) []permissions.ToolStatus {
	p, member := in.gate.Policy(), calls.Caller{Actor: anyoneWith(policy.Member.String())}
	statuses := in.gate.Permissions.ToolStatuses(tx, member)
	for _, member.Session.Chat = range p.Chats {
		namesChat := func(rule *policy.Rule) bool { return slices.Contains(rule.Chats, member.Session.Chat) }
		if !slices.ContainsFunc(p.Rules.All(), namesChat) {
			continue
		}
		for _, s := range in.gate.Permissions.ToolStatuses(tx, member) {
			if slices.ContainsFunc(p.Rules.For(s.Tool.Name), namesChat) {
				s.Tool.Name += " in " + member.Session.Chat
				statuses = append(statuses, s)
			}
		}
	}
	return statuses
}
