package bot

import (
	"fmt"
	"slices"
	"strings"

	"nodbot/approvals"
	"nodbot/approvals/policy"
	"nodbot/bot/chat"
	"nodbot/bot/internal/card"
	"nodbot/commands"
	"nodbot/store"
)

// bundle gives the waiting calls of one reply a further card that decides them together.
// Its list never changes, so a tap on it cannot reach a call that it did not show.
func (b *Bot) bundle(tx *store.Tx, calls []approvals.Call) {
	calls = slices.DeleteFunc(slices.Clone(calls), func(c approvals.Call) bool {
		return c.State != approvals.Pending || c.Kind != approvals.ToolCall
	})
	for len(calls) > 0 {
		var ids []string
		audience := calls[0].Card.Audience
		calls = slices.DeleteFunc(calls, func(c approvals.Call) bool {
			together := len(ids) < card.MaxBatch && slices.Equal(c.Card.Audience, audience)
			if together {
				ids = append(ids, c.ID)
			}
			return together
		})
		if len(ids) < 2 {
			continue
		}
		batch := "all" + approvals.NewID()
		cardRecords.Put(tx, batch, cardRecord{Calls: ids})
		for _, id := range ids {
			cardRecords.Put(tx, id, cardRecord{Batch: batch})
		}
	}
}

// nextToPost is the first of a batch's waiting calls whose card is not in a chat yet, or else the batch.
// So cards stand in the order in which their calls would run.
func (b *Bot) nextToPost(tx *store.Tx, batch string) string {
	all, _ := cardRecords.Get(tx, batch)
	for _, member := range all.Calls {
		call, _ := b.gate.Call(tx, member)
		if record, _ := cardRecords.Get(tx, member); call.State == approvals.Pending && !record.posted() {
			return member
		}
	}
	return batch
}

// refreshBatch has the next card of a call's batch delivered, if it is in one.
func (b *Bot) refreshBatch(tx *store.Tx, id string) {
	if record, _ := cardRecords.Get(tx, id); record.Batch != "" {
		if next := b.nextToPost(tx, record.Batch); next != id {
			b.refreshCard(tx, next)
		}
	}
}

// loadBatch reports whether the batch can be shown: only below the cards that it stands for.
func (b *Bot) loadBatch(tx *store.Tx, id string, s *cardState) bool {
	if b.nextToPost(tx, id) != id {
		return false
	}
	var calls []approvals.Call
	for _, member := range s.record.Calls {
		call, found := b.gate.Call(tx, member)
		if !found {
			return false
		}
		calls, s.open = append(calls, call), s.open || call.State == approvals.Pending
	}
	s.call = calls[0]
	s.render = func(bool) chat.Card { return b.cardSetting().DrawBatch(id, calls) }
	if len(s.record.Copies) == 0 {
		s.record.Copies = slices.DeleteFunc(plannedCopies(s.call), func(c cardCopy) bool { return c.Onlooker })
	}
	return true
}

func (in *arrival) isBatch(id string) bool {
	record, _ := cardRecords.Get(in.tx, id)
	return len(record.Calls) > 0
}

// decideBatch casts one vote on each of a batch's calls that still waits.
func (in *arrival) decideBatch(yes bool, id string) commands.Reply {
	record, _ := cardRecords.Get(in.tx, id)
	if len(record.Calls) == 0 {
		return commands.Refusal(errForeignButton)
	}
	counted := "Rejected "
	decide := func(id string) commands.Reply { return decided(in.gate.Reject(in.tx, in.from.Caller, id, "")) }
	if yes {
		counted = "Your approval counts for "
		decide = func(id string) commands.Reply { return decided(in.gate.ApproveInBatch(in.tx, in.from.Caller, id)) }
	}
	done := 0
	var refusals []string
	for _, member := range record.Calls {
		if call, _ := in.gate.Call(in.tx, member); call.State != approvals.Pending {
			continue
		}
		if reply := decide(member); reply.Problem {
			refusals = append(refusals, reply.Text.String())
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
	return commands.Reply{Text: chat.Sayf("%s", text), Quiet: true, Problem: done == 0 || len(refusals) > 0}
}
