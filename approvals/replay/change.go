package replay

import (
	"nodbot/approvals/audit"
	"nodbot/approvals/msg"
	"nodbot/approvals/policy"
)

// CannotTell is the outcome of a call whose decision needs what the log does not hold.
const CannotTell policy.Outcome = "cannot tell"

// Change is a logged call that a proposed policy decides differently, or may.
type Change struct {
	Entry    audit.Entry
	Was, Now policy.Outcome
	Reason   msg.Message
	// RejectedWouldRun says that a person rejected this call, and it would now run unasked.
	RejectedWouldRun bool
}

// outcomeOf is what the policy in force did with the call of a Decided entry.
func outcomeOf(e audit.Entry) policy.Outcome {
	switch e.Result {
	case audit.Auto, audit.ByGrant:
		return policy.Run
	case audit.Blocked:
		return policy.Refuse
	}
	return policy.Ask
}
