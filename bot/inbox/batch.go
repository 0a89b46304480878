package inbox

import (
	"fmt"
	"strings"

	"nodbot/approvals/calls"
	"nodbot/approvals/policy"
	"nodbot/approvals/rich"
	"nodbot/bot/cards"
	"nodbot/commands"
)

// decideBatch casts one vote on each of a batch's calls that still waits.
func (in *incoming) decideBatch(yes bool, id string) commands.Reply {
	members := cards.BatchCalls(in.tx, id)
	if len(members) == 0 {
		return commands.Refusal(errForeignButton)
	}
	counted := "Rejected "
	decide := func(id string) commands.Reply { return decided(in.Gate.Reject(in.tx, in.from.Caller, id, "")) }
	if yes {
		counted = "Your approval counts for "
		decide = func(id string) commands.Reply { return decided(in.Gate.ApproveInBatch(in.tx, in.from.Caller, id)) }
	}
	done := 0
	var refusals []string
	for _, member := range members {
		if call, _ := calls.Get(in.tx, member); call.State != calls.Pending {
			continue
		}
		if reply := decide(member); reply.Problem {
			refusals = append(refusals, reply.In(in.Gate.Printer(in.tx, in.from.Session.Chat)).Text.String())
		} else {
			done++
		}
	}
	text := counted + policy.Count(done, "call") + "."
	switch {
	case done == 0 && len(refusals) == 0:
		text = "None of these calls waits any more."
	case done == 0:
		text = refusals[0]
	case len(refusals) > 0:
		text = strings.TrimSuffix(text, ".") + fmt.Sprintf(", but not for %d: %s", len(refusals), refusals[0])
	}
	return commands.Reply{Text: rich.Sayf("%s", text), Quiet: true, Problem: done == 0 || len(refusals) > 0}
}

func (in *incoming) isBatch(id string) bool { return len(cards.BatchCalls(in.tx, id)) > 0 }
