package people

import (
	"strings"

	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/policy"
	"nodbot/store"
)

// SeesSchedule reports whether the caller may know of a schedule that runs in that chat.
func (r *Roster) SeesSchedule(by calls.Caller, chat string) bool {
	return r.sees(by, chat, func() bool { return false })
}

// MayRunSchedule refuses, and logs, unless the caller is a person who may start a schedule with that role.
// Nobody starts one that outranks them.
func (r *Roster) MayRunSchedule(tx *store.Tx, by calls.Caller, role string) error {
	if strings.HasPrefix(by.Name, policy.SchedulePrefix) {
		return r.Refuse(tx, by, calls.Call{}, msg.ScheduleRunsNoOther)
	}
	return r.May(tx, by, Ability{max(policy.Approver, r.Policy().Rank(policy.Actor{Role: role})), msg.ToRunSchedule})
}
