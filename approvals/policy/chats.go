package policy

import (
	"slices"

	"nodbot/approvals/msg"
)

// forOtherChats applies to a call that no rule lets through here, of a tool that rules give to other chats and
// not to this one. It is a hard limit, since any approver could otherwise turn the tool on.
func forOtherChats(f *facts) msg.Message {
	if f.Rule.Level != Off {
		return none
	}
	var chats []string
	for _, rule := range f.policy.Rules.For(f.call.Tool) {
		if slices.Contains(rule.Chats, f.call.Chat) {
			return none
		} else if stricter(Off, rule.Level) {
			chats = append(chats, rule.Chats...)
		}
	}
	if slices.Sort(chats); len(chats) == 0 {
		return none
	}
	return msg.OnlyInChats.With(msg.And(slices.Compact(chats)))
}
