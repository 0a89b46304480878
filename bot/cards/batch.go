package cards

import (
	"slices"

	"nodbot/approvals/calls"
	"nodbot/bot/cards/card"
	"nodbot/store"
)

// Batch gives the waiting calls of one reply a further card that decides them together.
// Its list never changes, so a tap on it cannot reach a call that it did not show.
func (cs *Cards) Batch(tx *store.Tx, members []calls.Call) {
	members = slices.DeleteFunc(slices.Clone(members), func(c calls.Call) bool {
		return c.State != calls.Pending || c.Kind != calls.ToolCall
	})
	for len(members) > 0 {
		var ids []string
		audience := members[0].Card.Audience
		members = slices.DeleteFunc(members, func(c calls.Call) bool {
			together := len(ids) < card.MaxBatch && slices.Equal(c.Card.Audience, audience)
			if together {
				ids = append(ids, c.ID)
			}
			return together
		})
		if len(ids) < 2 {
			continue
		}
		batch := "all" + calls.NewID()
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
		call, _ := calls.Get(tx, member)
		if record, _ := cardRecords.Get(tx, member); call.State == calls.Pending && !record.posted() {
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
	for _, member := range s.record.Calls {
		call, found := calls.Get(tx, member)
		if !found {
			return false
		}
		s.members, s.open = append(s.members, call), s.open || call.State == calls.Pending
	}
	s.call = s.members[0]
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
