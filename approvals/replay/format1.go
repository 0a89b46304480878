package replay

import (
	"strings"

	"nodbot/approvals/audit"
	"nodbot/approvals/msg"
)

// Format 1 logged a refusal's words and not its reason. Entries are signed, so they are migrated as they are read.
var format1Reasons = []struct {
	words  string
	reason msg.Key
}{
	{"the bot is paused", msg.Paused.Key},
	{" turned it off everywhere", msg.OffEverywhere.Key},
	{"was rejected", msg.RejectedCall.Key},
	{"the tool's schema", msg.BadArguments.Key},
	{"calls already wait for a decision here", msg.SessionFull.Key},
	{", which would pass ", msg.OverBudget.Key},
}

func withReason(e audit.Entry) audit.Entry {
	for _, old := range format1Reasons {
		if e.Reason == "" && e.Result == audit.Blocked && strings.Contains(e.Detail, old.words) {
			e.Reason = old.reason
		}
	}
	return e
}
