package calls

import (
	"crypto/rand"
	"sync/atomic"
	"time"
)

// idAlphabet leaves out the letters that are read as others.
const idAlphabet = "23456789abcdefghjkmnpqrstuvwxyz"

// NewID returns a random id that is short enough to type on a phone.
func NewID() string {
	id := make([]byte, 8)
	_, _ = rand.Read(id) // never fails
	for i, b := range id {
		id[i] = idAlphabet[int(b)%len(idAlphabet)]
	}
	return string(id)
}

var lastSerial atomic.Int64

// NextID returns an id for a call. Its first half counts up, so that calls of about the same time
// share pages of the store. Its second half is random, so that a typo names no other call.
func NextID(now time.Time) string {
	serial := lastSerial.Add(1)
	if serial < now.Unix() {
		serial = now.Unix()
		lastSerial.Store(serial)
	}
	id := []byte(NewID())
	for i := len(id)/2 - 1; i >= 0; i-- {
		id[i], serial = idAlphabet[serial%int64(len(idAlphabet))], serial/int64(len(idAlphabet))
	}
	return string(id)
}
