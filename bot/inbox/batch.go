package inbox

import (
	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/bot/cards"
	"nodbot/commands"
)

// decideBatch casts one vote on each of a batch's calls that still waits.
func (in *incoming) decideBatch(yes bool, id string) commands.Reply {
	members := cards.BatchCalls(in.tx, id)
	if len(members) == 0 {
		return commands.Refusal(msg.InboxForeignButton)
	}
	whole, inPart := msg.BatchRejected, msg.BatchRejectedInPart
	decide := func(id string) (calls.Call, error) { return in.Gate.Reject(in.tx, in.from.Caller, id, "") }
	if yes {
		whole, inPart = msg.BatchApproved, msg.BatchApprovedInPart
		decide = func(id string) (calls.Call, error) { return in.Gate.ApproveInBatch(in.tx, in.from.Caller, id) }
	}
	done := 0
	var refusals []msg.Message
	for _, member := range members {
		if call, _ := calls.Get(in.tx, member); call.State != calls.Pending {
			continue
		}
		if _, err := decide(member); err != nil {
			refusals = append(refusals, msg.Of(err))
		} else {
			done++
		}
	}
	switch {
	case done == 0 && len(refusals) == 0:
		return commands.Refusal(msg.BatchNoneWaits)
	case done == 0:
		return commands.Refusal(refusals[0])
	case len(refusals) > 0:
		return commands.Refusal(inPart.With(msg.Calls.With(done), len(refusals), refusals[0]))
	}
	return commands.Reply{Message: whole.With(msg.Calls.With(done)), Quiet: true}
}

func (in *incoming) isBatch(id string) bool { return len(cards.BatchCalls(in.tx, id)) > 0 }
