package replay

import (
	"testing"

	"nodbot/approvals/audit"
	"nodbot/approvals/msg"
)

// The words are format 1's, and stay so whatever the catalogue comes to say.
func TestFormat1RefusalsGetTheirReasons(t *testing.T) {
	for detail, want := range map[string]msg.Key{
		"the bot is paused, until an owner types /mcp resume":                                            msg.Paused.Key,
		"lead turned it off everywhere":                                                                  msg.OffEverywhere.Key,
		"this very call was rejected":                                                                    msg.RejectedCall.Key,
		"it was rejected, and stays off for the rest of this turn":                                       msg.RejectedCall.Key,
		"the arguments do not fit the tool's schema: at '/path': got number, want string":                msg.BadArguments.Key,
		"20 calls already wait for a decision here, which is the limit; ask again once some are decided": msg.SessionFull.Key,
		"it costs 1, which would pass this chat's daily budget (2)":                                      msg.OverBudget.Key,
		"lead rejected it, which turned it off in this session":                                          "",
		"lead set it to off in this chat":                                                                "",
		"no rule in policy.tools covers it, so it is off":                                                "",
	} {
		if got := withReason(audit.Entry{Result: audit.Blocked, Detail: detail}).Reason; got != want {
			t.Errorf("%q has the reason %q, want %q", detail, got, want)
		}
		for _, other := range []audit.Entry{{Result: audit.RejectedByUser, Detail: detail}, {Result: audit.Blocked, Reason: msg.NoRule.Key, Detail: detail}} {
			if got := withReason(other).Reason; got != other.Reason {
				t.Errorf("%+v was given the reason %q", other, got)
			}
		}
	}
}
