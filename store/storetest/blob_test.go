package storetest

import (
	"bytes"
	"testing"
	"time"

	"nodbot/store"
)

func TestBlobsAreBoundedEncryptedAndExpire(t *testing.T) {
	Each(t, func(t *testing.T, b store.Backend) {
		s, blobs, data := store.New(b), store.ExpiringBlobs{Name: "test", MaxBytes: 25}, []byte("\xff\x00 private")
		s.Keys = store.NewKeys("a key")
		keep := func(id string, data []byte, life time.Duration) (kept bool) {
			must(t, s.Update(t.Context(), func(tx *store.Tx) error {
				kept = blobs.Put(tx, id, data, tx.Now().Add(life))
				return nil
			}))
			return kept
		}
		held := func() (ids []string) {
			must(t, s.View(t.Context(), func(tx *store.Tx) error {
				for _, id := range []string{"a/1", "b", "c", "d"} {
					if got, found := blobs.Get(tx, id); found {
						same(t, id, got, data)
						ids = append(ids, id)
					}
				}
				return nil
			}))
			return ids
		}

		keep("a/1", data, time.Hour)
		keep("b", data, 3*time.Hour)
		keep("b", data, 2*time.Hour)
		same(t, "one over the bound", keep("d", make([]byte, 26), time.Hour), false)
		same(t, "both fit", held(), []string{"a/1", "b"})
		keep("c", data, -time.Second)
		same(t, "after one made room and one expired", held(), []string{"b"})

		must(t, blobs.Sweep(t.Context(), s))
		records, err := b.Scan(t.Context(), store.Prefix("blob"))
		must(t, err)
		same(t, "the records of one blob, and the total", len(records), 4)
		for _, record := range records {
			same(t, "plain text in "+record.Key, bytes.Contains(record.Value, data), false)
		}
		s.Keys = store.NewKeys("another key")
		same(t, "under another key", held(), nil)
	})
}
