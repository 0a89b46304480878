package cards

import (
	"slices"

	"nodbot/approvals"
	"nodbot/bot/cards/card"
	"nodbot/bot/chat"
	"nodbot/store"
)

// Batch gives the waiting calls of one reply a further card that decides them together.
// Its list never changes, so a tap on it cannot reach a call that it did not show.
func (cs *Cards) Batch(tx *store.Tx, calls []approvals.Call) {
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
func (cs *Cards) nextToPost(tx *store.Tx, batch string) string {
	all, _ := cardRecords.Get(tx, batch)
	for _, member := range all.Calls {
		call, _ := cs.Gate.Call(tx, member)
		if record, _ := cardRecords.Get(tx, member); call.State == approvals.Pending && !record.posted() {
			return member
		}
	}
	return batch
}

// refreshBatch has the next card of a call's batch delivered, if it is in one.
func (cs *Cards) refreshBatch(tx *store.Tx, id string) {
	if record, _ := cardRecords.Get(tx, id); record.Batch != "" {
		if next := cs.nextToPost(tx, record.Batch); next != id {
			cs.refreshCard(tx, next)
		}
	}
}

// loadBatch reports whether the batch can be shown: only below the cards that it stands for.
func (cs *Cards) loadBatch(tx *store.Tx, id string, s *cardState) bool {
	if cs.nextToPost(tx, id) != id {
		return false
	}
	var calls []approvals.Call
	for _, member := range s.record.Calls {
		call, found := cs.Gate.Call(tx, member)
		if !found {
			return false
		}
		calls, s.open = append(calls, call), s.open || call.State == approvals.Pending
	}
	s.call = calls[0]
	s.render = func(bool) chat.Card { return cs.cardSetting().DrawBatch(id, calls) }
	if len(s.record.Copies) == 0 {
		s.record.Copies = slices.DeleteFunc(plannedCopies(s.call), func(c cardCopy) bool { return c.Onlooker })
	}
	return true
}

// BatchCalls returns the calls that a card decides together, or none if it is a single call's.
func BatchCalls(tx *store.Tx, id string) []string {
	record, _ := cardRecords.Get(tx, id)
	return record.Calls
}
