package boltstore_test

import (
	"testing"
	"testing/synctest"
	"time"

	"nodbot/store"
	"nodbot/store/storetest"
)

func TestFollowsTheClockOfABubble(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, start := store.New(storetest.Bolt(t)), time.Now()
		var topics []string
		go s.Watch(t.Context(), func(topic string) { topics = append(topics, topic) })
		const counts = store.Table[int]("count/")
		for range 3 {
			time.Sleep(time.Hour)
			err := s.Update(t.Context(), func(tx *store.Tx) error {
				n, _ := counts.Get(tx, "a")
				counts.Put(tx, "a", n+1)
				tx.Append([]byte{byte(n)})
				tx.Notify("count")
				return nil
			})
			if err != nil {
				t.Fatal(err)
			}
		}
		synctest.Wait()
		entries, err := s.ReadLog(t.Context(), store.LogRange{Since: start.Add(2 * time.Hour), Reverse: true})
		if err != nil || len(entries) != 2 || entries[0].Value[0] != 2 || !entries[0].Time.Equal(start.Add(3*time.Hour)) {
			t.Errorf("the last two hours hold %v, %v", entries, err)
		}
		if len(topics) != 4 {
			t.Errorf("topics = %q, want the start and three notifications", topics)
		}
	})
}
