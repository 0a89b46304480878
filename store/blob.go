package store

// Blobs is a key prefix under which bytes are stored as they are, with no JSON around them.
type Blobs string

// Get returns the bytes, which are shared and must not be changed, or nil if there are none.
func (b Blobs) Get(tx *Tx, id string) []byte { return tx.get(string(b) + id) }

// Put stores bytes. Storing none removes what was there.
func (b Blobs) Put(tx *Tx, id string, data []byte) {
	if len(data) == 0 {
		data = nil
	}
	tx.writes[string(b)+id] = data
}

// Delete removes the bytes, if there are any.
func (b Blobs) Delete(tx *Tx, id string) { b.Put(tx, id, nil) }
