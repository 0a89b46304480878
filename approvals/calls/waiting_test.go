package calls_test

import (
	"slices"
	"testing"
	"time"

	"nodbot/approvals/calls"
	"nodbot/store"
	"nodbot/store/storetest"
)

func TestWaitingCallsAreListedOnceAndByAge(t *testing.T) {
	storetest.Each(t, func(t *testing.T, b store.Backend) {
		err := store.New(b).Update(t.Context(), func(tx *store.Tx) error {
			var all []calls.Call
			for i, chat := range []string{"slack:C2", "slack:C1", "slack:C10", "slack:C2", "telegram:-1"} {
				call := calls.Call{ID: string(rune('a' + i)), State: calls.Pending, Created: tx.Now().Add(time.Duration(i-5) * time.Minute)}
				call.Session.Chat, call.Card = chat, &calls.Card{Audience: []calls.Destination{{Chat: "slack:C1"}, {User: "slack:U1"}}}
				calls.Records.Put(tx, call.ID, call)
				calls.List(tx, call)
				all = append(all, call)
			}
			calls.Unlist(tx, all[1])

			var ids []string
			for _, call := range calls.WaitingAnywhere(tx, 3) {
				ids = append(ids, call.ID)
			}
			if count, longest := calls.Backlog(tx); !slices.Equal(ids, []string{"a", "c", "d"}) || count != 4 || longest != 5*time.Minute {
				t.Errorf("got %v of %d, which wait up to %s", ids, count, longest)
			}
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
	})
}
