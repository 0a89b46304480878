package store

import (
	"context"
	"strings"
	"time"
)

// ExpiringBlobs are Blobs that expire. They are encrypted with the Store's Keys, if it has any.
type ExpiringBlobs struct {
	// Name must not contain a slash.
	Name string
	// MaxBytes bounds them all together. Those that would expire first make room.
	MaxBytes int
}

type blobInfo struct {
	Size  int       `json:"size"`
	Until time.Time `json:"until"`
}

const (
	blobInfos  Table[blobInfo] = "blob-info/"  // by name and id
	blobExpiry Table[struct{}] = "blob-until/" // by name, time and id
	blobTotals Table[int]      = "blob-total/" // by name
	blobData   Blobs           = "blob/"       // by name and id
)

// Put keeps data until a time. It reports false if that alone is over MaxBytes.
func (b ExpiringBlobs) Put(tx *Tx, id string, data []byte, until time.Time) bool {
	if len(data) > b.MaxBytes {
		return false
	}
	b.Delete(tx, id)
	for b.total(tx)+len(data) > b.MaxBytes {
		if !b.deleteFirst(tx, Prefix(b.Name+"/")) {
			break
		}
	}
	value := data
	if keys := tx.store.Keys; len(keys) > 0 {
		value = keys[0].Seal(nil, nil, data, []byte(b.row(id)))
	}
	blobData.Put(tx, b.row(id), value)
	blobInfos.Put(tx, b.row(id), blobInfo{len(data), until})
	blobExpiry.Put(tx, b.row(SortableTime(until)+"/"+id), struct{}{})
	blobTotals.Put(tx, b.Name, b.total(tx)+len(data))
	return true
}

// Has reports whether a blob is still kept, without reading it.
func (b ExpiringBlobs) Has(tx *Tx, id string) bool {
	info, found := blobInfos.Get(tx, b.row(id))
	return found && tx.Now().Before(info.Until)
}

// Get returns a blob. One that has expired, or that no key opens, counts as absent.
func (b ExpiringBlobs) Get(tx *Tx, id string) ([]byte, bool) {
	if !b.Has(tx, id) {
		return nil, false
	}
	value := blobData.Get(tx, b.row(id))
	for _, aead := range tx.store.Keys {
		if plain, err := aead.Open(nil, nil, value, []byte(b.row(id))); err == nil {
			return plain, true
		}
	}
	if info, _ := blobInfos.Get(tx, b.row(id)); len(value) != info.Size {
		return nil, false // encryption made it longer
	}
	return value, true
}

// Delete removes a blob, if there is one.
func (b ExpiringBlobs) Delete(tx *Tx, id string) {
	if info, found := blobInfos.Get(tx, b.row(id)); found {
		blobData.Delete(tx, b.row(id))
		blobInfos.Delete(tx, b.row(id))
		blobExpiry.Delete(tx, b.row(SortableTime(info.Until)+"/"+id))
		blobTotals.Put(tx, b.Name, b.total(tx)-info.Size)
	}
}

// Sweep removes those that have expired.
func (b ExpiringBlobs) Sweep(ctx context.Context, s *Store) (err error) {
	const batch = 100
	expired := Range{From: b.row(""), To: b.row(SortableTime(s.Now()))}
	for removed := batch; removed == batch && err == nil; {
		err = s.Update(ctx, func(tx *Tx) error {
			for removed = 0; removed < batch && b.deleteFirst(tx, expired); {
				removed++
			}
			return nil
		})
	}
	return err
}

// deleteFirst removes the blob that expires first within r, and reports whether there was one.
func (b ExpiringBlobs) deleteFirst(tx *Tx, r Range) bool {
	r.Limit = 1
	rows := blobExpiry.Scan(tx, r)
	for _, row := range rows {
		blobExpiry.Delete(tx, row.ID)
		b.Delete(tx, strings.SplitN(row.ID, "/", 3)[2])
	}
	return len(rows) > 0
}

func (b ExpiringBlobs) row(id string) string { return b.Name + "/" + id }

func (b ExpiringBlobs) total(tx *Tx) int {
	total, _ := blobTotals.Get(tx, b.Name)
	return total
}
